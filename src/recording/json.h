/* Using jansson, with its failures as Plait's. */
#ifndef PLAIT_RECORDING_JSON_H
#define PLAIT_RECORDING_JSON_H

#include "base/error.h"
#include "base/text.h"

#include <jansson.h>

#define PLAIT_JSON_OUT_OF_MEMORY PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for JSON")

/* json_loads and json_unpack, which tell a want of memory from PLAIT_ERROR_DATA. A key may not come
 * twice. */
plait_status plait_json_parse(const char *text, json_t **json);
plait_status plait_json_unpack(json_t *json, const char *format, ...);

/* These return the list or object with the item in it. If either is NULL, as when memory has run
 * out, both are released and NULL comes back. */
json_t *plait_json_append(json_t *list, json_t *item);
json_t *plait_json_set(json_t *object, const char *key, json_t *item);

/* For json_dump_callback, with a plait_text. */
int plait_json_append_piece(const char *piece, size_t bytes, void *text);

#endif
