/* Buffers of every type, parameters of every kind, and grids, on every device. */
#include "sources.h"
#include "support/devices.h"

#include "base/integer.h"
#include "runtime/device.h"

#include <string.h>

static void launch(const test_device *on, const char *name, plait_grid grid,
                   const plait_argument *arguments, size_t count) {
    plait_kernel *kernel = create_kernel(on->device, "launch.plk", name);
    assert_ok(plait_kernel_launch(kernel, on->stream, grid, arguments, count));
    plait_kernel_release(kernel);
}

static void fetch(const test_device *on, void *values, plait_buffer *buffer) {
    assert_ok(plait_stream_read(on->stream, values, plait_buffer_span(buffer)));
    plait_buffer_release(buffer);
}

enum {
    MARGIN = 4,
    USED = 128,
    COUNT = USED + 2 * MARGIN
};

typedef struct columns {
    int8_t c[COUNT];
    uint8_t b[COUNT];
    int16_t s[COUNT];
    uint16_t w[COUNT];
    uint32_t u[COUNT];
    float f[COUNT];
} columns;

static void narrow_values_widen_and_truncate(void **state) {
    const test_device *on = *state;
    columns got, expected;
    uint64_t seed = 2;
    for (size_t i = 0; i < sizeof got; i++)
        ((unsigned char *)&got)[i] = (unsigned char)random_bits(&seed);
    memcpy(&expected, &got, sizeof got);
    for (int i = MARGIN; i < MARGIN + USED; i++) {
        if ((i - MARGIN) % 8 == 1)
            continue;
        expected.f[i] = (float)got.u[i];
        expected.u[i] = got.w[i];
        expected.w[i] = (uint16_t)(got.s[i] * 3);
        expected.s[i] = (int16_t)(got.b[i] * 200);
        expected.b[i] = (uint8_t)(got.c[i] / 2);
        expected.c[i] = (int8_t)(got.c[i] + 100);
    }
    const plait_dtype dtypes[] = {PLAIT_INT8,   PLAIT_UINT8,  PLAIT_INT16,
                                  PLAIT_UINT16, PLAIT_UINT32, PLAIT_FLOAT32};
    void *values[] = {got.c, got.b, got.s, got.w, got.u, got.f};
    plait_buffer *buffers[6];
    plait_argument arguments[6];
    for (int i = 0; i < 6; i++) {
        buffers[i] = upload(on, dtypes[i], values[i], COUNT);
        arguments[i] = plait_argument_span((plait_span){buffers[i], MARGIN, USED});
    }
    launch(on, "narrow", (plait_grid){USED / 64, 1, 1}, arguments, 6);
    for (int i = 0; i < 6; i++)
        fetch(on, values[i], buffers[i]);
    assert_memory_equal(&got, &expected, sizeof got);
}

typedef struct tap {
    int32_t place;
    float weights[3];
} tap;

static void parameters_have_the_layout_of_c(void **state) {
    const test_device *on = *state;
    const struct {
        uint32_t count;
        tap taps[2];
    } filter = {100, {{10, {1, 2, 3}}, {20, {4, 5, 6}}}};
    const tap single = {1000, {1, 2, 3}};
    int32_t out[6][4] = {0};
    plait_buffer *buffer = upload(on, PLAIT_INT32, out, 24);
    const plait_argument arguments[] = {plait_argument_integer(true),
                                        plait_argument_struct(&filter, sizeof filter),
                                        plait_argument_span(plait_buffer_span(buffer)),
                                        plait_argument_integer(-50),
                                        plait_argument_integer(UINT32_MAX),
                                        plait_argument_float(30),
                                        plait_argument_struct(&single, sizeof single)};
    launch(on, "parameters", (plait_grid){1, 1, 1}, arguments, PLAIT_COUNT(arguments));
    fetch(on, out, buffer);
    for (int i = 0; i < 6; i++) {
        const int32_t expected[] = {i - 50, 125 + i / 3 * 10, i + 1, 1035 - i % 3};
        assert_memory_equal(out[i], expected, sizeof expected);
    }
}

static void ids_see_the_whole_of_a_split_launch(void **state) {
    test_device on = open_another(*state);
    for (int axis = 0; axis < 3; axis++)
        on.device->facts.max_groups[axis] = 2;
    static int32_t out[3 * 2][4 * 3][5 * 4][3];
    memset(out, 0x5A, sizeof out);
    plait_buffer *buffer = upload(&on, PLAIT_INT32, out, sizeof out / sizeof(int32_t));
    plait_argument argument = plait_argument_span(plait_buffer_span(buffer));
    launch(&on, "geometry", (plait_grid){5, 4, 3}, &argument, 1);
    fetch(&on, out, buffer);
    close_device(&on);
    for (int i = 0; i < 6 * 12 * 20; i++) {
        int x = i % 20, y = i / 20 % 12, z = i / 240;
        const int32_t expected[] = {x % 4 + y % 3 * 10 + z % 2 * 100,
                                    x / 4 + y / 3 * 10 + z / 2 * 100, 23};
        assert_memory_equal(out[z][y][x], expected, sizeof expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(narrow_values_widen_and_truncate),
        cmocka_unit_test(parameters_have_the_layout_of_c),
        cmocka_unit_test(ids_see_the_whole_of_a_split_launch),
    };
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
