/* The routine of the stage `shift`: an FIR filter with different taps for each column.
 *
 * Each result is one chain of fused multiply-adds from zero, earliest input first, and is then
 * flushed. Beyond its ends, the input repeats its first and last frame. */
#ifndef PLAIT_DSP_FIR_SHIFT_H
#define PLAIT_DSP_FIR_SHIFT_H

#include "base/dispatch.h"

/* shift.plk repeats the first two. */
enum {
    PLAIT_SHIFT_TAP_STEP = 8, /* the taps are a multiple of this */
    PLAIT_SHIFT_ITEM_FRAMES = 32,
    PLAIT_SHIFT_TASK_FRAMES = 64,
    PLAIT_SHIFT_MOST_TAPS = 64
};

/* The spans. `TAPS` has `taps` rows of `width`, earliest input first. */
enum {
    PLAIT_SHIFT_OUTPUT,
    PLAIT_SHIFT_INPUT,
    PLAIT_SHIFT_TAPS
};

/* `Params` in shift.plk. */
typedef struct plait_shift_params {
    int32_t frames, input_frames, width, pitch, taps;
    int32_t origin; /* the input row that the first tap of the first result meets */
} plait_shift_params;

PLAIT_VECTOR_DECLARE(plait_shift_columns);

#endif
