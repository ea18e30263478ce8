#include "dsp/select/select.h"

#include "base/integer.h"
#include "base/vector.h"
#include "dsp/routine.h"

#include <string.h>

/* Selections are mostly long runs of neighbours, which are copied whole. */
void PLAIT_VECTOR_NAME(plait_select_columns)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_select_params *params = job->params;
    const int32_t *sources = job->data[2];
    int64_t first = index * PLAIT_SELECT_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_SELECT_TASK_FRAMES, params->frames);
    for (int column = 0, run = 0; column < params->width; column += run) {
        int source = sources[column];
        for (run = 1; column + run < params->width; run++)
            if (sources[column + run] != (source < 0 ? source : source + run))
                break;
        for (int64_t frame = first; frame < stop; frame++) {
            float *to = (float *)job->data[0] + frame * params->pitch + column;
            const float *from = (const float *)job->data[1] + frame * params->input_pitch;
            if (source < 0)
                memset(to, 0, (size_t)run * sizeof *to);
            else if (run == 1)
                *to = from[source];
            else
                memcpy(to, from + source, (size_t)run * sizeof *to);
        }
    }
}
