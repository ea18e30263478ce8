/* The caching allocator, on every device. */
#include "support/arrays.h"

#include "base/integer.h"

#include <stdlib.h>

static const int64_t mega = 1 << 20;

static plait_buffer *make(plait_device *device, int64_t bytes) {
    plait_buffer *buffer = NULL;
    assert_ok(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_UINT8, bytes, &buffer));
    return buffer;
}

static int64_t figure(const plait_device *device, plait_memory_figure which) {
    return (int64_t)plait_device_memory(device, PLAIT_ON_DEVICE, which);
}

static void reuses_memory_of_nearly_the_size(void **state) {
    plait_device *device = ((test_device *)*state)->device;
    plait_device_trim_memory(device);
    int64_t allocations = figure(device, PLAIT_MEMORY_ALLOCATIONS);
    int64_t reuses = figure(device, PLAIT_MEMORY_REUSES);
    for (int i = 0; i < 100; i++)
        plait_buffer_release(make(device, mega - i * INT64_C(1000)));
    plait_buffer *half = make(device, mega / 2);
    assert_int_equal(figure(device, PLAIT_MEMORY_ALLOCATIONS) - allocations, 2);
    assert_int_equal(figure(device, PLAIT_MEMORY_REUSES) - reuses, 99);
    assert_int_equal(figure(device, PLAIT_MEMORY_USED), mega / 2);
    assert_int_equal(figure(device, PLAIT_MEMORY_CACHED), mega);
    assert_int_equal(figure(device, PLAIT_MEMORY_PEAK), mega);
    plait_buffer_release(half);
    plait_device_trim_memory(device);
    assert_int_equal(figure(device, PLAIT_MEMORY_USED) + figure(device, PLAIT_MEMORY_CACHED), 0);
}

static void hoards_nothing_as_sizes_drift(void **state) {
    plait_device *device = ((test_device *)*state)->device;
    plait_device_trim_memory(device);
    for (int64_t bytes = mega; bytes < 4 * mega; bytes += mega / 8) {
        plait_buffer_release(make(device, bytes));
        assert_in_range(figure(device, PLAIT_MEMORY_CACHED), bytes, bytes * 3 / 2 + 16 * mega);
    }
}

static void obeys_its_limit(void **state) {
    plait_device *device = ((test_device *)*state)->device;
    plait_device_limit_memory(device, 4 * (uint64_t)mega);
    plait_buffer_release(make(device, 3 * mega));
    plait_buffer *held = make(device, 2 * mega), *refused = NULL;
    assert_int_equal(figure(device, PLAIT_MEMORY_CACHED), 0);
    assert_fails(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_UINT8, 3 * mega, &refused),
                 PLAIT_ERROR_MEMORY, "2097152 of 4194304 are in use");
    assert_null(refused);
    plait_array *array = make_ramp(device, PLAIT_SHAPE(1000));
    assert_true(holds_ramp(array, 0));
    plait_array_release(array);

    plait_device_limit_memory(device, (uint64_t)mega);
    plait_buffer_release(held);
    assert_int_equal(figure(device, PLAIT_MEMORY_CACHED), 0);
    plait_device_limit_memory(device, 0);
    assert_int_equal(figure(device, PLAIT_MEMORY_LIMIT),
                     plait_device_describe(device)->memory_bytes);
    plait_buffer_release(make(device, 5 * mega));
    assert_int_equal(figure(NULL, PLAIT_MEMORY_LIMIT), 0);
}

static void takes_its_limit_from_the_environment(void **state) {
    const test_device *on = *state;
    setenv("PLAIT_MEMORY_LIMIT", "0.25G", 1);
    test_device small = open_another(on);
    static const char *const malformed[] = {"0", "-1M", "M", "256 X", "1MM", "1e30"};
    for (size_t i = 0; i < PLAIT_COUNT(malformed); i++) {
        plait_device *device = NULL;
        setenv("PLAIT_MEMORY_LIMIT", malformed[i], 1);
        assert_fails(plait_device_open(plait_device_describe(on->device)->id, NULL, &device),
                     PLAIT_ERROR_ARGUMENT, "PLAIT_MEMORY_LIMIT");
    }
    unsetenv("PLAIT_MEMORY_LIMIT");
    assert_int_equal(plait_device_describe(small.device)->memory_bytes, 256 * mega);
    plait_device_limit_memory(small.device, UINT64_MAX);
    plait_array *array = NULL;
    assert_fails(plait_array_create(small.device, PLAIT_BOOL, PLAIT_SHAPE(257 * mega), &array),
                 PLAIT_ERROR_MEMORY, "0 of 268435456 are in use");
    close_device(&small);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reuses_memory_of_nearly_the_size),
        cmocka_unit_test(hoards_nothing_as_sizes_drift),
        cmocka_unit_test(obeys_its_limit),
        cmocka_unit_test(takes_its_limit_from_the_environment),
    };
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
