/* Destriping: a high-pass filter along each shank, with automatic gain control (AGC).
 *
 * Each channel is divided by its envelope, so that a loud one does not leak into its neighbours.
 * The frame is multiplied by the filter's matrix, and then by the envelope again.
 *
 * The envelope is |x| under a Hann window, with zeros beyond the segment. It is so smooth that it
 * is computed only at knots, between blocks that are counted from frame 0:
 *
 *     sum[b]   = the block's |x|, added in ascending order
 *     knot[b]  = a chain of fma(weight[i], sum[b - reach + i], .) for i from 0 to 2 reach - 1
 *     envelope = fma((f + 1/2) / block, knot[b + 1] - knot[b], knot[b])    at frame f of block b
 *
 * A value is then x reciprocal(max(envelope, least)) on the way in, and y envelope on the way out.
 * Knots and values are flushed. */
#ifndef PLAIT_DSP_DESTRIPE_DESTRIPE_H
#define PLAIT_DSP_DESTRIPE_DESTRIPE_H

#include "base/dispatch.h"
#include "dsp/stage.h"

extern const plait_stage_row plait_destripe_stage;

/* `Params` in envelope.plk. Sums and knots are rows of the signal's pitch. */
typedef struct plait_envelope_params {
    int32_t frames; /* of the signal's span */
    int32_t rows;   /* of sums or knots to make, or of blocks to scale */
    int32_t offset; /* the frame of the signal's span at which row 0 starts; it may be negative */
    int32_t block, taps;
    int32_t spatial, width, pitch;
    int32_t dividing;
    float step, least; /* 1 / block, and the least divisor */
} plait_envelope_params;

/* A task makes or scales one row. The spans are: */
PLAIT_VECTOR_DECLARE(plait_sum_blocks);        /* sums, signal */
PLAIT_VECTOR_DECLARE(plait_smooth_sums);       /* knots, sums, weights */
PLAIT_VECTOR_DECLARE(plait_scale_by_envelope); /* signal, knots */

#endif
