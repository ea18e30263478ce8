#include "dsp/measure/peaks.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

/* Whether a sample beyond its level is a detection, given its neighbours in time. The nearest are
 * tested first, since they are the likeliest to rule it out. */
static bool is_picked(const float *sample, int64_t frame, float sign, float level,
                      const plait_peaks_params *params) {
    float value = sign * *sample;
    for (int64_t distance = 1; distance <= params->exclusion; distance++) {
        if (frame >= distance) {
            float before = sign * sample[-distance * params->pitch];
            if (params->crossings ? before > level : before >= value)
                return false;
        }
        if (!params->crossings && frame + distance < params->frames &&
            sign * sample[distance * params->pitch] > value)
            return false;
    }
    return !params->crossings || frame > 0;
}

static void examine(const plait_routine_job *job, int64_t frame, int column) {
    const plait_peaks_params *params = job->params;
    int32_t index = (int32_t)(frame * params->pitch + column), *list = job->data[1];
    const float *sample = (const float *)job->data[2] + index, *bounds = job->data[3];
    float sign = *sample > bounds[column] ? 1 : -1;
    float level = sign * bounds[sign > 0 ? column : params->width + column];
    if (sign * *sample > level && is_picked(sample, frame, sign, level, params)) {
        int64_t place = __atomic_fetch_add((int32_t *)job->data[0], 1, __ATOMIC_RELAXED);
        if (place < params->capacity) {
            list[2 * place] = index;
            memcpy(&list[2 * place + 1], sample, sizeof *sample);
        }
    }
}

/* Lists the detections in one task's frames. A vector test skips each strip that lies within its
 * bounds, and only the other strips are examined sample by sample. */
void PLAIT_VECTOR_NAME(plait_find_peaks)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_peaks_params params = *(const plait_peaks_params *)job->params;
    const float *upper = job->data[3], *lower = upper + params.width;
    int64_t first = params.first + index * PLAIT_PEAKS_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_PEAKS_TASK_FRAMES, params.stop);
    for (int64_t frame = first; frame < stop; frame++) {
        const float *row = (const float *)job->data[2] + frame * params.pitch;
        for (int strip = 0; strip < params.width; strip += PLAIT_STRIP) {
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
