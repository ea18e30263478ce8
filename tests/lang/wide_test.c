/* The 64-bit types, on every device that has them. */
#include "sources.h"
#include "support/devices.h"

#include "base/integer.h"

#include <math.h>
#include <string.h>

static int64_t bits_of(double value) {
    int64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static void arithmetic_is_as_in_c(void **state) {
    const test_device *on = *state;
    plait_kernel *kernel = NULL;
    if (plait_device_describe(on->device)->target == PLAIT_TARGET_WEBGPU) {
        assert_fails(
            plait_kernel_create(on->device, "kernel void f(double x) {}", "f", NULL, &kernel),
            PLAIT_ERROR_UNSUPPORTED, "WebGPU cannot compute in double");
        return;
    }
    kernel = create_kernel(on->device, "wide.plk", "wide");
    const int64_t a = -123456789012345;
    const uint64_t b = 0xF000000000000001;
    const double x = 0.1;
    const int64_t expected[] = {
        (int64_t)((uint64_t)a * (uint64_t)a + 1),
        a / 7 + a % 7 * 1000 + (a >> 35) + (INT64_C(1) << 40),
        (int64_t)(b / 3 + 1) + 2,
        (int64_t)((uint64_t)-a + b),
        bits_of(fma(x, x, -0.01)),
        bits_of(sqrt(x) / 3 - 1 + (double)b),
        (int64_t)(x * 1e15) + (int32_t)a + (int32_t)0xD6E0910C,
        bits_of(x + 0.1F),
    };
    struct {
        int32_t small;
        double real;
        int32_t last;
    } mixed = {20, 3e12, 400};
    int64_t got[17] = {0};
    plait_span out = plait_buffer_span(upload(on, PLAIT_INT64, got, PLAIT_COUNT(got)));
    plait_argument arguments[] = {plait_argument_span(out),
                                  plait_argument_integer(1),
                                  plait_argument_integer(a),
                                  plait_argument_integer((int64_t)b),
                                  plait_argument_struct(&mixed, sizeof mixed),
                                  plait_argument_float(x),
                                  plait_argument_integer(5000)};
    assert_ok(plait_kernel_launch(kernel, on->stream, (plait_grid){1, 1, 1}, arguments,
                                  PLAIT_COUNT(arguments)));
    assert_ok(plait_stream_read(on->stream, got, out));
    for (size_t i = 0; i < 2 * PLAIT_COUNT(expected); i++)
        assert_int_equal(got[i], expected[i % PLAIT_COUNT(expected)]);
    assert_int_equal(got[16], 3000000005421);
    plait_buffer_release(out.buffer);
    plait_kernel_release(kernel);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(arithmetic_is_as_in_c)};
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
