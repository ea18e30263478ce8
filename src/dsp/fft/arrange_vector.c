#include "dsp/fft/arrange_vector.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

#include <math.h>

/* Makes the steps constants, so that the compiler can use vectors. */
PLAIT_INLINE void move(float *restrict to, int64_t to_step, const float *restrict from,
                       int64_t from_step, int64_t count, float scale) {
    for (int64_t i = 0; i < count; i++) {
        float value = from[i * from_step] * scale;
        to[i * to_step] = fabsf(value) < PLAIT_SIGNAL_FLOOR ? 0 : value;
    }
}

static int64_t packed_at(const plait_arrange_shape *shape, int64_t item, int64_t point) {
    return (item * shape->packed_points + point) * shape->columns * shape->packed_parts;
}

static void spread_row(const plait_routine_job *job, int64_t point, int part) {
    const plait_arrange_shape *shape = job->shape;
    float *row = (float *)job->data[0] + (point * shape->parts + part) * shape->width;
    bool mirrored = point >= shape->packed_points;
    memset(row + shape->width - PLAIT_STRIP, 0, PLAIT_STRIP * sizeof *row);
    for (int64_t item = 0; item < shape->batch; item++, row += shape->columns) {
        const float *from = (const float *)job->data[1] + part +
                            packed_at(shape, item, mirrored ? shape->points - point : point);
        if (shape->packed_parts == 1)
            move(row, 1, from, 1, shape->columns, 1);
        else
            move(row, 1, from, 2, shape->columns, mirrored && part == 1 ? -1 : 1);
    }
}

static void pack_row(const plait_routine_job *job, int64_t point, int part) {
    const plait_arrange_shape *shape = job->shape;
    const float *row = (const float *)job->data[1] + (point * shape->parts + part) * shape->width;
    for (int64_t item = 0; item < shape->batch; item++, row += shape->columns) {
        float *to = (float *)job->data[0] + packed_at(shape, item, point) + part;
        if (shape->packed_parts == 1)
            move(to, 1, row, 1, shape->columns, shape->scale);
        else
            move(to, 2, row, 1, shape->columns, shape->scale);
    }
}

static void run_task(const plait_routine_job *job, int64_t task,
                     void do_row(const plait_routine_job *, int64_t, int)) {
    const plait_arrange_shape *shape = job->shape;
    int64_t first = task * PLAIT_ARRANGE_TASK_POINTS;
    int64_t stop = plait_min(first + PLAIT_ARRANGE_TASK_POINTS, shape->points);
    for (int64_t point = first; point < stop; point++)
        for (int part = 0; part < shape->packed_parts; part++)
            do_row(job, point, part);
}

void PLAIT_VECTOR_NAME(plait_spread)(void *context, int64_t index) {
    run_task(context, index, spread_row);
}

void PLAIT_VECTOR_NAME(plait_pack)(void *context, int64_t index) {
    run_task(context, index, pack_row);
}
