#include "cases.h"

#include "runtime/device.h"

#include <plait/pin.h>
#include <plait/target.h>

/* Both a stack of squares and one long row, on a device that claims to reach only a little. */
void large_arrays_are_taken_in_parts(void **state) {
    const test_device *on = *state;
    need(on, true);
    plait_array *in = make_random(on->device, PLAIT_FLOAT32, PLAIT_SHAPE(9, 25, 25), 9, false, 1);
    plait_array *results[2][4] = {0};
    uint64_t reach = on->device->info.max_buffer_bytes;
    plait_pin_take();
    for (int small = 0; small < 2; small++) {
        plait_array **made = results[small];
        on->device->info.max_buffer_bytes = small ? 10000 : reach;
        assert_ok(plait_array_transpose(on->stream, &made[0], in, NULL));
        assert_ok(plait_array_reduce(on->stream, &made[1], PLAIT_REDUCE_SUM, in, 1));
        assert_ok(plait_array_reduce(on->stream, &made[2], PLAIT_REDUCE_SUM, in, PLAIT_ALL_AXES));
        assert_ok(plait_array_matmul(on->stream, &made[3], in, in, NULL));
    }
    on->device->info.max_buffer_bytes = reach;
    assert_ok(plait_pin_drop());
    for (int i = 0; i < 4; i++) {
        assert_same_bytes(results[0][i], results[1][i]);
        release_arrays(results[0][i], results[1][i]);
    }
    plait_array_release(in);
}

#define LIST_CASE(name) cmocka_unit_test(name),

/* An argument is a pattern for the names of the cases to run. */
int main(int count, char **arguments) {
    if (count > 1)
        cmocka_set_test_filter(arguments[1]);
    const struct CMUnitTest tests[] = {OPERATION_CASES(LIST_CASE)};
    int status = run_on_devices(tests, PLAIT_COUNT(tests));
    plait_shutdown();
    return status;
}
