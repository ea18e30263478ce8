/* What the tests of pools share. */
#ifndef PLAIT_TESTS_LEASES_H
#define PLAIT_TESTS_LEASES_H

#include "support/devices.h"

#include "base/error.h"
#include "base/thread.h"

#include <plait/execution_pool.h>

#include <stdatomic.h>

typedef struct test_pools {
    plait_stream_pool *streams;
    plait_execution_pool *pool;
} test_pools;

test_pools open_pools(plait_device *device, int streams, int handles);
void close_pools(test_pools pools);

plait_lease *acquire(plait_execution_pool *pool);

/* How a wait for a lease ended. Read the rest only after await_outcome. */
typedef struct outcome {
    atomic_bool done;
    bool pinned;
    plait_error error;
    plait_lease *lease;
    pthread_t called_on;
    plait_execution_pool *pool;
    plait_thread waiter;
} outcome;

/* A callback whose context is an outcome. */
void keep_outcome(void *context, plait_status status, plait_lease *lease);

/* Starts a thread that blocks in plait_execution_pool_acquire, and returns once it is in line. */
void start_waiter(plait_execution_pool *pool, outcome *result);

/* Returns the wait's status, with its message. */
plait_status await_outcome(outcome *result);

/* Fails the test if `condition` is still false after a minute, which only a hang can cause. */
#define assert_soon(condition)                                                                     \
    for (double asked = plait_clock_seconds(); !(condition); pause_briefly())                      \
    assert_true(plait_clock_seconds() < asked + 60)

void pause_briefly(void);

#endif
