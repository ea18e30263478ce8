/* What readers, views and writers need of events, beyond plait/events.h. */
#ifndef PLAIT_RECORDING_EVENTS_H
#define PLAIT_RECORDING_EVENTS_H

#include <plait/events.h>

/* How a recording gets its events. Nothing is read until they are asked for. */
typedef struct plait_event_source {
    /* Adds them to an empty list, in any order. Threads may call this at the same time. */
    plait_status (*list)(void *context, plait_events *events);
    /* NULL, or adds what plait_recording_sample_timestamps gives. The list may be that of a view or
     * a join, so it goes by sample numbers. */
    plait_status (*sample_timestamps)(void *context, plait_events *events);
    void (*release)(void *context); /* NULL if the context is the reader's own */
    void *context;
} plait_event_source;

/* These two are for a recording that no other thread knows yet. They replace its events. */
void plait_recording_set_event_source(plait_recording *recording, plait_event_source source);

/* For a reader that has the list already. The recording takes it over. */
void plait_recording_set_events(plait_recording *recording, plait_events *events);

/* A new list of frames that are spread over the recording. The `value` of each is its time on a
 * clock that the recorder shares between its streams. The list is empty if there is no such clock.
 */
plait_status plait_recording_sample_timestamps(const plait_recording *recording,
                                               plait_events **events);

/* As plait_events_add, but `sample` is the recorder's own number, as a segment's `first_sample` is.
 * The segments' numbers must increase. */
plait_status plait_events_add_numbered(plait_events *events, const plait_marker *marker);

/* Adds what plait_events_slice would keep of `from`, moved so that the range starts at `frame`. The
 * two lists have the same rate. */
plait_status plait_events_add_range(plait_events *events, const plait_events *from,
                                    plait_range range, int64_t frame);

/* Adds all of a list that belongs to the same frames. `from` may be NULL. */
plait_status plait_events_add_all(plait_events *events, const plait_events *from);

/* A new list for what a run writes: the events in the range `input`, at their instants in `range`
 * of the plan's whole output. */
plait_status plait_events_for_output(const plait_events *events, plait_range input,
                                     const plait_description *output, plait_range range,
                                     plait_events **moved);

/* The time of a frame in seconds, as a marker's `seconds` counts it. */
double plait_events_seconds(const plait_events *events, int64_t frame);

/* One channel, with the rate and the segments of the list's recording. */
const plait_description *plait_events_describe(const plait_events *events);

#endif
