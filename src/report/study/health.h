/* Which channels are bad, and why, in words. */
#ifndef PLAIT_REPORT_STUDY_HEALTH_H
#define PLAIT_REPORT_STUDY_HEALTH_H

#include "report/study/side.h"

typedef struct plait_verdict {
    const char *label;  /* NULL if it is good; a plait_label's name, "non-finite" or "unused" */
    const char *action; /* NULL, or what a stage does about it, such as "interpolated" */
    char reason[160];
    bool missed; /* by the pipeline's own stage */
} plait_verdict;

typedef struct plait_health_check {
    plait_verdict *verdicts; /* one for each row, for plait_free */
    bool staged;             /* the pipeline has a bad_channels stage, whose labels come first */
    enum {
        PLAIT_JUDGED_AS_PROBE,  /* by bad_channels, run on the input for the report */
        PLAIT_JUDGED_BY_SIZE,   /* likewise, but neighbours need not be alike */
        PLAIT_JUDGED_BY_WINDOWS /* only flat and non-finite channels were looked for */
    } method;
} plait_health_check;

/* The least `memory` for the next function, which heeds that only if the plan has a limit. */
int64_t plait_health_count_bytes(const plait_rows *rows);

/* The plan's stages are asked only if they `work`. The input is judged in any case, since a stage
 * after a low-pass filter or a reference cannot see all that is wrong. */
plait_status plait_health_judge(plait_health_check *health, plait_plan *plan, bool work,
                                const plait_rows *rows, const plait_side *before, int64_t memory);

#endif
