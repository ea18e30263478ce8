/* A file that gets its name only when it is complete. Until then it is plait-XXXX.partial, in the
 * same folder. Every error names the final path. */
#ifndef PLAIT_BASE_DRAFT_H
#define PLAIT_BASE_DRAFT_H

#include <plait/status.h>

typedef struct plait_draft plait_draft;

plait_status plait_draft_create(const char *path, plait_draft **draft);

/* Writes all `count` bytes or fails. */
plait_status plait_draft_write(plait_draft *draft, int64_t offset, const void *bytes, size_t count);

/* Puts what was written on the disk. */
plait_status plait_draft_sync(plait_draft *draft);

/* Gives the file its name, atomically. Without `replace`, a file of that name is
 * PLAIT_ERROR_EXISTS. Sync first, unless a crash may leave the file damaged. */
plait_status plait_draft_publish(plait_draft *draft, bool replace);

/* Removes the file, unless it was published. */
void plait_draft_release(plait_draft *draft);

/* Makes a new file of these bytes in one call, with no sync. */
plait_status plait_draft_save(const char *path, const void *bytes, size_t count);

#endif
