#include "dsp/fir/shift_vector.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

enum {
    SUMS = 8
};

/* Copies the rows that a task needs of one vector of columns, so that they lie together. */
static void gather(const plait_routine_job *job, int64_t frame, int64_t column, vfloat *rows) {
    const plait_shift_shape *shape = job->shape;
    const float *input = (const float *)job->data[PLAIT_SHIFT_INPUT] + column;
    int64_t first = shape->origin + frame, last = shape->input_frames - 1, pitch = shape->pitch;
    for (int64_t i = 0, count = PLAIT_SHIFT_TASK_FRAMES + shape->taps - 1; i < count; i++)
        rows[i] = vload(input + plait_clamp(first + i, 0, last) * pitch);
}

static void filter(const plait_routine_job *job, int64_t frame, int64_t column,
                   const vfloat *rows) {
    const plait_shift_shape *shape = job->shape;
    const float *taps = (const float *)job->data[PLAIT_SHIFT_TAPS] + column;
    int64_t width = shape->width, pitch = shape->pitch, left = shape->frames - frame;
    float *output = (float *)job->data[PLAIT_SHIFT_OUTPUT] + frame * pitch + column;
    vfloat sums[SUMS] = {0};
    for (int64_t first = 0; first < shape->taps; first += PLAIT_SHIFT_TAP_STEP) {
        PLAIT_UNROLL
        for (int64_t j = first; j < first + PLAIT_SHIFT_TAP_STEP; j++) {
            vfloat tap = vload(taps + j * width);
            PLAIT_UNROLL
            for (int k = 0; k < SUMS; k++)
                sums[k] = vfma(tap, rows[j + k], sums[k]);
        }
    }
    PLAIT_UNROLL
    for (int64_t k = 0; k < SUMS; k++)
        if (k < left) {
            __builtin_prefetch(output + k * pitch + PLAIT_STRIP, 1);
            vstore(output + k * pitch, vflush(sums[k]));
        }
}

void PLAIT_VECTOR_NAME(plait_shift_columns)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_shift_shape *shape = job->shape;
    int64_t first = index * PLAIT_SHIFT_TASK_FRAMES;
    int64_t count = plait_min(PLAIT_SHIFT_TASK_FRAMES, shape->frames - first);
    vfloat rows[PLAIT_SHIFT_TASK_FRAMES + PLAIT_SHIFT_MOST_TAPS];
    for (int64_t column = 0; column < shape->width; column += PLAIT_LANES) {
        gather(job, first, column, rows);
        for (int64_t done = 0; done < count; done += SUMS)
            filter(job, first + done, column, rows + done);
    }
}
