/* The checksum of samples: the hash of the hashes of their 1 MiB blocks, so that each block can be
 * hashed alone. The last block may be short. */
#ifndef PLAIT_FORMATS_CHECKSUM_H
#define PLAIT_FORMATS_CHECKSUM_H

#include "base/hash.h"

enum {
    PLAIT_CHECKSUM_BLOCK_BYTES = 1 << 20
};

typedef struct plait_checksum {
    plait_hasher *block, *blocks;
    int64_t bytes;
    plait_digest first_block; /* known once the checksum is finished */
} plait_checksum;

/* Takes a struct of zeros. Release it even after a failure. */
plait_status plait_checksum_start(plait_checksum *checksum);
void plait_checksum_add(plait_checksum *checksum, const void *bytes, size_t count);
plait_digest plait_checksum_finish(plait_checksum *checksum);
void plait_checksum_release(plait_checksum *checksum);

#endif
