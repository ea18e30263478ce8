/* Running another program, and a private folder for it to work in. */
#ifndef PLAIT_BASE_PROCESS_H
#define PLAIT_BASE_PROCESS_H

#include "base/text.h"

/* Runs `arguments`, which ends with NULL, and waits for it. The first is looked for on PATH, and no
 * shell is involved. What it prints is appended to `output`, and `result` is its exit status, or
 * 128 plus the signal that ended it. A program that does not exist is PLAIT_ERROR_NOT_FOUND. */
plait_status plait_process_run(const char *const *arguments, plait_text *output, int *result);

/* Makes a folder that only this user can enter: in TMPDIR, unless others could replace it there,
 * else in /tmp. `path` must be empty. */
plait_status plait_temporary_folder_create(plait_text *path);

/* Removes the folder with the files in it, if it was made, and releases `path`. */
void plait_temporary_folder_release(plait_text *path);

#endif
