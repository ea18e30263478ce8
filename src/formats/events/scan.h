/* Finding the events of some lines in frames that come in order.
 *
 * A line has a value at each frame: a code, or 0 or 1. A new value counts once it has lasted for
 * the line's debounce, and then from its first frame. Each such step is an event, which lasts until
 * the next one. Nothing is compared across a gap, so the first frame of a segment is no step. */
#ifndef PLAIT_FORMATS_EVENTS_SCAN_H
#define PLAIT_FORMATS_EVENTS_SCAN_H

#include "formats/events/line.h"

typedef struct plait_scan plait_scan;

/* Borrows the lines and the description. Only events that start in `range` are kept. The first
 * frames that it is given start at `first`. */
plait_status plait_scan_create(const plait_lines *lines, const plait_description *description,
                               plait_range range, int64_t first, plait_scan **scan);
void plait_scan_release(plait_scan *scan);

/* Takes the next frames, which are packed and time-major. */
plait_status plait_scan_add(plait_scan *scan, plait_block frames);

/* Ends the events that are under way, when no more frames will come. */
plait_status plait_scan_finish(plait_scan *scan);

/* The frame that it needs next. */
int64_t plait_scan_position(const plait_scan *scan);

/* Every event that starts before this frame has been found. */
int64_t plait_scan_horizon(const plait_scan *scan);

/* How many events it holds. */
int64_t plait_scan_count(const plait_scan *scan);

/* Moves those that start before the horizon to a list, in order of frame and then of line. */
plait_status plait_scan_take(plait_scan *scan, plait_events *events);

#endif
