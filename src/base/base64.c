#include "base/base64.h"

#include <string.h>

enum {
    PADDING = 64
};

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";

void plait_base64_append(plait_text *text, const void *bytes, size_t count) {
    for (size_t at = 0; at < count; at += 3) {
        uint32_t bits = 0;
        char group[4];
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < count ? ((const unsigned char *)bytes)[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            group[i] = digits[at + i <= count ? bits >> (18 - 6 * i) & 63 : PADDING];
        plait_text_append_bytes(text, group, sizeof group);
    }
}

bool plait_base64_decode(const char *text, unsigned char *bytes, size_t count) {
    for (size_t at = 0; at < count; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 4; i++) {
            const char *digit = memchr(digits, text[at / 3 * 4 + i], PADDING + 1);
            if (!digit || (digit - digits == PADDING) != (at + i > count))
                return false;
            bits = bits << 6 | (uint32_t)(digit - digits) % PADDING;
        }
        for (size_t i = 0; i < 3 && at + i < count; i++)
            bytes[at + i] = (unsigned char)(bits >> (16 - 8 * i));
    }
    return true;
}
