/* The project's kernel files, as tests read them. */
#ifndef PLAIT_TESTS_LANG_SOURCES_H
#define PLAIT_TESTS_LANG_SOURCES_H

#include <plait/kernel.h>

/* A kernel from a file in tests/lang. */
plait_kernel *create_kernel(plait_device *device, const char *file, const char *name);

/* Calls `visit` for each built-in file, as the build has generated it, and each in tests/lang. */
void for_each_source(void (*visit)(const char *path, const char *source));

#endif
