#include "dsp/teager/teager.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

PLAIT_INLINE vfloat energy(const float *now, int64_t distance, float factor) {
    vfloat a = vconfine(vload(now - distance)), b = vconfine(vload(now + distance));
    vfloat x = vconfine(vload(now)), product = a * b;
    return vflush(vconfine(vfma(x, x, -product) - vfma(a, b, -product)) * factor);
}

/* Computes x[n]^2 - x[n - lag] x[n + lag] for one task's frames, or 0 where a neighbour lies
 * outside the input. */
void PLAIT_VECTOR_NAME(plait_find_energy)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_teager_params params = *(const plait_teager_params *)job->params;
    int64_t first = index * PLAIT_TEAGER_TASK_FRAMES, pitch = params.pitch;
    int64_t stop = plait_min(first + PLAIT_TEAGER_TASK_FRAMES, params.frames);
    for (int64_t frame = first; frame < stop; frame++) {
        int64_t now = params.lead + frame;
        bool inside = now >= params.lag && now + params.lag < params.inputs;
        float *output = (float *)job->data[0] + frame * pitch;
        const float *input = (const float *)job->data[1] + now * pitch;
        for (int column = 0; column < params.width; column += PLAIT_LANES)
            vstore(output + column,
                   inside ? energy(input + column, params.lag * pitch, params.factor) : vsplat(0));
    }
}
