#include "dsp/subtract/subtract.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

static void subtract_row(float *frame, const float *row, float amplitude, int width) {
    for (int column = 0; column < width; column += PLAIT_LANES)
        vstore(frame + column,
               vflush(vfma(vsplat(-amplitude), vload(row + column), vload(frame + column))));
}

/* Subtracts each event's scaled template from one task's frames. Samples and `origin` are modulo
 * 2^32, so their difference is read as signed: it is negative if the template starts before the
 * frames. */
void PLAIT_VECTOR_NAME(plait_subtract_events)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_subtract_params *params = job->params;
    float *signal = job->data[0];
    const float *waveform = job->data[1], *amplitudes = job->data[3];
    const uint32_t *samples = job->data[2];
    int64_t first = index * PLAIT_SUBTRACT_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_SUBTRACT_TASK_FRAMES, params->frames);
    for (int event = 0; event < params->events; event++) {
        int64_t start = (int32_t)(samples[event] - params->origin);
        int64_t end = plait_min(stop, start + params->rows);
        for (int64_t frame = plait_max(first, start); frame < end; frame++)
            subtract_row(signal + frame * params->pitch, waveform + (frame - start) * params->width,
                         amplitudes[event], params->width);
    }
}
