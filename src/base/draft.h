/* Atomic output. A draft is a file or folder that is written under a temporary name,
 * plait-XXXX.partial, and renamed (published) when it is complete. Errors name the final path. */
#ifndef PLAIT_BASE_DRAFT_H
#define PLAIT_BASE_DRAFT_H

#include "base/text.h"

typedef struct plait_draft plait_draft;

plait_status plait_draft_create(const char *path, plait_draft **draft);

/* Creates a draft with mode 0600. */
plait_status plait_draft_create_private(const char *path, plait_draft **draft);

/* Creates a draft file or folder inside the folder `place`, which ends with a slash. */
plait_status plait_draft_create_in(const char *place, const char *path, bool folder,
                                   plait_draft **draft);

/* The draft's temporary path. */
const char *plait_draft_temporary(const plait_draft *draft);

/* Opens a draft that another process created. By default, releasing it does not remove it. */
plait_status plait_draft_reopen(const char *path, const char *temporary, plait_draft **draft);

/* Sets whether plait_draft_release leaves the temporary file in place. */
void plait_draft_keep(plait_draft *draft, bool kept);

/* Writes to the file `name` in a draft folder, creating it and its parent folders as needed. `name`
 * is trusted, so it must never come from an input file. Threads may write concurrently. */
plait_status plait_draft_write_within(plait_draft *draft, const char *name, int64_t offset,
                                      const void *bytes, size_t count);

/* Like plait_draft_write_within, but replaces the file's whole contents. */
plait_status plait_draft_put_within(plait_draft *draft, const char *name, const void *bytes,
                                    size_t count);

/* Writes all `count` bytes or fails. */
plait_status plait_draft_write(plait_draft *draft, int64_t offset, const void *bytes, size_t count);

/* Makes a file end after `bytes`. */
plait_status plait_draft_truncate(plait_draft *draft, int64_t bytes);

/* Flushes the draft to disk (fsync). Other threads may write meanwhile. */
plait_status plait_draft_sync(plait_draft *draft);

/* Gives the file its name, atomically. Without `replace`, a file of that name is
 * PLAIT_ERROR_EXISTS. Sync first, unless a crash may leave the file damaged. A folder replaces
 * only an empty one. */
plait_status plait_draft_publish(plait_draft *draft, bool replace);

/* Undoes plait_draft_publish: renames the file back to its temporary name. */
void plait_draft_retract(plait_draft *draft);

/* Removes the file, unless it was published or is kept. */
void plait_draft_release(plait_draft *draft);

/* Makes a new file of these bytes in one call, with no sync. */
plait_status plait_draft_save(const char *path, const void *bytes, size_t count);

/* Backs up the file that a draft is about to replace as plait-XXXX.partial.old, so that it can be
 * restored. `*backup` gets that name, or stays empty if nothing is at `path`. Unless `vacate` is
 * set, the backup is a hard link where possible, so that `path` is never missing. */
plait_status plait_backup_create(const char *path, bool vacate, plait_text *backup);

/* These restore or delete the backup, and release `backup`. After a failure the backup remains. */
void plait_backup_restore(const char *path, plait_text *backup);
void plait_backup_discard(plait_text *backup);

#endif
