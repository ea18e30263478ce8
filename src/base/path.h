/* What is at a path. Links are followed. */
#ifndef PLAIT_BASE_PATH_H
#define PLAIT_BASE_PATH_H

#include "base/text.h"

typedef enum plait_path_kind {
    PLAIT_PATH_NOTHING = 0,
    PLAIT_PATH_FILE,
    PLAIT_PATH_FOLDER,
    PLAIT_PATH_SPECIAL, /* a device, a pipe or a socket */
} plait_path_kind;

typedef struct plait_path_facts {
    plait_path_kind kind;
    uint64_t device, inode; /* the same for every name of one file */
    int64_t bytes;
    uint64_t written, changed; /* in nanoseconds: its latest write, and change of any kind */
} plait_path_facts;

/* Fails if the disk does. A path that is absent or forbidden is PLAIT_PATH_NOTHING. */
plait_status plait_path_examine(const char *path, plait_path_facts *facts);

/* Likewise, for where it does no harm to take a failure for PLAIT_PATH_NOTHING. */
plait_path_facts plait_path_inspect(const char *path);

/* Files get their times from a clock that ticks every few milliseconds. This waits, for one tick at
 * most, until any further change would get a later time than `changed`. */
void plait_path_wait_past(uint64_t changed);

/* A link counts, even one that leads nowhere. So does a name at which the disk fails: opening it
 * then says why, where doing without it would hide that. */
bool plait_path_exists(const char *path);

/* Whether the system says that nothing has that name, as against that it cannot tell. */
bool plait_path_is_absent(const char *path);

/* Whether both exist and are one file, under whatever names or links. */
bool plait_path_same_file(const char *a, const char *b);

/* Whether this user lacks the permission to read it. */
bool plait_path_is_forbidden(const char *path);

/* The part after the last slash. */
const char *plait_path_name(const char *path);

/* Likewise, but a folder's name may end with slashes, which it keeps. */
const char *plait_path_last_name(const char *path);

/* Appends `path`, after `folder` unless it is absolute. `folder` is empty, or ends with a slash. */
void plait_path_append(plait_text *text, const char *folder, const char *path);

/* Without the slashes at its end, which a shell adds to a folder's name. */
size_t plait_path_trimmed_length(const char *path);

/* Puts its folder's entry for it on the disk. */
plait_status plait_path_sync_name(const char *path);

/* Removes a file, or a folder with as much as can be of what is in it. It follows no link. */
void plait_path_remove_tree(const char *path);

/* A copy for plait_free, absolute and without links if the path exists; NULL without memory. */
char *plait_path_resolve(const char *path);

/* Likewise, but only the folder is resolved: a link keeps its name, by which a format finds the
 * files beside it, and the path need not exist. Fails if the disk does. */
plait_status plait_path_resolve_folder(const char *path, char **resolved);

/* Whether `folder` is somewhere above `path`, which need not exist. If the disk fails, it may be.
 */
bool plait_path_is_within(const char *path, plait_path_facts folder);

#endif
