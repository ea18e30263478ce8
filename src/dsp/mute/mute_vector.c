#include "dsp/mute/mute_vector.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/routine.h"

static bool saturates(const plait_mute_shape *shape, const float *frame, const float *next) {
    vint beyond = {0}, jumping = {0};
    for (int column = 0; column < shape->columns; column += PLAIT_LANES) {
        vint counted = vfirst(shape->columns - column);
        vfloat x = vload(frame + column);
        beyond -= counted & (vabs(x) > shape->level);
        jumping -= counted & (vabs(vload(next + column) - x) >= shape->jump);
    }
    return vsum_int(beyond) > shape->allowed || vsum_int(jumping) > shape->allowed;
}

void PLAIT_VECTOR_NAME(plait_flag_saturation)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_mute_shape *shape = job->shape;
    float *flags = job->data[1];
    int64_t first = index * PLAIT_MUTE_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_MUTE_TASK_FRAMES, shape->inputs);
    for (int64_t frame = first; frame < stop; frame++) {
        const float *row = (const float *)job->data[0] + frame * shape->pitch;
        flags[frame] = saturates(shape, row, frame + 1 < shape->inputs ? row + shape->pitch : row);
    }
}

static float find_gain(const plait_mute_shape *shape, const float *flags, const float *weights,
                       int64_t frame) {
    int64_t first = frame - shape->window / 2;
    float gain = 1;
    for (int64_t at = plait_max(first, 0); at < plait_min(first + shape->window, shape->inputs);
         at++)
        gain -= flags[at] * weights[at - first];
    return gain > 0 ? gain : 0;
}

void PLAIT_VECTOR_NAME(plait_mute_flagged)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_mute_shape *shape = job->shape;
    int64_t first = shape->lead + index * PLAIT_MUTE_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_MUTE_TASK_FRAMES, shape->lead + shape->frames);
    for (int64_t frame = first; frame < stop; frame++) {
        float gain = find_gain(shape, job->data[1], job->data[2], frame);
        float *row = (float *)job->data[0] + frame * shape->pitch;
        for (int column = 0; gain < 1 && column < shape->columns; column += PLAIT_LANES) {
            vfloat x = vload(row + column);
            vstore(row + column, vselect(vfirst(shape->columns - column), vflush(x * gain), x));
        }
    }
}
