/* A fixed number of streams, of which only idle ones are lent: those that nobody holds, and whose
 * work is all done. lease.h describes the ways of acquiring. */
#ifndef PLAIT_STREAM_POOL_H
#define PLAIT_STREAM_POOL_H

#include <plait/lease.h>

typedef struct plait_stream_pool_options {
    size_t size;
    int streams; /* up to 256; 0: 8 */
} plait_stream_pool_options;

#define PLAIT_STREAM_POOL_OPTIONS(...) PLAIT_SIZED(plait_stream_pool_options, __VA_ARGS__)

typedef struct plait_stream_pool plait_stream_pool;

/* `options` may be NULL. */
PLAIT_API plait_status plait_stream_pool_create(plait_device *device,
                                                const plait_stream_pool_options *options,
                                                plait_stream_pool **pool);

/* Leases stay valid, waiters are still served and execution pools go on working: the pool ends
 * after the last of them. Except in one of the pool's callbacks, this blocks until the work of
 * released leases is done and the callbacks that are due have returned. */
PLAIT_API void plait_stream_pool_release(plait_stream_pool *pool);

PLAIT_API plait_device *plait_stream_pool_device(const plait_stream_pool *pool);
PLAIT_API int plait_stream_pool_count(const plait_stream_pool *pool);
PLAIT_API int plait_stream_pool_idle_count(const plait_stream_pool *pool);

PLAIT_API plait_status plait_stream_pool_acquire(plait_stream_pool *pool, plait_lease **lease);
PLAIT_API plait_status plait_stream_pool_acquire_within(plait_stream_pool *pool, double seconds,
                                                        plait_lease **lease);
PLAIT_API plait_status plait_stream_pool_try_acquire(plait_stream_pool *pool, plait_lease **lease);

/* If this fails, the callback is not called. `ticket` may be NULL. */
PLAIT_API plait_status plait_stream_pool_request(plait_stream_pool *pool,
                                                 plait_lease_callback *callback, void *context,
                                                 plait_ticket *ticket);

/* Returns whether the request was still waiting. If so, its callback gets PLAIT_ERROR_CANCELLED. */
PLAIT_API bool plait_stream_pool_cancel(plait_stream_pool *pool, plait_ticket ticket);

#endif
