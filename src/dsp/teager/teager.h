/* Teager-Kaiser energy: x[n]^2 - x[n - lag] x[n + lag], and 0 within `lag` of a segment's end.
 *
 * The two terms nearly cancel in a smooth signal, so the product's rounding error is put back. With
 * a, x and b for the three values, confined, the result is confined and flushed from
 *
 *     p = a b,   fma(x, x, -p) - fma(a, b, -p)
 *
 * and is given the output's exponent just before the flush. */
#ifndef PLAIT_DSP_TEAGER_TEAGER_H
#define PLAIT_DSP_TEAGER_TEAGER_H

#include "dsp/stage.h"

extern const plait_stage_row plait_teager_stage;

#endif
