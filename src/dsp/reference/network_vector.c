/* Common references of few columns, with a frame in each lane: the median by a sorting network, and
 * the mean and median of interleaved frames. */
#include "dsp/reference/common.h"

#include "base/integer.h"
#include "base/transpose_vector.h"
#include "dsp/frames_vector.h"
#include "dsp/narrow/narrow.h"
#include "dsp/routine.h"

/* Lanes beyond the `count` frames repeat the last one. */
PLAIT_INLINE vfloat find_network_medians(const plait_common_params *params, const int32_t *network,
                                         const float *frames, int64_t count) {
    vfloat values[PLAIT_NETWORK_MOST_COLUMNS];
    int columns = params->columns;
    for (int column = 0; column < columns; column += PLAIT_LANES) {
        vfloat square[PLAIT_LANES];
        PLAIT_UNROLL
        for (int i = 0; i < PLAIT_LANES; i++)
            square[i] = vload(frames + plait_min(i, count - 1) * params->pitch + column);
        vtranspose(square);
        PLAIT_UNROLL
        for (int i = 0; i < PLAIT_LANES; i++)
            values[column + i] = square[i];
    }
    for (; network[0] >= 0; network += 2) {
        vfloat *low = values + network[0], *high = values + network[1], a = *low, b = *high;
        *low = vmin(a, b);
        *high = vmax(a, b);
    }
    return columns % 2 ? values[columns / 2]
                       : 0.5F * (values[columns / 2 - 1] + values[columns / 2]);
}

/* Subtracts each frame's median in place, and zeroes the cleared columns. The sorting network finds
 * the medians of PLAIT_LANES frames at once, one in each lane. */
void PLAIT_VECTOR_NAME(plait_subtract_network_median)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_common_params params = *(const plait_common_params *)job->params;
    int64_t first = index * PLAIT_COMMON_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_COMMON_TASK_FRAMES, params.frames);
    for (; first < stop; first += PLAIT_LANES) {
        float *frame = (float *)job->data[0] + first * params.pitch;
        int64_t count = plait_min(PLAIT_LANES, stop - first);
        vfloat medians = find_network_medians(&params, job->data[1], frame, count);
        for (int64_t i = 0; i < count; i++, frame += params.pitch) {
            for (int column = 0; column < params.columns; column += PLAIT_LANES) {
                vfloat values = vload(frame + column);
                vstore(frame + column, vselect(vfirst(params.columns - column),
                                               vflush(values - medians[i]), values));
            }
            plait_common_clear(&params, frame);
        }
    }
}

PLAIT_INLINE vfloat mean_of_lanes(vfloat *values, int count, float reciprocal) {
    PLAIT_UNROLL
    for (int level = __builtin_ctz(PLAIT_MOST_NARROW_COLUMNS) - 1; level >= 0; level--) {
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
PLAIT_INLINE vfloat median_of_lanes(vfloat *values, int count) {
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

PLAIT_INLINE void subtract_from_lanes(float *lanes, int count, float reciprocal, bool median) {
    vfloat values[PLAIT_MOST_NARROW_COLUMNS];
    PLAIT_UNROLL
    for (int64_t i = 0; i < count; i++)
        values[i] = vload(lanes + i * PLAIT_STRIP);
    vfloat reference =
        median ? median_of_lanes(values, count) : mean_of_lanes(values, count, reciprocal);
    PLAIT_UNROLL
    for (int64_t i = 0; i < count; i++)
        vstore(lanes + i * PLAIT_STRIP, vflush(vload(lanes + i * PLAIT_STRIP) - reference));
}

PLAIT_INLINE void subtract_interleaved(const plait_routine_job *job, int64_t task, int count,
                                       bool median) {
    const plait_common_params params = *(const plait_common_params *)job->params;
    int64_t first = task * PLAIT_COMMON_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_COMMON_TASK_FRAMES, params.frames);
    for (int64_t frame = first; frame < stop; frame++)
        for (int64_t lane = 0; lane < PLAIT_STRIP; lane += PLAIT_LANES)
            subtract_from_lanes((float *)job->data[0] + frame * params.pitch + lane, count,
                                params.reciprocal, median);
}

/* With a constant count, the values stay in registers. */
PLAIT_INLINE void subtract_any(const plait_routine_job *job, int64_t task, bool median) {
    int sources = ((const plait_common_params *)job->params)->columns;
    PLAIT_UNROLL
    for (int count = 1; count <= PLAIT_MOST_NARROW_COLUMNS; count++)
        if (count == sources)
            subtract_interleaved(job, task, count, median);
}

void PLAIT_VECTOR_NAME(plait_subtract_interleaved_mean)(void *context, int64_t index) {
    subtract_any(context, index, false);
}

void PLAIT_VECTOR_NAME(plait_subtract_interleaved_median)(void *context, int64_t index) {
    subtract_any(context, index, true);
}
