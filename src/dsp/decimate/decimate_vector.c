#include "dsp/decimate/decimate_vector.h"

#include "base/integer.h"
#include "base/vector.h"
#include "dsp/routine.h"

void PLAIT_VECTOR_NAME(plait_keep_frames)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_decimate_shape *shape = job->shape;
    float *output = job->data[0];
    const float *input = job->data[1];
    int64_t first = index * PLAIT_DECIMATE_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_DECIMATE_TASK_FRAMES, shape->frames);
    int64_t columns = plait_min(shape->width, shape->pitch); /* the latter, if they are packed */
    for (int64_t frame = first; frame < stop; frame++)
        memcpy(output + frame * shape->pitch, input + frame * shape->factor * shape->pitch,
               (size_t)columns * sizeof(float));
}
