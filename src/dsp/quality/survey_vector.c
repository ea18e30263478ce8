#include "dsp/quality/survey_vector.h"

#include "dsp/frames_vector.h"
#include "dsp/routine.h"

/* One vector of columns. */
typedef struct lanes {
    const plait_survey_shape *shape;
    float *signal, *state, *firsts;
} lanes;

PLAIT_INLINE lanes lanes_at(const plait_routine_job *job, int64_t column) {
    return (lanes){job->shape, (float *)job->data[0] + column, (float *)job->data[1] + column,
                   job->data[2]};
}

PLAIT_INLINE vfloat recall(lanes of, int64_t row, bool kept) {
    return kept ? vload(of.state + row * of.shape->width) : vsplat(0);
}

PLAIT_INLINE void keep(lanes of, int64_t row, vfloat values) {
    vstore(of.state + row * of.shape->width, values);
}

PLAIT_INLINE vfloat high_pass(const plait_survey_section *sections, vfloat *bands, vfloat *lows,
                              vfloat x) {
    PLAIT_UNROLL
    for (int i = 0; i < PLAIT_SURVEY_SECTIONS / 2; i++) {
        vfloat gain = vsplat(sections[i].gain);
        x = vflush(sections[i].scale *
                   (vfma(vsplat(-sections[i].feedback), bands[i], x) - lows[i]));
        vfloat mid = vfma(gain, x, bands[i]);
        bands[i] = vflush(vfma(gain, x, mid));
        lows[i] = vflush(vfma(2 * gain, mid, lows[i]));
    }
    return x;
}

static void filter(lanes of, bool has_first) {
    const plait_survey_shape shape = *of.shape;
    const int half = PLAIT_SURVEY_SECTIONS / 2;
    vfloat offset = shape.filtering ? recall(of, PLAIT_SURVEY_OFFSET, true) : vload(of.signal);
    vfloat power = recall(of, PLAIT_SURVEY_POWER, shape.summing);
    vfloat high_power = recall(of, PLAIT_SURVEY_HIGH_POWER, shape.summing);
    vfloat bands[PLAIT_SURVEY_SECTIONS], lows[PLAIT_SURVEY_SECTIONS];
    for (int i = 0; i < PLAIT_SURVEY_SECTIONS; i++) {
        bands[i] = recall(of, PLAIT_SURVEY_BANDS + i, shape.filtering);
        lows[i] = recall(of, PLAIT_SURVEY_LOWS + i, shape.filtering);
    }
    for (int64_t frame = 0; frame < shape.frames; frame++) {
        float *at = of.signal + frame * shape.pitch;
        vfloat fast = high_pass(shape.sections, bands, lows, vload(at) - offset);
        vfloat high = high_pass(shape.sections + half, bands + half, lows + half, fast);
        power = vfma(fast, fast, power);
        high_power = vfma(high, high, high_power);
        vstore(at, fast);
        if (has_first)
            of.firsts[frame] = fast[0];
    }
    keep(of, PLAIT_SURVEY_OFFSET, offset);
    keep(of, PLAIT_SURVEY_POWER, power);
    keep(of, PLAIT_SURVEY_HIGH_POWER, high_power);
    for (int i = 0; i < PLAIT_SURVEY_SECTIONS; i++) {
        keep(of, PLAIT_SURVEY_BANDS + i, bands[i]);
        keep(of, PLAIT_SURVEY_LOWS + i, lows[i]);
    }
}

static void correlate(lanes of, const float *column_zero) {
    vfloat product = recall(of, PLAIT_SURVEY_PRODUCT, of.shape->summing);
    vfloat power = recall(of, PLAIT_SURVEY_MEDIAN_POWER, of.shape->summing);
    for (int64_t frame = 0; frame < of.shape->frames; frame++) {
        int64_t row = frame * of.shape->pitch;
        vfloat median = vflush(vsplat(of.firsts[frame] - column_zero[row]));
        product = vfma(vload(of.signal + row), median, product);
        power = vfma(median, median, power);
    }
    keep(of, PLAIT_SURVEY_PRODUCT, product);
    keep(of, PLAIT_SURVEY_MEDIAN_POWER, power);
}

void PLAIT_VECTOR_NAME(plait_survey_filter)(void *context, int64_t index) {
    for (int64_t at = index * PLAIT_STRIP; at < (index + 1) * PLAIT_STRIP; at += PLAIT_LANES)
        filter(lanes_at(context, at), at == 0);
}

void PLAIT_VECTOR_NAME(plait_survey_correlate)(void *context, int64_t index) {
    for (int64_t at = index * PLAIT_STRIP; at < (index + 1) * PLAIT_STRIP; at += PLAIT_LANES)
        correlate(lanes_at(context, at), lanes_at(context, 0).signal);
}
