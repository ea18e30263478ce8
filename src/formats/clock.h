/* A recorder's timestamps, which show where samples were lost and at which frames events fall.
 *
 * Only the timestamps that the rate does not predict are kept: those after a gap, and enough others
 * to follow a clock that drifts against the samples. */
#ifndef PLAIT_FORMATS_CLOCK_H
#define PLAIT_FORMATS_CLOCK_H

#include <plait/events.h>
#include <plait/observer.h>

typedef struct plait_clock_reading {
    int64_t frame, time;
    double error; /* how many frames later it is than the timestamp before it predicts */
} plait_clock_reading;

/* Set the first three members, and the rest to zero. */
typedef struct plait_clock {
    double hertz;  /* ticks in a second */
    double period; /* ticks in a frame */
    bool jitters;  /* it is not the clock that takes the samples */
    double jitter; /* the largest small step back so far, in frames */
    plait_clock_reading latest, *readings;
    int64_t count, capacity;
} plait_clock;

void plait_clock_release(plait_clock *clock);

/* Takes the time of a frame, in ticks. Frames come in order, from 0. Any gap since the last call is
 * taken to lie just before this frame. */
plait_status plait_clock_note(plait_clock *clock, int64_t frame, int64_t time);

typedef plait_status plait_clock_reader(void *context, int64_t frame, int64_t *time);

/* For frames that each have a timestamp. It reads one in every `stride`, and then bisects wherever
 * two of those disagree. The clock must drift by less than half a frame in a stride. */
plait_status plait_clock_search(plait_clock *clock, plait_range frames, int64_t stride,
                                plait_clock_reader *read, void *context);

/* Starts a segment at the first frame and after each gap, and warns of gaps in `path`. */
plait_status plait_clock_apply(const plait_clock *clock, const char *path, plait_observer observer,
                               plait_description *description);

/* A position in a list of events. A clock that is reset gives the same times again, so the order of
 * the events tells on which side of the reset each one lies. All zero is the start. */
typedef struct plait_clock_cursor {
    int64_t first, stop; /* the readings between two resets */
    int64_t time;
} plait_clock_cursor;

/* Moves on to the next event. Its time is from 0 to 2^62. */
void plait_clock_advance(const plait_clock *clock, plait_clock_cursor *cursor, int64_t time);

/* Sets the marker's `sample` and `remainder` to the cursor's time, for plait_events_add. */
void plait_clock_place(const plait_clock *clock, const plait_clock_cursor *cursor,
                       plait_marker *marker);

#endif
