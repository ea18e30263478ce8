/* Runs a kernel that lacks its barrier, which the check under Oclgrind must catch. */
#include "support/devices.h"

#include <plait/kernel.h>

static void races(void **state) {
    static const char source[] = "kernel(4) void reverse(int *x) {\n"
                                 "    shared int kept[4];\n"
                                 "    kept[local_id(0)] = x[local_id(0)];\n"
                                 "    x[local_id(0)] = kept[3 - local_id(0)];\n"
                                 "}\n";
    const test_device *on = *state;
    plait_kernel *kernel = NULL;
    assert_ok(plait_kernel_create(on->device, source, "reverse", NULL, &kernel));
    plait_buffer *values = upload(on, PLAIT_INT32, (int32_t[]){1, 2, 3, 4}, 4);
    plait_argument argument = plait_argument_span(plait_buffer_span(values));
    assert_ok(plait_kernel_launch(kernel, on->stream, (plait_grid){1, 1, 1}, &argument, 1));
    plait_buffer_release(values);
    plait_kernel_release(kernel);
    test_device later = open_another(on); /* a new context must not wipe the report */
    close_device(&later);
}

int main(void) {
    const struct CMUnitTest test = cmocka_unit_test(races);
    return run_on_devices(&test, 1);
}
