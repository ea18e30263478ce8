#ifndef PLAIT_DSP_TEAGER_TEAGER_VECTOR_H
#define PLAIT_DSP_TEAGER_TEAGER_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in teager.plk. */
typedef struct plait_teager_shape {
    int32_t frames, width, pitch;
    int32_t lead, inputs; /* input frames before the first output, and in all */
    int32_t lag;
    float factor; /* 2 to the output's exponent */
} plait_teager_shape;

enum {
    PLAIT_TEAGER_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_find_energy);

#endif
