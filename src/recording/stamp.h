/* Detecting changes to a recording's files from their metadata, without reading them through. */
#ifndef PLAIT_RECORDING_STAMP_H
#define PLAIT_RECORDING_STAMP_H

#include "base/hash.h"
#include "base/path.h"

/* A hash of files' metadata. It does not depend on their paths or their order. All zero means no
 * files. */
typedef struct plait_stamp {
    plait_digest contents; /* sizes and modification times, which `mv` and `cp -p` keep */
    plait_digest identity; /* inodes and change times, which no program can set */
} plait_stamp;

/* Does nothing unless `facts` describes a regular file. */
void plait_stamp_add_file(plait_stamp *stamp, plait_path_facts facts);

/* Adds the files in a folder, and in those below it. */
plait_status plait_stamp_add_folder(plait_stamp *stamp, const char *folder);

/* The size and time of each file in a folder tree, for a reader that opens its files one by one. A
 * zeroed snapshot passes every check. */
typedef struct plait_snapshot {
    struct plait_snapshot_file *files;
    size_t count, room;
    uint64_t latest; /* the latest change time of any file */
} plait_snapshot;

/* Release it even after a failure. */
plait_status plait_snapshot_take(plait_snapshot *snapshot, const char *folder);
void plait_snapshot_release(plait_snapshot *snapshot);

/* Fails if the file FOLDER/NAME has since been written, made or deleted. Call it after reading. */
plait_status plait_snapshot_check(const plait_snapshot *snapshot, const char *path);

/* Detects that a file of samples has changed since it was opened. Each read is followed by a check.
 * The system updates a file's time before it changes any byte, so a read that saw a new byte is
 * always followed by a check that sees a new time. */
typedef struct plait_watch plait_watch;

plait_status plait_watch_create(const char *path, plait_watch **watch);
void plait_watch_release(plait_watch *watch);

/* Fails if the file was overwritten, truncated or replaced. It passes if the file was moved,
 * deleted, linked, appended to or given other permissions. It usually costs one stat, and is
 * thread-safe. */
plait_status plait_watch_check(plait_watch *watch);

/* Whether a check has seen a change and accepted it. */
bool plait_watch_was_touched(const plait_watch *watch);

/* The hash of a few pieces from all over the file, as it was opened. */
plait_digest plait_watch_digest(const plait_watch *watch);

#endif
