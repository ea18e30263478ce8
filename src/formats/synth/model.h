/* The samples of a made-up recording. Everything is integer arithmetic on hashes of the seed and
 * the frame's number, so any window is computable alone, to the same bytes on every machine. */
#ifndef PLAIT_FORMATS_SYNTH_MODEL_H
#define PLAIT_FORMATS_SYNTH_MODEL_H

#include <plait/time.h>

enum {
    PLAIT_MODEL_RATE = 30000,
    PLAIT_MODEL_SHANK = 384 /* electrodes on a shank, two to a row */
};

typedef enum plait_health {
    PLAIT_HEALTHY = 0,
    PLAIT_DEAD,
    PLAIT_NOISY
} plait_health;

/* One allocation, for plait_free. */
typedef struct plait_model plait_model;

plait_status plait_model_create(int electrodes, uint64_t seed, plait_model **model);
plait_health plait_model_health(const plait_model *model, int index);

/* A concurrent reader's `read`. A frame is an int16 for each electrode, and the sync word. */
plait_status plait_model_read(void *context, plait_range range, void *frames);

#endif
