/* Building and comparing text. Nothing here depends on the locale. */
#ifndef PLAIT_BASE_TEXT_H
#define PLAIT_BASE_TEXT_H

#include <plait/status.h>

#include <stdarg.h>

/* A growing string; all zero is an empty one. Once memory runs out, appending does nothing, so one
 * plait_text_status at the end covers every call. */
typedef struct plait_text {
    char *data; /* NULL, or `length` bytes and a NUL */
    size_t length, capacity;
    bool failed;
} plait_text;

void plait_text_append(plait_text *text, const char *string);
void plait_text_append_bytes(plait_text *text, const void *bytes, size_t count);

/* As printf in the C locale. */
void plait_text_format(plait_text *text, const char *format, ...) PLAIT_PRINTF(2, 3);
void plait_text_format_list(plait_text *text, const char *format, va_list arguments)
    PLAIT_PRINTF(2, 0);

plait_status plait_text_status(const plait_text *text);

/* The text as a C string, which is never NULL. */
const char *plait_text_string(const plait_text *text);

/* Leaves the text empty and usable. */
void plait_text_release(plait_text *text);

/* Appends `count` bytes, converted between two of iconv's encodings, such as "UTF-8" and "UCS-4LE".
 * Bytes that are invalid are PLAIT_ERROR_DATA, and what came before them has been appended. */
plait_status plait_text_convert(plait_text *text, const char *to, const char *from,
                                const void *bytes, size_t count);

/* Fails, naming the line, unless a string is UTF-8. */
plait_status plait_require_utf8(const char *string);

bool plait_starts_with(const char *string, const char *start);

static inline bool plait_is_digit(char character) {
    return character >= '0' && character <= '9';
}

/* The functions that follow know only ASCII's letter case. */
static inline int plait_to_lower(char letter) {
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

bool plait_equal_ignoring_case(const char *a, const char *b);
bool plait_ends_with_ignoring_case(const char *string, const char *ending);

/* Replaces control characters and invalid UTF-8 with '?', in place, so that text from a file is
 * safe on a terminal and in JSON. */
void plait_make_printable(char *string);

#endif
