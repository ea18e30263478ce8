/* How the CPU target finds the system's compiler, and what it leaves behind. */
#include "support/check.h"

#include "base/process.h"
#include "base/temporary.h"

#include <plait/kernel.h>

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

/* Each test starts with an empty cache, and a folder of its own for temporary files. */
static plait_text cache, temporary, usual_path;

static int set_up(void **state) {
    (void)state;
    assert_ok(plait_temporary_folder_create(&cache));
    assert_ok(plait_temporary_folder_create(&temporary));
    plait_text_append(&usual_path, getenv("PATH"));
    setenv("PLAIT_CACHE_DIR", cache.data, 1);
    setenv("TMPDIR", temporary.data, 1);
    unsetenv("PLAIT_CC");
    unsetenv("CC");
    return 0;
}

static int tear_down(void **state) {
    (void)state;
    int litter = rmdir(temporary.data);
    setenv("PATH", usual_path.data, 1);
    unsetenv("TMPDIR");
    plait_text_release(&usual_path);
    plait_temporary_folder_release(&temporary);
    plait_temporary_folder_release(&cache);
    return litter;
}

static plait_status build(void) {
    plait_device *device = NULL;
    plait_kernel *kernel = NULL;
    assert_ok(plait_device_open("cpu", NULL, &device));
    plait_status status = plait_kernel_create(device, "kernel void f() {}", "f", NULL, &kernel);
    plait_kernel_release(kernel);
    plait_device_release(device);
    return status;
}

static void only_a_new_kernel_needs_a_compiler(void **state) {
    (void)state;
    setenv("PATH", cache.data, 1);
    assert_fails(build(), PLAIT_ERROR_UNAVAILABLE, "install GCC or Clang, or set PLAIT_CC");
    setenv("PATH", usual_path.data, 1);
    assert_ok(build());
    setenv("PATH", cache.data, 1);
    assert_ok(build());
}

static void plait_cc_is_final(void **state) {
    (void)state;
    setenv("PLAIT_CC", "no-such-compiler", 1);
    assert_fails(build(), PLAIT_ERROR_UNAVAILABLE, "no-such-compiler was not found");
    setenv("PLAIT_CC", "true", 1);
    assert_fails(build(), PLAIT_ERROR_KERNEL, "true failed");
}

static void cc_is_tried_first(void **state) {
    (void)state;
    setenv("CC", "cc -Dplait_entry=1", 1);
    assert_fails(build(), PLAIT_ERROR_KERNEL, "error: expected");
    setenv("CC", "no-such-compiler", 1);
    assert_ok(build());
}

static void no_shell_reads_the_command(void **state) {
    (void)state;
    setenv("PLAIT_CC", "true; cc", 1);
    assert_fails(build(), PLAIT_ERROR_UNAVAILABLE, "true; cc was not found");
}

static void the_program_may_ignore_its_children(void **state) {
    (void)state;
    signal(SIGCHLD, SIG_IGN);
    plait_status status = build();
    signal(SIGCHLD, SIG_DFL);
    assert_ok(status);
}

static void a_missing_temporary_folder_is_named(void **state) {
    (void)state;
    setenv("TMPDIR", "no-such-folder", 1);
    assert_fails(build(), PLAIT_ERROR_NOT_FOUND, "temporary folder in 'no-such-folder'");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(only_a_new_kernel_needs_a_compiler, set_up, tear_down),
        cmocka_unit_test_setup_teardown(plait_cc_is_final, set_up, tear_down),
        cmocka_unit_test_setup_teardown(cc_is_tried_first, set_up, tear_down),
        cmocka_unit_test_setup_teardown(no_shell_reads_the_command, set_up, tear_down),
        cmocka_unit_test_setup_teardown(the_program_may_ignore_its_children, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_missing_temporary_folder_is_named, set_up, tear_down),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
