#include "recording/convert.h"
#include "support/check.h"

#include <float.h>
#include <math.h>
#include <string.h>

/* One channel, or several alike. */
typedef struct form {
    plait_dtype dtype;
    double gain, offset; /* a gain of 0 stands for 1 */
    plait_channel_kind kind;
} form;

static plait_description *describe(form shape, int channels) {
    plait_description *description = NULL;
    assert_ok(
        plait_description_create(channels, 0, (plait_fraction){1, 1}, shape.dtype, &description));
    for (int i = 0; i < channels; i++) {
        plait_channel channel = *plait_description_channel(description, i);
        channel.gain = shape.gain != 0 ? shape.gain : 1;
        channel.offset = shape.offset;
        channel.kind = shape.kind;
        assert_ok(plait_description_set_channel(description, i, &channel));
    }
    return description;
}

static plait_status convert(form to, void *out, form from, const void *in, int64_t count,
                            int64_t *clipped) {
    plait_description *target = describe(to, 1), *source = describe(from, 1);
    plait_status status =
        plait_convert_frames(target, out, source, in, (plait_range){100, 100 + count}, clipped);
    plait_description_release(target);
    plait_description_release(source);
    return status;
}

static void expect(form to, const void *expected, form from, const void *in, int64_t count,
                   int64_t expected_clipped) {
    unsigned char out[80];
    memset(out, 0xAB, sizeof out);
    size_t bytes = (size_t)count * plait_dtype_size(to.dtype);
    int64_t clipped = 1000;
    assert_ok(convert(to, out + 1, from, in, count, &clipped));
    assert_memory_equal(out + 1, expected, bytes);
    assert_int_equal(out[1 + bytes], 0xAB);
    assert_int_equal(clipped, 1000 + expected_clipped);
}

#define AS(...) ((form){.dtype = PLAIT_##__VA_ARGS__})

static void values_are_rounded_half_to_even_and_clamped(void **state) {
    (void)state;
    expect(AS(INT16), (int16_t[]){12, -12, 1, -1, 0, 2, 2}, AS(FLOAT32),
           (float[]){11.98F, -11.98F, 0.6F, -0.6F, 0.5F, 1.5F, 2.5F}, 7, 0);
    expect(AS(INT16), (int16_t[]){32767, 32767, -32768, -32768}, AS(FLOAT64),
           (double[]){32767.49, 32767.5, -32768.5, -1e300}, 4, 2);
    expect(AS(UINT8), (uint8_t[]){0, 0, 255}, AS(FLOAT64), (double[]){-0.4, -1, 256}, 3, 2);
    expect(AS(INT24), "\xFF\xFF\x7F\x00\x00\x80\xFE\xFF\xFF", AS(INT32),
           (int32_t[]){1 << 23, -(1 << 23), -2}, 3, 1);
    expect(AS(INT64), (int64_t[]){INT64_MAX, INT64_MIN, (INT64_C(1) << 52) + 1}, AS(FLOAT64),
           (double[]){0x1p63, -0x1p63, 0x1p52 + 1}, 3, 1);
    expect(AS(FLOAT32), (float[]){FLT_MAX, FLT_MAX}, AS(FLOAT64), (double[]){1e39, FLT_MAX}, 2, 1);
}

static void physical_values_are_kept(void **state) {
    (void)state;
    expect(AS(FLOAT32), (float[]){-1, 0, 1}, AS(UINT16, .offset = -32768),
           (uint16_t[]){32767, 32768, 32769}, 3, 0);
    expect(AS(INT16, .gain = 0.5, .offset = 10), (int16_t[]){-14, 2},
           AS(INT8, .gain = 2, .offset = 1), (int8_t[]){1, 5}, 2, 0);
}

static void wide_integers_survive(void **state) {
    (void)state;
    expect(AS(UINT64, .gain = 0.1), (uint64_t[]){INT64_MAX, (UINT64_C(1) << 53) + 1, 0},
           AS(INT64, .gain = 0.1), (int64_t[]){INT64_MAX, (INT64_C(1) << 53) + 1, -1}, 3, 1);
    expect(AS(INT64), (int64_t[]){INT64_MAX, INT64_MAX, INT64_MAX - 1}, AS(UINT64),
           (uint64_t[]){UINT64_MAX, INT64_MAX, INT64_MAX - 1}, 3, 1);
}

static void every_pair_of_types_keeps_small_numbers(void **state) {
    (void)state;
    const uint8_t numbers[] = {0, 1, 100, 127};
    int64_t first[4], second[4], clipped = 0;
    for (plait_dtype a = PLAIT_INT8; a <= PLAIT_FLOAT64; a++) {
        for (plait_dtype b = PLAIT_INT8; b <= PLAIT_FLOAT64; b++) {
            form one = {.dtype = a}, two = {.dtype = b};
            assert_ok(convert(one, first, AS(UINT8), numbers, 4, &clipped));
            assert_ok(convert(two, second, one, first, 4, &clipped));
            expect(AS(UINT8), numbers, two, second, 4, 0);
        }
    }
    assert_int_equal(clipped, 0);
}

static void digital_values_are_kept_or_refused(void **state) {
    (void)state;
    int64_t out[2], clipped = 0;
    plait_channel_kind bits = PLAIT_CHANNEL_DIGITAL;
    expect(AS(FLOAT32), (float[]){64, -1}, AS(INT16, .gain = 3, .kind = bits), (int16_t[]){64, -1},
           2, 0);
    assert_fails(convert(AS(INT8), out, AS(INT16, .kind = bits), (int16_t[]){1, 128}, 2, &clipped),
                 PLAIT_ERROR_DATA, "sample 101");
    assert_fails(convert(AS(INT16), out, AS(FLOAT32, .kind = bits), (float[]){0.5F}, 1, &clipped),
                 PLAIT_ERROR_DATA, "int16");
    assert_fails(convert(AS(FLOAT64), out, AS(INT64, .kind = bits),
                         (int64_t[]){(INT64_C(1) << 53) + 1}, 1, &clipped),
                 PLAIT_ERROR_DATA, "digital");
    assert_fails(
        convert(AS(INT64), out, AS(FLOAT64, .kind = bits), (double[]){0x1p63}, 1, &clipped),
        PLAIT_ERROR_DATA, "digital");
}

enum {
    CHANNELS = 7,
    FRAMES = 1000
};

static void each_channel_has_its_own_scale_in_every_tile(void **state) {
    (void)state;
    static float in[FRAMES][CHANNELS];
    static int16_t out[FRAMES][CHANNELS];
    plait_description *from = describe(AS(FLOAT32), CHANNELS), *to = describe(AS(INT16), CHANNELS);
    uint64_t seed = 5;
    for (int c = 0; c < CHANNELS; c++) {
        plait_channel channel = *plait_description_channel(to, c);
        channel.gain = 0.195 * (c + 1);
        assert_ok(plait_description_set_channel(to, c, &channel));
        for (int t = 0; t < FRAMES; t++)
            in[t][c] = 5000 * random_float(&seed);
    }
    int64_t clipped = 0;
    plait_range range = {50, 50 + FRAMES};
    assert_ok(plait_convert_frames(to, out, from, in, range, &clipped));
    for (int t = 0; t < FRAMES; t++)
        for (int c = 0; c < CHANNELS; c++)
            assert_int_equal(out[t][c], lrint(in[t][c] / (0.195 * (c + 1))));

    in[900][3] = NAN;
    assert_fails(plait_convert_frames(to, out, from, in, range, &clipped), PLAIT_ERROR_DATA,
                 "channel 3 (3), sample 950: NaN");
    in[400][6] = -INFINITY;
    assert_fails(plait_convert_frames(to, out, from, in, range, &clipped), PLAIT_ERROR_DATA,
                 "channel 6 (6), sample 450: infinity");
    plait_description_release(from);
    plait_description_release(to);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_are_rounded_half_to_even_and_clamped),
        cmocka_unit_test(physical_values_are_kept),
        cmocka_unit_test(wide_integers_survive),
        cmocka_unit_test(every_pair_of_types_keeps_small_numbers),
        cmocka_unit_test(digital_values_are_kept_or_refused),
        cmocka_unit_test(each_channel_has_its_own_scale_in_every_tile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
