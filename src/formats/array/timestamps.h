/* Deriving a sample rate and the gaps from a timestamp for every frame, in seconds. */
#ifndef PLAIT_FORMATS_ARRAY_TIMESTAMPS_H
#define PLAIT_FORMATS_ARRAY_TIMESTAMPS_H

#include <plait/recording.h>

enum {
    PLAIT_MOST_SEGMENTS = 65536
};

/* A run of frames without a gap. A step is a gap if its error exceeds half a sample, the rounding
 * of the times, and (where the rate is stated) their jitter. */
typedef struct plait_stretch {
    plait_range frames;
    double start, end; /* the times of its first and last frames */
} plait_stretch;

typedef struct plait_timestamps {
    plait_stretch *stretches;
    int64_t count;
    double hertz; /* the mean rate, rounded to the precision that the times support */
} plait_timestamps;

/* A description for a recording of times that are stored in that shape and type. */
plait_status plait_timestamps_describe(const int64_t shape[2], plait_dtype dtype,
                                       plait_description **description);

/* Scans all the times, of which there must be `frames`. `hertz` is the stated rate, or 0 to infer
 * it. Times that are too irregular are PLAIT_ERROR_DATA. The caller frees the stretches, even after
 * a failure. */
plait_status plait_timestamps_scan(plait_recording *times, int64_t frames, double hertz,
                                   plait_timestamps *found);

/* Starts a segment for each stretch; the first time is that of the description's frame `first`. */
plait_status plait_timestamps_apply(const plait_timestamps *found, plait_description *description,
                                    int64_t first);

/* Starts a segment whose first sample is the one nearest to `seconds`, or 0 if that is NaN. */
plait_status plait_timestamps_start_segment(plait_description *description, int64_t frame,
                                            double seconds);

#endif
