/* Local references: the mean or median of the annulus around each spatial column is subtracted from
 * it. If the annulus is empty, the column is unchanged, provided that the reference allows it.
 *
 * A mean is a sparse product (dsp/sparse/sparse.h), in which the column itself has weight 1. The
 * median is NumPy's: of an even count, half the sum of the middle two. */
#ifndef PLAIT_DSP_REFERENCE_LOCAL_H
#define PLAIT_DSP_REFERENCE_LOCAL_H

#include "base/dispatch.h"
#include "dsp/geometry.h"
#include "dsp/reference/common.h"

/* Both are like plait_operator_create. The annulus has a hole, and alone selects the sources: the
 * reference's `by_shank` and `among` are ignored. */
plait_status plait_local_mean_create(plait_reference reference, plait_annulus annulus,
                                     bool by_inverse_distance, const plait_signal *input,
                                     plait_operator **created);
plait_status plait_local_median_create(plait_reference reference, plait_annulus annulus,
                                       const plait_signal *input, plait_operator **created);

/* The median's spans are the input, the output and `members`. That has the frames' width: a row
 * with the size of each column's annulus, and then `longest` rows with its columns, padded with any
 * valid column.
 *
 * The method is a partial insertion sort, which keeps only the lowest `longest / 2 + 1` values. For
 * a smaller annulus some of those start at -FLT_MAX, so that the middle values always end up
 * last. */

/* `Params` in local.plk. */
typedef struct plait_local_params {
    int32_t frames, width, pitch;
    int32_t longest; /* at least 2 */
} plait_local_params;

enum {
    PLAIT_LOCAL_LONGEST = 255,
    PLAIT_LOCAL_TASK_FRAMES = 16
};

PLAIT_VECTOR_DECLARE(plait_subtract_local_median);

#endif
