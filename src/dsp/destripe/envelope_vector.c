#include "dsp/destripe/envelope_vector.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/maths/maths_vector.h"
#include "dsp/routine.h"

/* The frames of a row's block that the signal's span has. */
static plait_range find_frames(const plait_envelope_shape *shape, int64_t row) {
    int64_t first = shape->offset + row * shape->block;
    return (plait_range){plait_max(first, 0), plait_min(first + shape->block, shape->frames)};
}

void PLAIT_VECTOR_NAME(plait_sum_blocks)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_envelope_shape *shape = job->shape;
    float *sums = (float *)job->data[0] + index * shape->pitch;
    plait_range frames = find_frames(shape, index);
    memset(sums, 0, (size_t)shape->width * sizeof *sums);
    for (int64_t frame = frames.start; frame < frames.stop; frame++) {
        const float *values = (const float *)job->data[1] + frame * shape->pitch;
        for (int64_t at = 0; at < shape->width; at += PLAIT_LANES)
            vstore(sums + at, vload(sums + at) + vabs(vload(values + at)));
    }
}

void PLAIT_VECTOR_NAME(plait_smooth_sums)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_envelope_shape *shape = job->shape;
    float *knots = (float *)job->data[0] + index * shape->pitch;
    const float *weights = job->data[2];
    memset(knots, 0, (size_t)shape->width * sizeof *knots);
    for (int64_t tap = 0; tap < shape->taps; tap++) {
        const float *sums = (const float *)job->data[1] + (index + tap) * shape->pitch;
        vfloat weight = vsplat(weights[tap]);
        for (int64_t at = 0; at < shape->width; at += PLAIT_LANES)
            vstore(knots + at, vfma(weight, vload(sums + at), vload(knots + at)));
    }
    for (int64_t at = 0; at < shape->width; at += PLAIT_LANES)
        vstore(knots + at, vflush(vload(knots + at)));
}

void PLAIT_VECTOR_NAME(plait_scale_by_envelope)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_envelope_shape shape = *(const plait_envelope_shape *)job->shape;
    const float *knots = (const float *)job->data[1] + index * shape.pitch;
    plait_range frames = find_frames(&shape, index);
    for (int64_t frame = frames.start; frame < frames.stop; frame++) {
        float *values = (float *)job->data[0] + frame * shape.pitch;
        int64_t within = frame - shape.offset - index * shape.block;
        vfloat share = vsplat(((float)within + 0.5F) * shape.step);
        for (int at = 0; at < shape.spatial; at += PLAIT_LANES) {
            vfloat left = vload(knots + at), value = vload(values + at);
            vfloat factor = vfma(share, vload(knots + shape.pitch + at) - left, left);
            if (shape.dividing)
                factor = vreciprocal(vmax(factor, vsplat(shape.least)));
            vstore(values + at, vselect(vfirst(shape.spatial - at), vflush(value * factor), value));
        }
    }
}
