#include "dsp/quality/survey_vector.h"

#include "dsp/frames_vector.h"
#include "dsp/routine.h"

/* One vector of columns. */
typedef struct lanes {
    const plait_survey_shape *shape;
    float *signal, *copy, *state, *sums;
} lanes;

PLAIT_INLINE lanes lanes_at(const plait_routine_job *job, int64_t column) {
    return (lanes){job->shape, (float *)job->data[0] + column, (float *)job->data[1] + column,
                   (float *)job->data[2] + column, (float *)job->data[3] + column};
}

PLAIT_INLINE vfloat recall(lanes of, int64_t row, bool kept) {
    return kept ? vload(of.state + row * of.shape->width) : vsplat(0);
}

PLAIT_INLINE void keep(lanes of, int64_t row, vfloat values) {
    vstore(of.state + row * of.shape->width, values);
}

/* Adds to a sum of the block that holds the frame. */
PLAIT_INLINE void add_product(lanes of, int64_t frame, int64_t row, vfloat a, vfloat b) {
    int64_t at = of.shape->start + frame;
    float *sum = of.sums + (at / PLAIT_SURVEY_BLOCK * PLAIT_SURVEY_SUMS + row) * of.shape->width;
    vstore(sum, vfma(a, b, at % PLAIT_SURVEY_BLOCK > 0 ? vload(sum) : vsplat(0)));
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

static void filter(lanes of) {
    const plait_survey_shape shape = *of.shape;
    const int half = PLAIT_SURVEY_SECTIONS / 2;
    vfloat offset = shape.filtering ? recall(of, PLAIT_SURVEY_OFFSET, true) : vload(of.signal);
    vfloat bands[PLAIT_SURVEY_SECTIONS], lows[PLAIT_SURVEY_SECTIONS];
    for (int i = 0; i < PLAIT_SURVEY_SECTIONS; i++) {
        bands[i] = recall(of, PLAIT_SURVEY_BANDS + i, shape.filtering);
        lows[i] = recall(of, PLAIT_SURVEY_LOWS + i, shape.filtering);
    }
    for (int64_t frame = 0; frame < shape.frames; frame++) {
        float *at = of.signal + frame * shape.pitch;
        vfloat fast = high_pass(shape.sections, bands, lows, vload(at) - offset);
        vfloat high = high_pass(shape.sections + half, bands + half, lows + half, fast);
        add_product(of, frame, PLAIT_SURVEY_POWER, fast, fast);
        add_product(of, frame, PLAIT_SURVEY_HIGH_POWER, high, high);
        vstore(at, fast);
        vstore(of.copy + frame * shape.pitch, fast);
    }
    keep(of, PLAIT_SURVEY_OFFSET, offset);
    for (int i = 0; i < PLAIT_SURVEY_SECTIONS; i++) {
        keep(of, PLAIT_SURVEY_BANDS + i, bands[i]);
        keep(of, PLAIT_SURVEY_LOWS + i, lows[i]);
    }
}

static void correlate(lanes of) {
    for (int64_t frame = 0; frame < of.shape->frames; frame++) {
        int64_t row = frame * of.shape->pitch;
        vfloat rest = vload(of.signal + row), median = vflush(vload(of.copy + row) - rest);
        add_product(of, frame, PLAIT_SURVEY_PRODUCT, rest, median);
        add_product(of, frame, PLAIT_SURVEY_MEDIAN_POWER, median, median);
    }
}

void PLAIT_VECTOR_NAME(plait_survey_filter)(void *context, int64_t index) {
    for (int64_t at = index * PLAIT_STRIP; at < (index + 1) * PLAIT_STRIP; at += PLAIT_LANES)
        filter(lanes_at(context, at));
}

void PLAIT_VECTOR_NAME(plait_survey_correlate)(void *context, int64_t index) {
    for (int64_t at = index * PLAIT_STRIP; at < (index + 1) * PLAIT_STRIP; at += PLAIT_LANES)
        correlate(lanes_at(context, at));
}
