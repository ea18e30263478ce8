#include "support/devices.h"

#include "runtime/device.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* cmocka gives a group's set-up no argument. */
static test_device current;

static int give_device(void **state) {
    *state = &current;
    return 0;
}

static int report(const char *what) {
    fprintf(stderr, "FAILED: %s: %s\n", what, plait_last_error());
    return 1;
}

/* Runs the tests on the current device and releases it. Returns the number of failures. */
static int run_and_release(const struct CMUnitTest *tests, size_t count) {
    const plait_device_info *info = plait_device_describe(current.device);
    printf("On %s (%s)\n", info->id,
           info->target == PLAIT_TARGET_CPU ? plait_isa_name(info->isa) : info->name);
    fflush(stdout);
    int failures = plait_stream_create(current.device, &current.stream) == PLAIT_OK
                       ? _cmocka_run_group_tests(info->id, tests, count, give_device, NULL)
                       : report(info->id);
    close_device(&current);
    return failures;
}

/* The current device is the CPU at its best. PLAIT_ISA stays set during each lower run, so that
 * devices which a test opens for itself match. */
static int run_on_each_isa(const struct CMUnitTest *tests, size_t count) {
    plait_isa best = plait_device_describe(current.device)->isa;
    int failures = run_and_release(tests, count);
    for (plait_isa isa = best; isa != PLAIT_ISA_BASELINE;) {
        setenv("PLAIT_ISA", plait_isa_name((plait_isa)(isa - 1)), 1);
        if (plait_device_open("cpu", NULL, &current.device) != PLAIT_OK)
            return failures + report("cpu");
        isa = plait_device_describe(current.device)->isa;
        failures += run_and_release(tests, count);
    }
    setenv("PLAIT_ISA", plait_isa_name(best), 1);
    return failures;
}

static int run_on_target(plait_target target, bool required, const struct CMUnitTest *tests,
                         size_t count) {
    int devices = 0, tested = 0, failures = 0;
    plait_target_count_devices(target, &devices);
    for (int index = 0; index < devices; index++) {
        char id[32];
        snprintf(id, sizeof id, "%s:%d", plait_target_name(target), index);
        if (plait_device_open(id, NULL, &current.device) != PLAIT_OK) {
            printf("SKIPPED: %s\n", plait_last_error());
            continue;
        }
        tested++;
        failures += (target == PLAIT_TARGET_CPU ? run_on_each_isa : run_and_release)(tests, count);
    }
    if (!tested && (required || target == PLAIT_TARGET_CPU))
        return report(plait_target_name(target));
    if (!devices)
        printf("SKIPPED: %s: %s\n", plait_target_name(target), plait_last_error());
    return failures;
}

int run_on_devices(const struct CMUnitTest *tests, size_t count) {
    const char *named = getenv("PLAIT_TEST_TARGETS");
    int failures = 0;
    if (!named || !*named) {
        for (int target = 0; target < PLAIT_TARGET_COUNT; target++)
            failures += run_on_target((plait_target)target, false, tests, count);
        return failures != 0;
    }
    char names[256];
    snprintf(names, sizeof names, "%s", named);
    for (char *rest = names; rest;) {
        plait_target target = PLAIT_TARGET_CPU;
        failures += plait_target_parse(strsep(&rest, ","), &target) == PLAIT_OK
                        ? run_on_target(target, true, tests, count)
                        : report("PLAIT_TEST_TARGETS");
    }
    return failures != 0;
}

test_device open_another(const test_device *on) {
    test_device other = {0};
    assert_ok(plait_device_open(plait_device_describe(on->device)->id, NULL, &other.device));
    assert_ok(plait_stream_create(other.device, &other.stream));
    return other;
}

void close_device(test_device *on) {
    plait_stream_release(on->stream);
    plait_device_release(on->device);
    *on = (test_device){0};
}

plait_buffer *upload(const test_device *on, plait_dtype dtype, const void *values, int64_t count) {
    plait_buffer *buffer = NULL;
    assert_ok(plait_buffer_create(on->device, PLAIT_ON_DEVICE, dtype, count, &buffer));
    assert_ok(plait_stream_write(on->stream, plait_buffer_span(buffer), values));
    return buffer;
}
