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

void PLAIT_VECTOR_NAME(plait_standardise)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_standardise_params params = *(const plait_standardise_params *)job->params;
    const float *means = job->data[1], *factors = means + params.width;
    int64_t first = index * PLAIT_POINTWISE_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_POINTWISE_TASK_FRAMES, params.frames);
    for (int64_t frame = first; frame < stop; frame++) {
        float *values = (float *)job->data[0] + frame * params.pitch;
        for (int i = 0; i < params.width; i += PLAIT_LANES)
            vstore(values + i,
                   vflush(vconfine((vload(values + i) - vload(means + i)) * vload(factors + i))));
    }
}

/* The last vector may reach past narrow frames, whose buffers have room for that. */
void PLAIT_VECTOR_NAME(plait_find_magnitude)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    float *real = job->data[0];
    const float *imaginary = job->data[1];
    int64_t first = index * PLAIT_MAGNITUDE_TASK_VALUES;
    int64_t stop = plait_min(first + PLAIT_MAGNITUDE_TASK_VALUES, *(const int32_t *)job->params);
    for (int64_t i = first; i < stop; i += PLAIT_LANES) {
        vfloat x = vflush(vconfine(vload(real + i))), y = vflush(vconfine(vload(imaginary + i)));
        vstore(real + i, vconfine(vsquare_root(vfma(x, x, y * y))));
    }
}

/* The finaliser of MurmurHash3: each bit of the result depends on every bit of the argument. */
PLAIT_INLINE vbits scramble(vbits bits) {
    bits = (bits ^ bits >> 16) * 0x85ebca6bU;
    bits = (bits ^ bits >> 13) * 0xc2b2ae35U;
    return bits ^ bits >> 16;
}

PLAIT_INLINE vfloat make_noise(uint64_t frame, int first_column) {
    vbits columns = {0}, low = (vbits){0} + (uint32_t)frame;
    for (int lane = 0; lane < PLAIT_LANES; lane++)
        columns[lane] = (uint32_t)(first_column + lane);
    vbits bits = scramble(scramble(low) ^ scramble(((uint32_t)(frame >> 32) << 16) + columns + 1));
    return __builtin_convertvector((vint)(bits >> 16) - (vint)(bits & 0xffff), vfloat) * 0x1p-16F;
}

/* Rounds half to even. Floats from 2^23 up are whole already. */
PLAIT_INLINE vfloat round_to_whole(vfloat x) {
    vfloat shift = vselect(x < 0, vsplat(-0x1p23F), vsplat(0x1p23F));
    return vselect(vabs(x) < 0x1p23F, (x + shift) - shift, x);
}

/* Rounds one task's frames to whole steps, with triangular noise. The noise is added to the
 * fraction alone, so that large values do not lose it to rounding. It never takes a value past full
 * scale, but a value that is already beyond is not clipped. */
void PLAIT_VECTOR_NAME(plait_dither)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_dither_params params = *(const plait_dither_params *)job->params;
    uint64_t origin = (uint64_t)params.first_high << 32 | params.first_low;
    int64_t first = index * PLAIT_POINTWISE_TASK_FRAMES;
    int64_t stop = plait_min(first + PLAIT_POINTWISE_TASK_FRAMES, params.frames);
    for (int64_t frame = first; frame < stop; frame++) {
        float *values = (float *)job->data[0] + frame * params.pitch;
        for (int i = 0; i < params.columns; i += PLAIT_LANES) {
            vfloat noise = make_noise(origin + (uint64_t)frame, i);
            vfloat exact = vconfine(vload(values + i)) * params.per_step;
            vfloat nearest = round_to_whole(exact);
            vfloat rounded = nearest + round_to_whole(exact - nearest + noise);
            rounded = vmin(vmax(rounded, vmin(nearest, vsplat(-params.steps))),
                           vmax(nearest, vsplat(params.steps - 1)));
            vstore(values + i,
                   (vfloat)((vint)vflush(rounded * params.step) & vfirst(params.columns - i)));
        }
    }
}
