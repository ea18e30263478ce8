/* Subtracting a template at given events, each within the segment that holds it.
 *
 * For each event that covers a frame, in ascending order of sample and then of amplitude, a value x
 * becomes fma(-amplitude, template, x), flushed. */
#ifndef PLAIT_DSP_SUBTRACT_SUBTRACT_H
#define PLAIT_DSP_SUBTRACT_SUBTRACT_H

#include "base/dispatch.h"
#include "dsp/stage.h"

extern const plait_stage_row plait_subtract_stage;

/* `Params` in subtract.plk. The routine takes the frames, the template's rows of `width` values,
 * and the samples and amplitudes of the events that touch the frames. Samples are modulo 2^32. */
typedef struct plait_subtract_params {
    int32_t frames, width, pitch;
    int32_t rows, events;
    uint32_t origin; /* the sample of an event whose template would start at the first frame */
} plait_subtract_params;

enum {
    PLAIT_SUBTRACT_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_subtract_events);

#endif
