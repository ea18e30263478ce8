#include "support/leases.h"

#include "runtime/pool/pool.h"

#include <plait/pin.h>

#include <unistd.h>

test_pools open_pools(plait_device *device, int streams, int handles) {
    test_pools made = {0};
    assert_ok(plait_stream_pool_create(device, PLAIT_STREAM_POOL_OPTIONS(.streams = streams),
                                       &made.streams));
    assert_ok(plait_execution_pool_create(
        made.streams, PLAIT_EXECUTION_POOL_OPTIONS(.handles = handles), &made.pool));
    return made;
}

void close_pools(test_pools pools) {
    plait_stream_pool_release(pools.streams);
    plait_execution_pool_release(pools.pool);
}

plait_lease *acquire(plait_execution_pool *pool) {
    plait_lease *lease = NULL;
    assert_ok(plait_execution_pool_acquire_within(pool, 60, &lease));
    return lease;
}

void keep_outcome(void *context, plait_status status, plait_lease *lease) {
    outcome *result = context;
    plait_error_keep(&result->error, status);
    result->lease = lease;
    result->pinned = plait_pin_is_held();
    result->called_on = pthread_self();
    result->done = true;
}

static void wait_for_lease(void *context) {
    outcome *result = context;
    plait_lease *lease = NULL;
    plait_status status = plait_execution_pool_acquire(result->pool, &lease);
    keep_outcome(result, status, lease);
}

static plait_ticket last_ticket(const plait_execution_pool *pool) {
    plait_stream_set *set = ((const plait_handle_pool *)pool)->set;
    plait_monitor_enter(&set->monitor);
    plait_ticket ticket = set->last_ticket;
    plait_monitor_leave(&set->monitor);
    return ticket;
}

void start_waiter(plait_execution_pool *pool, outcome *result) {
    plait_ticket before = last_ticket(pool);
    result->pool = pool;
    assert_ok(plait_thread_start(&result->waiter, wait_for_lease, result));
    assert_soon(last_ticket(pool) > before);
}

plait_status await_outcome(outcome *result) {
    assert_soon(result->done);
    plait_thread_join(&result->waiter);
    return plait_error_raise(&result->error);
}

void pause_briefly(void) {
    usleep(200);
}
