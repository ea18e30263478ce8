/* A file or folder that gets its name only when it is complete. Until then it is
 * plait-XXXX.partial, beside that name. Every error names the final path. */
#ifndef PLAIT_BASE_DRAFT_H
#define PLAIT_BASE_DRAFT_H

#include "base/text.h"

typedef struct plait_draft plait_draft;

plait_status plait_draft_create(const char *path, plait_draft **draft);

/* A file that no other user can ever open. */
plait_status plait_draft_create_private(const char *path, plait_draft **draft);

/* A file or a folder that is meanwhile in the folder `place`, which ends with a slash. */
plait_status plait_draft_create_in(const char *place, const char *path, bool folder,
                                   plait_draft **draft);

/* The name that it has meanwhile. */
const char *plait_draft_temporary(const plait_draft *draft);

/* Opens another process's draft, which is then kept. */
plait_status plait_draft_reopen(const char *path, const char *temporary, plait_draft **draft);

/* Says whether releasing is to leave it under its temporary name. */
void plait_draft_keep(plait_draft *draft, bool kept);

/* Writes to the file `name` within a folder, making it and the folders above it as needed. The
 * name is the program's own, never one from a file. Threads may write at once. */
plait_status plait_draft_write_within(plait_draft *draft, const char *name, int64_t offset,
                                      const void *bytes, size_t count);

/* Likewise, but these bytes become all of the file. */
plait_status plait_draft_put_within(plait_draft *draft, const char *name, const void *bytes,
                                    size_t count);

/* Writes all `count` bytes or fails. */
plait_status plait_draft_write(plait_draft *draft, int64_t offset, const void *bytes, size_t count);

/* Makes a file end after `bytes`. */
plait_status plait_draft_truncate(plait_draft *draft, int64_t bytes);

/* Puts what was written on the disk. Other threads may write meanwhile. */
plait_status plait_draft_sync(plait_draft *draft);

/* Gives the file its name, atomically. Without `replace`, a file of that name is
 * PLAIT_ERROR_EXISTS. Sync first, unless a crash may leave the file damaged. A folder replaces
 * only an empty one. */
plait_status plait_draft_publish(plait_draft *draft, bool replace);

/* Takes back the name that was published. */
void plait_draft_retract(plait_draft *draft);

/* Removes the file, unless it was published or is kept. */
void plait_draft_release(plait_draft *draft);

/* Makes a new file of these bytes in one call, with no sync. */
plait_status plait_draft_save(const char *path, const void *bytes, size_t count);

/* What a draft is about to replace stays whole as plait-XXXX.partial.old, so that it can be put
 * back. `*aside` gets that name, and stays empty if nothing is at the path. Unless `vacate` is set,
 * a file keeps its own name too, where the file system has links. */
plait_status plait_older_set_aside(const char *path, bool vacate, plait_text *aside);

/* One of these ends it, and releases `aside`. A failure leaves that name in place. */
void plait_older_restore(const char *path, plait_text *aside);
void plait_older_discard(plait_text *aside);

#endif
