/* Wrappers for jansson that report its failures as a plait_status. */
#ifndef PLAIT_RECORDING_JSON_H
#define PLAIT_RECORDING_JSON_H

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>

#define PLAIT_JSON_OUT_OF_MEMORY PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for JSON")

/* Like json_loads and json_unpack, but they distinguish a lack of memory from bad JSON
 * (PLAIT_ERROR_DATA). Duplicate keys are an error. */
plait_status plait_json_parse(const char *text, json_t **json);
plait_status plait_json_unpack(json_t *json, const char *format, ...);

/* These add the item and return the list or object. If either argument is NULL, as after a lack of
 * memory, both are released and NULL is returned. */
json_t *plait_json_append(json_t *list, json_t *item);
json_t *plait_json_set(json_t *object, const char *key, json_t *item);

/* For json_dump_callback, with a plait_text. */
int plait_json_append_piece(const char *piece, size_t bytes, void *text);

#endif
