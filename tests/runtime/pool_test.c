/* Stream pools and execution pools: the order in which waiters are served, and lifetimes. */
#include "support/leases.h"

#include "base/integer.h"

#include <plait/pin.h>
#include <plait/target.h>

#include <math.h>

static plait_device *device_of(void **state) {
    return ((test_device *)*state)->device;
}

static void tells_what_it_has(void **state) {
    test_pools pools = open_pools(device_of(state), 3, 2);
    assert_ptr_equal(plait_stream_pool_device(pools.streams), device_of(state));
    assert_ptr_equal(plait_execution_pool_device(pools.pool), device_of(state));
    plait_lease *lease = acquire(pools.pool);
    assert_ptr_equal(plait_stream_device(plait_lease_stream(lease)), device_of(state));
    assert_int_equal(plait_stream_pool_count(pools.streams), 3);
    assert_int_equal(plait_stream_pool_idle_count(pools.streams), 2);
    assert_int_equal(plait_execution_pool_handle_count(pools.pool), 2);
    assert_int_equal(plait_execution_pool_idle_handle_count(pools.pool), 1);
    plait_lease_release(lease);
    assert_soon(plait_execution_pool_idle_handle_count(pools.pool) == 2);
    assert_int_equal(plait_stream_pool_idle_count(pools.streams), 3);
    close_pools(pools);

    pools = open_pools(device_of(state), 0, 0);
    assert_int_equal(plait_execution_pool_handle_count(pools.pool), 8);
    close_pools(pools);
}

static void refuses_wrong_requests(void **state) {
    test_pools pools = open_pools(device_of(state), 1, 1), none = {0};
    plait_lease *lease = NULL;
    assert_fails(plait_stream_pool_create(device_of(state),
                                          PLAIT_STREAM_POOL_OPTIONS(.streams = 257), &none.streams),
                 PLAIT_ERROR_ARGUMENT, "257 streams");
    assert_fails(plait_execution_pool_create(
                     pools.streams, PLAIT_EXECUTION_POOL_OPTIONS(.handles = -1), &none.pool),
                 PLAIT_ERROR_ARGUMENT, "-1 handles");
    assert_fails(plait_execution_pool_acquire(NULL, &lease), PLAIT_ERROR_ARGUMENT, "needs a pool");
    assert_fails(plait_stream_pool_acquire_within(pools.streams, NAN, &lease), PLAIT_ERROR_ARGUMENT,
                 "cannot wait");
    assert_fails(plait_stream_pool_request(pools.streams, NULL, NULL, NULL), PLAIT_ERROR_ARGUMENT,
                 "a callback");
    assert_ok(plait_stream_pool_acquire(pools.streams, &lease));
    void *handle = NULL;
    assert_fails(plait_lease_native_handle(lease, &handle), PLAIT_ERROR_UNSUPPORTED, "no handle");
    plait_lease_release(lease);
    plait_lease_release(NULL);
    close_pools(none);
    close_pools(pools);
}

static void lends_no_stream_that_is_still_referenced(void **state) {
    test_pools pools = open_pools(device_of(state), 1, 1);
    plait_lease *lease = plait_lease_retain(acquire(pools.pool)), *other = NULL;
    plait_lease_release(lease);
    assert_fails(plait_stream_pool_acquire_within(pools.streams, 0.02, &other), PLAIT_ERROR_BUSY,
                 "nothing idle");
    assert_null(other);
    plait_lease_release(lease);
    plait_lease_release(acquire(pools.pool));
    close_pools(pools);
}

static void takes_all_or_nothing(void **state) {
    test_pools pools = open_pools(device_of(state), 2, 1);
    plait_lease *first = NULL, *second = NULL, *refused = NULL;
    assert_ok(plait_execution_pool_try_acquire(pools.pool, &first));
    assert_fails(plait_execution_pool_try_acquire(pools.pool, &refused), PLAIT_ERROR_BUSY, "idle");
    assert_ok(plait_stream_pool_try_acquire(pools.streams, &second));
    plait_lease_release(first);
    assert_ok(plait_stream_pool_acquire(pools.streams, &first));
    assert_fails(plait_execution_pool_try_acquire(pools.pool, &refused), PLAIT_ERROR_BUSY, "idle");
    assert_fails(plait_execution_pool_acquire_within(pools.pool, 0.01, &refused), PLAIT_ERROR_BUSY,
                 "idle");
    assert_int_equal(plait_execution_pool_idle_handle_count(pools.pool), 1);
    plait_lease_release(first);
    plait_lease_release(second);
    close_pools(pools);
}

static void serves_waiters_in_order(void **state) {
    for (int handles = 1; handles <= 3; handles += 2) {
        test_pools pools = open_pools(device_of(state), 1, handles);
        plait_lease *held = acquire(pools.pool), *refused = NULL;
        outcome waiters[8] = {0};
        for (size_t i = 0; i < PLAIT_COUNT(waiters); i++)
            if (i % 3 == 1)
                assert_ok(
                    plait_execution_pool_request(pools.pool, keep_outcome, &waiters[i], NULL));
            else
                start_waiter(pools.pool, &waiters[i]);
        for (size_t i = 0; i < PLAIT_COUNT(waiters); i++) {
            assert_false(waiters[i].done);
            plait_lease_release(held);
            assert_fails(plait_execution_pool_try_acquire(pools.pool, &refused), PLAIT_ERROR_BUSY,
                         "idle");
            assert_ok(await_outcome(&waiters[i]));
            held = waiters[i].lease;
        }
        plait_lease_release(held);
        close_pools(pools);
    }
}

static void takes_the_handle_first_and_passes_it_on_when_cancelled(void **state) {
    test_pools pools = open_pools(device_of(state), 1, 1);
    plait_lease *held = NULL;
    assert_ok(plait_stream_pool_acquire(pools.streams, &held));
    outcome waiters[3] = {0}, plain = {0};
    plait_ticket tickets[3], plain_ticket = 0;
    for (int i = 0; i < 3; i++)
        assert_ok(plait_execution_pool_request(pools.pool, keep_outcome, &waiters[i], &tickets[i]));
    assert_int_equal(plait_execution_pool_idle_handle_count(pools.pool), 0);
    assert_false(plait_stream_pool_cancel(pools.streams, tickets[0]));
    for (int i = 1; i >= 0; i--) {
        assert_true(plait_execution_pool_cancel(pools.pool, tickets[i]));
        assert_false(plait_execution_pool_cancel(pools.pool, tickets[i]));
        assert_fails(await_outcome(&waiters[i]), PLAIT_ERROR_CANCELLED, "cancelled");
        assert_null(waiters[i].lease);
    }
    assert_ok(plait_stream_pool_request(pools.streams, keep_outcome, &plain, &plain_ticket));
    plait_lease_release(held);
    assert_ok(await_outcome(&waiters[2]));
    assert_false(plait_execution_pool_cancel(pools.pool, tickets[2]));
    assert_true(plait_stream_pool_cancel(pools.streams, plain_ticket));
    plait_lease_release(waiters[2].lease);
    close_pools(pools);
    assert_true(plain.done);
}

static void calls_back_on_its_own_thread_with_the_requesters_pin(void **state) {
    plait_pin_take();
    test_pools pools = open_pools(device_of(state), 1, 1);
    assert_ok(plait_pin_drop());
    for (int i = 0; i < 3; i++) {
        outcome result = {0};
        if (i == 1)
            plait_pin_take();
        assert_ok(plait_execution_pool_request(pools.pool, keep_outcome, &result, NULL));
        plait_thread_set_pinned(false);
        assert_ok(await_outcome(&result));
        assert_int_equal(result.pinned, i == 1);
        assert_false(pthread_equal(result.called_on, pthread_self()));
        plait_lease_release(result.lease);
    }
    close_pools(pools);
}

static void outlives_its_release(void **state) {
    test_device own = open_another(*state);
    test_pools pools = open_pools(own.device, 1, 1);
    close_device(&own);
    plait_lease *held = acquire(pools.pool);
    outcome blocked = {0}, requested = {0};
    start_waiter(pools.pool, &blocked);
    assert_ok(plait_execution_pool_request(pools.pool, keep_outcome, &requested, NULL));
    close_pools(pools);
    assert_ok(plait_stream_wait(plait_lease_stream(held)));
    plait_lease_release(held);
    assert_ok(await_outcome(&blocked));
    plait_lease_release(blocked.lease);
    assert_ok(await_outcome(&requested));
    plait_lease_release(requested.lease);
    plait_shutdown();
}

static void end_everything(void *context, plait_status status, plait_lease *lease) {
    outcome *result = context;
    plait_lease_release(lease);
    plait_execution_pool_release(result->pool);
    keep_outcome(result, status, NULL);
}

static void may_be_released_by_its_own_callback(void **state) {
    test_pools pools = open_pools(device_of(state), 1, 1);
    plait_stream_pool_release(pools.streams);
    outcome result = {.pool = pools.pool};
    assert_ok(plait_execution_pool_request(pools.pool, end_everything, &result, NULL));
    assert_ok(await_outcome(&result));
    plait_shutdown();
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tells_what_it_has),
        cmocka_unit_test(refuses_wrong_requests),
        cmocka_unit_test(lends_no_stream_that_is_still_referenced),
        cmocka_unit_test(takes_all_or_nothing),
        cmocka_unit_test(serves_waiters_in_order),
        cmocka_unit_test(takes_the_handle_first_and_passes_it_on_when_cancelled),
        cmocka_unit_test(calls_back_on_its_own_thread_with_the_requesters_pin),
        cmocka_unit_test(outlives_its_release),
        cmocka_unit_test(may_be_released_by_its_own_callback),
    };
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
