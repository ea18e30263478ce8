/* Hazard tracking: the queued work that may still use a block of memory. Later work on another
 * timeline waits for it if their byte ranges overlap and either writes.
 *
 * Recording a use calls no driver. Only when a conflict arises is a mark placed, at the current end
 * of the earlier timeline. The CPU target has no pending work, so it tracks nothing. */
#ifndef PLAIT_RUNTIME_HAZARDS_H
#define PLAIT_RUNTIME_HAZARDS_H

#include "runtime/timeline.h"

#include <stdatomic.h>

/* A read or a write of the bytes from `start` up to `stop`. */
typedef struct plait_use {
    size_t start, stop;
    bool writes;
} plait_use;

/* The hazard tracker of one block of memory. All zero is empty. Guarded by the runtime lock. */
typedef struct plait_hazards {
    struct plait_hazard *entries;
    size_t count, capacity;
    /* The timeline of all the entries if they share one, else NULL. It is read without the lock, as
     * the fast path for memory that only one stream uses. */
    _Atomic(const plait_timeline *) sole;
} plait_hazards;

/* Makes the next work in `queue` wait for all the work that conflicts with `use`. `follower` is the
 * timeline of `queue`, as for plait_timeline_await. With a NULL `queue`, the host waits. */
plait_status plait_hazards_wait(const plait_device *device, const plait_hazards *hazards,
                                plait_timeline *follower, void *queue, plait_use use);

/* Records a use by work that has just been queued on `timeline`, after plait_hazards_wait. */
void plait_hazards_record(const plait_device *device, plait_hazards *hazards,
                          plait_timeline *timeline, plait_use use);

/* Whether all the tracked work is known to be done. Needs the runtime lock. */
bool plait_hazards_are_idle(const plait_hazards *hazards);

/* Blocks until all the tracked work is done or has failed, and empties the tracker. It preserves
 * the thread's error message. */
void plait_hazards_drain(const plait_device *device, plait_hazards *hazards);

#endif
