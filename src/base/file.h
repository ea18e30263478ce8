/* Reading files. Every error names the path. */
#ifndef PLAIT_BASE_FILE_H
#define PLAIT_BASE_FILE_H

#include "base/text.h"

/* A regular file that is open for reading. */
typedef struct plait_file plait_file;

plait_status plait_file_open(const char *path, plait_file **file);
void plait_file_close(plait_file *file);

/* The size at the time when the file was opened. */
int64_t plait_file_size(const plait_file *file);

/* Reads all `count` bytes or fails. Several threads may read concurrently. */
plait_status plait_file_read(const plait_file *file, int64_t offset, void *bytes, size_t count);

/* Appends a whole file to `text`, refusing one of more than `limit` bytes. */
plait_status plait_file_load(const char *path, int64_t limit, plait_text *text);

/* Whether `path` belongs to this user, and nobody else can write it. */
bool plait_path_is_private(const char *path);

/* plait_file_load, provided that the file is private. The check is made on the open descriptor, so
 * nobody can swap the file between the check and the read. */
bool plait_file_load_private(const char *path, int64_t limit, plait_text *text);

#endif
