/* Teager-Kaiser energy: x[n]^2 - x[n - lag] x[n + lag], and 0 within `lag` of a segment's end.
 *
 * The two terms nearly cancel in a smooth signal, so the product's rounding error is recovered with
 * an fma (Kahan's determinant). With a, x and b for the three values, each clamped below the
 * signal's ceiling, the result is clamped likewise and flushed from
 *
 *     p = a b,   fma(x, x, -p) - fma(a, b, -p)
 *
 * and is given the output's exponent just before the flush. */
#ifndef PLAIT_DSP_TEAGER_TEAGER_H
#define PLAIT_DSP_TEAGER_TEAGER_H

#include "base/dispatch.h"
#include "dsp/stage.h"

extern const plait_stage_row plait_teager_stage;

/* `Params` in teager.plk. */
typedef struct plait_teager_params {
    int32_t frames, width, pitch;
    int32_t lead, inputs; /* input frames before the first output, and in all */
    int32_t lag;
    float factor; /* 2 to the output's exponent */
} plait_teager_params;

enum {
    PLAIT_TEAGER_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_find_energy);

#endif
