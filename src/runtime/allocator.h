/* The caching allocator for a device's memory. plait/memory.h states its policy. */
#ifndef PLAIT_RUNTIME_ALLOCATOR_H
#define PLAIT_RUNTIME_ALLOCATOR_H

#include <plait/memory.h>

#include "backend/backend.h"
#include "runtime/hazards.h"

#include <stdatomic.h>

/* A block of driver memory: one piece, or several if it is larger than the device allows one to be.
 * Its hazard tracker stays with it in the cache, so the next owner's work is ordered after the last
 * owner's. */
typedef struct plait_allocation {
    struct plait_allocation *older; /* the next entry in the cache */
    plait_placement placement;
    size_t bytes;
    plait_hazards hazards;
    atomic_bool exported; /* another library uses it untracked, so it must never be reused */
    size_t piece_bytes;   /* size of every piece but the last */
    size_t piece_count;
    plait_memory pieces[];
} plait_allocation;

/* The counters and the cache for one placement. All zero is empty, with no limit. Guarded by the
 * runtime lock. */
typedef struct plait_memory_account {
    uint64_t used, cached, peak, limit, allocations, reuses;
    plait_allocation *newest; /* head of the cache's list */
    size_t cached_count;
} plait_memory_account;

/* Applies PLAIT_MEMORY_LIMIT to the device's facts, and sets the first limit. */
plait_status plait_allocator_configure(plait_device *device);

/* Allocates at least `bytes`, which is at most 2^48 and may be 0, from the cache or the driver. */
plait_status plait_allocator_allocate(plait_device *device, plait_placement placement, size_t bytes,
                                      plait_allocation **allocation);
void plait_allocator_free(plait_device *device, plait_allocation *allocation);

/* If `status` is PLAIT_ERROR_MEMORY, empties the cache. Returns whether that freed anything, so
 * that the failed call is worth retrying. */
bool plait_allocator_reclaim(plait_device *device, plait_status status);

#endif
