/* The queued work that may still be using some memory, from which the order of later work follows.
 *
 * Noting a use calls no driver. Only when another lane comes to conflict with it is the first one
 * marked, at what is by then its end. The CPU has no work outstanding, and keeps no ledgers. */
#ifndef PLAIT_RUNTIME_LEDGER_H
#define PLAIT_RUNTIME_LEDGER_H

#include "runtime/lane.h"

#include <stdatomic.h>

/* The bytes from `start` up to `stop`. */
typedef struct plait_use {
    size_t start, stop;
    bool writes;
} plait_use;

/* All zero is an empty one. The books guard it. */
typedef struct plait_ledger {
    struct plait_entry *entries;
    size_t count, capacity;
    /* The lane of every entry, or NULL. It is read without the books. */
    _Atomic(const plait_lane *) sole;
} plait_ledger;

/* Makes the next work in `queue` wait for whatever conflicts with `use`. `follower` and `queue` are
 * as for plait_lane_await, and without a queue this blocks. */
plait_status plait_ledger_order(const plait_device *device, const plait_ledger *ledger,
                                plait_lane *follower, void *queue, plait_use use);

/* Notes work that was ordered, and has now been queued on a lane. */
void plait_ledger_note(const plait_device *device, plait_ledger *ledger, plait_lane *lane,
                       plait_use use);

/* Whether all its work is known to be done. It needs the books. */
bool plait_ledger_is_idle(const plait_ledger *ledger);

/* Blocks until all its work is done or has failed, and empties it. The thread's message is kept. */
void plait_ledger_close(const plait_device *device, plait_ledger *ledger);

#endif
