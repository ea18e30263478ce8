#include "dsp/decimate/decimate.h"

#include "base/integer.h"
#include "base/vector.h"
#include "dsp/routine.h"

void PLAIT_VECTOR_NAME(plait_keep_frames)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_decimate_params *params = job->params;
    float *output = job->data[0];
    const float *input = job->data[1];
    int64_t first = index * PLAIT_DECIMATE_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_DECIMATE_TASK_FRAMES, params->frames);
    int64_t columns = plait_min(params->width, params->pitch); /* the pitch, in the narrow layout */
    for (int64_t frame = first; frame < stop; frame++)
        memcpy(output + frame * params->pitch, input + frame * params->factor * params->pitch,
               (size_t)columns * sizeof(float));
}
