/* The stage `decimate`: an IIR low-pass filter, of whose output every n-th frame is kept.
 *
 * The operator wraps an IIR operator (dsp/iir/filter.h), and forwards each call to it with ranges
 * converted to the input's rate. */
#ifndef PLAIT_DSP_DECIMATE_DECIMATE_H
#define PLAIT_DSP_DECIMATE_DECIMATE_H

#include "base/dispatch.h"
#include "dsp/stage.h"

extern const plait_stage_row plait_decimate_stage;

/* `Params` in decimate.plk. Output frame k is input frame k x `factor`. */
typedef struct plait_decimate_params {
    int32_t frames, width, pitch, factor;
} plait_decimate_params;

enum {
    PLAIT_DECIMATE_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_keep_frames);

#endif
