#include <plait/matmul.h>

#include <plait/pin.h>

#include "support/leases.h"

#include <math.h>
#include <stdlib.h>

#define POISON 12345.0F

enum {
    MARGIN = 3 /* the least values before a matrix, and after each of its rows */
};

typedef struct operand {
    float *values;
    plait_matrix matrix;
} operand;

/* A pin fixes the order of each sum. Without one, the values are whole numbers whose sums are exact
 * in any order. They are large enough to show up TF32 if `limit` is. */
static float make_value(uint64_t *seed, float limit) {
    return plait_pin_is_held() ? random_float(seed) : rintf(limit * random_float(seed));
}

static operand make_operand(const test_device *on, int rows, int columns, float limit, bool aligned,
                            uint64_t *seed) {
    int64_t first = aligned ? 4 : MARGIN, pitch = aligned ? columns / 4 * 4 + 8 : columns + MARGIN;
    int64_t count = first + rows * pitch;
    float *values = malloc((size_t)count * sizeof *values);
    assert_non_null(values);
    for (int64_t i = 0; i < count; i++)
        values[i] = i >= first && (i - first) % pitch < columns ? make_value(seed, limit) : POISON;
    plait_span span = {upload(on, PLAIT_FLOAT32, values, count), first, count - first};
    return (operand){values, {span, rows, columns, pitch}};
}

static float *at(operand of, int64_t row, int64_t column) {
    return &of.values[of.matrix.span.first + row * of.matrix.pitch + column];
}

static void release_operand(operand of) {
    plait_buffer_release(of.matrix.span.buffer);
    free(of.values);
}

static void check_product(const test_device *on, const plait_matmul *matmul, plait_lease *lease,
                          const int sizes[3], bool aligned, const plait_matmul_options *options) {
    int rows = sizes[0], depth = sizes[1], columns = sizes[2];
    uint64_t seed = 1;
    bool transposed = options->transpose_a;
    operand a = make_operand(on, transposed ? depth : rows, transposed ? rows : depth, 4095,
                             aligned, &seed);
    operand b = make_operand(on, depth, columns, 4, aligned, &seed);
    operand product = make_operand(on, rows, columns, 4, aligned, &seed);
    assert_ok(
        lease
            ? plait_matmul_launch_leased(matmul, lease, product.matrix, a.matrix, b.matrix, options)
            : plait_matmul_launch(matmul, on->stream, product.matrix, a.matrix, b.matrix, options));

    for (int i = 0; i < rows * columns; i++) {
        int row = i / columns, column = i % columns;
        float sum = options->accumulate ? *at(product, row, column) : 0;
        for (int k = 0; k < depth; k++)
            sum = fmaf(transposed ? *at(a, k, row) : *at(a, row, k), *at(b, k, column), sum);
        *at(product, row, column) = sum;
    }
    plait_span whole = plait_buffer_span(product.matrix.span.buffer);
    float *got = malloc((size_t)whole.count * sizeof *got);
    assert_ok(plait_stream_read(on->stream, got, whole));
    for (int64_t i = 0; i < whole.count && !plait_pin_is_held(); i++) {
        got[i] += 0; /* the sign of a zero depends on the order too */
        product.values[i] += 0;
    }
    assert_memory_equal(got, product.values, (size_t)whole.count * sizeof *got);
    free(got);
    release_operand(a);
    release_operand(b);
    release_operand(product);
}

static void check_products(const test_device *on, plait_lease *lease) {
    static const int sizes[][3] = {
        {0, 3, 3},     {3, 3, 0},    {2, 0, 2},     {1, 1, 1},   {5, 7, 15},
        {6, 8, 16},    {7, 9, 17},   {3, 97, 65},   {2, 385, 9}, {2, 769, 3},
        {127, 2, 129}, {129, 3, 63}, {193, 2, 193},
    };
    static const int in_fours[][3] = {{2, 0, 4}, {1, 1, 4}, {5, 8, 12}, {129, 23, 132}};
    plait_matmul *matmul = NULL;
    assert_ok(plait_matmul_create(on->device, &matmul));
    for (size_t i = 0; i < sizeof in_fours / sizeof *in_fours; i++)
        check_product(on, matmul, lease, in_fours[i], true, PLAIT_MATMUL_OPTIONS());
    size_t step = getenv("PLAIT_TEST_SMALL") ? 5 : 1; /* for a simulator, which is slow */
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i += step) {
        check_product(on, matmul, lease, sizes[i], false, PLAIT_MATMUL_OPTIONS());
        check_product(on, matmul, lease, sizes[i], false,
                      PLAIT_MATMUL_OPTIONS(.transpose_a = true, .accumulate = true));
    }
    plait_matmul_release(matmul);
}

static void is_one_chain_of_fused_operations_while_pinned(void **state) {
    plait_pin_take();
    check_products(*state, NULL);
    assert_ok(plait_pin_drop());
}

/* The product is symmetric, and the CPU computes only half of it. */
static void multiplies_a_matrix_by_its_own_transpose(void **state) {
    const test_device *on = *state;
    const int size = getenv("PLAIT_TEST_SMALL") ? 9 : 197, depth = 5;
    plait_matmul *matmul = NULL;
    assert_ok(plait_matmul_create(on->device, &matmul));
    plait_pin_take();
    uint64_t seed = 3;
    operand a = make_operand(on, depth, size, 1, false, &seed);
    operand product = make_operand(on, size, size, 1, false, &seed);
    plait_span whole = plait_buffer_span(product.matrix.span.buffer);
    assert_ok(plait_matmul_launch(matmul, on->stream, product.matrix, a.matrix, a.matrix,
                                  PLAIT_MATMUL_OPTIONS(.transpose_a = true)));
    assert_ok(plait_pin_drop());
    assert_ok(plait_stream_read(on->stream, product.values, whole));
    for (int i = 0; i < size * size; i++) {
        float sum = 0;
        for (int k = 0; k < depth; k++)
            sum = fmaf(*at(a, k, i / size), *at(a, k, i % size), sum);
        assert_memory_equal(at(product, i / size, i % size), &sum, sizeof sum);
    }
    release_operand(a);
    release_operand(product);
    plait_matmul_release(matmul);
}

/* Without a BLAS, these two would only repeat the test above. */
static test_pools open_pools_with_blas(const test_device *on) {
    test_pools pools = open_pools(on->device, 1, 1);
    if (plait_execution_pool_check_blas(pools.pool) != PLAIT_OK) {
        close_pools(pools);
        skip();
    }
    return pools;
}

static void is_right_whichever_routine_wins(void **state) {
    close_pools(open_pools_with_blas(*state));
    check_products(*state, NULL);
}

static void is_right_through_the_blas(void **state) {
    const test_device *on = *state;
    test_pools pools = open_pools_with_blas(on);
    plait_lease *lease = acquire(pools.pool);
    check_products(&(test_device){on->device, plait_lease_stream(lease)}, lease);
    plait_lease_release(lease);
    close_pools(pools);
}

static void refuses_what_does_not_fit(void **state) {
    const test_device *on = *state;
    plait_matmul *matmul = NULL;
    assert_ok(plait_matmul_create(on->device, &matmul));
    uint64_t seed = 2;
    operand a = make_operand(on, 2, 2, 1, false, &seed),
            b = make_operand(on, 2, 3, 1, false, &seed);
    plait_matrix square = a.matrix, wide = b.matrix, tall = a.matrix, absent = {0};
    tall.rows = 3;
    assert_fails(plait_matmul_launch(matmul, on->stream, square, wide, wide, NULL),
                 PLAIT_ERROR_ARGUMENT, "2 x 3 times 2 x 3 does not make 2 x 2");
    assert_fails(plait_matmul_launch(matmul, on->stream, wide, square, wide, NULL),
                 PLAIT_ERROR_ARGUMENT, "overlaps");
    assert_fails(plait_matmul_launch(matmul, on->stream, wide, tall, wide, NULL),
                 PLAIT_ERROR_ARGUMENT, "more than its span holds");
    assert_fails(plait_matmul_launch(matmul, on->stream, wide, square, absent, NULL),
                 PLAIT_ERROR_ARGUMENT, "`b` is not in a float32 buffer");
    release_operand(a);
    release_operand(b);
    plait_matmul_release(matmul);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(is_one_chain_of_fused_operations_while_pinned),
        cmocka_unit_test(multiplies_a_matrix_by_its_own_transpose),
        cmocka_unit_test(is_right_whichever_routine_wins),
        cmocka_unit_test(is_right_through_the_blas),
        cmocka_unit_test(refuses_what_does_not_fit),
    };
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
