/* What the file system says of a recording's files, which shows a change without reading. */
#ifndef PLAIT_RECORDING_STAMP_H
#define PLAIT_RECORDING_STAMP_H

#include "base/hash.h"
#include "base/path.h"

/* Neither part depends on paths, or on the order of the files. All zero stands for no file. */
typedef struct plait_stamp {
    plait_digest contents; /* sizes and times of writing, which a move and `cp -p` keep */
    plait_digest identity; /* inodes and times of any change, which no program can set */
} plait_stamp;

/* Does nothing unless it is a file. */
void plait_stamp_add_file(plait_stamp *stamp, plait_path_facts facts);

/* Adds the files in a folder, and in those below it. */
plait_status plait_stamp_add_folder(plait_stamp *stamp, const char *folder);

/* The size and time of each file in a folder, and in those below it, for a reader that opens them
 * one by one. All zero is one that was never taken, and passes every check. */
typedef struct plait_snapshot {
    struct plait_snapshot_file *files;
    size_t count, room;
    uint64_t latest; /* change of any of them */
} plait_snapshot;

/* Release it even after a failure. */
plait_status plait_snapshot_take(plait_snapshot *snapshot, const char *folder);
void plait_snapshot_release(plait_snapshot *snapshot);

/* Fails if the file FOLDER/NAME has since been written, made or deleted. Call it after reading. */
plait_status plait_snapshot_check(const plait_snapshot *snapshot, const char *path);

#endif
