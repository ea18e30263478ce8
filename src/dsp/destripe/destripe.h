/* Destriping: a high-pass filter along each shank, between two steps of gain control.
 *
 * Each channel is divided by its envelope, so that a loud one does not leak into its neighbours.
 * The frame is multiplied by the filter's matrix, and then by the envelope again.
 *
 * The envelope is |x| under a Hann window, with zeros beyond the segment. It is so smooth that it
 * is computed only at knots, between blocks that are anchored at frame 0:
 *
 *     sum[b]   = the block's |x|, added in ascending order
 *     knot[b]  = a chain of fma(weight[i], sum[b - reach + i], .) for i from 0 to 2 reach - 1
 *     envelope = fma((f + 1/2) / block, knot[b + 1] - knot[b], knot[b])    at frame f of block b
 *
 * A value is then x reciprocal(max(envelope, least)) on the way in, and y envelope on the way out.
 * Knots and values are flushed. */
#ifndef PLAIT_DSP_DESTRIPE_DESTRIPE_H
#define PLAIT_DSP_DESTRIPE_DESTRIPE_H

#include "dsp/stage.h"

extern const plait_stage_row plait_destripe_stage;

#endif
