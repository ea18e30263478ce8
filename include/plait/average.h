/* The average of a plan's output around events: an evoked response, or a spike-triggered average.
 *
 * What plait/measure.h says of plans and channels holds here too. The input must not be a pipe. */
#ifndef PLAIT_AVERAGE_H
#define PLAIT_AVERAGE_H

#include <plait/events.h>
#include <plait/plan.h>

typedef struct plait_average_options {
    size_t size;
    int64_t before, after; /* frames on each side of an event's own */
    /* Unless this is set, each channel's mean up to the event's frame, inclusive, is subtracted.
     * Nothing is subtracted if `before` is 0. */
    bool keep_baseline;
    bool pool; /* give one average of all the events, and not one for each kind */
} plait_average_options;

#define PLAIT_AVERAGE_OPTIONS(...) PLAIT_SIZED(plait_average_options, __VA_ARGS__)

/* The average for one kind of event. The library may append fields. */
typedef struct plait_average {
    /* What its events have in common; "" and 0 if they were pooled. */
    const char *line, *text;
    double value;
    int64_t count;      /* of the events that were averaged */
    const double *mean; /* before + 1 + after rows, with a value for each channel */
} plait_average;

/* Is called on the calling thread. The average is valid until it returns. If it fails, the work
 * stops and returns that status. */
typedef plait_status plait_average_sink(void *context, const plait_average *average);

/* Gives an average for each kind of event in the range, in order of line, value and text. `events`
 * belong to the plan's output; see plait_events_resample. Those whose frames would pass an end of
 * the range or of a segment are left out, with a warning. It is PLAIT_ERROR_DATA if none is left.
 * Only the frames around events are read. */
PLAIT_API plait_status plait_plan_average(plait_plan *plan, plait_range range,
                                          const plait_events *events,
                                          const plait_average_options *options,
                                          plait_average_sink *sink, void *context);

#endif
