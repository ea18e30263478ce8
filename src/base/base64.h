/* Base64, as RFC 4648 has it, with padding. */
#ifndef PLAIT_BASE_BASE64_H
#define PLAIT_BASE_BASE64_H

#include "base/text.h"

static inline size_t plait_base64_length(size_t bytes) {
    return (bytes + 2) / 3 * 4;
}

void plait_base64_append(plait_text *text, const void *bytes, size_t count);

/* Decodes `count` bytes, for which `text` must have enough digits. Returns false for a bad
 * digit. */
bool plait_base64_decode(const char *text, unsigned char *bytes, size_t count);

#endif
