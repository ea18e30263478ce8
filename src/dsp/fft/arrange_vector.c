#include "dsp/fft/arrange.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

#include <math.h>

/* A strided, scaled copy. It is inlined so that the strides are constants and it vectorises. */
PLAIT_INLINE void move(float *restrict to, int64_t to_step, const float *restrict from,
                       int64_t from_step, int64_t count, float scale) {
    for (int64_t i = 0; i < count; i++) {
        float value = from[i * from_step] * scale;
        to[i * to_step] = fabsf(value) < PLAIT_SIGNAL_FLOOR ? 0 : value;
    }
}

static int64_t dense_at(const plait_arrange_params *params, int64_t item, int64_t point) {
    return (item * params->dense_points + point) * params->columns * params->dense_parts;
}

static void row_to_block(const plait_routine_job *job, int64_t point, int part) {
    const plait_arrange_params *params = job->params;
    float *row = (float *)job->data[0] + (point * params->parts + part) * params->width;
    bool mirrored = point >= params->dense_points;
    memset(row + params->width - PLAIT_STRIP, 0, PLAIT_STRIP * sizeof *row);
    for (int64_t item = 0; item < params->batch; item++, row += params->columns) {
        const float *from = (const float *)job->data[1] + part +
                            dense_at(params, item, mirrored ? params->points - point : point);
        if (params->dense_parts == 1)
            move(row, 1, from, 1, params->columns, 1);
        else
            move(row, 1, from, 2, params->columns, mirrored && part == 1 ? -1 : 1);
    }
}

static void row_to_dense(const plait_routine_job *job, int64_t point, int part) {
    const plait_arrange_params *params = job->params;
    const float *row = (const float *)job->data[1] + (point * params->parts + part) * params->width;
    for (int64_t item = 0; item < params->batch; item++, row += params->columns) {
        float *to = (float *)job->data[0] + dense_at(params, item, point) + part;
        if (params->dense_parts == 1)
            move(to, 1, row, 1, params->columns, params->scale);
        else
            move(to, 2, row, 1, params->columns, params->scale);
    }
}

static void run_task(const plait_routine_job *job, int64_t task,
                     void do_row(const plait_routine_job *, int64_t, int)) {
    const plait_arrange_params *params = job->params;
    int64_t first = task * PLAIT_ARRANGE_TASK_POINTS;
    int64_t stop = plait_min(first + PLAIT_ARRANGE_TASK_POINTS, params->points);
    for (int64_t point = first; point < stop; point++)
        for (int part = 0; part < params->dense_parts; part++)
            do_row(job, point, part);
}

void PLAIT_VECTOR_NAME(plait_copy_to_block)(void *context, int64_t index) {
    run_task(context, index, row_to_block);
}

void PLAIT_VECTOR_NAME(plait_copy_to_dense)(void *context, int64_t index) {
    run_task(context, index, row_to_dense);
}
