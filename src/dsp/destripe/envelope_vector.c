#include "dsp/destripe/destripe.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/maths/maths_vector.h"
#include "dsp/routine.h"

/* The frames of a row's block that the signal's span has. */
static plait_range find_frames(const plait_envelope_params *params, int64_t row) {
    int64_t first = params->offset + row * params->block;
    return (plait_range){plait_max(first, 0), plait_min(first + params->block, params->frames)};
}

void PLAIT_VECTOR_NAME(plait_sum_blocks)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_envelope_params *params = job->params;
    float *sums = (float *)job->data[0] + index * params->pitch;
    plait_range frames = find_frames(params, index);
    memset(sums, 0, (size_t)params->width * sizeof *sums);
    for (int64_t frame = frames.start; frame < frames.stop; frame++) {
        const float *values = (const float *)job->data[1] + frame * params->pitch;
        for (int64_t at = 0; at < params->width; at += PLAIT_LANES)
            vstore(sums + at, vload(sums + at) + vabs(vload(values + at)));
    }
}

/* Computes one knot, the envelope at a block boundary, as the weighted sum of the surrounding
 * blocks' sums of magnitudes. */
void PLAIT_VECTOR_NAME(plait_smooth_sums)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_envelope_params *params = job->params;
    float *knots = (float *)job->data[0] + index * params->pitch;
    const float *weights = job->data[2];
    memset(knots, 0, (size_t)params->width * sizeof *knots);
    for (int64_t tap = 0; tap < params->taps; tap++) {
        const float *sums = (const float *)job->data[1] + (index + tap) * params->pitch;
        vfloat weight = vsplat(weights[tap]);
        for (int64_t at = 0; at < params->width; at += PLAIT_LANES)
            vstore(knots + at, vfma(weight, vload(sums + at), vload(knots + at)));
    }
    for (int64_t at = 0; at < params->width; at += PLAIT_LANES)
        vstore(knots + at, vflush(vload(knots + at)));
}

/* Multiplies or divides one block's spatial columns by the envelope, which is interpolated linearly
 * between the block's two knots. The divisor is at least `least`. */
void PLAIT_VECTOR_NAME(plait_scale_by_envelope)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_envelope_params params = *(const plait_envelope_params *)job->params;
    const float *knots = (const float *)job->data[1] + index * params.pitch;
    plait_range frames = find_frames(&params, index);
    for (int64_t frame = frames.start; frame < frames.stop; frame++) {
        float *values = (float *)job->data[0] + frame * params.pitch;
        int64_t within = frame - params.offset - index * params.block;
        vfloat share = vsplat(((float)within + 0.5F) * params.step);
        for (int at = 0; at < params.spatial; at += PLAIT_LANES) {
            vfloat left = vload(knots + at), value = vload(values + at);
            vfloat factor = vfma(share, vload(knots + params.pitch + at) - left, left);
            if (params.dividing)
                factor = vreciprocal(vmax(factor, vsplat(params.least)));
            vstore(values + at,
                   vselect(vfirst(params.spatial - at), vflush(value * factor), value));
        }
    }
}
