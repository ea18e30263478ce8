/* Peaks or crossings, channel by channel, as plait/detect.h defines them. */
#ifndef PLAIT_DSP_MEASURE_PEAKS_H
#define PLAIT_DSP_MEASURE_PEAKS_H

#include <plait/detect.h>

#include "dsp/measure/blocker.h"
#include "dsp/routine.h"
#include "dsp/signal.h"

/* Gets those before frame `known` that it has not had, which may be none. `known` is INT64_MAX when
 * a run ends. */
typedef plait_status plait_peak_taker(void *context, const plait_detection *detections,
                                      int64_t count, int64_t known);

/* Frames go to its blocker. A run's ends are taken for a segment's. */
typedef struct plait_peaks {
    plait_blocker blocker;
    plait_peak_taker *taker; /* the owner sets these two, once it is made */
    void *context;

    const int *channels;
    bool crossings;
    int64_t examined; /* the frame up to which it has looked, in this run */
    plait_routine routine;
    plait_buffer *count, *list, *bounds;
    int32_t *fetched;
    plait_detection *found;
} plait_peaks;

/* What it holds, on the device and on the host. */
int64_t plait_peaks_bytes(plait_columns columns, int64_t exclusion);

/* The options have levels and an exclusion, and their radius is not heeded. Levels count from
 * `centres`, which has a value for each channel. It borrows the signal's channels. Blocks. The
 * caller releases it after a failure too. */
plait_status plait_peaks_make(plait_peaks *peaks, plait_stream *stream, const plait_signal *signal,
                              const plait_detect_options *options, const double *centres);
void plait_peaks_release(plait_peaks *peaks);

#endif
