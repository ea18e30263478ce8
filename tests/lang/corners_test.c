/* The corners of the language that some target lacks, on every device. */
#include "sources.h"
#include "support/devices.h"

#include "base/integer.h"

/* Runs one group on a buffer whose first value is `input`. */
static void check(const test_device *on, const char *name, int32_t input, const int32_t *expected,
                  int count) {
    int32_t values[8] = {input};
    plait_kernel *kernel = create_kernel(on->device, "corners.plk", name);
    plait_span span = plait_buffer_span(upload(on, PLAIT_INT32, values, count));
    plait_argument argument = plait_argument_span(span);
    assert_ok(plait_kernel_launch(kernel, on->stream, (plait_grid){1, 1, 1}, &argument, 1));
    assert_ok(plait_stream_read(on->stream, values, span));
    for (int i = 0; i < count; i++)
        assert_int_equal(values[i], expected[i]);
    plait_buffer_release(span.buffer);
    plait_kernel_release(kernel);
}

static void neighbours_share_a_word(void **state) {
    enum {
        GROUPS = 8,
        COUNT = 16 * GROUPS,
        TOTAL = COUNT + 2
    };
    const test_device *on = *state;
    uint8_t bytes[TOTAL];
    int16_t halves[TOTAL];
    for (int i = 0; i < TOTAL; i++)
        halves[i] = bytes[i] = 200;
    plait_buffer *small = upload(on, PLAIT_UINT8, bytes, TOTAL);
    plait_buffer *large = upload(on, PLAIT_INT16, halves, TOTAL);
    plait_kernel *kernel = create_kernel(on->device, "corners.plk", "neighbours");
    plait_argument arguments[] = {plait_argument_span((plait_span){small, 1, COUNT}),
                                  plait_argument_span((plait_span){large, 1, COUNT})};
    assert_ok(plait_kernel_launch(kernel, on->stream, (plait_grid){GROUPS, 1, 1}, arguments, 2));
    assert_ok(plait_stream_read(on->stream, bytes, plait_buffer_span(small)));
    assert_ok(plait_stream_read(on->stream, halves, plait_buffer_span(large)));
    for (int i = 0; i < TOTAL; i++) {
        int item = i >= 1 && i <= COUNT ? i - 1 : 0;
        assert_int_equal(bytes[i], (200 + 20 * item) % 256);
        assert_int_equal(halves[i], 200 - 60 * item);
    }
    plait_kernel_release(kernel);
    plait_buffer_release(small);
    plait_buffer_release(large);
}

static void structs_hold_atomics(void **state) {
    check(*state, "tallies", 0, (int32_t[]){-3, 1, 9, -1, 5}, 5);
}

static void unrolling_changes_nothing(void **state) {
    const int32_t expected[] = {40 + 13 * 2 + 4 * 4 + 8, 10, 9, 6, 11, 5 + 2 * 10 + 3 * 5, 3, 0};
    check(*state, "unrolled", 5, expected, PLAIT_COUNT(expected));
}

static void constants_keep_their_bits(void **state) {
    const int32_t expected[] = {INT32_MIN, 0x7F7FFFFF, 0x00800001, -0x00800000,
                                INT32_MIN, 0,          INT32_MIN,  -1};
    check(*state, "constants", 1, expected, PLAIT_COUNT(expected));
}

static void not_a_number_is_as_in_c(void **state) {
    check(*state, "not_a_number", 0x7FC00000, (int32_t[]){2, 2, 2, 2, 1, 1, 0, 0}, 8);
}

static void powers_take_any_base(void **state) {
    check(*state, "powers", 2, (int32_t[]){4, -8, 1, 0, -1, 1, 1, 0}, 8);
}

static void loops_run_to_their_end(void **state) {
    const int32_t iterations = 70000;
    uint32_t value = 1;
    for (int32_t iteration = 0; iteration < iterations; iteration++)
        value = value * 1664525U + 1013904223U;
    check(*state, "long_loop", iterations, &(int32_t){(int32_t)value}, 1);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(neighbours_share_a_word),   cmocka_unit_test(structs_hold_atomics),
        cmocka_unit_test(unrolling_changes_nothing), cmocka_unit_test(constants_keep_their_bits),
        cmocka_unit_test(not_a_number_is_as_in_c),   cmocka_unit_test(powers_take_any_base),
        cmocka_unit_test(loops_run_to_their_end),
    };
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
