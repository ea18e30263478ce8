#include "base/hash.h"

#include "base/memory.h"

#include <string.h>

/* Compiled in, so that libplait needs nothing but the C library at run time. */
#define XXH_INLINE_ALL
#include <xxhash.h>

static const char digits[] = "0123456789abcdef";

struct plait_hasher {
    XXH3_state_t state;
};

static plait_digest canonical(XXH128_hash_t hash) {
    XXH128_canonical_t bytes;
    XXH128_canonicalFromHash(&bytes, hash);
    plait_digest digest;
    memcpy(digest.bytes, bytes.digest, sizeof digest.bytes);
    return digest;
}

plait_digest plait_hash(const void *bytes, size_t count) {
    return canonical(XXH3_128bits(bytes, count));
}

plait_digest_text plait_digest_format(plait_digest digest) {
    plait_digest_text hex = {{0}};
    for (size_t i = 0; i < sizeof digest.bytes; i++) {
        hex.text[2 * i] = digits[digest.bytes[i] >> 4];
        hex.text[2 * i + 1] = digits[digest.bytes[i] & 15];
    }
    return hex;
}

bool plait_digest_parse(const char *text, plait_digest *digest) {
    for (size_t i = 0; i < 2 * sizeof digest->bytes; i++) {
        const char *digit = memchr(digits, text[i], sizeof digits - 1);
        if (!digit)
            return false;
        digest->bytes[i / 2] =
            (unsigned char)((i % 2 ? digest->bytes[i / 2] << 4 : 0) | (digit - digits));
    }
    return true;
}

bool plait_digest_is(plait_digest digest, const char *text) {
    return strcmp(plait_digest_format(digest).text, text) == 0;
}

plait_status plait_hasher_create(plait_hasher **hasher) {
    *hasher = plait_allocate_aligned(sizeof **hasher);
    if (!*hasher)
        return PLAIT_ERROR_MEMORY;
    memset(*hasher, 0, sizeof **hasher);
    XXH3_128bits_reset(&(*hasher)->state);
    return PLAIT_OK;
}

void plait_hasher_add(plait_hasher *hasher, const void *bytes, size_t count) {
    XXH3_128bits_update(&hasher->state, bytes, count);
}

plait_digest plait_hasher_finish(plait_hasher *hasher) {
    plait_digest digest = canonical(XXH3_128bits_digest(&hasher->state));
    XXH3_128bits_reset(&hasher->state);
    return digest;
}

void plait_hasher_release(plait_hasher *hasher) {
    plait_free(hasher);
}
