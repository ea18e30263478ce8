/* Detecting peaks or threshold crossings in each channel, as plait/detect.h defines them. */
#ifndef PLAIT_DSP_MEASURE_PEAKS_H
#define PLAIT_DSP_MEASURE_PEAKS_H

#include <plait/detect.h>

#include "base/dispatch.h"
#include "dsp/measure/rechunker.h"
#include "dsp/routine.h"
#include "dsp/signal.h"

/* Receives the new detections before frame `known`; there may be none. `known` is INT64_MAX when a
 * run ends. */
typedef plait_status plait_peak_callback(void *context, const plait_detection *detections,
                                         int64_t count, int64_t known);

/* Add frames to its `rechunker`. The ends of a run are treated as those of a segment. */
typedef struct plait_peaks {
    plait_rechunker rechunker;
    plait_peak_callback *callback; /* the owner sets these two, once it is made */
    void *context;

    const int *channels;
    bool crossings;
    int64_t examined; /* the first frame of this run that has not been searched */
    plait_routine routine;
    plait_buffer *count, *list, *bounds;
    int32_t *fetched;
    plait_detection *found;
} plait_peaks;

/* The memory that it needs, on the device and on the host together. */
int64_t plait_peaks_bytes(plait_columns columns, int64_t exclusion);

/* The options have levels and an exclusion, and their radius is ignored. Levels count from
 * `centres`, which has a value for each channel. It borrows the signal's channels. Waits for the
 * device. The caller releases it, also after a failure. */
plait_status plait_peaks_make(plait_peaks *peaks, plait_stream *stream, const plait_signal *signal,
                              const plait_detect_options *options, const double *centres);
void plait_peaks_release(plait_peaks *peaks);

/* The routine lists the detected samples, in no particular order. It only compares, so every device
 * finds the same ones. */

/* `Params` in peaks.plk. Frames from `first` up to `stop` are examined, and all `frames` may be
 * compared with them. */
typedef struct plait_peaks_params {
    int32_t frames, first, stop, width, pitch;
    int32_t exclusion, crossings;
    int32_t capacity; /* of the list; the count goes on beyond it */
} plait_peaks_params;

enum {
    PLAIT_PEAKS_TASK_FRAMES = 128
};

/* The spans are the count; the list, of each sample's index and its bits; the frames; and a row of
 * upper bounds and one of lower bounds, without padding. */
PLAIT_VECTOR_DECLARE(plait_find_peaks);

/* Non-maximum suppression: of peaks that are near each other in time and space, keeps the one that
 * is largest relative to its channel's level. The radius in plait/detect.h states the rule. */

/* The owner sets the first five fields, and leaves the rest zero. */
typedef struct plait_suppressor {
    const plait_description *description;
    const plait_detect_options *options; /* with levels and an exclusion */
    const double *centres;               /* from which the levels count */
    plait_peak_callback *callback;       /* receives the peaks that are kept */
    void *context;

    plait_detection *held, *kept;
    int64_t count, capacity, decided;
} plait_suppressor;

/* A plait_peak_callback whose context is the plait_suppressor. A peak is held until all its
 * neighbours in time are known. */
plait_peak_callback plait_suppressor_add;

void plait_suppressor_release(plait_suppressor *suppressor);

#endif
