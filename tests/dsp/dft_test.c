#include "dsp/fft/dft.h"

#include "support/devices.h"

#include <complex.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    BLOCKS = 2,
    WIDTH = 16,
    PITCH = 48,
    ROWS = 1032, /* of a block */
    COUNT = BLOCKS * ROWS * PITCH,
    SILENT = 3, /* a column of zeros, between two loud ones */
    CHECKED = 5
};

typedef float rows[BLOCKS][ROWS][PITCH];

typedef struct bench {
    const test_device *on;
    plait_dft *dft;
    rows *signal, *result;
    plait_blocks input, spectra, output;
} bench;

static plait_blocks upload_blocks(const bench *self, rows *values) {
    plait_buffer *buffer = upload(self->on, PLAIT_FLOAT32, values, COUNT);
    return (plait_blocks){.span = plait_buffer_span(buffer),
                          .count = BLOCKS,
                          .stride = ROWS,
                          .width = WIDTH,
                          .pitch = PITCH};
}

static bench open_bench(void **state, int64_t length, bool real) {
    bench self = {.on = *state, .signal = malloc(sizeof(rows)), .result = malloc(sizeof(rows))};
    uint64_t seed = (uint64_t)length;
    for (int i = 0; i < COUNT; i++) {
        ((float *)self.signal)[i] = i % PITCH == SILENT ? 0 : 1000 * random_float(&seed);
        ((float *)self.result)[i] = NAN;
    }
    self.input = upload_blocks(&self, self.signal);
    self.spectra = upload_blocks(&self, self.result);
    self.output = upload_blocks(&self, self.result);
    plait_dft_size size = {.length = length, .real = real, .blocks = BLOCKS, .width = WIDTH};
    assert_ok(plait_dft_create(self.on->stream, size, &self.dft));
    return self;
}

static void close_bench(bench *self) {
    plait_dft_release(self->dft);
    plait_buffer_release(self->input.span.buffer);
    plait_buffer_release(self->spectra.span.buffer);
    plait_buffer_release(self->output.span.buffer);
    free(self->signal);
    free(self->result);
}

/* Reads `count` rows of each block, checks what lies around them, and adds them to a hash. */
static void fetch(bench *self, plait_blocks from, int64_t count, uint64_t *hash) {
    assert_ok(plait_stream_read(self->on->stream, self->result, from.span));
    for (int block = 0; block < BLOCKS; block++)
        for (int64_t row = 0; row < count; row++) {
            const float *values = (*self->result)[block][row];
            assert_true(values[SILENT] == 0 && isnan(values[WIDTH]));
            for (int i = 0; i < WIDTH; i++) {
                uint32_t bits;
                memcpy(&bits, &values[i], sizeof bits);
                *hash = 1000003 * *hash + bits;
            }
        }
    assert_true(isnan((*self->result)[0][ROWS - 1][0]));
}

static double complex point(rows *of, int64_t n, bool real) {
    float(*last)[PITCH] = (*of)[BLOCKS - 1];
    return real ? last[n][CHECKED] : last[2 * n][CHECKED] + I * last[2 * n + 1][CHECKED];
}

static void check_length(void **state, int64_t length, bool real, uint64_t *hash) {
    bench self = open_bench(state, length, real);
    int64_t bins = real ? length / 2 + 1 : length, count = real ? length : 2 * length;
    plait_dft_input input = {.blocks = self.input, .rows = count};
    assert_ok(plait_dft_forward(self.dft, self.on->stream, self.spectra, &input));
    fetch(&self, self.spectra, 2 * bins, hash);
    for (int64_t k = 0; k < bins; k++) {
        double complex sum = 0, root = cexp(-2 * M_PI * I * (double)k / (double)length);
        for (int64_t n = length - 1; n >= 0; n--)
            sum = sum * root + point(self.signal, n, real);
        assert_true(cabs(point(self.result, k, false) - sum) < 6e-4 * sqrt((double)length));
    }
    if (!real || length % 2 == 0) {
        assert_ok(plait_dft_inverse(self.dft, self.on->stream, self.output, self.spectra));
        fetch(&self, self.output, count, hash);
        for (int64_t n = 0; n < length; n++)
            assert_true(cabs(point(self.result, n, real) / (double)length -
                             point(self.signal, n, real)) < 8e-4);
    }
    close_bench(&self);
}

static void matches_the_definition_with_the_same_bytes(void **state) {
    uint64_t hash = 0;
    check_length(state, 48, true, &hash); /* 8 x 3 */
    assert_int_equal(hash, 0xb71ec59824d0d3a9);
}

/* Each radix is a kernel, which a GPU interface that runs on the CPU is slow to compile. */
static void takes_every_radix_and_larger_primes(void **state) {
    const plait_device_info *info = plait_device_describe(((test_device *)*state)->device);
    if (info->target != PLAIT_TARGET_CPU && !info->gpu)
        skip();
    uint64_t hash = 0;
    check_length(state, 1024, true, &hash); /* 32 x 16 */
    check_length(state, 105, true, &hash);  /* 3 x 5 x 7 */
    check_length(state, 22, true, &hash);   /* a chirp of 32 */
    check_length(state, 13, false, &hash);
    assert_int_equal(hash, 0x6324650d41632a76);
}

static void takes_every_short_length_on_the_cpu(void **state) {
    if (plait_device_describe(((test_device *)*state)->device)->target != PLAIT_TARGET_CPU)
        skip();
    uint64_t hash = 0;
    for (int64_t length = 1; length <= 20; length++)
        check_length(state, length, length % 3 != 1, &hash);
    check_length(state, 64, false, &hash);
    check_length(state, 360, false, &hash);
    assert_int_equal(hash, 0x4a51abef35247447);
}

static void convolves_a_padded_block(void **state) {
    enum {
        LENGTH = 64,
        GIVEN = 61
    };
    const double taps[] = {0.5, -1, 0.25, 2, 0.125};
    bench self = open_bench(state, LENGTH, true);
    plait_buffer *response = NULL;
    assert_ok(plait_dft_response(self.on->stream, taps, 5, LENGTH, &response));
    plait_dft_input input = {.blocks = self.input, .rows = GIVEN};
    assert_ok(plait_dft_convolve(self.dft, self.on->stream, self.output, &input, self.spectra,
                                 plait_buffer_span(response)));
    uint64_t hash = 0;
    fetch(&self, self.output, LENGTH, &hash);
    for (int n = 0; n < LENGTH; n++) {
        double complex sum = 0;
        for (int k = 0; k < 5; k++) {
            int from = (n - k + LENGTH) % LENGTH;
            sum += from < GIVEN ? taps[k] * point(self.signal, from, true) : 0;
        }
        assert_true(cabs(point(self.result, n, true) - sum) < 1e-3);
    }
    assert_int_equal(hash, 0xef7cd3ddb462084a);
    plait_buffer_release(response);
    close_bench(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(matches_the_definition_with_the_same_bytes),
        cmocka_unit_test(takes_every_radix_and_larger_primes),
        cmocka_unit_test(takes_every_short_length_on_the_cpu),
        cmocka_unit_test(convolves_a_padded_block),
    };
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
