#include "dsp/reference/network_vector.h"

#include "base/integer.h"
#include "base/transpose_vector.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

/* Lanes beyond the `count` frames repeat the last one. */
PLAIT_INLINE vfloat find_medians(const plait_common_shape *shape, const int32_t *network,
                                 const float *frames, int64_t count) {
    vfloat values[PLAIT_NETWORK_MOST_COLUMNS];
    int columns = shape->columns;
    for (int column = 0; column < columns; column += PLAIT_LANES) {
        vfloat square[PLAIT_LANES];
        PLAIT_UNROLL
        for (int i = 0; i < PLAIT_LANES; i++)
            square[i] = vload(frames + plait_min(i, count - 1) * shape->pitch + column);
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

void PLAIT_VECTOR_NAME(plait_subtract_network_median)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_common_shape shape = *(const plait_common_shape *)job->shape;
    int64_t first = index * PLAIT_COMMON_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_COMMON_TASK_FRAMES, shape.frames);
    for (; first < stop; first += PLAIT_LANES) {
        float *frame = (float *)job->data[0] + first * shape.pitch;
        int64_t count = plait_min(PLAIT_LANES, stop - first);
        vfloat medians = find_medians(&shape, job->data[1], frame, count);
        for (int64_t i = 0; i < count; i++, frame += shape.pitch) {
            for (int column = 0; column < shape.columns; column += PLAIT_LANES) {
                vfloat values = vload(frame + column);
                vstore(frame + column, vselect(vfirst(shape.columns - column),
                                               vflush(values - medians[i]), values));
            }
            plait_common_clear(&shape, frame);
        }
    }
}
