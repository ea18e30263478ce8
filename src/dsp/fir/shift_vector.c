#include "dsp/fir/shift.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

enum {
    SUMS = 8,
    HELD_TAPS = 4 /* taps kept in registers, so that each load of a row serves this many sums */
};

/* The rows of one vector of columns, from the first that some results need. */
typedef struct rows {
    const float *values;
    int64_t pitch;
} rows;

enum {
    MOST_ROWS = PLAIT_SHIFT_TASK_FRAMES + PLAIT_SHIFT_MOST_TAPS
};

/* A task's input rows: in place or, near an end, copied to `scratch` with their padding. */
static rows find_rows(const plait_routine_job *job, int64_t frame, int64_t column,
                      float scratch[MOST_ROWS][PLAIT_LANES]) {
    const plait_shift_params *params = job->params;
    const float *input = (const float *)job->data[PLAIT_SHIFT_INPUT] + column;
    int64_t first = params->origin + frame, last = params->input_frames - 1, pitch = params->pitch;
    int64_t count = PLAIT_SHIFT_TASK_FRAMES + params->taps - 1;
    if (first >= 0 && first + count <= last + 1)
        return (rows){input + first * pitch, pitch};
    for (int64_t i = 0; i < count; i++)
        vstore(scratch[i], vload(input + plait_clamp(first + i, 0, last) * pitch));
    return (rows){(const float *)scratch, PLAIT_LANES};
}

PLAIT_INLINE void add_taps(vfloat sums[SUMS], const float *taps, int64_t width, rows of) {
    vfloat held[HELD_TAPS];
    PLAIT_UNROLL
    for (int64_t j = 0; j < HELD_TAPS; j++)
        held[j] = vload(taps + j * width);
    PLAIT_UNROLL
    for (int row = 0; row < SUMS + HELD_TAPS - 1; row++) {
        vfloat values = vload(of.values + row * of.pitch);
        PLAIT_UNROLL
        for (int j = 0; j < HELD_TAPS; j++)
            if (row - j >= 0 && row - j < SUMS)
                sums[row - j] = vfma(held[j], values, sums[row - j]);
    }
}

/* Computes SUMS consecutive output frames of one vector of columns, each column with its own taps.
 * It always computes all of them, but stores only those within the output. */
static void filter(const plait_routine_job *job, int64_t frame, int64_t column, rows of) {
    const plait_shift_params *params = job->params;
    const float *taps = (const float *)job->data[PLAIT_SHIFT_TAPS] + column;
    int64_t width = params->width, pitch = params->pitch, left = params->frames - frame;
    float *output = (float *)job->data[PLAIT_SHIFT_OUTPUT] + frame * pitch + column;
    vfloat sums[SUMS];
    PLAIT_UNROLL
    for (int64_t k = 0; k < SUMS; k++) {
        __builtin_prefetch(of.values + (params->taps - 1 + k) * of.pitch + PLAIT_STRIP);
        sums[k] = vsplat(0);
    }
    for (int64_t j = 0; j < params->taps; j += HELD_TAPS)
        add_taps(sums, taps + j * width, width, (rows){of.values + j * of.pitch, of.pitch});
    PLAIT_UNROLL
    for (int64_t k = 0; k < SUMS; k++)
        if (k < left) {
            __builtin_prefetch(output + k * pitch + PLAIT_STRIP, 1);
            vstore(output + k * pitch, vflush(sums[k]));
        }
}

void PLAIT_VECTOR_NAME(plait_shift_columns)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_shift_params *params = job->params;
    int64_t first = index * PLAIT_SHIFT_TASK_FRAMES;
    int64_t count = plait_min(PLAIT_SHIFT_TASK_FRAMES, params->frames - first);
    float scratch[MOST_ROWS][PLAIT_LANES];
    for (int64_t column = 0; column < params->width; column += PLAIT_LANES) {
        rows of = find_rows(job, first, column, scratch);
        for (int64_t done = 0; done < count; done += SUMS)
            filter(job, first + done, column, (rows){of.values + done * of.pitch, of.pitch});
    }
}
