/* Where a recording is sampled. The work that this leads to does not grow with its length. */
#ifndef PLAIT_REPORT_STUDY_WINDOWS_H
#define PLAIT_REPORT_STUDY_WINDOWS_H

#include "pipeline/plan/plan.h"

enum {
    PLAIT_MOST_WINDOWS = 8
};

/* Ranges of the input, in order. None is empty, overlaps another or spans a gap. */
typedef struct plait_windows {
    plait_range items[PLAIT_MOST_WINDOWS];
    int count;
    int shown;           /* the longest; of equals, the nearest to the middle */
    plait_range excerpt; /* the part of it that is drawn sample by sample */
} plait_windows;

/* The range is not empty. Few `rows` get a longer excerpt. */
plait_windows plait_windows_place(const plait_plan *plan, plait_range range, int rows);

#endif
