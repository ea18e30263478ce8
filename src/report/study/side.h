/* What the windows show of the signal on one side of the stages. It is measured on the host, in
 * double precision. A sample that is not finite is passed over, and NaN stands for no result. */
#ifndef PLAIT_REPORT_STUDY_SIDE_H
#define PLAIT_REPORT_STUDY_SIDE_H

#include "report/study/rows.h"
#include "report/study/windows.h"

enum {
    PLAIT_SPECTROGRAM_BINS = 257
};

typedef struct plait_side {
    const char *unit; /* for people */
    double rate;

    /* For each row: the median of the windows' deviations, and the samples that are not finite. */
    double *noise, *broken;

    /* Rows x bins: the mean of the windows' densities by Welch's method. There may be no bins. */
    int64_t length, bins;
    double *power;

    /* Rows x frames, less each row's mean. There may be no frames. */
    int64_t frames;
    double *excerpt;

    /* Only of a single row: columns x PLAIT_SPECTROGRAM_BINS densities along the excerpt. */
    int64_t columns, hop;
    double *spectrogram;
} plait_side;

/* What plait_side_measure leaves in the side, and what more it holds meanwhile. */
typedef struct plait_side_bytes {
    int64_t kept, passing;
} plait_side_bytes;

plait_side_bytes plait_side_count_bytes(plait_plan *plan, bool after, const plait_rows *rows,
                                        const plait_windows *windows);

/* `side` starts as all zero, and is released also after a failure. `stream` is a CPU's. */
plait_status plait_side_measure(plait_side *side, plait_plan *plan, bool after,
                                const plait_rows *rows, const plait_windows *windows,
                                plait_stream *stream);
void plait_side_release(plait_side *side);

/* A unit as people write it. */
const char *plait_say_unit(const char *unit);

#endif
