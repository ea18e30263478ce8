#include "recording/json.h"

#include <errno.h>
#include <stdarg.h>

/* When memory runs out, jansson reports a syntax error or nothing at all; errno shows the real
 * cause. */
plait_status plait_json_parse(const char *text, json_t **json) {
    json_error_t error;
    errno = 0;
    *json = json_loads(text, JSON_REJECT_DUPLICATES, &error);
    if (!*json && errno == ENOMEM)
        return PLAIT_JSON_OUT_OF_MEMORY;
    return *json ? PLAIT_OK : PLAIT_FAIL(PLAIT_ERROR_DATA, "line %d: %s", error.line, error.text);
}

plait_status plait_json_unpack(json_t *json, const char *format, ...) {
    json_error_t error;
    va_list places;
    va_start(places, format);
    int failed = json_vunpack_ex(json, &error, 0, format, places);
    va_end(places);
    if (failed && json_error_code(&error) == json_error_out_of_memory)
        return PLAIT_JSON_OUT_OF_MEMORY;
    return failed ? PLAIT_FAIL(PLAIT_ERROR_DATA, "%s", error.text) : PLAIT_OK;
}

json_t *plait_json_append(json_t *list, json_t *item) {
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

json_t *plait_json_set(json_t *object, const char *key, json_t *item) {
    if (json_object_set_new(object, key, item) == 0)
        return object;
    json_decref(object);
    return NULL;
}

int plait_json_append_piece(const char *piece, size_t bytes, void *text) {
    plait_text_append_bytes(text, piece, bytes);
    return 0;
}
