/* Examining and manipulating paths. Symbolic links are followed unless a function says
 * otherwise. */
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
    uint64_t written, changed; /* the modification and status-change times, in nanoseconds */
} plait_path_facts;

/* stat(). An absent or forbidden path gives PLAIT_PATH_NOTHING; an I/O error is a failure. */
plait_status plait_path_examine(const char *path, plait_path_facts *facts);

/* Like plait_path_examine, but an I/O error also gives PLAIT_PATH_NOTHING. */
plait_path_facts plait_path_inspect(const char *path);

/* Files get their times from a clock that ticks every few milliseconds. This waits, for one tick at
 * most, until any further change would get a later time than `changed`. */
void plait_path_wait_past(uint64_t changed);

/* Whether the name is taken, even by a dangling link. An I/O error also gives true, so that the
 * caller opens the file and reports the error, and does not silently go on without it. */
bool plait_path_exists(const char *path);

/* Whether the name certainly does not exist (ENOENT). Any other error gives false. */
bool plait_path_is_absent(const char *path);

/* Whether both exist and are one file, under whatever names or links. */
bool plait_path_same_file(const char *a, const char *b);

/* Whether this user lacks the permission to read it. */
bool plait_path_is_forbidden(const char *path);

/* The part after the last slash. */
const char *plait_path_name(const char *path);

/* Like plait_path_name, but for "a/b/" it gives "b/", not "". */
const char *plait_path_last_name(const char *path);

/* Appends `path`, after `folder` unless it is absolute. `folder` is empty, or ends with a slash. */
void plait_path_append(plait_text *text, const char *folder, const char *path);

/* The length of the path without trailing slashes, which a shell adds to a folder's name. */
size_t plait_path_trimmed_length(const char *path);

/* Syncs the folder that contains `path`, so that a rename to that name survives a crash. */
plait_status plait_path_sync_name(const char *path);

/* Makes the folders above `path` that do not exist. */
plait_status plait_path_make_parents(const char *path);

/* Removes a file, or a folder and its contents, ignoring errors. It follows no link. */
void plait_path_remove_tree(const char *path);

/* realpath(), or a copy of the path if that fails. Free it with plait_free. NULL without memory. */
char *plait_path_resolve(const char *path);

/* Like plait_path_resolve, but resolves only the parent folder, so the path need not exist. A link
 * keeps its own name, because formats look for their other files beside it. Fails on an I/O
 * error. */
plait_status plait_path_resolve_folder(const char *path, char **resolved);

/* Whether `folder` is an ancestor of `path`, which need not exist. An I/O error gives true. */
bool plait_path_is_within(const char *path, plait_path_facts folder);

#endif
