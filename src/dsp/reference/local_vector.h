/* The spans are the input, the output and `members`. That has the frames' width: a row with the
 * size of each column's ring, and then `longest` rows with its columns, or any column past its end.
 *
 * Only the lowest values so far are kept, in order, in `longest / 2 + 1` places. A smaller ring
 * starts with some of them filled from below, so that every ring's middle ends in the last two. */
#ifndef PLAIT_DSP_REFERENCE_LOCAL_VECTOR_H
#define PLAIT_DSP_REFERENCE_LOCAL_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in local.plk. */
typedef struct plait_local_shape {
    int32_t frames, width, pitch;
    int32_t longest; /* at least 2 */
} plait_local_shape;

enum {
    PLAIT_LOCAL_LONGEST = 255,
    PLAIT_LOCAL_TASK_FRAMES = 16
};

PLAIT_VECTOR_DECLARE(plait_subtract_local_median);

#endif
