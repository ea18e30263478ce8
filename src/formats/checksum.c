#include "formats/checksum.h"

#include "base/error.h"
#include "base/integer.h"

#include <string.h>

enum {
    LARGEST_BATCH = 64 /* the most blocks to hash in one parallel loop */
};

plait_status plait_checksum_start(plait_checksum *checksum) {
    PLAIT_TRY(plait_hasher_create(&checksum->block));
    return plait_hasher_create(&checksum->blocks);
}

static void end_block(plait_checksum *checksum, plait_digest digest) {
    plait_hasher_add(checksum->blocks, digest.bytes, sizeof digest.bytes);
    checksum->ended = checksum->bytes;
    checksum->latest_block = digest;
    if (checksum->bytes <= PLAIT_CHECKSUM_BLOCK_BYTES)
        checksum->first_block = digest;
    if (checksum->listing)
        plait_text_append(checksum->listing, plait_digest_format(digest).text);
}

typedef struct batch {
    const char *blocks;
    plait_digest digests[LARGEST_BATCH];
} batch;

static void hash_block(void *context, int64_t index) {
    batch *self = context;
    self->digests[index] =
        plait_hash(self->blocks + index * PLAIT_CHECKSUM_BLOCK_BYTES, PLAIT_CHECKSUM_BLOCK_BYTES);
}

/* These two hash a prefix of `bytes`, and return its length. */

static int64_t add_whole_blocks(plait_checksum *checksum, const char *bytes, int64_t count) {
    batch work = {.blocks = bytes};
    int64_t blocks = plait_min(count / PLAIT_CHECKSUM_BLOCK_BYTES, LARGEST_BATCH);
    plait_pool_run(checksum->pool, blocks, hash_block, &work);
    for (int64_t i = 0; i < blocks; i++) {
        checksum->bytes += PLAIT_CHECKSUM_BLOCK_BYTES;
        end_block(checksum, work.digests[i]);
    }
    return blocks * PLAIT_CHECKSUM_BLOCK_BYTES;
}

static int64_t add_within_block(plait_checksum *checksum, const char *bytes, int64_t count) {
    int64_t room = PLAIT_CHECKSUM_BLOCK_BYTES - checksum->bytes % PLAIT_CHECKSUM_BLOCK_BYTES;
    int64_t taken = plait_min(room, count);
    plait_hasher_add(checksum->block, bytes, (size_t)taken);
    checksum->bytes += taken;
    if (taken == room)
        end_block(checksum, plait_hasher_finish(checksum->block));
    return taken;
}

void plait_checksum_add(plait_checksum *checksum, const void *bytes, size_t count) {
    int64_t done = plait_min(checksum->skipped, (int64_t)count), stop = (int64_t)count;
    checksum->skipped -= done;
    if (checksum->limit > 0)
        stop = plait_min(stop, done + checksum->limit - checksum->bytes);
    while (done < stop) {
        bool whole = checksum->pool && checksum->bytes % PLAIT_CHECKSUM_BLOCK_BYTES == 0 &&
                     stop - done >= PLAIT_CHECKSUM_BLOCK_BYTES;
        done += (whole ? add_whole_blocks : add_within_block)(checksum, (const char *)bytes + done,
                                                              stop - done);
    }
}

plait_status plait_checksum_add_listing(plait_checksum *checksum, const char *listing,
                                        int64_t stop) {
    for (plait_digest digest; checksum->bytes < stop && plait_digest_parse(listing, &digest);
         listing += 2 * sizeof digest.bytes) {
        checksum->bytes = plait_min(checksum->bytes + PLAIT_CHECKSUM_BLOCK_BYTES, stop);
        end_block(checksum, digest);
    }
    if (checksum->bytes != stop || *listing)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a part does not have one hash for each block");
    return PLAIT_OK;
}

plait_status plait_checksum_add_blocks(plait_checksum *checksum, const char *listing) {
    int64_t blocks = (int64_t)(strlen(listing) / (2 * sizeof(plait_digest)));
    return plait_checksum_add_listing(checksum, listing,
                                      checksum->bytes + blocks * PLAIT_CHECKSUM_BLOCK_BYTES);
}

plait_digest plait_checksum_finish(plait_checksum *checksum) {
    if (checksum->bytes > checksum->ended)
        end_block(checksum, plait_hasher_finish(checksum->block));
    return plait_hasher_finish(checksum->blocks);
}

void plait_checksum_release(plait_checksum *checksum) {
    plait_hasher_release(checksum->block);
    plait_hasher_release(checksum->blocks);
}
