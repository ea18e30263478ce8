/* Usable targets and their default devices. */
#include "support/devices.h"

#include "base/integer.h"
#include "base/thread.h"

#include <plait/target.h>

#include <stdlib.h>

static int forget_defaults(void **state) {
    (void)state;
    plait_shutdown();
    unsetenv("PLAIT_DEVICE");
    unsetenv("PLAIT_CPU_DEVICE");
    return 0;
}

/* 0 for a GPU, 1 for the CPU, and 2 for an interface that runs on it. */
static int kind_of(plait_target target) {
    plait_device *device = NULL;
    assert_ok(plait_target_default_device(target, &device));
    assert_int_equal(plait_device_describe(device)->target, target);
    bool gpu = plait_device_describe(device)->gpu;
    plait_device_release(device);
    return gpu ? 0 : target == PLAIT_TARGET_CPU ? 1 : 2;
}

static void lists_the_usable_targets_best_first(void **state) {
    (void)state;
    plait_target usable[8], best = PLAIT_TARGET_CPU;
    size_t count = 0;
    assert_ok(plait_target_list_usable(usable, PLAIT_COUNT(usable), &count));
    unsigned listed = 0;
    for (size_t i = 0; i < count; i++) {
        listed |= 1U << usable[i];
        assert_true(i == 0 || kind_of(usable[i - 1]) <= kind_of(usable[i]));
    }
    assert_int_equal(plait_target_count(), 5);
    for (plait_target target = 0; (int)target < plait_target_count(); target++) {
        assert_true(plait_target_is_compiled(target));
        bool expected = listed >> target & 1;
        assert_fails(plait_target_check(target), expected ? PLAIT_OK : PLAIT_ERROR_UNAVAILABLE,
                     expected ? "" : plait_target_name(target));
    }
    assert_ok(plait_target_from_environment(&best));
    assert_ok(plait_target_list_usable(usable, 1, &count));
    assert_true(count == 1 && usable[0] == best);
    assert_false(plait_target_is_compiled((plait_target)5));
    assert_fails(plait_target_check((plait_target)5), PLAIT_ERROR_ARGUMENT, "5 is not a target");
}

static void obeys_the_environment(void **state) {
    (void)state;
    plait_target target = PLAIT_TARGET_CPU;
    setenv("PLAIT_DEVICE", "WGPU:7", 1);
    assert_ok(plait_target_from_environment(&target));
    assert_int_equal(target, PLAIT_TARGET_WEBGPU);
    assert_ok(plait_target_check(PLAIT_TARGET_CPU));
    setenv("PLAIT_DEVICE", "abacus", 1);
    assert_fails(plait_target_from_environment(&target), PLAIT_ERROR_ARGUMENT, "PLAIT_DEVICE");
    setenv("PLAIT_DEVICE", "cpu:1", 1);
    assert_fails(plait_target_check(PLAIT_TARGET_CPU), PLAIT_ERROR_UNAVAILABLE, "PLAIT_DEVICE");

    const char *const malformed[] = {"first", "-1", "0x0", "0 ", "99999999999999999999"};
    size_t count = 0;
    for (size_t i = 0; i < PLAIT_COUNT(malformed); i++) {
        setenv("PLAIT_CPU_DEVICE", malformed[i], 1);
        assert_fails(plait_target_list_usable(&target, 1, &count), PLAIT_ERROR_ARGUMENT,
                     "PLAIT_CPU_DEVICE is '");
    }
    plait_device *device = NULL;
    setenv("PLAIT_CPU_DEVICE", "3", 1);
    assert_fails(plait_target_default_device(PLAIT_TARGET_CPU, &device), PLAIT_ERROR_UNAVAILABLE,
                 "PLAIT_CPU_DEVICE is 3");
    assert_null(device);
    setenv("PLAIT_CPU_DEVICE", "0", 1);
    assert_int_equal(kind_of(PLAIT_TARGET_CPU), 1);
}

static void take_default(void *device) {
    plait_target_default_device(PLAIT_TARGET_CPU, device);
}

static void opens_one_default_device_until_a_shutdown(void **state) {
    (void)state;
    plait_device *devices[16], *later = NULL;
    plait_thread threads[PLAIT_COUNT(devices)];
    for (size_t i = 0; i < PLAIT_COUNT(devices); i++)
        assert_ok(plait_thread_start(&threads[i], take_default, &devices[i]));
    for (size_t i = 0; i < PLAIT_COUNT(devices); i++)
        plait_thread_join(&threads[i]);
    plait_shutdown();
    take_default(&later);
    assert_true(later && later != devices[0]);
    plait_device_release(later);
    for (size_t i = 0; i < PLAIT_COUNT(devices); i++) {
        assert_ptr_equal(devices[i], devices[0]);
        assert_true(plait_device_describe(devices[i])->usable);
        plait_device_release(devices[i]);
    }
}

/* Queues a copy from the device to the host, and does not wait for it. */
static plait_status send_down(void *context, plait_stream *stream) {
    plait_buffer **buffers = context;
    test_device on = {plait_stream_device(stream), stream};
    buffers[0] = upload(&on, PLAIT_INT32, &(int32_t){42}, 1);
    assert_ok(plait_buffer_create(on.device, PLAIT_ON_HOST, PLAIT_INT32, 1, &buffers[1]));
    return plait_stream_copy(stream, plait_buffer_span(buffers[1]), plait_buffer_span(buffers[0]));
}

static plait_status refuse(void *context, plait_stream *stream) {
    (void)context, (void)stream;
    return plait_fail(PLAIT_ERROR_DATA, "the task refuses");
}

static void runs_a_task_to_its_end(void **state) {
    (void)state;
    for (plait_target target = 0; (int)target < plait_target_count(); target++) {
        plait_buffer *buffers[2] = {0};
        plait_status usable = plait_target_check(target);
        assert_int_equal(plait_target_run(target, send_down, buffers), usable);
        if (usable == PLAIT_OK) {
            assert_int_equal(plait_device_describe(plait_buffer_device(buffers[0]))->target,
                             target);
            assert_int_equal(*(int32_t *)plait_span_data(plait_buffer_span(buffers[1])), 42);
        }
        plait_buffer_release(buffers[0]);
        plait_buffer_release(buffers[1]);
    }
    assert_fails(plait_target_run(PLAIT_TARGET_CPU, refuse, NULL), PLAIT_ERROR_DATA, "refuses");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(lists_the_usable_targets_best_first, forget_defaults),
        cmocka_unit_test_setup(obeys_the_environment, forget_defaults),
        cmocka_unit_test_setup(opens_one_default_device_until_a_shutdown, forget_defaults),
        cmocka_unit_test_setup(runs_a_task_to_its_end, forget_defaults),
    };
    return cmocka_run_group_tests(tests, NULL, forget_defaults);
}
