/* The channels that the figures show, in their order from the top. */
#ifndef PLAIT_REPORT_STUDY_ROWS_H
#define PLAIT_REPORT_STUDY_ROWS_H

#include "dsp/signal.h"

typedef struct plait_row {
    const plait_channel *channel; /* in the input */
    int before, after;            /* its index in the input, and in the output or -1 */
} plait_row;

typedef struct plait_rows {
    plait_row *items; /* for plait_free */
    int count;
    enum {
        PLAIT_UNPLACED,
        PLAIT_SCATTERED, /* as on a cap; like unplaced ones, they keep the recording's order */
        PLAIT_IN_COLUMNS /* as on a probe: shank after shank, each from its top */
    } layout;
    int shanks;
} plait_rows;

/* Chooses channels that can share a scale: those of the first kind that there is, among signal,
 * auxiliary and digital, in their commonest unit. If the stages keep less than half of those, it is
 * only the ones kept. Of more than 4,096, it is evenly spaced ones. */
plait_status plait_rows_choose(plait_rows *rows, const plait_description *input,
                               const plait_signal *output);

#endif
