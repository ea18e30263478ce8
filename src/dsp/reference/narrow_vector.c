#include "dsp/reference/narrow_vector.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/narrow/packing.h"
#include "dsp/routine.h"

PLAIT_INLINE vfloat find_mean(vfloat *values, int count, float reciprocal) {
    PLAIT_UNROLL
    for (int level = __builtin_ctz(PLAIT_MOST_PACKED) - 1; level >= 0; level--) {
        int half = 1 << level;
        PLAIT_UNROLL
        for (int i = 0; i < half; i++)
            if (i + half < count)
                values[i] += values[i + half];
    }
    vfloat mean = values[0] * reciprocal;
    return vfma(vfma(-mean, vsplat((float)count), values[0]), vsplat(reciprocal), mean);
}

/* An odd-even transposition sort, of which the compiler keeps what leads to the middle. */
PLAIT_INLINE vfloat find_median(vfloat *values, int count) {
    PLAIT_UNROLL
    for (int round = 0; round < count; round++) {
        PLAIT_UNROLL
        for (int pair = 0; pair < (count - round % 2) / 2; pair++) {
            vfloat *two = values + round % 2 + 2 * (int64_t)pair, least = vmin(two[0], two[1]);
            two[1] = vmax(two[0], two[1]);
            two[0] = least;
        }
    }
    return count % 2 ? values[count / 2] : 0.5F * (values[count / 2 - 1] + values[count / 2]);
}

PLAIT_INLINE void subtract_within(float *lanes, int count, float reciprocal, bool median) {
    vfloat values[PLAIT_MOST_PACKED];
    PLAIT_UNROLL
    for (int64_t i = 0; i < count; i++)
        values[i] = vload(lanes + i * PLAIT_STRIP);
    vfloat reference = median ? find_median(values, count) : find_mean(values, count, reciprocal);
    PLAIT_UNROLL
    for (int64_t i = 0; i < count; i++)
        vstore(lanes + i * PLAIT_STRIP, vflush(vload(lanes + i * PLAIT_STRIP) - reference));
}

PLAIT_INLINE void subtract(const plait_routine_job *job, int64_t task, int count, bool median) {
    const plait_common_shape shape = *(const plait_common_shape *)job->shape;
    int64_t first = task * PLAIT_COMMON_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_COMMON_TASK_FRAMES, shape.frames);
    for (int64_t frame = first; frame < stop; frame++)
        for (int64_t lane = 0; lane < PLAIT_STRIP; lane += PLAIT_LANES)
            subtract_within((float *)job->data[0] + frame * shape.pitch + lane, count,
                            shape.reciprocal, median);
}

/* With a constant count, the values stay in registers. */
PLAIT_INLINE void subtract_any(const plait_routine_job *job, int64_t task, bool median) {
    int sources = ((const plait_common_shape *)job->shape)->columns;
    PLAIT_UNROLL
    for (int count = 1; count <= PLAIT_MOST_PACKED; count++)
        if (count == sources)
            subtract(job, task, count, median);
}

void PLAIT_VECTOR_NAME(plait_subtract_dealt_mean)(void *context, int64_t index) {
    subtract_any(context, index, false);
}

void PLAIT_VECTOR_NAME(plait_subtract_dealt_median)(void *context, int64_t index) {
    subtract_any(context, index, true);
}
