#include "base/path.h"

#include "base/error.h"
#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

enum {
    OPEN_FOLDERS = 8 /* the most that nftw keeps open */
};

static uint64_t nanoseconds(struct timespec time) {
    return (uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec;
}

plait_status plait_path_examine(const char *path, plait_path_facts *facts) {
    *facts = (plait_path_facts){.kind = PLAIT_PATH_NOTHING};
    struct stat found;
    if (stat(path, &found) != 0)
        return plait_error_is_about_path(errno) ? PLAIT_OK
                                                : plait_fail_system(errno, "examine", path);
    plait_path_kind kind = S_ISREG(found.st_mode)   ? PLAIT_PATH_FILE
                           : S_ISDIR(found.st_mode) ? PLAIT_PATH_FOLDER
                                                    : PLAIT_PATH_SPECIAL;
    *facts = (plait_path_facts){.kind = kind,
                                .device = found.st_dev,
                                .inode = found.st_ino,
                                .bytes = found.st_size,
                                .written = nanoseconds(found.st_mtim),
                                .changed = nanoseconds(found.st_ctim)};
    return PLAIT_OK;
}

plait_path_facts plait_path_inspect(const char *path) {
    plait_path_facts facts;
    plait_path_examine(path, &facts);
    return facts;
}

void plait_path_wait_past(uint64_t changed) {
    struct timespec now, tick;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    clock_getres(CLOCK_REALTIME_COARSE, &tick);
    if (nanoseconds(now) <= changed)
        nanosleep(&tick, NULL);
}

bool plait_path_exists(const char *path) {
    struct stat facts;
    return lstat(path, &facts) == 0 || !plait_error_is_about_path(errno);
}

bool plait_path_is_absent(const char *path) {
    return !plait_path_exists(path) && errno == ENOENT;
}

bool plait_path_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool plait_path_is_forbidden(const char *path) {
    return access(path, R_OK) != 0 && (errno == EACCES || errno == EPERM);
}

const char *plait_path_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *plait_path_last_name(const char *path) {
    const char *name = path + plait_path_trimmed_length(path);
    while (name > path && name[-1] != '/')
        name--;
    return name;
}

void plait_path_append(plait_text *text, const char *folder, const char *path) {
    plait_text_format(text, "%s%s", *path == '/' ? "" : folder, path);
}

size_t plait_path_trimmed_length(const char *path) {
    size_t length = strlen(path);
    while (length > 1 && path[length - 1] == '/')
        length--;
    return length;
}

static void name_parent(const char *path, char parent[PATH_MAX]) {
    snprintf(parent, PATH_MAX, "%.*s.", (int)(plait_path_name(path) - path), path);
}

plait_status plait_path_sync_name(const char *path) {
    char parent[PATH_MAX];
    name_parent(path, parent);
    int descriptor = open(parent, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int cause = descriptor < 0 || fsync(descriptor) != 0 ? errno : 0;
    if (descriptor >= 0)
        close(descriptor);
    /* Ignore a folder that cannot be read, and a file system that cannot sync folders. */
    return cause == 0 || cause == EACCES || cause == EINVAL
               ? PLAIT_OK
               : plait_fail_system(cause, "write", path);
}

static int remove_entry(const char *path, const struct stat *facts, int kind, struct FTW *place) {
    (void)facts, (void)kind, (void)place;
    remove(path);
    return 0;
}

void plait_path_remove_tree(const char *path) {
    nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

char *plait_path_resolve(const char *path) {
    char resolved[PATH_MAX];
    return plait_copy_string(realpath(path, resolved) ? resolved : path);
}

static bool resolve_parent(const char *path, char resolved[PATH_MAX]) {
    char parent[PATH_MAX];
    name_parent(path, parent);
    return realpath(parent, resolved) != NULL;
}

plait_status plait_path_resolve_folder(const char *path, char **resolved) {
    char parent[PATH_MAX], whole[2 * PATH_MAX];
    bool found = resolve_parent(path, parent);
    *resolved = NULL;
    if (!found && !plait_error_is_about_path(errno))
        return plait_fail_system(errno, "find the folder of", path);
    if (found)
        snprintf(whole, sizeof whole, "%s%s%s", parent, parent[1] ? "/" : "",
                 plait_path_name(path));
    *resolved = plait_copy_string(found ? whole : path);
    return *resolved ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

bool plait_path_is_within(const char *path, plait_path_facts folder) {
    char above[PATH_MAX];
    if (!resolve_parent(path, above))
        return !plait_error_is_about_path(errno);
    for (char *slash = strchr(above, '\0'); slash; slash = strrchr(above, '/')) {
        *slash = '\0';
        plait_path_facts facts;
        if (plait_path_examine(*above ? above : "/", &facts) != PLAIT_OK ||
            (facts.device == folder.device && facts.inode == folder.inode))
            return true;
    }
    return false;
}

plait_status plait_path_make_parents(const char *path) {
    char *folder = plait_copy_string(path);
    if (!folder)
        return PLAIT_ERROR_MEMORY;
    folder[plait_path_trimmed_length(folder)] = '\0';
    plait_status status = PLAIT_OK;
    for (char *slash = folder; status == PLAIT_OK && *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(folder, 0777) != 0 && errno != EEXIST)
            status = plait_fail_system(errno, "make the folder", folder);
        *slash = '/';
    }
    plait_free(folder);
    return status;
}
