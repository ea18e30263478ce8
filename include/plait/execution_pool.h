/* A fixed number of BLAS handles, each lent together with an idle stream of a stream pool.
 *
 * The handles are cuBLAS's on CUDA, hipBLAS's on HIP and OpenBLAS's on the CPU. Where there is no
 * BLAS they are empty, and the pool works all the same. A waiter takes a handle first, and holds it
 * while it waits its turn for a stream. lease.h describes the ways of acquiring, and
 * plait_matmul_launch_leased multiplies through a handle. */
#ifndef PLAIT_EXECUTION_POOL_H
#define PLAIT_EXECUTION_POOL_H

#include <plait/stream_pool.h>

typedef struct plait_execution_pool_options {
    size_t size;
    int handles; /* up to 256; 0: one for each stream */
} plait_execution_pool_options;

#define PLAIT_EXECUTION_POOL_OPTIONS(...) PLAIT_SIZED(plait_execution_pool_options, __VA_ARGS__)

typedef struct plait_execution_pool plait_execution_pool;

/* Loads the BLAS and makes every handle. Any number of execution pools may share `streams`, with
 * each other and with its own users. `options` may be NULL. */
PLAIT_API plait_status plait_execution_pool_create(plait_stream_pool *streams,
                                                   const plait_execution_pool_options *options,
                                                   plait_execution_pool **pool);

/* As plait_stream_pool_release: it is safe with leases out. */
PLAIT_API void plait_execution_pool_release(plait_execution_pool *pool);

PLAIT_API plait_device *plait_execution_pool_device(const plait_execution_pool *pool);
PLAIT_API int plait_execution_pool_handle_count(const plait_execution_pool *pool);
PLAIT_API int plait_execution_pool_idle_handle_count(const plait_execution_pool *pool);

/* If the handles are empty, this is PLAIT_ERROR_UNAVAILABLE with the reason. */
PLAIT_API plait_status plait_execution_pool_check_blas(const plait_execution_pool *pool);

PLAIT_API plait_status plait_execution_pool_acquire(plait_execution_pool *pool,
                                                    plait_lease **lease);
PLAIT_API plait_status plait_execution_pool_acquire_within(plait_execution_pool *pool,
                                                           double seconds, plait_lease **lease);
PLAIT_API plait_status plait_execution_pool_try_acquire(plait_execution_pool *pool,
                                                        plait_lease **lease);

/* If this fails, the callback is not called. `ticket` may be NULL. */
PLAIT_API plait_status plait_execution_pool_request(plait_execution_pool *pool,
                                                    plait_lease_callback *callback, void *context,
                                                    plait_ticket *ticket);

/* Returns whether the request was still waiting. If so, its callback gets PLAIT_ERROR_CANCELLED. */
PLAIT_API bool plait_execution_pool_cancel(plait_execution_pool *pool, plait_ticket ticket);

#endif
