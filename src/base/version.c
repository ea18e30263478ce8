#include <plait/version.h>

#define QUOTE(number) #number
#define JOIN(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

const char *plait_version(void) {
    return JOIN(PLAIT_VERSION_MAJOR, PLAIT_VERSION_MINOR, PLAIT_VERSION_PATCH);
}
