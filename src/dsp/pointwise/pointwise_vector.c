#include "dsp/pointwise/pointwise.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/maths/maths_vector.h"
#include "dsp/routine.h"

PLAIT_INLINE vfloat apply(plait_action action, vfloat x) {
    switch ((int)action.code) {
    case PLAIT_ACTION_AFFINE:
        return vfma(x, vsplat(action.a), vsplat(action.b));
    case PLAIT_ACTION_CLAMP:
        return vmin(vmax(x, vsplat(action.a)), vsplat(action.b));
    case PLAIT_ACTION_RECTIFY:
        return vabs(x);
    case PLAIT_ACTION_SQUARE:
        return (x * action.a) * (x * action.a);
    case PLAIT_ACTION_ROOT:
        return vsquare_root(x) * action.a;
    default:
        return vlogarithm(
            vselect(x >= PLAIT_SIGNAL_FLOOR, x * action.a, vsplat(PLAIT_SIGNAL_FLOOR)));
    }
}

PLAIT_INLINE vfloat limit(vfloat x, float most) {
    return vmin(vmax(x, vsplat(-most)), vsplat(most));
}

/* Applies one action to one frame, which stays in the L1 cache from action to action. */
static void act_on_frame(plait_action action, float *frame, int columns) {
    for (int column = 0; column < columns; column += PLAIT_LANES) {
        vfloat x = apply(action, limit(vload(frame + column), action.input_limit));
        x = limit(x, action.output_limit);
        vint kept = (vabs(x) >= action.floor) & vfirst(columns - column);
        vstore(frame + column, (vfloat)((vint)x & kept));
    }
}

void PLAIT_VECTOR_NAME(plait_act)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_pointwise_params *params = job->params;
    const plait_action *actions = job->data[1];
    int64_t first = index * PLAIT_POINTWISE_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_POINTWISE_TASK_FRAMES, params->frames);
    for (int64_t frame = first; frame < stop; frame++)
        for (int i = 0; i < params->actions; i++)
            act_on_frame(actions[i], (float *)job->data[0] + frame * params->pitch,
                         params->columns);
}
