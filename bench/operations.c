/* Times the operations on arrays.
 *
 *     plait-bench-operations DEVICE ROWS CALLS
 *
 * The arrays have ROWS rows of 384 values. Each round queues CALLS calls and waits for them. After
 * checking its last value, this prints each operation's name, the bytes that it must move, and the
 * median of its seconds, with tabs between them.
 */
#include "timing.h"

#include <plait/plait.h>

#include <math.h>

enum {
    COLUMNS = 384,
    PERIOD = 8191 /* of the values */
};

typedef struct data {
    plait_stream *stream;
    plait_array *x, *y, *row, *counts; /* the last has x's values, as int16 */
    plait_array *out;
    int64_t rows;
} data;

static double value_at(int64_t index) {
    return (double)(index * 2654435761 % PERIOD % 17 - 8);
}

static plait_array *make_array(const data *on, plait_dtype dtype, int64_t rows, int64_t salt) {
    plait_device *device = plait_stream_device(on->stream);
    plait_array *floats = NULL, *array = NULL;
    float *values = malloc((size_t)rows * COLUMNS * sizeof *values);
    for (int64_t i = 0; values && i < rows * COLUMNS; i++)
        values[i] = i < PERIOD ? (float)value_at(i + salt) : values[i - PERIOD];
    check(plait_array_create_from(device, PLAIT_FLOAT32, PLAIT_SHAPE(rows, COLUMNS), values,
                                  &floats));
    check(plait_array_create(device, dtype, PLAIT_SHAPE(rows, COLUMNS), &array));
    check(plait_array_convert(on->stream, array, floats));
    plait_array_release(floats);
    free(values);
    return array;
}

typedef struct operation {
    const char *name; /* for EVALUATE, also the expression */
    int64_t bytes;    /* for each value of x */
    double expected;
    enum {
        EVALUATE,
        COPY,
        WIDEN,
        NARROW,
        TRANSPOSE,
        REDUCE
    } kind;
    plait_reduction reduction;
    int axis;
} operation;

static plait_status run(data *on, const operation *job) {
    plait_operand operands[] = {plait_operand_array("x", on->x), plait_operand_array("y", on->y),
                                plait_operand_array("row", on->row), plait_operand_float("a", 2.5)};
    if (job->kind == EVALUATE)
        return plait_array_evaluate(on->stream, &on->out, job->name, operands, 4);
    if (job->kind == TRANSPOSE)
        return plait_array_transpose(on->stream, &on->out, on->x, NULL);
    if (job->kind == REDUCE)
        return plait_array_reduce(on->stream, &on->out, job->reduction, on->x, job->axis);
    if (!on->out)
        check(plait_array_create(plait_stream_device(on->stream),
                                 job->kind == NARROW ? PLAIT_INT16 : PLAIT_FLOAT32,
                                 plait_array_shape(on->x), &on->out));
    return job->kind == COPY
               ? plait_array_copy(on->stream, on->out, on->x)
               : plait_array_convert(on->stream, on->out, job->kind == WIDEN ? on->counts : on->x);
}

static void check_last(const data *on, const operation *job) {
    plait_array *last = NULL;
    float got = 0;
    check(plait_array_create(plait_stream_device(on->stream), PLAIT_FLOAT32,
                             plait_array_shape(on->out), &last));
    check(plait_array_convert(on->stream, last, on->out));
    plait_span span = plait_array_span(last);
    check(plait_stream_read(on->stream, &got,
                            (plait_span){span.buffer, span.first + span.count - 1, 1}));
    if (!(fabs(got - job->expected) <= 1e-5 * fabs(job->expected)))
        check(plait_fail(PLAIT_ERROR_DATA, "%s gave %g for %g", job->name, got, job->expected));
    plait_array_release(last);
}

static void measure(data *on, const operation *job, long calls) {
    rounds timed = {0};
    if (job->reduction == PLAIT_REDUCE_ARGMAX)
        check(plait_array_create(plait_stream_device(on->stream), PLAIT_INT32,
                                 PLAIT_SHAPE(on->rows), &on->out));
    check(run(on, job));
    check_last(on, job);
    for (bool more = true; more;) {
        double started = now();
        for (long i = 0; i < calls; i++)
            check(run(on, job));
        check(plait_stream_wait(on->stream));
        more = rounds_add(&timed, started);
    }
    printf("%s\t%.0f\t%.4g\n", job->name, (double)on->rows * COLUMNS * (double)job->bytes,
           rounds_median(&timed) / (double)calls);
    plait_array_release(on->out);
    on->out = NULL;
}

static double sum_of(int64_t first, int64_t end, int64_t step) {
    double sum = 0;
    for (int64_t i = first; i < end; i += step)
        sum += value_at(i);
    return sum;
}

static void measure_all(data *on, long calls) {
    int64_t count = on->rows * COLUMNS, last_row = count - COLUMNS, best = last_row;
    double x = value_at(count - 1), y = value_at(count), row = value_at(COLUMNS + 1);
    for (int64_t i = last_row; i < count; i++)
        best = value_at(i) > value_at(best) ? i : best;
    const operation jobs[] = {
        {"copy", 8, x, .kind = COPY},
        {"x + y", 12, x + y, .kind = EVALUATE},
        {"a * x + tanh(y)", 12, 2.5 * x + tanh(y), .kind = EVALUATE},
        {"x * row", 8, x * row, .kind = EVALUATE},
        {"int16 to float32", 6, x, .kind = WIDEN},
        {"float32 to int16", 6, x, .kind = NARROW},
        {"transpose", 8, x, .kind = TRANSPOSE},
        {"sum of all", 4, sum_of(0, count, 1), REDUCE, PLAIT_REDUCE_SUM, PLAIT_ALL_AXES},
        {"sum of each column", 4, sum_of(COLUMNS - 1, count, COLUMNS), REDUCE, PLAIT_REDUCE_SUM, 0},
        {"sum of each row", 4, sum_of(last_row, count, 1), REDUCE, PLAIT_REDUCE_SUM, 1},
        {"argmax of each row", 4, (double)(best - last_row), REDUCE, PLAIT_REDUCE_ARGMAX, 1},
    };
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++)
        measure(on, &jobs[i], calls);
}

int main(int count, char **arguments) {
    if (count != 4)
        fail("usage: plait-bench-operations DEVICE ROWS CALLS");
    plait_device *device = NULL;
    check(plait_device_open(arguments[1], NULL, &device));
    data on = {.stream = plait_device_stream(device), .rows = strtol(arguments[2], NULL, 10)};
    on.x = make_array(&on, PLAIT_FLOAT32, on.rows, 0);
    on.y = make_array(&on, PLAIT_FLOAT32, on.rows, 1);
    on.row = make_array(&on, PLAIT_FLOAT32, 1, 2);
    on.counts = make_array(&on, PLAIT_INT16, on.rows, 0);
    measure_all(&on, strtol(arguments[3], NULL, 10));
    plait_array_release(on.x);
    plait_array_release(on.y);
    plait_array_release(on.row);
    plait_array_release(on.counts);
    plait_device_release(device);
    return 0;
}
