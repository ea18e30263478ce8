/* Naming, listing and opening devices. */
#include "support/check.h"

#include "base/integer.h"

#include <plait/device.h>

#include <stdlib.h>
#include <string.h>

static void names_its_targets(void **state) {
    (void)state;
    plait_target target = PLAIT_TARGET_CPU;
    for (int i = PLAIT_TARGET_CPU; i <= PLAIT_TARGET_WEBGPU; i++) {
        assert_ok(plait_target_parse(plait_target_name((plait_target)i), &target));
        assert_int_equal(target, i);
    }
    assert_ok(plait_target_parse("OpenCL", &target));
    assert_int_equal(target, PLAIT_TARGET_OPENCL);
    assert_ok(plait_target_parse("WGPU", &target));
    assert_int_equal(target, PLAIT_TARGET_WEBGPU);
    assert_fails(plait_target_parse("metal", &target), PLAIT_ERROR_ARGUMENT, "opencl and webgpu");
    assert_null(plait_target_name((plait_target)5));
    assert_null(plait_isa_name((plait_isa)-1));
}

static void opens_just_what_it_lists_as_usable(void **state) {
    (void)state;
    plait_device_list *list = NULL;
    assert_ok(plait_device_list_create(&list));
    unsigned targets = 0;
    for (size_t i = 0; i < plait_device_list_count(list); i++) {
        const plait_device_info *info = plait_device_list_get(list, i);
        targets |= 1U << info->target;
        assert_int_equal(info->reason[0] == '\0', info->usable && info->same_bytes);
        plait_device *device = NULL;
        assert_fails(plait_device_open(info->id, NULL, &device),
                     info->usable ? PLAIT_OK : PLAIT_ERROR_UNAVAILABLE,
                     info->usable ? "" : info->reason);
        if (device) {
            assert_string_equal(plait_device_describe(device)->name, info->name);
            assert_int_equal(plait_device_describe(device)->same_bytes, info->same_bytes);
        }
        plait_device_release(device);
    }
    assert_int_equal(targets, 31);
    assert_null(plait_device_list_get(list, plait_device_list_count(list)));
    plait_device_list_release(list);
}

static plait_device_info open_briefly(const char *id, const plait_device_options *options) {
    plait_device *device = NULL;
    assert_ok(plait_device_open(id, options, &device));
    plait_device_info numbers = *plait_device_describe(device);
    plait_device_release(device);
    return numbers;
}

static void chooses_no_software_gpu(void **state) {
    (void)state;
    plait_device_info best = open_briefly("AUTO", NULL);
    assert_true(best.same_bytes && (best.gpu || best.target == PLAIT_TARGET_CPU));
}

static void refuses_wrong_ids_and_options(void **state) {
    (void)state;
    plait_device *device = NULL;
    const char *const ids[] = {"",       "gpu",   "cpu:",
                               "cpu:-1", "cpu:x", "cpu:0:0",
                               "auto:0", ":0",    "a-name-longer-than-any-target"};
    for (size_t i = 0; i < PLAIT_COUNT(ids); i++)
        assert_fails(plait_device_open(ids[i], NULL, &device), PLAIT_ERROR_ARGUMENT,
                     "as in cuda:1");
    assert_fails(plait_device_open("cpu:1", NULL, &device), PLAIT_ERROR_UNAVAILABLE, "is cpu:0");
    assert_fails(plait_device_open("cpu", PLAIT_DEVICE_OPTIONS(.threads = -1), &device),
                 PLAIT_ERROR_ARGUMENT, "-1 threads");
    assert_null(device);
    assert_int_equal(open_briefly("cpu:0", PLAIT_DEVICE_OPTIONS(.threads = 7)).threads, 7);
}

static void obeys_the_environment(void **state) {
    (void)state;
    plait_device *device = NULL;
    setenv("PLAIT_DEVICE", "abacus", 1);
    assert_fails(plait_device_open(NULL, NULL, &device), PLAIT_ERROR_ARGUMENT, "PLAIT_DEVICE");
    setenv("PLAIT_DEVICE", "Cpu", 1);
    unsetenv("PLAIT_ISA");
    plait_isa best = open_briefly(NULL, NULL).isa;
    setenv("PLAIT_ISA", "avx512", 1);
    assert_int_equal(open_briefly(NULL, NULL).isa, best);
    setenv("PLAIT_ISA", "baseline", 1);
    assert_int_equal(open_briefly(NULL, NULL).isa, PLAIT_ISA_BASELINE);
    setenv("PLAIT_ISA", "mmx", 1);
    assert_fails(plait_device_open(NULL, NULL, &device), PLAIT_ERROR_ARGUMENT,
                 "PLAIT_ISA is 'mmx'");
    unsetenv("PLAIT_ISA");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(names_its_targets),
        cmocka_unit_test(opens_just_what_it_lists_as_usable),
        cmocka_unit_test(chooses_no_software_gpu),
        cmocka_unit_test(refuses_wrong_ids_and_options),
        cmocka_unit_test(obeys_the_environment),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
