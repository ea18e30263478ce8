/* Every block length that the tuner may choose, against the design's biquads in double
 * precision. */
#include "dsp/iir/filter.h"

#include "support/devices.h"

#include <math.h>

enum {
    FRAMES = 4500
};

static void filter_exactly(const plait_design *design, double signal[FRAMES]) {
    for (const plait_biquad *with = design->sections; with < design->sections + design->count;
         with++) {
        double x[2] = {0}, y[2] = {0};
        for (int i = 0; i < FRAMES; i++) {
            double next = with->b0 * signal[i] + with->b1 * x[0] + with->b2 * x[1] -
                          with->a1 * y[0] - with->a2 * y[1];
            x[1] = x[0];
            x[0] = signal[i];
            y[1] = y[0];
            signal[i] = y[0] = next;
        }
    }
}

static void filter_on_grid(const test_device *on, const plait_cascade *cascade, bool causal,
                           const double *signal, float result[FRAMES][PLAIT_STRIP]) {
    for (int i = 0; i < FRAMES; i++)
        result[i][0] = (float)signal[i];
    plait_signal input = {.frames = FRAMES, .columns = plait_columns_make(1, 1)};
    plait_buffer *buffer = upload(on, PLAIT_FLOAT32, result, (int64_t)FRAMES * PLAIT_STRIP);
    plait_frames frames = {
        .buffer = buffer, .first = 0, .range = {0, FRAMES}, .columns = input.columns};
    plait_operator *filter = NULL;
    assert_ok(plait_filter_from_cascade(cascade, causal, &input, &filter));
    assert_ok(filter->type->prepare(filter, on->stream,
                                    (plait_demand){.chunk = FRAMES, .frames = FRAMES}));
    filter->length = FRAMES;
    assert_ok(filter->type->begin(filter, on->stream));
    plait_step step = filter->type->plan(filter, frames.range);
    assert_ok(filter->type->run(filter, on->stream, &step, &frames));
    assert_ok(plait_stream_read(on->stream, result, plait_buffer_span(buffer)));
    plait_operator_release(filter);
    plait_buffer_release(buffer);
}

static void every_grid_gives_the_same_filter(void **state) {
    static float causal[FRAMES][PLAIT_STRIP], usual[FRAMES][PLAIT_STRIP],
        other[FRAMES][PLAIT_STRIP];
    static double noise[FRAMES], exact[FRAMES];
    uint64_t seed = 3;
    for (int i = 0; i < FRAMES; i++)
        exact[i] = noise[i] = (float)(2000 + 170 * random_float(&seed));
    plait_prototype prototype = plait_prototype_make(2, &(plait_iir_options){0});
    plait_design design = plait_design_band(PLAIT_IIR_BANDPASS, &prototype, 0.002, 0.2);
    filter_exactly(&design, exact);
    plait_cascade cascade;
    assert_ok(plait_cascade_make(&design, &cascade));
    filter_on_grid(*state, &cascade, false, noise, usual);
    assert_false(plait_cascade_set_block(&cascade, 128));

    for (int block = 256; block <= 2048; block *= 2) {
        assert_true(plait_cascade_set_block(&cascade, block));
        filter_on_grid(*state, &cascade, true, noise, causal);
        filter_on_grid(*state, &cascade, false, noise, other);
        for (int i = 0; i < FRAMES; i++) {
            assert_true(fabs(causal[i][0] - exact[i]) < 0.01);
            assert_true(fabsf(other[i][0] - usual[i][0]) < 0.001);
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_grid_gives_the_same_filter)};
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
