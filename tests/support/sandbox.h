/* A temporary folder for one test, which is also its PLAIT_CACHE_DIR. */
#ifndef PLAIT_TESTS_SANDBOX_H
#define PLAIT_TESTS_SANDBOX_H

#include "support/check.h"

/* cmocka's set-up and tear-down. They leave `*state` alone. */
int sandbox_enter(void **state);
int sandbox_leave(void **state);

#define sandboxed_test(function)                                                                   \
    cmocka_unit_test_setup_teardown(function, sandbox_enter, sandbox_leave)

typedef struct sandbox_path {
    char text[512];
} sandbox_path;

sandbox_path sandbox_file(const char *name);

/* Makes or replaces a file, and the folders that lead to it. */
void sandbox_write(const char *name, const char *text);

/* Counts the files that match a shell pattern. If `last` is not NULL, it receives the last one. */
size_t sandbox_find(const char *pattern, sandbox_path *last);

#endif
