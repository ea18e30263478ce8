#include "cases.h"

#include "runtime/array/dlpack_api.h"
#include "runtime/device.h"

#include <plait/dlpack.h>
#include <plait/native.h>
#include <plait/pin.h>
#include <plait/target.h>

/* Runs a stack of square matrices and one long row on a device whose buffer limit has been lowered,
 * so that launches are split. */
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

/* As another library would lend it, but with no deleter, and so only while `lent` lasts. */
static plait_array *borrow(const plait_array *array, int64_t skip, plait_dl_legacy *lent) {
    static int64_t extents[] = {2, 2};
    plait_device *device = plait_array_device(array);
    plait_native_memory memory;
    plait_array *borrowed = NULL;
    assert_ok(plait_span_native(plait_array_span(array), &memory));
    *lent = (plait_dl_legacy){.dl_tensor = {memory.handle,
                                            plait_dlpack_device_of(device),
                                            2,
                                            {PLAIT_DL_FLOAT, 32, 1},
                                            extents,
                                            NULL,
                                            (uint64_t)skip * sizeof(float)}};
    assert_ok(plait_array_from_legacy_dlpack((struct DLManagedTensor *)lent, device, &borrowed));
    return borrowed;
}

void memory_that_is_borrowed_twice_still_overlaps(void **state) {
    const test_device *on = *state;
    need(on, true);
    if (on->device->facts.target == PLAIT_TARGET_WEBGPU)
        skip();
    plait_array *whole =
        make_array(on->device, PLAIT_FLOAT32, PLAIT_SHAPE(8), (number[]){1, 2, 3, 4, 0, 0, 0, 0});
    plait_dl_legacy lent[4];
    plait_array *first = borrow(whole, 0, &lent[0]), *twin = borrow(whole, 0, &lent[1]);
    plait_array *across = borrow(whole, 3, &lent[2]), *second = borrow(whole, 4, &lent[3]);
    plait_operand x = plait_operand_array("x", first);
    assert_fails(plait_array_transpose(NULL, &twin, first, NULL), PLAIT_ERROR_ARGUMENT, "overlaps");
    assert_fails(plait_array_transpose(NULL, &first, across, NULL), PLAIT_ERROR_ARGUMENT,
                 "overlaps");
    assert_fails(plait_array_evaluate(NULL, &across, "x", &x, 1), PLAIT_ERROR_ARGUMENT, "overlaps");
    assert_fails(plait_array_reduce(NULL, &first, PLAIT_REDUCE_SUM, whole, 0), PLAIT_ERROR_ARGUMENT,
                 "overlaps");
    assert_ok(plait_array_evaluate(NULL, &twin, "x + x", &x, 1));
    assert_ok(plait_array_transpose(NULL, &second, first, NULL));
    float got[8];
    assert_ok(plait_array_read(whole, got, sizeof got));
    assert_memory_equal(got, ((float[]){2, 4, 6, 8, 2, 6, 4, 8}), sizeof got);
    release_arrays(first, twin, across, second, whole);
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
