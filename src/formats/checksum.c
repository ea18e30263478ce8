#include "formats/checksum.h"

#include "base/error.h"
#include "base/integer.h"

plait_status plait_checksum_start(plait_checksum *checksum) {
    PLAIT_TRY(plait_hasher_create(&checksum->block));
    return plait_hasher_create(&checksum->blocks);
}

static void end_block(plait_checksum *checksum) {
    plait_digest digest = plait_hasher_finish(checksum->block);
    plait_hasher_add(checksum->blocks, digest.bytes, sizeof digest.bytes);
    if (checksum->bytes <= PLAIT_CHECKSUM_BLOCK_BYTES)
        checksum->first_block = digest;
}

void plait_checksum_add(plait_checksum *checksum, const void *bytes, size_t count) {
    for (size_t done = 0; done < count;) {
        int64_t room = PLAIT_CHECKSUM_BLOCK_BYTES - checksum->bytes % PLAIT_CHECKSUM_BLOCK_BYTES;
        int64_t taken = plait_min(room, (int64_t)(count - done));
        plait_hasher_add(checksum->block, (const char *)bytes + done, (size_t)taken);
        checksum->bytes += taken;
        done += (size_t)taken;
        if (taken == room)
            end_block(checksum);
    }
}

plait_digest plait_checksum_finish(plait_checksum *checksum) {
    if (checksum->bytes % PLAIT_CHECKSUM_BLOCK_BYTES != 0)
        end_block(checksum);
    return plait_hasher_finish(checksum->blocks);
}

void plait_checksum_release(plait_checksum *checksum) {
    plait_hasher_release(checksum->block);
    plait_hasher_release(checksum->blocks);
}
