/* A private folder for another program, or the loader, to work in. */
#ifndef PLAIT_BASE_TEMPORARY_H
#define PLAIT_BASE_TEMPORARY_H

#include "base/text.h"

/* Makes a folder that only this user can enter: in TMPDIR, unless others could replace it there,
 * else in /tmp. `path` must be empty. */
plait_status plait_temporary_folder_create(plait_text *path);

/* Removes the folder with what is in it, if it was made, and releases `path`. */
void plait_temporary_folder_release(plait_text *path);

#endif
