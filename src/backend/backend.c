#include "backend/backend.h"

#include "base/error.h"

#include <string.h>

plait_status plait_fail_to_compile(const char *compiler, int result, const char *log) {
    const char *line = strstr(log, "error");
    if (!line)
        line = log + strspn(log, "\n");
    return PLAIT_FAIL(PLAIT_ERROR_KERNEL, "%s failed (%d): %.*s", compiler, result,
                      (int)strcspn(line, "\n"), line);
}
