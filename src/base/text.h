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

/* Never NULL. */
const char *plait_text_string(const plait_text *text);

/* Leaves the text empty and usable. */
void plait_text_release(plait_text *text);

bool plait_starts_with(const char *string, const char *start);

/* Letter case is ASCII's. */
bool plait_equal_ignoring_case(const char *a, const char *b);
bool plait_ends_with_ignoring_case(const char *string, const char *ending);

/* Replaces control characters and invalid UTF-8 with '?', in place, so that text from a file is
 * safe on a terminal and in JSON. */
void plait_make_printable(char *string);

/* Finds what a misspelt word was meant to be: set `word`, offer each candidate, and read `best`,
 * which stays NULL if none is close. */
typedef struct plait_suggestion {
    const char *word;
    const char *best;
    size_t distance;
} plait_suggestion;

void plait_suggestion_offer(plait_suggestion *suggestion, const char *candidate);

#endif
