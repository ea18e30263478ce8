#include "support/sandbox.h"

#include "base/library.h"
#include "base/once.h"

#include <stdlib.h>

#define FUNCTIONS(X) X(double, floor, (double)) X(double, ldexp, (double, int))

static void fills_a_table_of_functions(void **state) {
    (void)state;
    struct {
        FUNCTIONS(PLAIT_FUNCTION_FIELD)
    } call;
    const char *const names[] = {FUNCTIONS(PLAIT_FUNCTION_NAME) NULL};
    const char *const files[] = {"libabsent.so.1", "libm.so.6", NULL};
    plait_library_search search = {
        .variable = "PLAIT_MATH_LIBRARY", .files = files, .remedy = "buy one"};
    assert_ok(plait_library_load(&search, names, &call));
    assert_true(call.floor(2.5) == 2 && call.ldexp(3, 2) == 12);
    assert_fails(plait_library_load(&search, (const char *[]){"no_such", NULL}, &call),
                 PLAIT_ERROR_UNAVAILABLE, "no_such");
    setenv(search.variable, sandbox_file("text.so").text, 1);
    assert_fails(plait_library_load(&search, names, &call), PLAIT_ERROR_UNAVAILABLE, "not a file");
    sandbox_write("text.so", "no library");
    assert_fails(plait_library_load(&search, names, &call), PLAIT_ERROR_UNAVAILABLE, "cannot load");
}

static void searches_folders_for_the_best_version(void **state) {
    (void)state;
    const char *const files[] = {"libthing.so.2", "libthing.so.1", NULL};
    const char *const folders[] = {"$THING_UNSET/lib", "$THING_HOME/v*/lib{64,}", NULL};
    plait_library_search search = {
        .variable = "PLAIT_THING_LIBRARY", .files = files, .folders = folders, .remedy = "buy one"};
    plait_library_file file;
    setenv("THING_HOME", sandbox_file("home").text, 1);
    assert_fails(plait_library_find(&search, &file), PLAIT_ERROR_UNAVAILABLE,
                 "libthing.so.2 was not found: buy one, or set PLAIT_THING_LIBRARY");
    sandbox_write("home/v9/lib/libthing.so.1", "old");
    assert_ok(plait_library_find(&search, &file));
    assert_int_equal(file.size, 3);
    sandbox_write("home/v1/lib64/libthing.so.2", "newer");
    assert_ok(plait_library_find(&search, &file));
    assert_string_equal(file.path, sandbox_file("home/v1/lib64/libthing.so.2").text);
}

static plait_status count_and_fail(void *context) {
    return plait_fail(PLAIT_ERROR_IO, "attempt %d", ++*(int *)context);
}

static void tries_once(void **state) {
    (void)state;
    plait_once once = PLAIT_ONCE_INIT;
    int attempts = 0;
    for (int i = 0; i < 2; i++) {
        assert_fails(plait_once_run(&once, count_and_fail, &attempts), PLAIT_ERROR_IO, "attempt 1");
        plait_fail(PLAIT_ERROR_DATA, "something else");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        sandboxed_test(fills_a_table_of_functions),
        sandboxed_test(searches_folders_for_the_best_version),
        cmocka_unit_test(tries_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
