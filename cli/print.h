/* Quantities for people, and JSON for programs. */
#ifndef PLAIT_CLI_PRINT_H
#define PLAIT_CLI_PRINT_H

#include <plait/status.h>

#include <jansson.h>

typedef struct phrase {
    char text[32];
} phrase;

/* "231 MB" */
phrase say_bytes(double bytes);

/* "0.25 s", "3 min 20 s" or "2 h 5 min" */
phrase say_duration(double seconds);

/* Prints and releases `value`, which is NULL if memory ran out while it was built. */
plait_status print_json(json_t *value);

/* Returns `array` with `item` added. If either is NULL, both are released and NULL comes back. */
json_t *append_json(json_t *array, json_t *item);

#endif
