/* Base64, as RFC 4648 has it, with padding. */
#ifndef PLAIT_BASE_BASE64_H
#define PLAIT_BASE_BASE64_H

#include "base/text.h"

static inline size_t plait_base64_length(size_t bytes) {
    return (bytes + 2) / 3 * 4;
}

void plait_base64_append(plait_text *text, const void *bytes, size_t count);

/* The text has as many digits as `count` bytes need. Returns whether they are sound. */
bool plait_base64_decode(const char *text, unsigned char *bytes, size_t count);

#endif
