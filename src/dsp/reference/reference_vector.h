#ifndef PLAIT_DSP_REFERENCE_REFERENCE_VECTOR_H
#define PLAIT_DSP_REFERENCE_REFERENCE_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in reference.plk. */
typedef struct plait_reference_shape {
    int32_t frames, columns, pitch;
    float reciprocal; /* of `columns` */
} plait_reference_shape;

enum {
    PLAIT_REFERENCE_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_subtract_mean);
PLAIT_VECTOR_DECLARE(plait_subtract_median);

#endif
