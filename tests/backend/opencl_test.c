/* What only the OpenCL back end has: commands that end abnormally. */
#include "support/devices.h"

#include "backend/opencl/opencl.h"
#include "base/integer.h"
#include "runtime/device.h"

#include <stdlib.h>

static int
say_terminated(void *event, unsigned property, size_t size, void *answer,
               size_t *answer_size) { /* NOLINT(readability-non-const-parameter): OpenCL's */
    (void)event, (void)property, (void)size, (void)answer_size;
    *(int *)answer = PLAIT_CL_OUT_OF_RESOURCES;
    return 0;
}

/* Every call succeeds; only the copy's own event reports the failure. */
static void reports_a_terminated_command(void **state) {
    for (int by_event = 0; by_event < 2; by_event++) {
        test_device on = open_another(*state);
        plait_buffer *from = upload(&on, PLAIT_INT32, &(int32_t){1}, 1), *to = NULL;
        assert_ok(plait_buffer_create(on.device, PLAIT_ON_HOST, PLAIT_INT32, 1, &to));
        plait_opencl *context = on.device->context;
        plait_opencl_functions call = *context->call;
        call.clGetEventInfo = say_terminated;
        context->call = &call;
        assert_ok(plait_stream_copy(on.stream, plait_buffer_span(to), plait_buffer_span(from)));
        plait_event *event = NULL;
        assert_ok(plait_event_create(on.device, &event));
        assert_ok(plait_event_record(event, on.stream));
        assert_fails(by_event ? plait_event_wait(event) : plait_stream_wait(on.stream),
                     PLAIT_ERROR_DEVICE, "terminated (error -5)");
        plait_event_release(event);
        plait_buffer_release(from);
        plait_buffer_release(to);
        close_device(&on);
    }
}

static void queues_more_than_it_watches(void **state) {
    const test_device *on = *state;
    int32_t values[] = {7, 0};
    plait_buffer *buffer = upload(on, PLAIT_INT32, values, 2);
    for (int i = 0; i < 2 * PLAIT_OPENCL_WATCHED + 1; i++)
        assert_ok(
            plait_stream_copy(on->stream, (plait_span){buffer, 1, 1}, (plait_span){buffer, 0, 1}));
    assert_ok(plait_stream_read(on->stream, values, plait_buffer_span(buffer)));
    assert_int_equal(values[1], 7);
    assert_int_equal(((const plait_opencl *)on->device->context)->watched_count, 0);
    plait_buffer_release(buffer);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reports_a_terminated_command),
        cmocka_unit_test(queues_more_than_it_watches),
    };
    setenv("PLAIT_TEST_TARGETS", "opencl", 1);
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
