/* A device's memory, in use and cached. plait/memory.h states the policy. */
#ifndef PLAIT_RUNTIME_ALLOCATOR_H
#define PLAIT_RUNTIME_ALLOCATOR_H

#include <plait/memory.h>

#include "backend/backend.h"
#include "runtime/ledger.h"

#include <stdatomic.h>

/* In one piece, or several where the device's limit on one is lower than its size. The ledger stays
 * with it in the cache, so the next owner's work is ordered after the last one's. */
typedef struct plait_allocation {
    struct plait_allocation *older; /* in the cache */
    plait_placement placement;
    size_t bytes;
    plait_ledger ledger;
    atomic_bool handed_out; /* to work that no ledger sees, so it must not be used again */
    size_t piece_bytes;     /* of each but the last */
    size_t piece_count;
    plait_memory pieces[];
} plait_allocation;

/* Of one placement. All zero is an empty one without a limit. The books guard it. */
typedef struct plait_account {
    uint64_t used, cached, peak, limit, allocations, reuses;
    plait_allocation *newest; /* in the cache */
    size_t cached_count;
} plait_account;

/* Applies PLAIT_MEMORY_LIMIT to the device's facts, and sets the first limit. */
plait_status plait_allocator_configure(plait_device *device);

/* Gives at least `bytes`, which is at most 2^48 and may be 0. */
plait_status plait_allocator_take(plait_device *device, plait_placement placement, size_t bytes,
                                  plait_allocation **allocation);
void plait_allocator_give(plait_device *device, plait_allocation *allocation);

/* If `status` says that memory ran out, trims the cache. Returns whether to try again. */
bool plait_allocator_relieve(plait_device *device, plait_status status);

#endif
