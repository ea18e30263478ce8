#include "dsp/teager/teager_vector.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

PLAIT_INLINE vfloat energy(const float *now, int64_t distance, float factor) {
    vfloat a = vconfine(vload(now - distance)), b = vconfine(vload(now + distance));
    vfloat x = vconfine(vload(now)), product = a * b;
    return vflush(vconfine(vfma(x, x, -product) - vfma(a, b, -product)) * factor);
}

void PLAIT_VECTOR_NAME(plait_find_energy)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_teager_shape shape = *(const plait_teager_shape *)job->shape;
    int64_t first = index * PLAIT_TEAGER_TASK_FRAMES, pitch = shape.pitch;
    int64_t stop = plait_min(first + PLAIT_TEAGER_TASK_FRAMES, shape.frames);
    for (int64_t frame = first; frame < stop; frame++) {
        int64_t now = shape.lead + frame;
        bool inside = now >= shape.lag && now + shape.lag < shape.inputs;
        float *output = (float *)job->data[0] + frame * pitch;
        const float *input = (const float *)job->data[1] + now * pitch;
        for (int column = 0; column < shape.width; column += PLAIT_LANES)
            vstore(output + column,
                   inside ? energy(input + column, shape.lag * pitch, shape.factor) : vsplat(0));
    }
}
