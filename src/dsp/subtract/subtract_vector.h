#ifndef PLAIT_DSP_SUBTRACT_SUBTRACT_VECTOR_H
#define PLAIT_DSP_SUBTRACT_SUBTRACT_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in subtract.plk. The routine takes the frames, the template's rows of `width` values, and
 * the samples and amplitudes of the events that touch the frames. Samples are modulo 2^32. */
typedef struct plait_subtract_shape {
    int32_t frames, width, pitch;
    int32_t rows, events;
    uint32_t origin; /* the sample of an event whose template would start at the first frame */
} plait_subtract_shape;

enum {
    PLAIT_SUBTRACT_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_subtract_events);

#endif
