#include "base/listing.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* At the end, errno is 0. */
static const struct dirent *next_entry(DIR *folder) {
    errno = 0;
    return readdir(folder);
}

static plait_status add_names(DIR *folder, const char *path, plait_listing *listing) {
    size_t capacity = 0;
    for (const struct dirent *entry; (entry = next_entry(folder));) {
        if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
            continue;
        if (listing->count == capacity) {
            capacity = 2 * capacity + 16;
            char **names =
                (char **)plait_reallocate((void *)listing->names, capacity, sizeof *names);
            if (!names)
                return PLAIT_ERROR_MEMORY;
            listing->names = names;
        }
        char *name = plait_copy_string(entry->d_name);
        if (!name)
            return PLAIT_ERROR_MEMORY;
        listing->names[listing->count++] = name;
    }
    return errno ? plait_fail_system(errno, "list", path) : PLAIT_OK;
}

static int compare_names(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

plait_status plait_listing_read(const char *folder, plait_listing *listing) {
    DIR *open = opendir(folder);
    if (!open)
        return plait_fail_system(errno, "list", folder);
    plait_status status = add_names(open, folder, listing);
    closedir(open);
    if (listing->count > 0)
        qsort((void *)listing->names, listing->count, sizeof *listing->names, compare_names);
    return status;
}

void plait_listing_release(plait_listing *listing) {
    for (size_t i = 0; i < listing->count; i++)
        plait_free(listing->names[i]);
    plait_free((void *)listing->names);
    *listing = (plait_listing){0};
}

/* Another letter case has the same length, so the path changes in place. */
static void respell(char *path) {
    if (!*path || plait_path_exists(path))
        return;
    char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    if (slash) {
        *slash = '\0';
        respell(path);
    }
    DIR *folder = opendir(!slash ? "." : *path ? path : "/");
    if (slash)
        *slash = '/';
    if (!folder)
        return;
    for (const struct dirent *entry; !plait_path_exists(path) && (entry = readdir(folder));)
        if (plait_equal_ignoring_case(entry->d_name, name))
            memcpy(name, entry->d_name, strlen(name) + 1);
    closedir(folder);
}

plait_status plait_listing_respell(plait_text *path) {
    PLAIT_TRY(plait_text_status(path));
    if (path->data)
        respell(path->data);
    return PLAIT_OK;
}

plait_status plait_listing_find(const char *folder, const char *name, plait_text *path) {
    plait_text_release(path);
    plait_text_format(path, "%s/%s", folder, name);
    return plait_listing_respell(path);
}
