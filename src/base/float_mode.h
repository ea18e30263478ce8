/* The calling thread's floating-point mode: its rounding, traps and treatment of subnormals. */
#ifndef PLAIT_BASE_FLOAT_MODE_H
#define PLAIT_BASE_FLOAT_MODE_H

#include <stdint.h>

typedef uint64_t plait_float_mode;

plait_float_mode plait_float_mode_get(void);

/* Returns the mode that was in force, for the caller to put back. */
plait_float_mode plait_float_mode_set(plait_float_mode mode);

/* Round to nearest, no traps, and subnormal inputs and results flushed to zero. */
plait_float_mode plait_float_mode_strict(void);

/* The strict mode, but with subnormals kept (gradual underflow). */
plait_float_mode plait_float_mode_gradual(void);

#endif
