/* Lists the samples that plait/detect.h's rules pick, in no order. It only compares. */
#ifndef PLAIT_DSP_MEASURE_PEAKS_VECTOR_H
#define PLAIT_DSP_MEASURE_PEAKS_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in peaks.plk. Frames from `first` up to `stop` are examined, and all `frames` may be
 * compared with them. */
typedef struct plait_peaks_shape {
    int32_t frames, first, stop, width, pitch;
    int32_t exclusion, crossings;
    int32_t capacity; /* of the list; the count goes on beyond it */
} plait_peaks_shape;

enum {
    PLAIT_PEAKS_TASK_FRAMES = 128
};

/* The spans are the count; the list, of each sample's index and its bits; the frames; and a row of
 * upper bounds and one of lower bounds, without padding. */
PLAIT_VECTOR_DECLARE(plait_find_peaks);

#endif
