/* Filling the gaps between segments, for an output whose format cannot hold them.
 *
 * A filler takes the recorded frames in order, and passes them on with made-up frames in each gap,
 * so that a frame's number gives its time. Frame k of a gap of n has a + (b - a) (k + 1) / (n + 1)
 * in double, rounded once, where a and b are the stored values at its sides. A digital channel
 * keeps a, so that it gets no edge. */
#ifndef PLAIT_RECORDING_GAPS_H
#define PLAIT_RECORDING_GAPS_H

#include <plait/events.h>

typedef struct plait_filler plait_filler;

typedef struct plait_gap_totals {
    int64_t count, frames;
    int64_t longest, before_longest; /* its length, and the recorded frames before it */
} plait_gap_totals;

typedef plait_status plait_filler_sink(void *context, const void *frames, int64_t count);

/* For that range of a description. Unless it `fills`, frames pass through unchanged. */
plait_status plait_filler_create(const plait_description *description, plait_range range,
                                 bool fills, plait_filler **filler);
void plait_filler_release(plait_filler *filler);

/* What it passes on. Each fill is a segment of its own. */
const plait_description *plait_filler_describe(const plait_filler *filler);
plait_gap_totals plait_filler_totals(const plait_filler *filler);

/* Where a recorded frame is among the filled ones. Both count from the start of the range. */
int64_t plait_filler_place(const plait_filler *filler, int64_t frame);

/* How many recorded frames come before a filled one. */
int64_t plait_filler_count_recorded(const plait_filler *filler, int64_t filled);

/* From now on, only the `wanted` filled frames are passed on. Returns the recorded frames that it
 * must be given for them, which include both sides of a gap. */
plait_range plait_filler_seek(plait_filler *filler, plait_range wanted);

plait_status plait_filler_write(plait_filler *filler, const void *frames, int64_t count,
                                plait_filler_sink *sink, void *context);

/* A new list on the filled frames, of events that are on the recorded ones. */
plait_status plait_filler_move_events(const plait_filler *filler, const plait_events *events,
                                      plait_events **moved);

#endif
