#ifndef PLAIT_DSP_MUTE_MUTE_VECTOR_H
#define PLAIT_DSP_MUTE_MUTE_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in mute.plk. Both routines take the input's frames, and a flag of 0 or 1 for each. */
typedef struct plait_mute_shape {
    int32_t frames, columns, pitch;
    int32_t lead, inputs; /* input frames before the first output, and in all */
    int32_t window;
    int32_t allowed; /* the most columns that may saturate in a frame that is not flagged */
    float level, jump;
} plait_mute_shape;

enum {
    PLAIT_MUTE_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_flag_saturation);
PLAIT_VECTOR_DECLARE(plait_mute_flagged);

#endif
