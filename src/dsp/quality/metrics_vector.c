#include "dsp/quality/metrics.h"

#include "dsp/frames_vector.h"
#include "dsp/routine.h"

/* One vector of columns. */
typedef struct lanes {
    const plait_metrics_params *params;
    float *signal, *copy, *state, *sums;
} lanes;

PLAIT_INLINE lanes lanes_at(const plait_routine_job *job, int64_t column) {
    return (lanes){.params = job->params,
                   .signal = (float *)job->data[0] + column,
                   .copy = (float *)job->data[1] + column,
                   .state = (float *)job->data[2] + column,
                   .sums = (float *)job->data[3] + column};
}

PLAIT_INLINE vfloat load_state(lanes of, int64_t row, bool kept) {
    return kept ? vload(of.state + row * of.params->width) : vsplat(0);
}

PLAIT_INLINE void store_state(lanes of, int64_t row, vfloat values) {
    vstore(of.state + row * of.params->width, values);
}

/* Adds to a sum of the block that holds the frame. */
PLAIT_INLINE void add_product(lanes of, int64_t frame, int64_t row, vfloat a, vfloat b) {
    int64_t at = of.params->start + frame;
    float *sum = of.sums + (at / PLAIT_METRICS_BLOCK * PLAIT_METRICS_SUMS + row) * of.params->width;
    vstore(sum, vfma(a, b, at % PLAIT_METRICS_BLOCK > 0 ? vload(sum) : vsplat(0)));
}

PLAIT_INLINE vfloat high_pass(const plait_metrics_section *sections, vfloat *bands, vfloat *lows,
                              vfloat x) {
    PLAIT_UNROLL
    for (int i = 0; i < PLAIT_METRICS_SECTIONS / 2; i++) {
        vfloat gain = vsplat(sections[i].gain);
        x = vflush(sections[i].scale *
                   (vfma(vsplat(-sections[i].feedback), bands[i], x) - lows[i]));
        vfloat mid = vfma(gain, x, bands[i]);
        bands[i] = vflush(vfma(gain, x, mid));
        lows[i] = vflush(vfma(2 * gain, mid, lows[i]));
    }
    return x;
}

/* High-pass filters one vector of columns in place, and sums its power and that of its noise band.
 * The first sample is subtracted, so that an offset causes no transient. The result is also saved
 * in `copy`, from which `correlate` recovers the median once that has been subtracted. */
static void filter(lanes of) {
    const plait_metrics_params params = *of.params;
    const int half = PLAIT_METRICS_SECTIONS / 2;
    vfloat offset =
        params.filtering ? load_state(of, PLAIT_METRICS_OFFSET, true) : vload(of.signal);
    vfloat bands[PLAIT_METRICS_SECTIONS], lows[PLAIT_METRICS_SECTIONS];
    for (int i = 0; i < PLAIT_METRICS_SECTIONS; i++) {
        bands[i] = load_state(of, PLAIT_METRICS_BANDS + i, params.filtering);
        lows[i] = load_state(of, PLAIT_METRICS_LOWS + i, params.filtering);
    }
    for (int64_t frame = 0; frame < params.frames; frame++) {
        float *at = of.signal + frame * params.pitch;
        vfloat fast = high_pass(params.sections, bands, lows, vload(at) - offset);
        vfloat high = high_pass(params.sections + half, bands + half, lows + half, fast);
        add_product(of, frame, PLAIT_METRICS_POWER, fast, fast);
        add_product(of, frame, PLAIT_METRICS_HIGH_POWER, high, high);
        vstore(at, fast);
        vstore(of.copy + frame * params.pitch, fast);
    }
    store_state(of, PLAIT_METRICS_OFFSET, offset);
    for (int i = 0; i < PLAIT_METRICS_SECTIONS; i++) {
        store_state(of, PLAIT_METRICS_BANDS + i, bands[i]);
        store_state(of, PLAIT_METRICS_LOWS + i, lows[i]);
    }
}

static void correlate(lanes of) {
    for (int64_t frame = 0; frame < of.params->frames; frame++) {
        int64_t row = frame * of.params->pitch;
        vfloat rest = vload(of.signal + row), median = vflush(vload(of.copy + row) - rest);
        add_product(of, frame, PLAIT_METRICS_PRODUCT, rest, median);
        add_product(of, frame, PLAIT_METRICS_MEDIAN_POWER, median, median);
    }
}

void PLAIT_VECTOR_NAME(plait_metrics_filter)(void *context, int64_t index) {
    for (int64_t at = index * PLAIT_STRIP; at < (index + 1) * PLAIT_STRIP; at += PLAIT_LANES)
        filter(lanes_at(context, at));
}

void PLAIT_VECTOR_NAME(plait_metrics_correlate)(void *context, int64_t index) {
    for (int64_t at = index * PLAIT_STRIP; at < (index + 1) * PLAIT_STRIP; at += PLAIT_LANES)
        correlate(lanes_at(context, at));
}
