/* A thread pool that runs parallel for-loops. */
#ifndef PLAIT_BASE_POOL_H
#define PLAIT_BASE_POOL_H

#include <plait/status.h>

typedef struct plait_pool plait_pool;

/* `threads` is at least 1 and includes the caller of plait_pool_run, so one fewer are started. */
plait_status plait_pool_create(int threads, plait_pool **pool);

/* No loop may be running. */
void plait_pool_release(plait_pool *pool);

/* Calls `task` once for each index below `count`, in any order, and returns when all calls have.
 * Tasks run in the caller's floating-point mode, and hold a pin (plait/pin.h) if it does. The
 * caller runs tasks too. Several threads may call this at once, and so may a task. In a forked
 * child, the caller runs them all. */
void plait_pool_run(plait_pool *pool, int64_t count, void (*task)(void *context, int64_t index),
                    void *context);

/* plait_pool_run for tasks that can fail. Every task runs, and the failure with the lowest index is
 * returned. With a NULL pool, the caller runs them all. */
plait_status plait_pool_try(plait_pool *pool, int64_t count,
                            plait_status (*task)(void *context, int64_t index), void *context);

#endif
