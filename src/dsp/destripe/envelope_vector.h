#ifndef PLAIT_DSP_DESTRIPE_ENVELOPE_VECTOR_H
#define PLAIT_DSP_DESTRIPE_ENVELOPE_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in envelope.plk. Sums and knots are rows of the signal's pitch. */
typedef struct plait_envelope_shape {
    int32_t frames; /* of the signal's span */
    int32_t rows;   /* of sums or knots to make, or of blocks to scale */
    int32_t offset; /* the frame of the signal's span at which row 0 starts; it may be negative */
    int32_t block, taps;
    int32_t spatial, width, pitch;
    int32_t dividing;
    float step, least; /* 1 / block, and the least divisor */
} plait_envelope_shape;

/* A task makes or scales one row. The spans are: */
PLAIT_VECTOR_DECLARE(plait_sum_blocks);        /* sums, signal */
PLAIT_VECTOR_DECLARE(plait_smooth_sums);       /* knots, sums, weights */
PLAIT_VECTOR_DECLARE(plait_scale_by_envelope); /* signal, knots */

#endif
