#include "base/temporary.h"

#include "base/error.h"
#include "base/machine.h"
#include "base/path.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Whoever can write a folder, unless it is sticky, can put their own in place of one within it. */
static bool is_open_to_others(const char *folder) {
    char above[PATH_MAX];
    if (!realpath(folder, above))
        return false;
    for (char *slash = strchr(above, '\0'); slash > above; slash = strrchr(above, '/')) {
        *slash = '\0';
        struct stat facts;
        if (stat(above, &facts) == 0 && (facts.st_mode & (S_IWGRP | S_IWOTH)) &&
            !(facts.st_mode & S_ISVTX))
            return true;
    }
    return false;
}

plait_status plait_temporary_folder_create(plait_text *path) {
    const char *chosen = plait_environment("TMPDIR");
    const char *parent = chosen && !is_open_to_others(chosen) ? chosen : "/tmp";
    /* A relative path must not look like an option to the program that is given it. */
    plait_text_format(path, "%s%s/plait-XXXXXX", parent[0] == '/' ? "" : "./", parent);
    plait_status status = plait_text_status(path);
    if (status == PLAIT_OK && !mkdtemp(path->data))
        status = plait_fail_system(errno, "make a temporary folder in", parent);
    if (status != PLAIT_OK)
        plait_text_release(path);
    return status;
}

void plait_temporary_folder_release(plait_text *path) {
    if (path->data)
        plait_path_remove_tree(path->data);
    plait_text_release(path);
}
