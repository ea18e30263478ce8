/* Events: the pulses, trigger codes, messages and annotations that go with a recording's samples.
 * docs/events.md describes them. Threads may share a list that none of them changes. */
#ifndef PLAIT_EVENTS_H
#define PLAIT_EVENTS_H

#include <plait/observer.h>
#include <plait/recording.h>

/* One event. (A plait_event is a point in a device's stream.) The library may append fields. */
typedef struct plait_marker {
    /* The frame nearest to its start. Recorders also store events from before the first frame and
     * after the last, so this can be negative or beyond the end. */
    int64_t sample;
    /* It starts exactly so many sample periods after that frame. This is from -1/2 to 1/2, unless
     * the event lies in a gap or just beyond an end. */
    double remainder;
    double duration; /* in sample periods; 0 for an instant */
    /* Its start, in seconds after the first frame, with gaps counted. The list sets this. */
    double seconds;
    double value;     /* a trigger's code; 1 for a rise and 0 for a fall; 0 for plain text */
    const char *line; /* where it comes from, such as "SY0.6", "Status" or "annotations" */
    const char *text; /* UTF-8, or "". It may name a person, so keep it out of logs. */
} plait_marker;

/* A list of events, which knows the rate and the segments of the recording that it belongs to. */
typedef struct plait_events plait_events;

/* An empty list for a recording of that description, which is not needed afterwards. */
PLAIT_API plait_status plait_events_create(const plait_description *description,
                                           plait_events **events);
PLAIT_API void plait_events_release(plait_events *events);

/* Appends a copy of an event that starts at frame `sample`, plus `remainder`. The copy has the
 * nearest frame. NULL strings are empty, and a string that is not UTF-8 is taken as
 * Latin-1. `size` is that of the caller's struct. */
PLAIT_API plait_status plait_events_add_sized(plait_events *events, const plait_marker *marker,
                                              size_t size);

static inline plait_status plait_events_add(plait_events *events, const plait_marker *marker) {
    return plait_events_add_sized(events, marker, sizeof *marker);
}

/* Sets a marker's `sample` and `remainder` from its `seconds`. */
PLAIT_API plait_status plait_events_locate(const plait_events *events, plait_marker *marker);

/* Puts the events in order of time. Simultaneous ones keep their order. Every list that the library
 * makes is already sorted. */
PLAIT_API void plait_events_sort(plait_events *events);

/* NULL counts as an empty list. */
PLAIT_API int64_t plait_events_count(const plait_events *events);

/* Valid until the list is changed or released; NULL if there is no such event. */
PLAIT_API const plait_marker *plait_events_get(const plait_events *events, int64_t index);

/* In Hz. A duration divided by this is in seconds. */
PLAIT_API plait_fraction plait_events_rate(const plait_events *events);

/* A new list for a slice of the recording, with the events that start in `range`. An event with
 * text labels a period, so it is cut to the part that lies in the range, wherever it starts. */
PLAIT_API plait_status plait_events_slice(const plait_events *events, plait_range range,
                                          plait_events **slice);

/* A new list with the same instants, for `description`: the same segments at any rate, such as the
 * output of a plan. */
PLAIT_API plait_status plait_events_resample(const plait_events *events,
                                             const plait_description *description,
                                             plait_events **resampled);

/* Reads the events that are stored with a recording, such as annotations, into a new list. It may
 * be empty. Slices and joins have those of their sources. The pulses in digital channels are not
 * among them, since they are part of the samples. */
PLAIT_API plait_status plait_recording_events(const plait_recording *recording,
                                              plait_events **events);

/* A view of the recording that has a copy of `events` in place of its own. NULL gives it none. */
PLAIT_API plait_status plait_recording_with_events(plait_recording *recording,
                                                   const plait_events *events,
                                                   plait_recording **view);

/* Reads a file of events for a recording of that description: any that Plait writes, detections
 * included, or a list of samples or of seconds. docs/events.md gives the rules. */
PLAIT_API plait_status plait_events_load(const char *path, const plait_description *description,
                                         plait_events **events);

/* Writes a .csv, .npy or .txt file, or for "-" CSV to standard output. `force` replaces a file that
 * exists. No file is left after a failure. */
PLAIT_API plait_status plait_events_save(const plait_events *events, const char *path, bool force);

typedef struct plait_extract_options {
    size_t size;
    /* Lines such as "SY0,bit=6", "XA0,level=1.5", "Status" or "sync", up to a NULL. With none, the
     * recording's own are taken: its stored events, its sync line and its digital channels. */
    const char *const *lines;
    const plait_range *range; /* only the events that start in these frames; NULL: all */
    bool force;               /* for plait_recording_write_events: replace a file that exists */
    plait_observer observer;
} plait_extract_options;

#define PLAIT_EXTRACT_OPTIONS(...) PLAIT_SIZED(plait_extract_options, __VA_ARGS__)

/* Finds the events of some lines, reading the samples once if a line needs them. Samples and
 * seconds count from the start of the recording, whatever the range. `options` may be NULL. */
PLAIT_API plait_status plait_recording_extract_events(plait_recording *recording,
                                                      const plait_extract_options *options,
                                                      plait_events **events);

/* The same, but streams them to a file as plait_events_save writes it. A .txt file does not name
 * lines, so by default it gets only the sync line. `count` may be NULL. */
PLAIT_API plait_status plait_recording_write_events(plait_recording *recording,
                                                    const plait_extract_options *options,
                                                    const char *path, int64_t *count);

#endif
