/* Results kept on disk between runs, in PLAIT_CACHE_DIR, else $XDG_CACHE_HOME/plait, else
 * ~/.cache/plait.
 *
 * Nothing here fails: an entry that is damaged, foreign or cannot be written is a miss. Entries may
 * be machine code, so a folder that anyone else can write is not used. Any number of threads and
 * processes may share the cache. */
#ifndef PLAIT_BASE_CACHE_H
#define PLAIT_BASE_CACHE_H

#include "base/hash.h"
#include "base/text.h"

/* `kind`, such as "kernel", is the file's extension. `key` is the hash of everything that the entry
 * depends on. `bytes` must be empty, and stays so on a miss. */
bool plait_cache_load(const char *kind, plait_digest key, plait_text *bytes);
void plait_cache_store(const char *kind, plait_digest key, const void *bytes, size_t count);

#endif
