/* The journal, OUT.partial/plait-state: an append-only log of JSON entries, in which a crash can
 * damage only the last.
 *
 * Each entry is one line: a digest, a space, and the JSON. The digests form a hash chain: each is
 * the hash of its own line with the previous digest (zeros for the first) in its place.
 * docs/architecture/journal.md lists the members. */
#ifndef PLAIT_PIPELINE_RESUME_JOURNAL_H
#define PLAIT_PIPELINE_RESUME_JOURNAL_H

#include "base/draft.h"
#include "base/file.h"
#include "base/hash.h"

#include <jansson.h>

/* Zero it, and call plait_journal_locate. Appending continues after the entries that have been
 * read; if none were, it replaces the file. */
typedef struct plait_journal {
    plait_text path;
    plait_file *file;
    plait_draft *draft;
    int64_t bytes;       /* the length of the entries read or appended so far */
    plait_digest latest; /* the digest of the last of those entries */
} plait_journal;

plait_status plait_journal_locate(plait_journal *journal, const char *output);

/* Reads the next entry, for json_decref. It is NULL if there is no file, or no further intact
 * entry. */
plait_status plait_journal_read(plait_journal *journal, json_t **entry);

/* Appends `entry`, syncs the file, and releases the entry. A NULL entry is reported as a lack of
 * memory. */
plait_status plait_journal_append(plait_journal *journal, json_t *entry);

/* Zeroes the struct. The file stays on disk. */
void plait_journal_release(plait_journal *journal);

#endif
