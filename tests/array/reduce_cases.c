#include "cases.h"

#include <math.h>
#include <stdlib.h>

enum {
    SUM = PLAIT_REDUCE_SUM,
    MEAN = PLAIT_REDUCE_MEAN,
    MIN = PLAIT_REDUCE_MIN,
    MAX = PLAIT_REDUCE_MAX,
    ARGMIN = PLAIT_REDUCE_ARGMIN,
    ARGMAX = PLAIT_REDUCE_ARGMAX,
};

typedef struct reduction_case {
    int reduction;
    plait_dtype from, to;
    float tolerance; /* as a share of the sum of the sizes */
    bool usual;
} reduction_case;

static void check_line(const reduction_case *job, const number *line, int64_t length, int64_t step,
                       number got) {
    number sum = 0;
    long double sizes = 0, sign = job->reduction == MIN || job->reduction == ARGMIN ? -1 : 1;
    int64_t best = 0;
    for (int64_t i = 0; i < length; i++) {
        long double value = creall(line[i * step]), kept = creall(line[best * step]);
        sum += line[i * step];
        sizes += fabsl(value) + fabsl(cimagl(line[i * step]));
        if (!isnan(kept) && (isnan(value) || sign * value > sign * kept))
            best = i;
    }
    long double divisor = job->reduction == MEAN ? length : 1;
    if (job->reduction >= MIN)
        assert_number(got, job->reduction >= ARGMIN ? best : line[best * step], "best", length);
    else if (job->tolerance == 0)
        assert_number(got, nearest(job->to, sum / divisor), "sum", length);
    else
        assert_true(cabsl(got - sum / divisor) <= job->tolerance * sizes / divisor);
}

/* Small whole numbers make ties. Some lines get NaNs too. */
static plait_array *make_input(const test_device *on, const reduction_case *job,
                               plait_shape shape) {
    plait_array *array = make_random(on->device, job->from, shape, 120, job->tolerance == 0, 1);
    if (job->reduction < MIN || !plait_dtype_is_float(job->from))
        return array;
    number *values = read_numbers(array);
    for (int64_t i = plait_array_count(array) * 7 / 8; i < plait_array_count(array); i += 7)
        values[i] = NAN;
    plait_array_release(array);
    array = make_array(on->device, job->from, shape, values);
    free(values);
    return array;
}

static void check_reduction(const test_device *on, const reduction_case *job,
                            const int64_t sides[3]) {
    plait_array *in = make_input(on, job, PLAIT_SHAPE(sides[0], sides[1], sides[2])),
                *copy = on_cpu(in);
    plait_array *out = make_poisoned(on->device, job->to, PLAIT_SHAPE(sides[0], sides[2]));
    plait_array *usual = make_poisoned(NULL, job->to, PLAIT_SHAPE(sides[0], 1, sides[2]));
    assert_ok(plait_array_reduce(on->stream, &out, (plait_reduction)job->reduction, in, 1));
    assert_ok(plait_array_reduce(NULL, &usual, (plait_reduction)job->reduction, copy, -2));
    number *values = read_numbers(in), *got = read_numbers(out);
    for (int64_t i = 0; i < plait_array_count(out); i++)
        check_line(job, values + i / sides[2] * sides[1] * sides[2] + i % sides[2], sides[1],
                   sides[2], got[i]);
    assert_same_bytes(out, usual);
    free(values);
    free(got);
    release_arrays(in, copy, out, usual);
}

void reductions_are_right_and_the_same_everywhere(void **state) {
    need(*state, true);
    static const reduction_case cases[] = {
        {SUM, PLAIT_FLOAT32, PLAIT_FLOAT32, 2e-7F, true},
        {ARGMAX, PLAIT_FLOAT32, PLAIT_INT32, 0, true},
        {SUM, PLAIT_INT16, PLAIT_INT64, 0, false},
        {SUM, PLAIT_BOOL, PLAIT_INT32, 0, false},
        {MEAN, PLAIT_FLOAT16, PLAIT_FLOAT32, 3e-7F, false},
        {MEAN, PLAIT_INT8, PLAIT_FLOAT64, 0, false},
        {SUM, PLAIT_COMPLEX64, PLAIT_COMPLEX128, 1e-15F, false},
        {MIN, PLAIT_FLOAT64, PLAIT_FLOAT64, 0, false},
        {MAX, PLAIT_BFLOAT16, PLAIT_BFLOAT16, 0, false},
        {MAX, PLAIT_UINT32, PLAIT_UINT32, 0, false},
        {ARGMIN, PLAIT_INT64, PLAIT_INT64, 0, false},
        {ARGMIN, PLAIT_UINT8, PLAIT_INT32, 0, false},
    };
    static const int64_t shapes[][4] = {{2, 2049, 1, true}, {1, 1, 1},    {131, 3, 2},
                                        {3, 8, 9},          {2, 9, 1},    {1, 33, 130},
                                        {9, 129, 3},        {1, 2050, 8}, {0, 4, 2}};
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++)
        for (size_t j = 0; j < PLAIT_COUNT(shapes); j++)
            if (runs(*state, cases[i].usual && shapes[j][3]) &&
                computes_in(*state, cases[i].from) && computes_in(*state, cases[i].to))
                check_reduction(*state, &cases[i], shapes[j]);
}

void unfit_reductions_are_refused(void **state) {
    const test_device *on = *state;
    plait_array *empty = make_poisoned(on->device, PLAIT_FLOAT32, PLAIT_SHAPE(0, 200)), *out = NULL;
    plait_array *pairs = make_poisoned(on->device, PLAIT_COMPLEX64, PLAIT_SHAPE(200));
    plait_array *bytes = make_poisoned(on->device, PLAIT_INT8, PLAIT_SHAPE(0));
    assert_fails(plait_array_reduce(NULL, &out, PLAIT_REDUCE_MAX, empty, 0), PLAIT_ERROR_ARGUMENT,
                 "an empty axis has no least");
    assert_fails(plait_array_reduce(NULL, &out, PLAIT_REDUCE_MIN, pairs, 0), PLAIT_ERROR_ARGUMENT,
                 "complex numbers have no least");
    assert_fails(plait_array_reduce(NULL, &out, PLAIT_REDUCE_SUM, pairs, -2), PLAIT_ERROR_ARGUMENT,
                 "rank 1 has no axis -2");
    assert_fails(plait_array_reduce(NULL, &bytes, PLAIT_REDUCE_ARGMAX, empty, 1),
                 PLAIT_ERROR_ARGUMENT, "int8 cannot hold");
    assert_fails(plait_array_reduce(NULL, &bytes, PLAIT_REDUCE_MEAN, empty, 1),
                 PLAIT_ERROR_ARGUMENT, "int8 cannot hold");
    assert_fails(plait_array_reduce(NULL, &bytes, PLAIT_REDUCE_SUM, empty, 0), PLAIT_ERROR_ARGUMENT,
                 "the result has the shape (200");
    for (plait_reduction reduction = PLAIT_REDUCE_SUM;
         reduction <= PLAIT_REDUCE_MEAN && runs(on, false); reduction++) {
        assert_ok(plait_array_reduce(NULL, &out, reduction, empty, 0));
        number *got = read_numbers(out);
        assert_number(got[199], reduction == PLAIT_REDUCE_SUM ? 0 : NAN, "of nothing", 199);
        free(got);
    }
    release_arrays(empty, pairs, bytes, out);
}
