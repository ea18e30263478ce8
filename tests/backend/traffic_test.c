/* Tests that count, on the mock driver, which calls Plait makes for buffers. */
#include "pipeline/fixture.h"
#include "support/arrays.h"

#include "backend/cuda/driver.h"
#include "backend/mock/mock.h"
#include "base/integer.h"

#include <dlfcn.h>
#include <stdlib.h>

static void *from_driver(const char *name) {
    const char *path = getenv("PLAIT_CUDA_LIBRARY");
    return dlsym(path ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : NULL, name);
}

static mock_controls_type *start_counting(void) {
    mock_controls_type *counts = from_driver("mock_controls");
    counts->events_recorded = counts->streams_held_back = counts->host_waits = 0;
    return counts;
}

static plait_span part_of(const plait_array *array, int64_t first, int64_t count) {
    return (plait_span){plait_array_span(array).buffer, first, count};
}

static void waits_only_for_a_conflict(void **state) {
    const test_device *on = *state;
    plait_stream *first = on->stream, *second = plait_device_stream(on->device);
    plait_array *array = make_ramp(on->device, PLAIT_SHAPE(100));
    const mock_controls_type *counts = start_counting();
    for (int i = 0; i < 20; i++) {
        assert_ok(plait_stream_copy(first, part_of(array, 10 + i, 1), part_of(array, 0, 1)));
        assert_ok(plait_stream_copy(second, part_of(array, 50 + i, 1), part_of(array, 0, 1)));
        assert_ok(stir(first, part_of(array, 10, 20), 1));
    }
    assert_int_equal(counts->events_recorded, 0);
    assert_ok(stir(second, part_of(array, 10, 1), 1));
    assert_ok(stir(second, part_of(array, 11, 1), 1));
    assert_true(counts->events_recorded == 1 && counts->streams_held_back == 1);
    plait_array_release(array);
    array = NULL;
    assert_ok(plait_array_create_zeroed(on->device, PLAIT_INT32, PLAIT_SHAPE(100), &array));
    plait_array_release(array);
    assert_int_equal(counts->host_waits, 0);
}

/* The engine records three events for each pass, and follows two. */
static void adds_no_wait_to_a_pipeline(void **state) {
    const test_device *on = *state;
    made_up input = {.channels = 4, .frames = 4000};
    plait_plan *plan =
        make_plan(&input, "car", PLAIT_PLAN_OPTIONS(.device = on->device, .chunk = 200));
    int64_t count = input.frames * input.channels;
    plait_buffer *both = NULL;
    assert_ok(plait_buffer_create(on->device, PLAIT_ON_HOST, PLAIT_INT16, 2 * count, &both));
    const mock_controls_type *counts = start_counting();
    assert_ok(
        plait_plan_apply(plan, (plait_span){both, count, count}, (plait_span){both, 0, count}));
    assert_int_equal(counts->events_recorded, 3 * 20);
    assert_int_equal(counts->streams_held_back, 2 * 20);
    plait_buffer_release(both);
    plait_plan_release(plan);
}

static void goes_on_after_a_failure_on_the_default_stream(void **state) {
    const test_device *on = *state;
    plait_array *array = make_ramp(on->device, PLAIT_SHAPE(1));
    start_counting()->calls_until_failure = 1;
    assert_fails(plait_array_write(array, &(int32_t){5}, 4), PLAIT_ERROR_DEVICE, "cannot copy");
    assert_true(holds_ramp(array, 0));
    plait_array_release(array);
}

static void write_seven(void *argument) {
    **(int32_t **)argument = 7;
}

static void orders_native_work(void **state) {
    const test_device *on = *state;
    const mock_hooks_type *hooks = from_driver("mock_hooks");
    const plait_cuda_driver *driver = plait_cuda_driver_of(target_of(state));
    driver->context_set(plait_device_native(on->device));
    for (int i = 0; i < 4; i++) {
        plait_array *array = make_ramp(on->device, PLAIT_SHAPE(1));
        plait_span span = plait_array_span(array);
        plait_native_memory memory;
        assert_ok(plait_span_native(span, &memory));
        assert_ok(stir(plait_device_stream(on->device), span, 1));
        assert_ok(plait_stream_begin_use(on->stream, span, PLAIT_WRITES));
        hooks->enqueue(plait_stream_native(on->stream), write_seven, &memory.handle,
                       sizeof(void *));
        plait_stream_end_use(on->stream, span, PLAIT_WRITES);
        assert_true(holds_ramp(array, 7));
        plait_array_release(array);
    }
    driver->context_set(NULL);
}

/* The other handle takes memory of which the first one's allocator knows nothing. */
static void gives_its_cache_back_when_the_driver_runs_out(void **state) {
    const test_device *on = *state;
    test_device other = open_another(on);
    const int64_t tenth = MOCK_MEMORY_BYTES / 10;
    plait_buffer *theirs = NULL, *ours = NULL;
    assert_ok(plait_buffer_create(on->device, PLAIT_ON_DEVICE, PLAIT_INT8, 4 * tenth, &ours));
    plait_buffer_release(ours);
    assert_ok(plait_buffer_create(other.device, PLAIT_ON_DEVICE, PLAIT_INT8, 5 * tenth, &theirs));
    assert_ok(plait_buffer_create(on->device, PLAIT_ON_DEVICE, PLAIT_INT8, 2 * tenth, &ours));
    assert_int_equal(plait_device_memory(on->device, PLAIT_ON_DEVICE, PLAIT_MEMORY_CACHED), 0);
    plait_buffer_release(ours);
    assert_fails(plait_buffer_create(on->device, PLAIT_ON_DEVICE, PLAIT_INT8, 6 * tenth, &ours),
                 PLAIT_ERROR_MEMORY, "on the GPU");
    assert_int_equal(plait_device_memory(on->device, PLAIT_ON_DEVICE, PLAIT_MEMORY_USED), 0);
    plait_buffer_release(theirs);
    close_device(&other);
}

static void lends_host_memory_to_an_integrated_gpu(void **state) {
    mock_controls_type *controls = start_counting();
    int live = controls->live_objects;
    controls->integrated = true;
    test_device integrated = open_another(*state);
    controls->integrated = false;
    plait_array *array = make_ramp(NULL, PLAIT_SHAPE(1));
    const int32_t *values = plait_array_data(array);
    assert_ok(plait_array_to_device(&array, integrated.device));
    assert_ok(stir(integrated.stream, plait_array_span(array), 7));
    assert_ok(plait_array_to_cpu(&array));
    assert_true(plait_array_data(array) == values && *values == 7);
    plait_array_release(array);
    close_device(&integrated);
    assert_int_equal(controls->live_objects, live);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(waits_only_for_a_conflict),
        cmocka_unit_test(adds_no_wait_to_a_pipeline),
        cmocka_unit_test(goes_on_after_a_failure_on_the_default_stream),
        cmocka_unit_test(orders_native_work),
        cmocka_unit_test(gives_its_cache_back_when_the_driver_runs_out),
        cmocka_unit_test(lends_host_memory_to_an_integrated_gpu),
    };
    int status = run_on_devices(tests, PLAIT_COUNT(tests));
    plait_shutdown();
    return status;
}
