#include "base/space.h"

#include "base/error.h"
#include "base/integer.h"

#include <inttypes.h>
#include <sys/resource.h>
#include <sys/statvfs.h>

plait_status plait_space_check_free(const char *folder, int64_t bytes, const char *path) {
    struct statvfs facts;
    /* Some that are served from elsewhere claim to have no size at all. */
    if (statvfs(folder, &facts) != 0 || facts.f_blocks == 0 || facts.f_frsize == 0 ||
        facts.f_bavail >= (uint64_t)plait_divide_up(bytes, (int64_t)facts.f_frsize))
        return PLAIT_OK;
    return PLAIT_FAIL(
        PLAIT_ERROR_IO,
        "no space for '%s': the run needs %" PRId64 "M, and its disk has %" PRIu64 "M left", path,
        plait_divide_up(bytes, 1 << 20), (uint64_t)facts.f_bavail * facts.f_frsize >> 20);
}

plait_status plait_space_check_limit(int64_t bytes, const char *path) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) != 0 || (uint64_t)bytes <= limit.rlim_cur)
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_IO,
                      "'%s' would be too large: it needs a file of %" PRId64
                      " bytes, and the limit (ulimit -f) is %" PRIu64,
                      path, bytes, (uint64_t)limit.rlim_cur);
}
