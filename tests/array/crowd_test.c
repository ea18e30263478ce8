/* Many threads multiply through two execution pools that share their streams, acquiring in every
 * way. Nobody waits for a product, and each stream's products add to one matrix, so every sum is
 * right only if no stream is ever lent twice. */
#include "support/leases.h"

#include "base/integer.h"
#include "runtime/pool/pool.h"

#include <plait/matmul.h>

enum {
    THREADS = 16,
    ITERATIONS = 24,
    STREAMS = 4,
    SIDE = 8,
    VALUES = SIDE * SIDE
};

typedef struct crowd {
    plait_matmul *matmul;
    plait_execution_pool *pools[2];
    plait_matrix ones, sums[STREAMS];
    int products[STREAMS]; /* guarded by the leases alone, for ThreadSanitizer to check */
    atomic_int holders[STREAMS], started, ended, faults;
} crowd;

static void multiply(void *context, plait_status status, plait_lease *lease) {
    crowd *all = context;
    if (status == PLAIT_OK) {
        ptrdiff_t i = lease->slot - lease->slot->set->slots;
        all->faults += ++all->holders[i] != 1;
        all->faults +=
            plait_matmul_launch_leased(all->matmul, lease, all->sums[i], all->ones, all->ones,
                                       PLAIT_MATMUL_OPTIONS(.accumulate = true)) != PLAIT_OK;
        all->products[i]++;
        atomic_fetch_sub_explicit(&all->holders[i], 1, memory_order_relaxed);
    }
    all->faults +=
        status != PLAIT_OK && status != PLAIT_ERROR_BUSY && status != PLAIT_ERROR_CANCELLED;
    plait_lease_release(lease);
    atomic_fetch_add_explicit(&all->ended, 1, memory_order_relaxed);
}

static void multiply_once(crowd *all, plait_execution_pool *pool, int way) {
    plait_lease *lease = NULL;
    plait_ticket ticket = 0;
    if (way < 3) {
        plait_status status = way == 0   ? plait_execution_pool_acquire(pool, &lease)
                              : way == 1 ? plait_execution_pool_acquire_within(pool, 1e-4, &lease)
                                         : plait_execution_pool_try_acquire(pool, &lease);
        multiply(all, status, lease);
    } else if (plait_execution_pool_request(pool, multiply, all, &ticket) != PLAIT_OK) {
        all->faults++;
    } else if (way == 4) {
        plait_execution_pool_cancel(pool, ticket);
    }
}

static void multiply_repeatedly(void *context) {
    crowd *all = context;
    int number = all->started++;
    for (int iteration = 0; iteration < ITERATIONS; iteration++)
        multiply_once(all, all->pools[number % 2], (number + iteration) % 5);
}

static plait_matrix filled(const test_device *on, float value) {
    float values[VALUES];
    for (int i = 0; i < VALUES; i++)
        values[i] = value;
    return (plait_matrix){.span = plait_buffer_span(upload(on, PLAIT_FLOAT32, values, VALUES)),
                          .rows = SIDE,
                          .columns = SIDE,
                          .pitch = 0};
}

static void gives_each_stream_to_one_at_a_time(void **state) {
    const test_device *on = *state;
    test_pools pools = open_pools(on->device, STREAMS, 2);
    crowd all = {.pools = {pools.pool}, .ones = filled(on, 1)};
    assert_ok(plait_execution_pool_create(pools.streams, PLAIT_EXECUTION_POOL_OPTIONS(.handles = 3),
                                          &all.pools[1]));
    assert_ok(plait_matmul_create(on->device, &all.matmul));
    for (int i = 0; i < STREAMS; i++)
        all.sums[i] = filled(on, 0);
    plait_thread threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_ok(plait_thread_start(&threads[i], multiply_repeatedly, &all));
    for (int i = 0; i < THREADS; i++)
        plait_thread_join(&threads[i]);
    assert_soon(all.ended == THREADS * ITERATIONS);
    assert_soon(plait_stream_pool_idle_count(pools.streams) == STREAMS);
    assert_int_equal(plait_execution_pool_idle_handle_count(all.pools[0]), 2);
    assert_int_equal(plait_execution_pool_idle_handle_count(all.pools[1]), 3);

    int products = 0;
    for (int i = 0; i < STREAMS; i++) { /* on another stream: idle means that the work is done */
        float sums[VALUES];
        assert_ok(plait_stream_read(on->stream, sums, all.sums[i].span));
        for (int j = 0; j < VALUES; j++)
            assert_true(sums[j] == (float)(SIDE * all.products[i]));
        products += all.products[i];
    }
    assert_in_range(products, THREADS * (ITERATIONS / 5) * 2, THREADS * ITERATIONS);
    close_pools(pools);
    plait_execution_pool_release(all.pools[1]);
    assert_int_equal(all.faults, 0);
    assert_int_equal(all.ended, THREADS * ITERATIONS);
    for (int i = 0; i < STREAMS; i++)
        plait_buffer_release(all.sums[i].span.buffer);
    plait_buffer_release(all.ones.span.buffer);
    plait_matmul_release(all.matmul);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(gives_each_stream_to_one_at_a_time)};
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
