/* Whether the disk will take what is to be written. */
#ifndef PLAIT_BASE_SPACE_H
#define PLAIT_BASE_SPACE_H

#include <plait/status.h>

/* Fails, in the name of `path`, if the file system of `folder` says that it has not that much. */
plait_status plait_space_check_free(const char *folder, int64_t bytes, const char *path);

/* Fails if this process may not write a file so large. */
plait_status plait_space_check_limit(int64_t bytes, const char *path);

#endif
