/* Several recordings, one after another, as one. */
#ifndef PLAIT_JOIN_H
#define PLAIT_JOIN_H

#include <plait/observer.h>
#include <plait/recording.h>

typedef struct plait_join_options {
    size_t size;
    bool contiguous; /* no sample was lost between the parts, whatever their numbers say */
    plait_observer observer;
} plait_join_options;

#define PLAIT_JOIN_OPTIONS(...) PLAIT_SIZED(plait_join_options, __VA_ARGS__)

/* A view that holds a reference to each part. They have the same rate, type and channels. A part
 * starts a new segment, with a warning, unless it starts where the part before it ends.
 *
 * Whole files are also compared. Samples that two have in common, by their numbers and values, come
 * once. Files that are repeated, out of order or from different probes are PLAIT_ERROR_DATA.
 * `options` may be NULL. */
PLAIT_API plait_status plait_recording_join(plait_recording *const *parts, int count,
                                            const plait_join_options *options,
                                            plait_recording **joined);

#endif
