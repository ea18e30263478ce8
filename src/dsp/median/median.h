/* The running median of an odd number of samples, with zeros beyond a segment's ends.
 *
 * It only compares, so any method gives the same bytes. The output is cut into runs, and for each
 * column a window starts full of zeros and slides into the run, one sample at a time.
 *
 * A short window is kept sorted, by a network without branches that drops the oldest value and
 * inserts the newest. A long one is kept in a ring buffer, each of whose slots is in the lower
 * half, which has one slot more, or in the upper. Two tournament trees give the greatest of the
 * one, which is the median, and the least of the other. If those are out of order, their slots
 * change halves.
 *
 * Trees are slow on a GPU, so for all but the longest windows it finds a whole run's medians
 * together, as range quantile queries on a wavelet matrix. For each bit of the keys, from the
 * highest, it moves the keys that have the bit behind those that lack it, keeping their order. A
 * window's keys then lie in two ranges, and it follows the one that holds its median, until only
 * equal keys are left. */
#ifndef PLAIT_DSP_MEDIAN_MEDIAN_H
#define PLAIT_DSP_MEDIAN_MEDIAN_H

#include "base/dispatch.h"
#include "dsp/stage.h"

extern const plait_stage_row plait_median_stage;

/* `Params` in window.plk. */
typedef struct plait_median_params {
    int32_t frames, analogue, width, pitch;
    int32_t lead, inputs; /* input frames before the first output, and in all */
    int32_t window, run;
} plait_median_params;

enum {
    PLAIT_MEDIAN_MOST_SORTED = 511, /* the widest window of plait_slide_sorted */
    /* scratch floats for each slot of the window, in each task or item */
    PLAIT_MEDIAN_TREE_VALUES = 4
};

/* A task is one strip of one run. */
PLAIT_VECTOR_DECLARE(plait_slide_sorted);
PLAIT_VECTOR_DECLARE(plait_slide_trees);

#endif
