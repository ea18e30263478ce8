/* Where the frames of a signal that was moved to another clock lie in the original.
 *
 * The new signal has segments of its own, each of which draws on one segment of the original. Every
 * rate of a signal starts its segments at the same instants, so one retiming serves for any rate
 * before the move and any rate after it.
 *
 * Positions are exact integers. A new segment is cut into pieces of 2^14 frames. The position of
 * each cut comes from the map of clocks, in float64, and is rounded to 2^-16 of a frame. Between
 * cuts the positions lie on a straight line. */
#ifndef PLAIT_DSP_RETIMING_H
#define PLAIT_DSP_RETIMING_H

#include <plait/description.h>

#include "dsp/clock_map.h"
#include "dsp/positions.h"

/* clock.plk repeats these. */
enum {
    PLAIT_PIECE_BITS = 14,
    PLAIT_POSITION_BITS = 30 /* after the binary point */
};

typedef struct plait_retimed_segment {
    int64_t source;      /* the original's segment */
    double start;        /* in seconds on the new clock, as the map counts them */
    double source_start; /* likewise, on the original's clock */
} plait_retimed_segment;

typedef struct plait_retiming {
    plait_clock_map map;
    plait_retimed_segment *segments;
} plait_retiming;

/* One new segment, at some rate before the move and some rate after it. */
typedef struct plait_warp {
    const plait_retiming *retiming;
    int64_t segment;
    const plait_description *from, *to;
} plait_warp;

/* Frames and positions count from the starts of their segments. */
typedef struct plait_piece {
    plait_range frames;
    plait_wide position; /* of the first frame; it may lie outside the original's segment */
    int64_t step;
} plait_piece;

/* The piece that holds a frame. */
plait_piece plait_warp_piece(plait_warp warp, int64_t frame);

/* The frame of the original at or before a new one. It may lie outside its segment. */
int64_t plait_warp_row(plait_warp warp, int64_t frame);

/* The frames of the original that these new ones need, if each needs `before` and `after` more than
 * its row. The range is clipped to the segment, and never empty. */
plait_range plait_warp_source(plait_warp warp, plait_range frames, int64_t before, int64_t after);

/* The most frames of the original that so many new ones can span. */
int64_t plait_warp_span(plait_warp warp, int64_t frames);

/* The piece's line for kernels, from any frame `start` on. Row 0 holds the original's frame
 * `origin`. */
plait_positions plait_piece_positions(plait_piece piece, int64_t start, int64_t origin);

#endif
