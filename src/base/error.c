#include "base/error.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

plait_status plait_fail_system(int number, const char *action, const char *path) {
    plait_status status = number == ENOENT   ? PLAIT_ERROR_NOT_FOUND
                          : number == EEXIST ? PLAIT_ERROR_EXISTS
                          : number == ENOMEM ? PLAIT_ERROR_MEMORY
                                             : PLAIT_ERROR_IO;
    char words[128];
    return plait_fail(status, "cannot %s '%s': %s", action, path,
                      strerror_r(number, words, sizeof words));
}

bool plait_error_is_about_path(int number) {
    return number == ENOENT || number == ENOTDIR || number == ENAMETOOLONG || number == ELOOP ||
           number == EACCES || number == EPERM || number == EINVAL || number == EILSEQ;
}

void plait_error_keep(plait_error *error, plait_status status) {
    if (status == PLAIT_OK || error->status != PLAIT_OK)
        return;
    error->status = status;
    snprintf(error->message, sizeof error->message, "%s", plait_last_error());
}

plait_error plait_error_save(void) {
    plait_error saved = {0};
    plait_error_keep(&saved, PLAIT_ERROR_IO); /* any failure will do */
    return saved;
}

plait_status plait_error_raise(const plait_error *error) {
    return error->status == PLAIT_OK ? PLAIT_OK : plait_fail(error->status, "%s", error->message);
}
