#include "sources.h"
#include "support/check.h"

#include "base/file.h"

#include <stdio.h>

static plait_text load(const char *path) {
    plait_text source = {0};
    assert_ok(plait_file_load(path, 1 << 20, &source));
    return source;
}

plait_kernel *create_kernel(plait_device *device, const char *file, const char *name) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", TEST_FOLDER, file);
    plait_text source = load(path);
    plait_kernel *kernel = NULL;
    assert_ok(plait_kernel_create(device, source.data, name,
                                  PLAIT_KERNEL_OPTIONS(.file_name = file), &kernel));
    plait_text_release(&source);
    return kernel;
}

void for_each_source(void (*visit)(const char *path, const char *source)) {
    static const char *const paths[] = {KERNEL_FILES, NULL};
    for (const char *const *path = paths; *path; path++) {
        plait_text source = load(*path);
        visit(*path, source.data);
        plait_text_release(&source);
    }
}
