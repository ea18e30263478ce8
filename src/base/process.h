/* Running another program. */
#ifndef PLAIT_BASE_PROCESS_H
#define PLAIT_BASE_PROCESS_H

#include "base/text.h"

/* Runs `arguments`, which ends with NULL, and waits for it. The first is looked for on PATH, and no
 * shell is involved. What it prints is appended to `output`, and `result` is its exit status, or
 * 128 plus the signal that ended it. A program that does not exist is PLAIT_ERROR_NOT_FOUND. */
plait_status plait_process_run(const char *const *arguments, plait_text *output, int *result);

#endif
