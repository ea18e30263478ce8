/* The file OUT.partial/plait-state: entries of JSON, of which a crash can spoil only the last.
 *
 * Each is a line: a digest, a space, and the JSON. The digest is that of the line as it would be
 * with the previous line's digest, or zeros, in its place. docs/guarantees.md lists the members. */
#ifndef PLAIT_PIPELINE_RESUME_JOURNAL_H
#define PLAIT_PIPELINE_RESUME_JOURNAL_H

#include "base/draft.h"
#include "base/file.h"
#include "base/hash.h"

#include <jansson.h>

#define PLAIT_JOURNAL_NAME "plait-state"

/* All zero, and then plait_journal_locate, gives one that starts anew if it is not read. */
typedef struct plait_journal {
    plait_text path;
    plait_file *file;
    plait_draft *draft;
    int64_t bytes;       /* of the entries that were read or added */
    plait_digest latest; /* of the last of them */
} plait_journal;

plait_status plait_journal_locate(plait_journal *journal, const char *output);

/* The next entry, for json_decref; NULL if there is no file, or no further entry that is sound. */
plait_status plait_journal_read(plait_journal *journal, json_t **entry);

/* Takes over `entry`, where NULL means that memory ran out, and puts it on the disk. */
plait_status plait_journal_append(plait_journal *journal, json_t *entry);

/* Leaves the file, and a journal of zeros. */
void plait_journal_release(plait_journal *journal);

#endif
