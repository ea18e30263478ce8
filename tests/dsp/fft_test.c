#include <plait/fft.h>

#include "support/devices.h"

#include <complex.h>
#include <math.h>

enum {
    BATCH = 3,
    COLUMNS = 7,
    LONGEST = 32,
    COUNT = 2 * BATCH * LONGEST * COLUMNS
};

static double complex value_at(const float *values, int64_t rows, bool real, int64_t lane,
                               int64_t row) {
    int64_t at = (lane / COLUMNS * rows + row) * COLUMNS + lane % COLUMNS;
    return real ? values[at] : values[2 * at] + I * values[2 * at + 1];
}

/* Both transforms are done in place. */
static void check_length(const test_device *on, int64_t length, bool real) {
    float signal[COUNT], result[COUNT];
    uint64_t seed = 5;
    for (int i = 0; i < COUNT; i++)
        signal[i] = random_float(&seed);
    int64_t bins = real ? length / 2 + 1 : length, lanes = (int64_t)BATCH * COLUMNS;
    plait_buffer *buffer = upload(on, PLAIT_FLOAT32, signal, COUNT);
    plait_span samples = {buffer, 0, lanes * length * (real ? 1 : 2)};
    plait_span spectrum = {buffer, 0, lanes * bins * 2};
    plait_fft *fft = NULL;
    assert_ok(plait_fft_create(on->device, length, COLUMNS,
                               PLAIT_FFT_OPTIONS(.batch = BATCH, .real = real), &fft));

    assert_ok(plait_fft_forward(fft, on->stream, spectrum, samples));
    assert_ok(plait_stream_read(on->stream, result, spectrum));
    for (int64_t lane = 0; lane < lanes; lane++)
        for (int64_t k = 0; k < bins; k++) {
            double complex sum = 0, root = cexp(-2 * M_PI * I * (double)k / (double)length);
            for (int64_t n = length - 1; n >= 0; n--)
                sum = sum * root + value_at(signal, length, real, lane, n);
            assert_true(cabs(value_at(result, bins, false, lane, k) - sum) < 3e-6);
        }
    assert_ok(plait_fft_inverse(fft, on->stream, samples, spectrum));
    assert_ok(plait_stream_read(on->stream, result, samples));
    for (int64_t i = 0; i < samples.count; i++)
        assert_true(fabsf(result[i] - signal[i]) < 1e-6F);

    spectrum.count--;
    assert_fails(plait_fft_forward(fft, on->stream, spectrum, samples), PLAIT_ERROR_ARGUMENT,
                 "the spectrum must be");
    plait_fft_release(fft);
    plait_buffer_release(buffer);
}

static void has_numpys_layout_and_scale(void **state) {
    check_length(*state, 32, false);
    check_length(*state, 22, true);
    check_length(*state, 13, true);
}

static void refuses_sizes_that_it_cannot_take(void **state) {
    plait_device *device = ((test_device *)*state)->device;
    plait_fft *fft = NULL;
    assert_fails(plait_fft_create(device, 0, 1, NULL, &fft), PLAIT_ERROR_ARGUMENT, "positive");
    assert_fails(plait_fft_create(device, 1 << 20, 1 << 10, NULL, &fft), PLAIT_ERROR_UNSUPPORTED,
                 "2^31");
    assert_fails(plait_fft_create(device, 8, INT64_MAX, PLAIT_FFT_OPTIONS(.batch = 2), &fft),
                 PLAIT_ERROR_UNSUPPORTED, "2^31");
    assert_null(fft);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(has_numpys_layout_and_scale),
        cmocka_unit_test(refuses_sizes_that_it_cannot_take),
    };
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
