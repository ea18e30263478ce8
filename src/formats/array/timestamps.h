/* The time of every frame, in seconds, from which come a rate and the gaps. */
#ifndef PLAIT_FORMATS_ARRAY_TIMESTAMPS_H
#define PLAIT_FORMATS_ARRAY_TIMESTAMPS_H

#include <plait/recording.h>

enum {
    PLAIT_MOST_SEGMENTS = 65536
};

/* A stretch in which no step is too long or too short: by more than half a sample, than the times'
 * rounding, and where the rate is stated, than their jitter. */
typedef struct plait_stretch {
    plait_range frames;
    double start, end; /* the times of its first and last frames */
} plait_stretch;

typedef struct plait_timestamps {
    plait_stretch *stretches;
    int64_t count;
    double hertz; /* their mean rate, with only the digits that the times can vouch for */
} plait_timestamps;

/* A description for a recording of times that are stored in that shape and type. */
plait_status plait_timestamps_describe(const int64_t shape[2], plait_dtype dtype,
                                       plait_description **description);

/* Reads all the times, of which there must be `frames`. `hertz` is the rate, or 0 if they are to
 * tell it. Times that are too irregular are PLAIT_ERROR_DATA. The caller frees the stretches, even
 * after a failure. */
plait_status plait_timestamps_scan(plait_recording *times, int64_t frames, double hertz,
                                   plait_timestamps *found);

/* Starts a segment for each stretch; the first time is that of the description's frame `first`. */
plait_status plait_timestamps_apply(const plait_timestamps *found, plait_description *description,
                                    int64_t first);

/* Starts a segment whose first sample is the one nearest to `seconds`, or 0 if that is NaN. */
plait_status plait_timestamps_start_segment(plait_description *description, int64_t frame,
                                            double seconds);

#endif
