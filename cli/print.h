/* Formatting quantities and messages as text, and building and printing JSON. */
#ifndef PLAIT_CLI_PRINT_H
#define PLAIT_CLI_PRINT_H

#include <plait/description.h>

#include <jansson.h>

typedef struct phrase {
    char text[32];
} phrase;

/* "231 MB" */
phrase say_bytes(double bytes);

/* "0.25 s", "3 min 20 s" or "2 h 5 min" */
phrase say_duration(double seconds);

/* Returns `text` with control characters replaced by '?'. The result is stored as this thread's
 * error message, so it overwrites that, and is valid until the next failure. */
const char *say_printable(const char *text);

typedef struct message {
    char text[1024]; /* as long as the library's longest */
} message;

/* Copies a message of the library, with each "option `raw`" in it written as the flag "--raw". */
message with_flags(const char *text);

/* Prints and releases `value`, which is NULL if memory ran out while it was built. */
plait_status print_json(json_t *value);

/* Like print_json, but with enough digits for each number to read back exactly. */
plait_status print_exact_json(json_t *value);

/* A list of numbers, with null for NaN, and a list of such lists. NULL if memory runs out. */
json_t *numbers_json(const double *values, int64_t count);
json_t *rows_json(const double *values, int64_t rows, int64_t columns);

/* The list of the channels' names. */
json_t *names_json(const plait_description *description);

/* These return the list or object with `item` in it. If either is NULL, both are released and NULL
 * comes back. */
json_t *append_json(json_t *array, json_t *item);
json_t *set_json(json_t *object, const char *key, json_t *item);

#endif
