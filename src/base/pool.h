/* Threads that share out the turns of a loop. */
#ifndef PLAIT_BASE_POOL_H
#define PLAIT_BASE_POOL_H

#include <plait/status.h>

typedef struct plait_pool plait_pool;

/* `threads` is at least 1 and counts the caller of plait_pool_run, so one fewer are started. */
plait_status plait_pool_create(int threads, plait_pool **pool);

/* No loop may be running. */
void plait_pool_release(plait_pool *pool);

/* Calls `task` once for each index below `count`, in any order and in the caller's floating-point
 * mode and pin setting, and returns when all have. The caller takes part. Several threads may call
 * at once, and so may a task. In the child of a fork, the caller does all the work. */
void plait_pool_run(plait_pool *pool, int64_t count, void (*task)(void *context, int64_t index),
                    void *context);

/* The same, for tasks that can fail. All are called, and the failure of the lowest index is the
 * caller's. With a NULL pool, the caller does all the work. */
plait_status plait_pool_try(plait_pool *pool, int64_t count,
                            plait_status (*task)(void *context, int64_t index), void *context);

#endif
