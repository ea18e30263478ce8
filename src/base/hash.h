/* XXH3 with 128 bits: a fast hash, which is not cryptographic. */
#ifndef PLAIT_BASE_HASH_H
#define PLAIT_BASE_HASH_H

#include <plait/status.h>

/* In XXH3's canonical order, most significant byte first. */
typedef struct plait_digest {
    unsigned char bytes[16];
} plait_digest;

typedef struct plait_digest_text {
    char text[33];
} plait_digest_text;

plait_digest plait_hash(const void *bytes, size_t count);
plait_digest_text plait_digest_format(plait_digest digest);

/* Whether `text` starts as plait_digest_format would write it. */
bool plait_digest_parse(const char *text, plait_digest *digest);

/* Whether `text` is what plait_digest_format gives. */
bool plait_digest_is(plait_digest digest, const char *text);

/* The same hash, of bytes that come in pieces. */
typedef struct plait_hasher plait_hasher;

plait_status plait_hasher_create(plait_hasher **hasher);
void plait_hasher_add(plait_hasher *hasher, const void *bytes, size_t count);

/* The hash of what was added; the hasher then starts afresh. */
plait_digest plait_hasher_finish(plait_hasher *hasher);
void plait_hasher_release(plait_hasher *hasher);

#endif
