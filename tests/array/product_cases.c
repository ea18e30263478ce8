#include "cases.h"

#include <plait/pin.h>

#include <stdlib.h>

/* `a` has the stack (a_layers, 1), and `b` has (b_layers). */
typedef struct product_case {
    plait_dtype from, to;
    int64_t a_layers, b_layers, rows, depth, columns;
    double tolerance; /* as a share of the sum of the terms' sizes */
    bool transpose_a, transpose_b;
} product_case;

static void check_values(const product_case *job, const number *a, const number *b,
                         const number *got) {
    int64_t rows = job->rows, depth = job->depth, columns = job->columns;
    for (int64_t i = 0; i < job->a_layers * job->b_layers * rows * columns; i++) {
        int64_t column = i % columns, row = i / columns % rows, layer = i / columns / rows;
        const number *of_a = a + layer / job->b_layers * rows * depth;
        const number *of_b = b + layer % job->b_layers * depth * columns;
        number sum = 0;
        long double sizes = 0;
        for (int64_t k = 0; k < depth; k++) {
            number term = of_a[job->transpose_a ? k * rows + row : row * depth + k] *
                          of_b[job->transpose_b ? column * depth + k : k * columns + column];
            sum += term;
            sizes += cabsl(term);
        }
        if (job->tolerance == 0)
            assert_number(got[i], nearest(job->to, sum), "product", i);
        else
            assert_true(cabsl(got[i] - sum) <= job->tolerance * sizes);
    }
}

static void check_product(const test_device *on, const product_case *job) {
    int64_t sides[] = {job->rows, job->depth, job->columns};
    plait_shape a_shape =
        PLAIT_SHAPE(job->a_layers, 1, sides[job->transpose_a], sides[!job->transpose_a]);
    plait_shape b_shape =
        PLAIT_SHAPE(job->b_layers, sides[1 + job->transpose_b], sides[2 - job->transpose_b]);
    plait_shape shape = PLAIT_SHAPE(job->a_layers, job->b_layers, job->rows, job->columns);
    plait_array *a = make_random(on->device, job->from, a_shape, 20, job->tolerance == 0, 1);
    plait_array *b = make_random(on->device, job->from, b_shape, 20, job->tolerance == 0, 2);
    plait_array *out = job->to == job->from ? NULL : make_poisoned(on->device, job->to, shape);
    plait_array *a_copy = on_cpu(a), *b_copy = on_cpu(b),
                *usual = make_poisoned(NULL, job->to, shape);
    const plait_array_matmul_options *options =
        PLAIT_ARRAY_MATMUL_OPTIONS(.transpose_a = job->transpose_a,
                                   .transpose_b = job->transpose_b);
    plait_pin_take();
    assert_ok(plait_array_matmul(on->stream, &out, a, b, options));
    assert_ok(plait_array_matmul(NULL, &usual, a_copy, b_copy, options));
    assert_ok(plait_pin_drop());
    assert_true(plait_shape_equal(plait_array_shape(out), shape));
    number *of_a = read_numbers(a), *of_b = read_numbers(b), *got = read_numbers(out);
    check_values(job, of_a, of_b, got);
    assert_same_bytes(out, usual);
    free(of_a), free(of_b), free(got);
    release_arrays(a, b, out, a_copy, b_copy, usual);
}

void products_are_right_and_the_same_everywhere(void **state) {
    need(*state, true);
    static const product_case cases[] = {
        {PLAIT_FLOAT32, PLAIT_FLOAT32, 3, 1, 5, 7, 9, 4e-7, false, false},
        {PLAIT_FLOAT32, PLAIT_FLOAT32, 2, 2, 17, 40, 33, 4e-7, true, true},
        {PLAIT_FLOAT32, PLAIT_FLOAT32, 1, 1, 3, 4, 5, 4e-7, false, true},
        {PLAIT_FLOAT32, PLAIT_FLOAT32, 2, 1, 3, 0, 2, 0, false, false},
        {PLAIT_FLOAT64, PLAIT_FLOAT64, 1, 2, 6, 3, 259, 1e-15, true, false},
        {PLAIT_FLOAT16, PLAIT_FLOAT16, 1, 3, 4, 9, 4, 0, false, false},
        {PLAIT_INT8, PLAIT_INT8, 2, 1, 1, 30, 1, 0, false, true},
        {PLAIT_INT16, PLAIT_INT64, 1, 1, 5, 5, 5, 0, false, false},
        {PLAIT_BOOL, PLAIT_BOOL, 1, 1, 5, 2, 5, 0, false, false},
        {PLAIT_COMPLEX64, PLAIT_COMPLEX64, 2, 3, 3, 5, 2, 4e-7, true, true},
        {PLAIT_COMPLEX64, PLAIT_COMPLEX128, 2, 1, 2, 3, 4, 1e-15, false, false},
    };
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++)
        if (runs(*state, i == 0) && computes_in(*state, cases[i].to))
            check_product(*state, &cases[i]);
}

void unfit_products_are_refused(void **state) {
    const test_device *on = *state;
    plait_array *wide = make_poisoned(on->device, PLAIT_FLOAT32, PLAIT_SHAPE(2, 2, 3)), *out = NULL;
    plait_array *tall = make_poisoned(on->device, PLAIT_FLOAT32, PLAIT_SHAPE(3, 3, 2));
    plait_array *row = make_poisoned(on->device, PLAIT_INT32, PLAIT_SHAPE(3));
    const plait_array_matmul_options *turned = PLAIT_ARRAY_MATMUL_OPTIONS(.transpose_b = true);
    assert_fails(plait_array_matmul(NULL, &out, wide, wide, NULL), PLAIT_ERROR_ARGUMENT,
                 "cannot multiply (2, 2, 3) by (2, 2, 3)");
    assert_fails(plait_array_matmul(NULL, &out, wide, tall, NULL), PLAIT_ERROR_ARGUMENT,
                 "cannot multiply (2, 2, 3) by (3, 3, 2)");
    assert_fails(plait_array_matmul(NULL, &out, wide, row, NULL), PLAIT_ERROR_ARGUMENT,
                 "a matrix needs two axes");
    assert_fails(plait_array_matmul(NULL, &row, wide, wide, turned), PLAIT_ERROR_ARGUMENT,
                 "int32 cannot hold a product of float32");
    assert_fails(plait_array_matmul(NULL, &wide, wide, tall, NULL), PLAIT_ERROR_ARGUMENT,
                 "'out' overlaps 'a'");
    assert_null(out);
    release_arrays(wide, tall, row);
}
