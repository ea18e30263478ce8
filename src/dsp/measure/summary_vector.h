/* A few numbers for each column of each block of frames. Sums run in the order of the frames, over
 * the differences from a value near them, so that an offset costs no accuracy. */
#ifndef PLAIT_DSP_MEASURE_SUMMARY_VECTOR_H
#define PLAIT_DSP_MEASURE_SUMMARY_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in summary.plk. */
typedef struct plait_summary_shape {
    int32_t blocks, length, step, width, pitch;
    float mean_scale, slope_scale;
} plait_summary_shape;

enum {
    PLAIT_SUMMARY_TASK_COLUMNS = 128
};

/* The rows of a block's moments. Its centre is its first value plus the mean difference from that,
 * and the sums are of differences from the centre. */
enum {
    PLAIT_MOMENT_CENTRE,
    PLAIT_MOMENT_SUM,
    PLAIT_MOMENT_SQUARES,
    PLAIT_MOMENT_LEAST,
    PLAIT_MOMENT_MOST,
    PLAIT_MOMENT_ROWS
};

PLAIT_VECTOR_DECLARE(plait_find_moments);

/* The trends of dsp/fft/blocks.h: the first value; the sum of the differences from it, times
 * `mean_scale`; and their sum weighted by the distance from the middle, times `slope_scale`. A
 * block may be long, so each 16 frames are summed alone, and those sums added by Kahan's method. */
PLAIT_VECTOR_DECLARE(plait_find_trends);

/* Not a summary: each frame less a row of centres, without padding. A frame is a block. */
PLAIT_VECTOR_DECLARE(plait_subtract_centres);

#endif
