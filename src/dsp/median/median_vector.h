#ifndef PLAIT_DSP_MEDIAN_MEDIAN_VECTOR_H
#define PLAIT_DSP_MEDIAN_MEDIAN_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in window.plk. */
typedef struct plait_median_shape {
    int32_t frames, analogue, width, pitch;
    int32_t lead, inputs; /* input frames before the first output, and in all */
    int32_t window, run;
} plait_median_shape;

enum {
    PLAIT_MEDIAN_MOST_SORTED = 511, /* the widest window of plait_slide_sorted */
    PLAIT_MEDIAN_TREE_VALUES = 4    /* of scratch, for each slot of each task or item */
};

/* A task is one strip of one run. */
PLAIT_VECTOR_DECLARE(plait_slide_sorted);
PLAIT_VECTOR_DECLARE(plait_slide_trees);

#endif
