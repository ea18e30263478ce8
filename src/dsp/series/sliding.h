/* The sliding-window filters of a series. In the running median, a sorted window starts full of
 * zeros, and slides into each block. */
#ifndef PLAIT_DSP_SERIES_SLIDING_H
#define PLAIT_DSP_SERIES_SLIDING_H

#include "dsp/series/series.h"

/* A batch's scratch has `outputs` + 3 x `width` vectors. */
typedef struct plait_medfilt_params {
    int64_t width, outputs;
} plait_medfilt_params;

PLAIT_VECTOR_DECLARE(plait_medfilt_run);

/* A polyphase filter. An output's products go in rotation, newest sample first, into four sums, and
 * those that are left over into the first. The result is (s0 + s1) + (s2 + s3). */

/* A batch's scratch has room for its inputs and its outputs. */
typedef struct plait_upfirdn_params {
    const double *taps;
    int64_t length, up, down, first;
    int64_t origin; /* the first frame that a block reads, counted from its own start */
    int64_t inputs, outputs;
} plait_upfirdn_params;

PLAIT_VECTOR_DECLARE(plait_upfirdn_run);

#endif
