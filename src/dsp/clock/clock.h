/* The stage `clock`: resamples a signal at the instants of another clock's frames.
 *
 * dsp/retiming.h gives each new frame a position: a row of the input, and a fraction. The
 * fraction's top 8 bits pick a phase of a windowed sinc, and the next 16 are a number t from 0
 * to 1. Then
 *
 *     weight[j] = fma(t, slopes[phase][j], taps[phase][j])
 *     y = x[row] + sum over j of weight[j] x (x[row - before + j] - x[row])
 *
 * so a constant passes exactly. The sum is one chain of fused multiply-adds from zero, earliest
 * input first, and y is flushed. Beyond its ends, the input repeats its first and last frame. Taps
 * and slopes are multiples of 2^-31, so no product is subnormal. */
#ifndef PLAIT_DSP_CLOCK_CLOCK_H
#define PLAIT_DSP_CLOCK_CLOCK_H

#include "base/dispatch.h"
#include "dsp/retiming.h"
#include "dsp/stage.h"

extern const plait_stage_row plait_clock_stage;

/* clock.plk repeats the first two. */
enum {
    PLAIT_CLOCK_PHASE_BITS = 8,
    PLAIT_CLOCK_BLEND_BITS = 16,
    PLAIT_CLOCK_MOST_TAPS = 4096,
    PLAIT_CLOCK_TASK_FRAMES = 64
};

/* The spans. For each phase, the table has its taps and then their slopes. */
enum {
    PLAIT_CLOCK_OUTPUT,
    PLAIT_CLOCK_INPUT,
    PLAIT_CLOCK_TABLE
};

/* `Params` in clock.plk. The frames lie within one piece. */
typedef struct plait_clock_params {
    plait_positions positions;
    int32_t frames, last_row, width, pitch;
    int32_t taps, before;
} plait_clock_params;

PLAIT_VECTOR_DECLARE(plait_retime_frames);

#endif
