/* Tests of pools and of the BLAS that need the mocks: slow work, failures, and which routine
 * runs. */
#include "support/leases.h"
#include "support/sandbox.h"

#include "backend/mock/mock.h"
#include "base/integer.h"

#include <plait/matmul.h>
#include <plait/pin.h>
#include <plait/target.h>

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

enum {
    SIDE = 4,
    VALUES = SIDE * SIDE
};

static void *find(const char *variable, const char *name) {
    void *library = dlopen(getenv(variable), RTLD_NOW | RTLD_NOLOAD);
    return library ? dlsym(library, name) : NULL;
}

static mock_controls_type *controls(void) {
    return find("PLAIT_CUDA_LIBRARY", "mock_controls");
}

static const mock_hooks_type *hooks(void) {
    return find("PLAIT_CUDA_LIBRARY", "mock_hooks");
}

/* NULL until the BLAS is loaded. */
static mock_blas_controls_type *blas(void) {
    return find("PLAIT_CUBLAS_LIBRARY", "mock_blas_controls");
}

static plait_device *device_of(void **state) {
    return ((test_device *)*state)->device;
}

/* Squares a matrix whose values TF32 cannot hold, and checks the result. Without a lease it uses a
 * device of its own, which remembers no winner. Returns how many products the BLAS did for the last
 * of two launches. */
static int square(const test_device *on, plait_lease *lease) {
    test_device own =
        lease ? (test_device){on->device, plait_lease_stream(lease)} : open_another(on);
    float values[2 * VALUES] = {2049};
    plait_buffer *buffer = upload(&own, PLAIT_FLOAT32, values, 2 * (int64_t)VALUES);
    plait_matrix a = {.span = {buffer, 0, VALUES}, .rows = SIDE, .columns = SIDE, .pitch = 0};
    plait_matrix product = {
        .span = {buffer, VALUES, VALUES}, .rows = SIDE, .columns = SIDE, .pitch = 0};
    plait_matmul *matmul = NULL;
    assert_ok(plait_matmul_create(own.device, &matmul));
    int before = 0;
    for (int i = 0; i < 2; i++) {
        before = blas() ? blas()->products : 0;
        assert_ok(lease ? plait_matmul_launch_leased(matmul, lease, product, a, a, NULL)
                        : plait_matmul_launch(matmul, own.stream, product, a, a, NULL));
    }
    assert_ok(plait_stream_read(own.stream, values, product.span));
    assert_true(values[0] == 2049 * 2049);
    plait_matmul_release(matmul);
    plait_buffer_release(buffer);
    if (!lease)
        close_device(&own);
    return blas() ? blas()->products - before : 0;
}

/* This must be the first test. */
static void loads_no_blas_while_pinned(void **state) {
    plait_pin_take();
    square(*state, NULL);
    assert_ok(plait_pin_drop());
    assert_null(blas());
    square(*state, NULL);
    assert_true(blas()->products > 0);
    assert_int_equal(blas()->live_handles, 0);
}

static void skips_a_blas_that_uses_tf32(void **state) {
    int before = blas()->products;
    blas()->uses_tf32 = true;
    assert_int_equal(square(*state, NULL), 0);
    blas()->uses_tf32 = false;
    assert_int_equal(blas()->products, before + 1);
}

static void multiplies_through_the_handle_unless_pinned(void **state) {
    test_pools pools = open_pools(device_of(state), 1, 1);
    assert_ok(plait_execution_pool_check_blas(pools.pool));
    plait_lease *lease = acquire(pools.pool);
    assert_int_equal(square(*state, lease), 1);
    assert_int_equal(blas()->live_handles, 1);
    plait_pin_take();
    assert_int_equal(square(*state, lease), 0);
    assert_ok(plait_pin_drop());
    plait_lease_release(lease);
    close_pools(pools);
}

static void works_without_a_blas(void **state) {
    bool cuda = plait_device_describe(device_of(state))->target == PLAIT_TARGET_CUDA;
    const char *variable = cuda ? "PLAIT_CUBLAS_LIBRARY" : "PLAIT_HIPBLAS_LIBRARY";
    const char *usual = getenv(cuda ? "PLAIT_HIPBLAS_LIBRARY" : "PLAIT_CUBLAS_LIBRARY");
    setenv(variable, "absent.so", 1);
    test_pools pools = open_pools(device_of(state), 1, 2);
    assert_fails(plait_execution_pool_check_blas(pools.pool), PLAIT_ERROR_UNAVAILABLE, variable);
    plait_lease *lease = acquire(pools.pool);
    square(*state, lease);
    square(*state, NULL);
    setenv(variable, usual ? usual : "", 1);
    plait_lease_release(lease);
    close_pools(pools);
}

static void keeps_a_stream_and_its_handle_until_their_work_is_done(void **state) {
    test_pools pools = open_pools(device_of(state), 2, 2);
    plait_lease *slow = acquire(pools.pool), *quick = acquire(pools.pool), *refused = NULL;
    plait_stream *slow_stream = plait_lease_stream(slow), *quick_stream = plait_lease_stream(quick);
    hooks()->stall(plait_stream_native(slow_stream));
    plait_lease_release(slow);
    plait_lease_release(quick);
    quick = acquire(pools.pool);
    assert_ptr_equal(plait_lease_stream(quick), quick_stream);
    assert_fails(plait_stream_pool_acquire_within(pools.streams, 0.15, &refused), PLAIT_ERROR_BUSY,
                 "idle");
    assert_int_equal(plait_execution_pool_idle_handle_count(pools.pool), 0);
    hooks()->stall(NULL);
    slow = acquire(pools.pool);
    assert_ptr_equal(plait_lease_stream(slow), slow_stream);
    plait_lease_release(slow);
    plait_lease_release(quick);
    close_pools(pools);
}

static void passes_no_failure_to_the_next_holder(void **state) {
    test_pools pools = open_pools(device_of(state), 1, 1);
    plait_lease *lease = acquire(pools.pool);
    controls()->calls_until_failure = 1;
    assert_fails(plait_stream_wait(plait_lease_stream(lease)), PLAIT_ERROR_DEVICE, "error 999");
    plait_lease_release(lease);
    lease = acquire(pools.pool);
    assert_ok(plait_stream_wait(plait_lease_stream(lease)));
    plait_lease_release(lease);
    close_pools(pools);
}

static void check_loss(plait_device *device, bool released) {
    int live = controls()->live_objects;
    test_pools pools = open_pools(device, 1, 2);
    plait_lease *held = acquire(pools.pool), *refused = NULL;
    hooks()->stall(plait_stream_native(plait_lease_stream(held)));
    if (released)
        plait_lease_release(held);
    outcome waits[6] = {0};
    for (int i = 0; i < 4; i++)
        start_waiter(pools.pool, &waits[i]);
    assert_ok(plait_execution_pool_request(pools.pool, keep_outcome, &waits[4], NULL));
    assert_ok(plait_stream_pool_request(pools.streams, keep_outcome, &waits[5], NULL));
    hooks()->lose(700);
    for (size_t i = 0; i < PLAIT_COUNT(waits); i++) {
        assert_fails(await_outcome(&waits[i]), PLAIT_ERROR_DEVICE, "illegal address");
        assert_null(waits[i].lease);
    }
    assert_fails(plait_execution_pool_acquire(pools.pool, &refused), PLAIT_ERROR_DEVICE, "lost");
    if (!released)
        plait_lease_release(held);
    close_pools(pools);
    hooks()->stall(NULL);
    hooks()->lose(0);
    assert_int_equal(controls()->live_objects, live);
    assert_int_equal(blas()->live_handles, 0);
}

static void fails_every_waiter_when_the_device_is_lost(void **state) {
    check_loss(device_of(state), true);
    check_loss(device_of(state), false);
}

static void leaves_nothing_when_it_cannot_be_made(void **state) {
    int live = controls()->live_objects;
    test_pools pools = {0};
    for (int nth = 1; nth <= 3; nth++) {
        controls()->calls_until_failure = nth;
        assert_fails(plait_stream_pool_create(
                         device_of(state), PLAIT_STREAM_POOL_OPTIONS(.streams = 2), &pools.streams),
                     PLAIT_ERROR_DEVICE, "error 999");
        assert_int_equal(controls()->live_objects, live);
    }
    assert_ok(plait_stream_pool_create(device_of(state), NULL, &pools.streams));
    blas()->creations_until_failure = 3;
    assert_int_not_equal(plait_execution_pool_create(pools.streams, NULL, &pools.pool), PLAIT_OK);
    assert_non_null(strstr(plait_last_error(), "BLAS cannot make a handle"));
    assert_int_equal(blas()->live_handles, 0);
    close_pools(pools);
}

static void is_gone_after_a_shutdown(void **state) {
    int live = controls()->live_objects;
    plait_device *device = NULL;
    assert_ok(
        plait_target_default_device(plait_device_describe(device_of(state))->target, &device));
    test_pools pools = open_pools(device, 2, 2);
    plait_lease *lease = acquire(pools.pool);
    plait_device_release(device);
    close_pools(pools);
    plait_lease_release(lease);
    plait_shutdown();
    assert_int_equal(controls()->live_objects, live);
    assert_int_equal(blas()->live_handles, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        sandboxed_test(loads_no_blas_while_pinned),
        sandboxed_test(skips_a_blas_that_uses_tf32),
        cmocka_unit_test(multiplies_through_the_handle_unless_pinned),
        cmocka_unit_test(works_without_a_blas),
        cmocka_unit_test(keeps_a_stream_and_its_handle_until_their_work_is_done),
        cmocka_unit_test(passes_no_failure_to_the_next_holder),
        cmocka_unit_test(fails_every_waiter_when_the_device_is_lost),
        cmocka_unit_test(leaves_nothing_when_it_cannot_be_made),
        cmocka_unit_test(is_gone_after_a_shutdown),
    };
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
