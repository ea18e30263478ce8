/* The 16-bit floats, against values that are worked out in double. */
#include "support/check.h"

#include "base/float_mode.h"
#include "base/integer.h"

#include <plait/scalar.h>

#include <float.h>
#include <math.h>

enum {
    SIGN = 0x8000
};

typedef struct format {
    int fraction_bits, bias, infinity;
} format;

static format float16 = {10, 15, 0x7C00}, bfloat16 = {7, 127, 0x7F80};

static float widen(const format *of, int bits) {
    return of == &float16 ? plait_float16_to_float((plait_float16){(uint16_t)bits})
                          : plait_bfloat16_to_float((plait_bfloat16){(uint16_t)bits});
}

static int from_float(const format *of, float value) {
    return of == &float16 ? plait_float16_from_float(value).bits
                          : plait_bfloat16_from_float(value).bits;
}

static int from_double(const format *of, double value) {
    return of == &float16 ? plait_float16_from_double(value).bits
                          : plait_bfloat16_from_double(value).bits;
}

/* IEEE 754's definition. For infinity's bits, it gives the power of two that rounds there. */
static double magnitude(const format *of, int bits) {
    int one = 1 << of->fraction_bits, exponent = bits / one, fraction = bits % one;
    return exponent ? ldexp(one + fraction, exponent - of->bias - of->fraction_bits)
                    : ldexp(fraction, 1 - of->bias - of->fraction_bits);
}

static void check_double(const format *of, double value, int bits) {
    assert_int_equal(from_double(of, value), bits);
    assert_int_equal(from_double(of, -value), bits | SIGN);
}

static void check_float(const format *of, float value, int bits) {
    assert_int_equal(from_float(of, value), bits);
    assert_int_equal(from_float(of, -value), bits | SIGN);
    check_double(of, value, bits);
}

static void converts_every_value_exactly(void **state) {
    const format *of = *state;
    for (int bits = 0; bits <= UINT16_MAX; bits++) {
        int rest = bits & ~SIGN, quiet_nan = of->infinity | 1 << (of->fraction_bits - 1);
        float value = widen(of, bits);
        assert_int_equal(!signbit(value), !(bits & SIGN));
        if (rest > of->infinity)
            assert_true(isnan(value));
        else
            assert_true(fabsf(value) == (rest < of->infinity ? magnitude(of, rest) : INFINITY));
        int back = rest > of->infinity ? (bits & SIGN) | quiet_nan : bits;
        assert_int_equal(from_float(of, value), back);
        assert_int_equal(from_double(of, value), back);
    }
}

/* A double just beside a tie is a tie as a float, so this also catches rounding twice. */
static void rounds_at_every_boundary(void **state) {
    const format *of = *state;
    for (int below = 0; below < of->infinity; below++) {
        double tie = (magnitude(of, below) + magnitude(of, below + 1)) / 2;
        check_float(of, (float)tie, below + below % 2);
        check_float(of, nextafterf((float)tie, 0), below);
        check_float(of, nextafterf((float)tie, INFINITY), below + 1);
        check_double(of, nextafter(tie, 0), below);
        check_double(of, nextafter(tie, INFINITY), below + 1);
    }
    check_float(of, FLT_MAX, of->infinity);
    check_float(of, FLT_TRUE_MIN, 0);
    check_double(of, DBL_MAX, of->infinity);
    check_double(of, DBL_TRUE_MIN, 0);
}

static void keeps_subnormals_while_the_processor_flushes_them(void **state) {
    (void)state;
    plait_float_mode previous = plait_float_mode_set(plait_float_mode_strict());
    int bits = from_float(&bfloat16, widen(&bfloat16, 3));
    plait_float_mode_set(previous);
    assert_int_equal(bits, 3);
}

#define CASE(type, dtype)                                                                          \
    { PLAIT_DTYPE_OF((type){0}), dtype, sizeof(type), alignof(type) }

static void knows_the_dtype_of_a_c_value(void **state) {
    (void)state;
    static const struct {
        plait_dtype found, expected;
        size_t size, alignment;
    } cases[] = {
        CASE(bool, PLAIT_BOOL),
        CASE(int8_t, PLAIT_INT8),
        CASE(uint8_t, PLAIT_UINT8),
        CASE(int16_t, PLAIT_INT16),
        CASE(uint16_t, PLAIT_UINT16),
        CASE(int32_t, PLAIT_INT32),
        CASE(uint32_t, PLAIT_UINT32),
        CASE(int64_t, PLAIT_INT64),
        CASE(uint64_t, PLAIT_UINT64),
        CASE(long long, PLAIT_INT64),
        CASE(plait_int128, PLAIT_INT128),
        CASE(plait_uint128, PLAIT_UINT128),
        CASE(plait_float16, PLAIT_FLOAT16),
        CASE(plait_bfloat16, PLAIT_BFLOAT16),
        CASE(const float, PLAIT_FLOAT32),
        CASE(double, PLAIT_FLOAT64),
        CASE(plait_complex64, PLAIT_COMPLEX64),
        CASE(plait_complex128, PLAIT_COMPLEX128),
    };
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++) {
        plait_dtype dtype = cases[i].found, parsed = PLAIT_DTYPE_NONE;
        assert_int_equal(dtype, cases[i].expected);
        assert_int_equal(plait_dtype_size(dtype), cases[i].size);
        assert_int_equal(plait_dtype_alignment(dtype), cases[i].alignment);
        assert_true(plait_dtype_is_zeroable(dtype));
        assert_ok(plait_dtype_parse(plait_dtype_name(dtype), &parsed));
        assert_int_equal(parsed, dtype);
    }
    assert_int_equal(PLAIT_DTYPE_OF((double _Complex)1), PLAIT_COMPLEX128);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(converts_every_value_exactly, &float16),
        cmocka_unit_test_prestate(converts_every_value_exactly, &bfloat16),
        cmocka_unit_test_prestate(rounds_at_every_boundary, &float16),
        cmocka_unit_test_prestate(rounds_at_every_boundary, &bfloat16),
        cmocka_unit_test(keeps_subnormals_while_the_processor_flushes_them),
        cmocka_unit_test(knows_the_dtype_of_a_c_value),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
