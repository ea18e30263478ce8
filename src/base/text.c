#include "base/text.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/number.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

/* Makes room for `count` more bytes and a NUL. */
static bool reserve(plait_text *text, size_t count) {
    if (text->failed)
        return false;
    if (count < text->capacity - text->length)
        return true;
    size_t capacity = (text->length + count) / 4 * 5 + 64;
    char *data = plait_reallocate(text->data, capacity, 1);
    if (!data) {
        text->failed = true;
        return false;
    }
    text->data = data;
    text->capacity = capacity;
    return true;
}

void plait_text_append_bytes(plait_text *text, const void *bytes, size_t count) {
    if (!reserve(text, count))
        return;
    if (count > 0)
        memcpy(text->data + text->length, bytes, count);
    text->length += count;
    text->data[text->length] = '\0';
}

void plait_text_append(plait_text *text, const char *string) {
    plait_text_append_bytes(text, string, strlen(string));
}

void plait_text_format_list(plait_text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    int count = plait_format_list(NULL, 0, format, arguments);
    if (count < 0)
        text->failed = true;
    else if (reserve(text, (size_t)count))
        text->length +=
            (size_t)plait_format_list(text->data + text->length, (size_t)count + 1, format, again);
    va_end(again);
}

void plait_text_format(plait_text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    plait_text_format_list(text, format, arguments);
    va_end(arguments);
}

plait_status plait_text_status(const plait_text *text) {
    return text->failed ? PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for text") : PLAIT_OK;
}

const char *plait_text_string(const plait_text *text) {
    return text->data ? text->data : "";
}

void plait_text_release(plait_text *text) {
    plait_free(text->data);
    *text = (plait_text){0};
}

plait_status plait_text_convert(plait_text *text, const char *to, const char *from,
                                const void *bytes, size_t count) {
    iconv_t converter = iconv_open(to, from);
    if ((intptr_t)converter == -1)
        return plait_fail_system(errno, "convert text from", from);
    char *next = (char *)bytes;
    bool valid = true;
    while (valid && count > 0) {
        char piece[1024], *end = piece;
        size_t room = sizeof piece;
        valid = iconv(converter, &next, &count, &end, &room) != (size_t)-1 || errno == E2BIG;
        plait_text_append_bytes(text, piece, (size_t)(end - piece));
    }
    iconv_close(converter);
    PLAIT_TRY(plait_text_status(text));
    return valid ? PLAIT_OK : PLAIT_FAIL(PLAIT_ERROR_DATA, "the text is not %s", from);
}

plait_status plait_require_utf8(const char *string) {
    plait_text valid = {0};
    plait_status status = plait_text_convert(&valid, "UTF-8", "UTF-8", string, strlen(string));
    size_t line = 1;
    for (size_t i = 0; i < valid.length; i++)
        line += string[i] == '\n' || (string[i] == '\r' && string[i + 1] != '\n');
    plait_text_release(&valid);
    if (status == PLAIT_ERROR_DATA)
        return PLAIT_FAIL(status, "line %zu is not UTF-8: save the file in that encoding", line);
    return status;
}

bool plait_starts_with(const char *string, const char *start) {
    return strncmp(string, start, strlen(start)) == 0;
}

bool plait_equal_ignoring_case(const char *a, const char *b) {
    for (; *a && plait_to_lower(*a) == plait_to_lower(*b); a++)
        b++;
    return plait_to_lower(*a) == plait_to_lower(*b);
}

bool plait_ends_with_ignoring_case(const char *string, const char *ending) {
    size_t length = strlen(string), ending_length = strlen(ending);
    return length >= ending_length &&
           plait_equal_ignoring_case(string + length - ending_length, ending);
}

/* The length of the printable character at `bytes`, or 0 if there is none. */
static size_t printable_length(const unsigned char *bytes) {
    if (bytes[0] < 0x80)
        return bytes[0] >= 0x20 && bytes[0] != 0x7F;
    if (bytes[0] < 0xC2 || bytes[0] > 0xF4)
        return 0;
    size_t length = bytes[0] < 0xE0 ? 2 : bytes[0] < 0xF0 ? 3 : 4;
    uint32_t code = bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (bytes[i] & 0x3FU);
    }
    static const uint32_t least[] = {[2] = 0xA0, [3] = 0x800, [4] = 0x10000};
    bool surrogate = code >= 0xD800 && code <= 0xDFFF;
    /* Line separators and bidirectional controls, which could disguise the text. */
    bool reorders = (code >= 0x2028 && code <= 0x202E) || (code >= 0x2066 && code <= 0x2069);
    return code >= least[length] && code <= 0x10FFFF && !surrogate && !reorders ? length : 0;
}

void plait_make_printable(char *string) {
    while (*string) {
        size_t length = printable_length((const unsigned char *)string);
        if (length == 0)
            *string++ = '?';
        string += length;
    }
}
