#include "cases.h"

#include "array/types.h"

#include <math.h>
#include <stdlib.h>

static number clamped(plait_dtype dtype, long double value) {
    return isnan(value)
               ? 0
               : fminl(fmaxl(truncl(value), plait_integer_min(dtype)), plait_integer_max(dtype));
}

/* The value in `to`, of one that `from` holds. */
static number converted(plait_dtype from, plait_dtype to, number value) {
    bool clamps = plait_kind_of(to) == KIND_INTEGER && plait_kind_of(from) >= KIND_REAL;
    return nearest(to, clamps ? clamped(to, creall(value)) : value);
}

static void check_conversion(const test_device *on, plait_dtype from, plait_dtype to) {
    static const number samples[] = {
        0,      1,       -1,       0.5,         -1.5 + I,    2 * I,  127,        128,
        -129,   255.9,   32768,    -32769,      65519,       65520,  0x1p24 + 1, 0x1p31 - 1,
        0x1p31, -0x1p31, 0x1p32,   0x1p53L + 1, 0x1p63L - 1, 0x1p63, -0x1p63,    0x1p64,
        1e30,   1e300,   INFINITY, -INFINITY,   NAN,         1.0 / 3};
    number values[PLAIT_COUNT(samples)];
    for (size_t i = 0; i < PLAIT_COUNT(samples); i++)
        values[i] = converted(PLAIT_COMPLEX128, from, samples[i]);
    plait_shape shape = PLAIT_SHAPE(PLAIT_COUNT(samples));
    plait_array *in = make_array(on->device, from, shape, values),
                *out = make_poisoned(on->device, to, shape);
    assert_ok(plait_array_convert(on->stream, out, in));
    number *got = read_numbers(out);
    for (size_t i = 0; i < PLAIT_COUNT(samples); i++)
        assert_number(got[i], converted(from, to, values[i]), plait_dtype_name(to),
                      (int)from * 100 + (int)i);
    free(got);
    release_arrays(in, out);
}

void every_type_converts_to_every_other(void **state) {
    need(*state, true);
    const test_device *on = *state;
    for (plait_dtype from = PLAIT_INT8; from <= PLAIT_COMPLEX128; from++)
        for (plait_dtype to = PLAIT_INT8; to <= PLAIT_COMPLEX128; to++)
            if (from != PLAIT_INT24 && to != PLAIT_INT24 && computes_in(on, from) &&
                computes_in(on, to) && runs(on, from == PLAIT_FLOAT32 && to == PLAIT_INT16))
                check_conversion(on, from, to);
}

static void check_short_float(const test_device *on, plait_dtype dtype, plait_dtype wide) {
    enum {
        COUNT = 1 << 16
    };
    static uint16_t bits[COUNT];
    static number near_ties[COUNT];
    for (int i = 0; i < COUNT; i++)
        bits[i] = (uint16_t)i;
    plait_array *all = NULL, *widened = make_poisoned(on->device, wide, PLAIT_SHAPE(COUNT));
    assert_ok(plait_array_create_from(on->device, dtype, PLAIT_SHAPE(COUNT), bits, &all));
    assert_ok(plait_array_convert(on->stream, widened, all));
    number *values = read_numbers(all), *got = read_numbers(widened);
    long double step = wide == PLAIT_FLOAT32 ? 0x1p-23 : 0x1p-52;
    for (int i = 0; i < COUNT; i++) {
        assert_number(got[i], values[i], "widening", i);
        long double tie = creall(values[i] + values[(i + 1) % COUNT]) / 2;
        near_ties[i] = nearest(wide, tie * (1 + (i % 3 - 1) * step));
    }
    plait_array *in = make_array(on->device, wide, PLAIT_SHAPE(COUNT), near_ties);
    assert_ok(plait_array_convert(on->stream, all, in));
    number *rounded = read_numbers(all);
    for (int i = 0; i < COUNT; i++)
        assert_number(rounded[i], nearest(dtype, near_ties[i]), "rounding", i);
    free(values), free(got), free(rounded);
    release_arrays(all, widened, in);
}

void short_floats_round_to_nearest_even(void **state) {
    need(*state, false);
    check_short_float(*state, PLAIT_FLOAT16, PLAIT_FLOAT32);
    check_short_float(*state, PLAIT_BFLOAT16, PLAIT_FLOAT32);
    if (computes_in(*state, PLAIT_FLOAT64))
        check_short_float(*state, PLAIT_FLOAT16, PLAIT_FLOAT64);
}

void fill_sets_every_value(void **state) {
    need(*state, true);
    static const struct {
        plait_dtype dtype;
        double value;
    } cases[] = {{PLAIT_INT8, -128},      {PLAIT_BOOL, 0.5},     {PLAIT_UINT32, 4e9},
                 {PLAIT_UINT64, 1e19},    {PLAIT_FLOAT32, NAN},  {PLAIT_FLOAT16, 2049 + 1e-9},
                 {PLAIT_FLOAT64, 1e-310}, {PLAIT_COMPLEX64, 0.1}};
    const test_device *on = *state;
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++) {
        if (!runs(on, i == 0) || !computes_in(on, cases[i].dtype))
            continue;
        plait_array *out = make_poisoned(on->device, cases[i].dtype, PLAIT_SHAPE(3, 701));
        assert_ok(plait_array_fill(on->stream, out, cases[i].value));
        if (cases[i].dtype == PLAIT_INT8) {
            assert_fails(plait_array_fill(NULL, out, 128), PLAIT_ERROR_ARGUMENT,
                         "int8 cannot hold 128");
            assert_fails(plait_array_fill(NULL, out, 0.5), PLAIT_ERROR_ARGUMENT,
                         "int8 cannot hold 0.5");
        }
        number *got = read_numbers(out);
        for (int64_t j = 0; j < plait_array_count(out); j++)
            assert_number(got[j], nearest(cases[i].dtype, cases[i].value), "fill", j);
        free(got);
        plait_array_release(out);
    }
}

static void check_transpose(const test_device *on, plait_dtype dtype, const int64_t sides[3],
                            const int *axes) {
    size_t size = plait_dtype_size(dtype), count = (size_t)(sides[0] * sides[1] * sides[2]);
    unsigned char *bytes = malloc(2 * count * size), *got = bytes + count * size;
    uint64_t seed = 1;
    for (size_t i = 0; i < count * size; i++)
        bytes[i] = (unsigned char)random_bits(&seed);
    plait_array *in = NULL, *out = NULL;
    assert_ok(plait_array_create_from(on->device, dtype, PLAIT_SHAPE(sides[0], sides[1], sides[2]),
                                      bytes, &in));
    assert_ok(plait_array_transpose(on->stream, &out, in, axes));
    assert_ok(plait_array_read(out, got, count * size));
    for (size_t i = 0; i < count; i++) {
        int64_t at[3] = {0}, rest = (int64_t)i;
        for (int axis = 2; axis >= 0; rest /= plait_array_shape(out).extents[axis--])
            at[(axes[axis] + 3) % 3] = rest % plait_array_shape(out).extents[axis];
        assert_memory_equal(got + i * size,
                            bytes + (size_t)((at[0] * sides[1] + at[1]) * sides[2] + at[2]) * size,
                            size);
    }
    assert_fails(plait_array_transpose(NULL, &out, in, (int[]){0, 2, -1}), PLAIT_ERROR_ARGUMENT,
                 "axis 2 is named twice");
    assert_fails(plait_array_transpose(NULL, &out, in, (int[]){0, 1, 3}), PLAIT_ERROR_ARGUMENT,
                 "no axis 3");
    free(bytes);
    release_arrays(in, out);
}

void transposes_move_any_type(void **state) {
    need(*state, true);
    check_transpose(*state, PLAIT_FLOAT32, (int64_t[]){33, 2, 35}, (int[]){2, 1, 0});
    if (!runs(*state, false))
        return;
    check_transpose(*state, PLAIT_FLOAT16, (int64_t[]){2, 65, 513}, (int[]){0, -1, -2});
    check_transpose(*state, PLAIT_FLOAT64, (int64_t[]){3, 4, 70}, (int[]){1, 2, 0});
    check_transpose(*state, PLAIT_INT24, (int64_t[]){5, 6, 7}, (int[]){2, 0, 1});
    check_transpose(*state, PLAIT_INT128, (int64_t[]){5, 6, 7}, (int[]){1, 0, 2});
}
