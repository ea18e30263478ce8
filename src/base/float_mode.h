/* The calling thread's floating-point mode: its rounding, traps and treatment of subnormals. */
#ifndef PLAIT_BASE_FLOAT_MODE_H
#define PLAIT_BASE_FLOAT_MODE_H

#include <stdint.h>

typedef uint64_t plait_float_mode;

plait_float_mode plait_float_mode_get(void);

/* Returns the mode that was in force, for the caller to put back. */
plait_float_mode plait_float_mode_set(plait_float_mode mode);

/* Rounding to nearest, no traps, and subnormals taken and given as zero. */
plait_float_mode plait_float_mode_strict(void);

/* Likewise, but subnormals are kept. */
plait_float_mode plait_float_mode_gradual(void);

#endif
