/* The functions of floats, against the C library's in long double. */
#include "cases.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

static long double quotient(long double x, long double y) {
    return x / y;
}

/* One expression selects among all the functions, so only one kernel is compiled. */
static const char expression[] =
    "where(k == 0, x / y, where(k == 1, sqrt(x), where(k == 2, exp(x), where(k == 3, log(x), "
    "where(k == 4, tanh(x), where(k == 5, sin(x), where(k == 6, cos(x), x ** y)))))))";

static const struct {
    const char *name;
    long double (*unary)(long double), (*binary)(long double, long double);
    double ulps;
    int least, most; /* exponents of x; 0 for all that there are */
} functions[] = {
    {"divide", NULL, quotient, 0.501, 0, 0}, {"sqrt", sqrtl, NULL, 0.501, 0, 0},
    {"exp", expl, NULL, 1.2, -12, 10},       {"log", logl, NULL, 0.6, 0, 0},
    {"tanh", tanhl, NULL, 3, -14, 5},        {"sin", sinl, NULL, 2, -14, 22},
    {"cos", cosl, NULL, 2, -14, 22},         {"pow", NULL, powl, 4, -4, 4},
};

static const double specials[] = {0,   -0.0, 1,    -1,    2,        -2,        3,  -3,
                                  0.5, -0.5, 1000, -1000, INFINITY, -INFINITY, NAN};

enum {
    SPECIALS = PLAIT_COUNT(specials),
    EACH = 512,
    COUNT = EACH * PLAIT_COUNT(functions)
};

static void make_inputs(plait_dtype dtype, number *k, number *x, number *y) {
    int range = dtype == PLAIT_FLOAT32 ? FLT_MAX_EXP : DBL_MAX_EXP;
    uint64_t seed = 1;
    for (int i = 0; i < COUNT; i++) {
        int function = i / EACH, sample = i % EACH;
        int least = functions[function].least, most = functions[function].most;
        if (least == most)
            least = -range - 20, most = range - 1;
        int exponent = least + (int)(random_bits(&seed) % (uint64_t)(most - least + 1));
        long double value = ldexpl(random_float(&seed) + 0x1p-25 * random_float(&seed), exponent);
        bool special = sample < SPECIALS * SPECIALS;
        k[i] = function;
        x[i] = nearest(dtype, special      ? specials[sample % SPECIALS]
                              : sample % 4 ? fabsl(value)
                                           : value);
        y[i] = nearest(dtype, special ? specials[sample / SPECIALS] : 30.1 * random_float(&seed));
    }
}

static plait_array *evaluate(plait_device *device, plait_dtype dtype, const number *k,
                             const number *x, const number *y) {
    plait_array *of_k = make_array(device, PLAIT_UINT8, PLAIT_SHAPE(COUNT), k), *out = NULL;
    plait_array *of_x = make_array(device, dtype, PLAIT_SHAPE(COUNT), x);
    plait_array *of_y = make_array(device, dtype, PLAIT_SHAPE(COUNT), y);
    plait_operand operands[] = {plait_operand_array("k", of_k), plait_operand_array("x", of_x),
                                plait_operand_array("y", of_y)};
    assert_ok(plait_array_evaluate(NULL, &out, expression, operands, PLAIT_COUNT(operands)));
    release_arrays(of_k, of_x, of_y);
    return out;
}

static bool is_subnormal_float(long double value) {
    return value != 0 && fabsl(value) < FLT_MIN;
}

static void check_functions(const test_device *on, plait_dtype dtype) {
    static number k[COUNT], x[COUNT], y[COUNT];
    make_inputs(dtype, k, x, y);
    plait_array *here = evaluate(on->device, dtype, k, x, y),
                *there = evaluate(NULL, dtype, k, x, y);
    number *got = read_numbers(here), *usual = read_numbers(there);
    bool flushes = plait_device_describe(on->device)->target == PLAIT_TARGET_WEBGPU;
    int digits = dtype == PLAIT_FLOAT32 ? FLT_MANT_DIG : DBL_MANT_DIG;
    int least = dtype == PLAIT_FLOAT32 ? FLT_MIN_EXP : DBL_MIN_EXP;
    for (int i = 0; i < COUNT; i++) {
        long double a = creall(x[i]), b = creall(y[i]), value = creall(got[i]);
        const char *name = functions[i / EACH].name;
        long double exact = functions[i / EACH].unary ? functions[i / EACH].unary(a)
                                                      : functions[i / EACH].binary(a, b);
        if (flushes && (is_subnormal_float(a) || is_subnormal_float(exact)))
            continue;
        assert_number(got[i], usual[i], name, i);
        long double rounded = creall(nearest(dtype, exact));
        if (!isfinite(rounded) || exact == 0) {
            assert_number(got[i], rounded, name, i);
            assert_int_equal(signbit(value) != 0, signbit(rounded) && !isnan(rounded));
        } else if (!(fabsl(value - exact) <=
                     ldexpl(functions[i / EACH].ulps,
                            (int)plait_max(ilogbl(exact) + 1, least) - digits))) {
            fail_msg("%s of %La, %La is %La, not %La", name, a, b, value, exact);
        }
    }
    free(got);
    free(usual);
    release_arrays(here, there);
}

void functions_are_accurate_and_the_same_everywhere(void **state) {
    check_functions(*state, PLAIT_FLOAT32);
    if (runs(*state, false) && computes_in(*state, PLAIT_FLOAT64))
        check_functions(*state, PLAIT_FLOAT64);
}
