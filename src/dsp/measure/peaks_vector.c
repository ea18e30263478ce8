#include "dsp/measure/peaks_vector.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

/* The nearest samples come first, since they are the likeliest to rule it out. */
static bool is_picked(const float *sample, int64_t frame, float sign, float level,
                      const plait_peaks_shape *shape) {
    float value = sign * *sample;
    for (int64_t distance = 1; distance <= shape->exclusion; distance++) {
        if (frame >= distance) {
            float before = sign * sample[-distance * shape->pitch];
            if (shape->crossings ? before > level : before >= value)
                return false;
        }
        if (!shape->crossings && frame + distance < shape->frames &&
            sign * sample[distance * shape->pitch] > value)
            return false;
    }
    return !shape->crossings || frame > 0;
}

static void examine(const plait_routine_job *job, int64_t frame, int column) {
    const plait_peaks_shape *shape = job->shape;
    int32_t index = (int32_t)(frame * shape->pitch + column), *list = job->data[1];
    const float *sample = (const float *)job->data[2] + index, *bounds = job->data[3];
    float sign = *sample > bounds[column] ? 1 : -1;
    float level = sign * bounds[sign > 0 ? column : shape->width + column];
    if (sign * *sample > level && is_picked(sample, frame, sign, level, shape)) {
        int64_t place = __atomic_fetch_add((int32_t *)job->data[0], 1, __ATOMIC_RELAXED);
        if (place < shape->capacity) {
            list[2 * place] = index;
            memcpy(&list[2 * place + 1], sample, sizeof *sample);
        }
    }
}

void PLAIT_VECTOR_NAME(plait_find_peaks)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_peaks_shape shape = *(const plait_peaks_shape *)job->shape;
    const float *upper = job->data[3], *lower = upper + shape.width;
    int64_t first = shape.first + index * PLAIT_PEAKS_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_PEAKS_TASK_FRAMES, shape.stop);
    for (int64_t frame = first; frame < stop; frame++) {
        const float *row = (const float *)job->data[2] + frame * shape.pitch;
        for (int strip = 0; strip < shape.width; strip += PLAIT_STRIP) {
            vint outside = {0};
            PLAIT_UNROLL
            for (int at = strip; at < strip + PLAIT_STRIP; at += PLAIT_LANES)
                outside |=
                    (vload(row + at) > vload(upper + at)) | (vload(row + at) < vload(lower + at));
            if (vsum_int(outside) != 0)
                for (int column = strip; column < strip + PLAIT_STRIP; column++)
                    examine(job, frame, column);
        }
    }
}
