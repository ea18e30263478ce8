#include "cases.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define B PLAIT_BOOL
#define I8 PLAIT_INT8
#define U8 PLAIT_UINT8
#define I16 PLAIT_INT16
#define I32 PLAIT_INT32
#define U32 PLAIT_UINT32
#define I64 PLAIT_INT64
#define U64 PLAIT_UINT64
#define F16 PLAIT_FLOAT16
#define BF16 PLAIT_BFLOAT16
#define F32 PLAIT_FLOAT32
#define F64 PLAIT_FLOAT64
#define C64 PLAIT_COMPLEX64
#define C128 PLAIT_COMPLEX128

typedef struct column {
    plait_dtype dtype;
    number values[4];
} column;

/* `n` is the integer 3, `r` the float 0.5, and `z` the complex number 2i. */
/* clang-format off */
// NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that of the table
static const struct {
    const char *text;
    column x, y, expected;
    bool usual;
} meanings[] = {
    {"-x ** 2 + 2 ** -y * n - 1e1 / 4", {F32, {1, 2, 3, 0}}, {F32, {0, 1, 2, -1}}, {F32, {-0.5, -5, -10.75, 3.5}}, false},
    {"x + y + -128", {I8, {127, -128, 5, 0}}, {I8, {1, -1, 5, 0}}, {I8, {0, -1, -118, -128}}, false},
    {"x + (300 - 200) + y * 2 ** n", {I8, {1, 27, 28, 0}}, {I8, {0, 0, 0, -1}}, {I8, {101, 127, -128, 92}}, false},
    {"x * (1e200 / 1e199) + y * (16777217 - 16777216.0)", {F32, {1, 2, 0, 0}}, {F32, {0, 1, 2, 0}}, {F32, {10, 21, 2, 0}}, false},
    {"x - y", {U8, {0, 255, 5, 1}}, {I8, {1, -1, 5, -128}}, {I16, {-1, 256, 0, 129}}, false},
    {"x // y * 100 + x % y", {I32, {7, -7, 7, 5}}, {I32, {2, 2, -2, 0}}, {I32, {301, -399, -401, 0}}, false},
    {"x // y * 100 + x % y", {F32, {7.5, -7.5, 1, -1}}, {F32, {2, 2, -0.25, 4}}, {F32, {301.5, -399.5, -400, -97}}, false},
    {"(x << y) + (x >> y)", {I32, {1, -8, -8, 8}}, {I32, {4, 1, 32, -1}}, {I32, {16, -20, -1, 0}}, false},
    {"x & 0xF0 | ~y ^ 1", {U32, {0xFF, 0, 1, 0x1F}}, {U32, {~0U, ~1U, ~8U, ~0U}}, {U32, {0xF1, 0, 9, 0x11}}, false},
    {"x * y + n + x // 7", {I64, {1L << 40, -1, 0, 7}}, {U32, {1 << 20, ~0U, 0, 2}}, {I64, {(1L << 60) + 157073089685, -0xFFFFFFFDL, 3, 18}}, false},
    {"x ** 3 + (x > y)", {U64, {1L << 21, 2, 0, 1}}, {U64, {0, ~0UL, 0, 0}}, {U64, {(1UL << 63) + 1, 8, 0, 2}}, false},
    {"x / y", {I16, {1, 1, 0, -3}}, {I16, {3, 0, 0, 2}}, {F64, {1.0 / 3, INFINITY, NAN, -1.5}}, false},
    {"x * 0.1 + y", {F64, {1, 3, 0, 1e300}}, {F32, {0, 0, 0.1F, 0}}, {F64, {0.1, 3 * 0.1, 0.1F, 1e300 * 0.1}}, false},
    {"x * (r + 1 / 4) + y", {F16, {4, 1, 0, 60000}}, {I8, {1, 2, 3, 0}}, {F16, {4, 2.75, 3, 44992}}, false},
    {"x + y", {F16, {1, 2, 3, 4}}, {BF16, {0x1p-20, 0, 0, 0}}, {F32, {1 + 0x1p-20, 2, 3, 4}}, false},
    {"~x & y | (x ^ y) * x + (int8(n) < 2)", {B, {0, 0, 1, 1}}, {B, {0, 1, 0, 1}}, {B, {0, 1, 1, 0}}, false},
    {"where(x, y, 0) + where(y >= 2, 1, 0.5)", {F32, {0, NAN, -1, 0}}, {F32, {1, 2, 3, NAN}}, {F32, {0.5, 3, 4, 0.5}}, false},
    {"where(abs(x) <= y, x, 9) + (x != y) + (x == x) + ~(x > 1)", {F32, {NAN, 1, 2, -1}}, {F32, {0, NAN, 2, 3}}, {F32, {11, 12, 3, 2}}, true},
    {"x * 4 ** r + y * 16 ** r + 9 ** -r * 0 + exp(r - r) + cos(0) + log(1) + sin(r - 0.5)", {F64, {1, 2, 0, 0}}, {F64, {0, 1, 2, 0}}, {F64, {4, 10, 10, 2}}, false},
    {"minimum(x, y) + maximum(x, 2) * 10", {F32, {1, NAN, 3, 4}}, {F32, {2, 1, NAN, -1}}, {F32, {21, NAN, NAN, 39}}, false},
    {"floor(x) + 10 * ceil(x) + 100 * rint(x) + 1000 * trunc(y)", {F32, {0.5, 1.5, -2.5, 2}}, {F32, {-0.9F, 1.9F, 0, 0}}, {F32, {10, 1221, -223, 222}}, false},
    {"fma(x, x, y) + isnan(x) + abs(-y) * 0", {F32, {1 + 0x1p-12, 2, 3, 4}}, {F32, {-1, 0, 1, 2}}, {F32, {0x1p-11 + 0x1p-24, 4, 10, 18}}, false},
    {"int8(x) + float16(y)", {F32, {300, -1.9F, NAN, -INFINITY}}, {F32, {0, 0, 2049, 0}}, {F16, {127, -1, 2048, -128}}, false},
    {"x * y + conj(x) / z - 1j", {C64, {1 + 2 * I, I, 4, 0}}, {F32, {2, 3, 0, 1}}, {C64, {1 + 2.5 * I, -0.5 + 2 * I, -3 * I, -I}}, false},
    {"abs(x) + 10 * real(y) + imag(-x) + (x == y)", {C64, {3 + 4 * I, 0, 0x3p100 * I, 2}}, {C64, {1, 0, 0, 2 + I}}, {F32, {11, 1, 0, 22}}, false},
    {"sqrt(x) + exp(y * z) * x ** 2", {C128, {-4, 3 + 4 * I, 0, 3 - 4 * I}}, {I64, {0, 0, 0, 0}}, {C128, {16 + 2 * I, -5 + 25 * I, 0, -5 - 25 * I}}, true},
};
/* clang-format on */

void expressions_mean_what_they_do_in_numpy(void **state) {
    need(*state, true);
    const test_device *on = *state;
    for (size_t i = 0; i < PLAIT_COUNT(meanings); i++) {
        const column *expected = &meanings[i].expected;
        if (!runs(on, meanings[i].usual))
            continue;
        plait_array *x =
            make_array(on->device, meanings[i].x.dtype, PLAIT_SHAPE(4), meanings[i].x.values);
        plait_array *y =
            make_array(on->device, meanings[i].y.dtype, PLAIT_SHAPE(4), meanings[i].y.values);
        plait_array *out = NULL;
        plait_operand operands[] = {plait_operand_array("x", x), plait_operand_array("y", y),
                                    plait_operand_integer("n", 3), plait_operand_float("r", 0.5),
                                    plait_operand_complex("z", 0, 2)};
        plait_status status = plait_array_evaluate(on->stream, &out, meanings[i].text, operands,
                                                   PLAIT_COUNT(operands));
        if (computes_in(on, expected->dtype)) {
            assert_ok(status);
            assert_string_equal(plait_dtype_name(plait_array_dtype(out)),
                                plait_dtype_name(expected->dtype));
            number *got = read_numbers(out);
            for (int j = 0; j < 4; j++)
                assert_number(got[j], expected->values[j], meanings[i].text, j);
            free(got);
        } else {
            assert_fails(status, PLAIT_ERROR_UNSUPPORTED, "WebGPU cannot compute in");
            assert_null(out);
        }
        release_arrays(x, y, out);
    }
}

/* x is a slice with a layer on either side, which must stay as it was. */
static void check_broadcast(const test_device *on, int64_t layers, int64_t rows, int64_t columns) {
    plait_array *whole =
        make_random(on->device, F32, PLAIT_SHAPE(layers + 2, rows, columns), 9, false, 1);
    plait_array *gain = make_random(on->device, I16, PLAIT_SHAPE(rows, 1), 999, true, 2), *x = NULL;
    plait_array *bias = make_random(on->device, F16, PLAIT_SHAPE(layers, 1, columns), 9, false, 3);
    number *before = read_numbers(whole), *gains = read_numbers(gain), *biases = read_numbers(bias);
    assert_ok(plait_array_slice(whole, 1, layers + 1, &x));
    plait_operand operands[] = {plait_operand_array("x", x), plait_operand_array("gain", gain),
                                plait_operand_array("bias", bias)};
    assert_ok(
        plait_array_evaluate(on->stream, &x, "gain * x + bias", operands, PLAIT_COUNT(operands)));
    number *after = read_numbers(whole);
    for (int64_t i = 0; i < plait_array_count(whole); i++) {
        int64_t layer = i / columns / rows - 1;
        float expected = (float)before[i];
        if (layer >= 0 && layer < layers)
            expected = (float)gains[i / columns % rows] * expected +
                       (float)biases[layer * columns + i % columns];
        assert_number(after[i], expected, "broadcast", i);
    }
    free(before), free(after), free(gains), free(biases);
    release_arrays(whole, x, gain, bias);
}

void expressions_broadcast_and_work_in_place(void **state) {
    need(*state, true);
    static const int64_t shapes[][4] = {{2, 3, 171, true}, {300, 2, 2, true}, {2, 0, 3, true},
                                        {1, 1, 1},         {1, 1, 33001},     {1, 35, 1024},
                                        {2, 17, 32},       {1, 1025, 1}};
    for (size_t i = 0; i < PLAIT_COUNT(shapes); i++)
        if (runs(*state, shapes[i][3]))
            check_broadcast(*state, shapes[i][0], shapes[i][1], shapes[i][2]);
}

void faults_have_a_column(void **state) {
    static const char *const faults[][2] = {
        {"", "column 1: expected a name, a number or '(', not the end"},
        {"x +* 2", "column 4: expected a name, a number or '(', not '*'"},
        {"(x + 1", "column 7: expected ')', not the end"},
        {"x 2", "column 3: expected an operator, not '2'"},
        {"x = 2", "column 3: unexpected character '='"},
        {"2 * gian", "column 5: there is no operand 'gian'; did you mean 'gain'?"},
        {"x + tahn(x)", "column 5: there is no function 'tahn'; did you mean 'tanh'?"},
        {"exp(x, x)", "column 1: 'exp' takes 1 argument"},
        {"where(x, x)", "column 1: 'where' takes 3 arguments"},
        {"1 < x < 2", "column 7: comparisons do not chain"},
        {"x + 1e999", "column 5: '1e999' is not a number"},
        {"x + 0x", "column 5: '0x' is not a number"},
        {"x + 9223372036854775808", "column 5: '9223372036854775808' is not a number"},
        {"x + 128", "column 5: int8 cannot hold 128"},
        {"x + 100 * 2", "column 5: int8 cannot hold 200"},
        {"x + 2 ** 63", "column 7: '**' gives a number that int64 cannot hold"},
        {"x + 1 / (gain - 2)", "column 7: '/' divides a number by zero"},
        {"x + (1 << -1)", "column 8: '<<' shifts a number by a negative count"},
        {"x & gain", "column 3: '&' cannot take float64"},
        {"log(x * 1j)", "column 1: 'log' cannot take complex128"},
        {"(x > 0) - (x < 0)", "column 9: '-' cannot take bool"},
    };
    const test_device *on = *state;
    plait_array *x = make_poisoned(on->device, I8, PLAIT_SHAPE(2)), *out = NULL;
    plait_operand operands[] = {plait_operand_array("x", x), plait_operand_float("gain", 2)};
    for (size_t i = 0; i < PLAIT_COUNT(faults); i++)
        assert_fails(plait_array_evaluate(NULL, &out, faults[i][0], operands, 2),
                     PLAIT_ERROR_ARGUMENT, faults[i][1]);

    static const char *const excesses[][2] = {
        {"(", "nested more than"}, {"x+", "terms: split it"}, {"x", "at most 64 characters"}};
    for (size_t i = 0; i < PLAIT_COUNT(excesses); i++) {
        char text[1000] = {0};
        for (size_t at = 0; at < sizeof text - 1; at++)
            text[at] = excesses[i][0][at % strlen(excesses[i][0])];
        assert_fails(plait_array_evaluate(NULL, &out, text, operands, 2), PLAIT_ERROR_ARGUMENT,
                     excesses[i][1]);
    }
    assert_null(out);
    plait_array_release(x);
}

void unfit_operands_are_refused(void **state) {
    const test_device *on = *state;
    plait_array *x = make_poisoned(on->device, F32, PLAIT_SHAPE(3)), *head = NULL, *tail = NULL,
                *out = NULL;
    plait_array *stored = make_poisoned(on->device, PLAIT_INT128, PLAIT_SHAPE(3)), *far = on_cpu(x);
    assert_ok(plait_array_slice(x, 0, 2, &head));
    assert_ok(plait_array_slice(x, 1, 3, &tail));
    plait_operand operands[] = {plait_operand_array("x", x), plait_operand_array("tail", tail),
                                plait_operand_array("stored", stored),
                                plait_operand_array("far", far), plait_operand_float("x", 1)};
    assert_fails(plait_array_evaluate(NULL, &out, "x + tail", operands, 4), PLAIT_ERROR_ARGUMENT,
                 "does not broadcast to");
    assert_fails(plait_array_evaluate(NULL, &head, "tail", operands, 4), PLAIT_ERROR_ARGUMENT,
                 "'out' overlaps 'tail'");
    assert_fails(plait_array_evaluate(NULL, &out, "stored", operands, 4), PLAIT_ERROR_UNSUPPORTED,
                 "compute in int128");
    assert_fails(plait_array_evaluate(NULL, &out, "x + far", operands, 4), PLAIT_ERROR_ARGUMENT,
                 "another device");
    assert_fails(plait_array_evaluate(NULL, &out, "x", operands, 5), PLAIT_ERROR_ARGUMENT,
                 "two operands are called 'x'");
    assert_fails(plait_array_evaluate(NULL, &out, "1", NULL, 0), PLAIT_ERROR_ARGUMENT,
                 "needs a stream");
    assert_fails(plait_array_convert(NULL, stored, x), PLAIT_ERROR_UNSUPPORTED,
                 "compute in int128");
    assert_null(out);
    release_arrays(x, head, tail, stored, far);
}
