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
    int64_t bytes, ended;     /* in all, and in the blocks that were hashed */
    plait_digest first_block; /* known once the checksum is finished */
    plait_digest latest_block;
    plait_pool *pool; /* NULL, or threads that may help; it is borrowed */

    /* For a part of the samples, these may be set before any is added. */
    plait_text *listing; /* gets the hash of each block, as text */
    int64_t skipped;     /* bytes that are yet to be passed over */
    int64_t limit;       /* the most bytes to take after those; 0: all */
} plait_checksum;

/* Takes a struct of zeros. Release it even after a failure. */
plait_status plait_checksum_start(plait_checksum *checksum);
void plait_checksum_add(plait_checksum *checksum, const void *bytes, size_t count);

/* In place of adding samples: takes the listing of a part, which ends at byte `stop`. */
plait_status plait_checksum_add_listing(plait_checksum *checksum, const char *listing,
                                        int64_t stop);

/* Likewise, for a listing of whole blocks. */
plait_status plait_checksum_add_blocks(plait_checksum *checksum, const char *listing);
plait_digest plait_checksum_finish(plait_checksum *checksum);
void plait_checksum_release(plait_checksum *checksum);

#endif
