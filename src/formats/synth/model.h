/* The samples of a synthetic recording. They come from integer arithmetic on hashes of the seed and
 * the frame's number, so any window can be computed alone, to the same bytes on every machine. */
#ifndef PLAIT_FORMATS_SYNTH_MODEL_H
#define PLAIT_FORMATS_SYNTH_MODEL_H

#include "base/text.h"

#include <plait/synth.h>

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

/* Fills in the defaults, checks the options, and gives the length at PLAIT_MODEL_RATE. */
plait_status plait_synth_check_options(plait_synth_options *options, int64_t *frames);

/* Appends a probe's .meta, without the keys that give a file's name and size. */
void plait_synth_append_meta(plait_text *text, const plait_model *model,
                             const plait_synth_options *options, int probe, int64_t first_sample);

#endif
