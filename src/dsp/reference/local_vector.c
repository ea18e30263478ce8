#include "dsp/reference/local.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

#include <float.h>

/* `half` is `longest / 2`. */
PLAIT_INLINE vfloat find_median(const float *frame, const int32_t *members,
                                const plait_local_params *params, int half, vfloat *kept) {
    const vfloat most = vsplat(FLT_MAX);
    vint sizes = vload_int(members);
    for (int place = 0; place <= half; place++)
        kept[place] = vselect((sizes >> 1) < half - place, -most, most);
    for (int i = 0; i < params->longest; i++) {
        members += params->width;
        vfloat value = vselect(sizes > i, vgather(frame, members), most);
        for (int place = half; place > 0; place--)
            kept[place] = vmax(kept[place - 1], vmin(kept[place], value));
        kept[0] = vmin(kept[0], value);
    }
    return vselect((sizes & 1) != 0, kept[half], 0.5F * (kept[half - 1] + kept[half]));
}

PLAIT_INLINE void subtract(const plait_routine_job *job, int64_t task, int half, vfloat *kept) {
    const plait_local_params *params = job->params;
    int64_t first = task * PLAIT_LOCAL_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_LOCAL_TASK_FRAMES, params->frames);
    for (int64_t frame = first; frame < stop; frame++) {
        const float *input = (const float *)job->data[0] + frame * params->pitch;
        float *output = (float *)job->data[1] + frame * params->pitch;
        for (int at = 0; at < params->width; at += PLAIT_LANES) {
            vfloat median = find_median(input, (int32_t *)job->data[2] + at, params, half, kept);
            vstore(output + at, vflush(vload(input + at) - median));
        }
    }
}

void PLAIT_VECTOR_NAME(plait_subtract_local_median)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    int half = ((const plait_local_params *)job->params)->longest / 2;
    vfloat few[5], many[PLAIT_LOCAL_LONGEST / 2 + 1];
    /* An annulus of the usual size stays in registers. */
    if (half < (int)PLAIT_COUNT(few))
        subtract(job, index, PLAIT_COUNT(few) - 1, few);
    else
        subtract(job, index, half, many);
}
