/* Each column's mean, variance and extremes.
 *
 * The device summarises blocks of 256 frames, as summary_vector.h states, and the host merges those
 * in order, in double precision. */
#ifndef PLAIT_DSP_MEASURE_MOMENTS_H
#define PLAIT_DSP_MEASURE_MOMENTS_H

#include "dsp/measure/blocker.h"
#include "dsp/measure/summary.h"

typedef struct plait_column_moments {
    double mean, squares; /* the sum of squared differences from the mean */
    double least, most;
} plait_column_moments;

/* Frames go to its blocker. The results cover the runs that have ended. */
typedef struct plait_moments {
    plait_blocker blocker;
    int64_t frames;
    plait_column_moments *columns; /* the analogue ones */

    plait_summariser summariser;
    plait_buffer *summaries;
    float *fetched;
} plait_moments;

/* What it holds, on the device and on the host. */
int64_t plait_moments_bytes(plait_columns columns);

/* The caller releases it after a failure too. */
plait_status plait_moments_make(plait_moments *moments, plait_device *device,
                                plait_columns columns);
void plait_moments_release(plait_moments *moments);

#endif
