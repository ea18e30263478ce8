/* The checksum of samples: the hash of the hashes of their 1 MiB blocks, so that each block can be
 * hashed alone. The last block may be short. */
#ifndef PLAIT_FORMATS_CHECKSUM_H
#define PLAIT_FORMATS_CHECKSUM_H

#include "base/hash.h"
#include "base/pool.h"
#include "base/text.h"

enum {
    PLAIT_CHECKSUM_BLOCK_BYTES = 1 << 20
};

typedef struct plait_checksum {
    plait_hasher *block, *blocks;
    int64_t bytes, ended;     /* the bytes added so far, and those of them in finished blocks */
    plait_digest first_block; /* known once the checksum is finished */
    plait_digest latest_block;
    plait_pool *pool; /* optional borrowed threads, to hash blocks in parallel */

    /* To hash only a part of the samples, set these before adding any. */
    plait_text *listing; /* gets the hash of each block, as text */
    int64_t skipped;     /* leading bytes that are still to be ignored */
    int64_t limit;       /* the most bytes to take after those; 0: all */
} plait_checksum;

/* `checksum` must be zeroed. Release it even after a failure. */
plait_status plait_checksum_start(plait_checksum *checksum);
void plait_checksum_add(plait_checksum *checksum, const void *bytes, size_t count);

/* Adds block hashes that were computed elsewhere (a `listing`) in place of their samples, which end
 * at byte `stop`. */
plait_status plait_checksum_add_listing(plait_checksum *checksum, const char *listing,
                                        int64_t stop);

/* Like plait_checksum_add_listing, where every listed block is full. */
plait_status plait_checksum_add_blocks(plait_checksum *checksum, const char *listing);
plait_digest plait_checksum_finish(plait_checksum *checksum);
void plait_checksum_release(plait_checksum *checksum);

#endif
