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

#endif
