/* A polyphase filter. An output's products go by turns, newest sample first, into four sums, and
 * those that are left over into the first. The result is (s0 + s1) + (s2 + s3). */
#ifndef PLAIT_DSP_SERIES_UPFIRDN_VECTOR_H
#define PLAIT_DSP_SERIES_UPFIRDN_VECTOR_H

#include "dsp/series/pieces.h"

/* A batch's scratch has room for its inputs and its outputs. */
typedef struct plait_upfirdn_shape {
    const double *taps;
    int64_t length, up, down, first;
    int64_t origin; /* the first frame that a block reads, counted from its own start */
    int64_t inputs, outputs;
} plait_upfirdn_shape;

PLAIT_VECTOR_DECLARE(plait_upfirdn_run);

#endif
