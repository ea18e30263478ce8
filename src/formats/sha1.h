/* SHA-1, which SpikeGLX and mtscomp keep of their files. It needs PLAIT_HAVE_NETTLE. */
#ifndef PLAIT_FORMATS_SHA1_H
#define PLAIT_FORMATS_SHA1_H

#include <nettle/sha1.h>
#include <nettle/version.h>
#include <stdio.h>

typedef struct sha1_ctx plait_sha1;

typedef struct plait_sha1_text {
    char text[2 * SHA1_DIGEST_SIZE + 1]; /* in lower case */
} plait_sha1_text;

static inline plait_sha1 plait_sha1_start(void) {
    plait_sha1 hash = {0};
    sha1_init(&hash);
    return hash;
}

static inline void plait_sha1_add(plait_sha1 *hash, const void *bytes, size_t count) {
    sha1_update(hash, count, bytes);
}

static inline plait_sha1_text plait_sha1_finish(plait_sha1 hash) {
    uint8_t digest[SHA1_DIGEST_SIZE];
#if NETTLE_VERSION_MAJOR < 4
    sha1_digest(&hash, sizeof digest, digest);
#else
    sha1_digest(&hash, digest);
#endif
    plait_sha1_text digits;
    for (size_t i = 0; i < sizeof digest; i++)
        snprintf(digits.text + 2 * i, 3, "%02x", digest[i]);
    return digits;
}

#endif
