/* Everything that a page says of one plan. */
#ifndef PLAIT_REPORT_STUDY_STUDY_H
#define PLAIT_REPORT_STUDY_STUDY_H

#include "base/error.h"
#include "base/text.h"
#include "report/study/health.h"
#include "report/study/tally.h"

/* The caller sets the first four, which are borrowed, and leaves the rest zero. */
typedef struct plait_study {
    plait_plan *plan;
    plait_range range;        /* of the input; not empty */
    const char *path;         /* NULL, or where the output was written, */
    const plait_tally *tally; /* and what was seen of it */

    const plait_description *input;
    plait_rows rows;
    plait_windows windows;
    int64_t passing;     /* bytes of the plan's memory, for one step at a time */
    plait_side sides[2]; /* before the stages, and after */
    int side_count;      /* 1 without stages, or if they refused the samples */
    plait_error refusal;
    plait_health_check health;
    double *scratch; /* a value for each row */
} plait_study;

/* Call one of these two, and release it also after a failure. The first reads no sample, and tells
 * only whether the plan's memory has room for the study. */
plait_status plait_study_prepare(plait_study *study);
plait_status plait_study_make(plait_study *study);
void plait_study_release(plait_study *study);

/* Percentiles as NumPy interpolates them, or NaN. */
typedef struct plait_spread {
    double low, median, high; /* the 5th, 50th and 95th */
} plait_spread;

/* Of a value for each row, `stride` apart. It leaves out NaN, and bad channels unless all are. */
plait_spread plait_study_spread(const plait_study *study, const double *values, int64_t stride);

#endif
