#include "pipeline/spec/json.h"

#include "base/error.h"
#include "base/number.h"
#include "pipeline/spec/stages.h"

#include <math.h>
#include <string.h>

static void append_scalar(plait_text *text, const json_t *json) {
    double number = json_real_value(json);
    if (json_is_real(json) && !(number == 0 && signbit(number)))
        plait_text_append(text, plait_format_double(number).text);
    else if (json_dump_callback(json, plait_json_append_piece, text, JSON_ENCODE_ANY) != 0)
        text->failed = true;
}

/* The number of items in a list, or of members in an object. */
static size_t count_items(const json_t *json) {
    return json_array_size(json) + json_object_size(json);
}

static json_t *next_item(json_t *json, size_t index, void **iterator) {
    if (json_is_array(json))
        return json_array_get(json, index);
    *iterator = index ? json_object_iter_next(json, *iterator) : json_object_iter(json);
    return json_object_iter_value(*iterator);
}

static bool is_flat(json_t *json) {
    void *iterator = NULL;
    for (size_t i = 0; i < count_items(json); i++)
        if (count_items(next_item(json, i, &iterator)) > 0)
            return false;
    return true;
}

/* Keys are the library's own, and need no escapes. */
static void append_value(plait_text *text, json_t *json, int indent) {
    if (count_items(json) == 0) {
        append_scalar(text, json);
        return;
    }
    bool flat = is_flat(json);
    void *iterator = NULL;
    plait_text_append(text, json_is_array(json) ? "[" : "{");
    for (size_t i = 0; i < count_items(json); i++) {
        json_t *item = next_item(json, i, &iterator);
        if (flat)
            plait_text_append(text, i ? ", " : "");
        else
            plait_text_format(text, "%s\n%*s", i ? "," : "", indent + 2, "");
        if (iterator)
            plait_text_format(text, "\"%s\": ", json_object_iter_key(iterator));
        append_value(text, item, indent + 2);
    }
    if (!flat)
        plait_text_format(text, "\n%*s", indent, "");
    plait_text_append(text, json_is_array(json) ? "]" : "}");
}

plait_status plait_json_lay_out(json_t *json, char **text) {
    plait_text made = {0};
    append_value(&made, json, 0);
    json_decref(json);
    if (made.failed)
        plait_text_release(&made);
    *text = made.data;
    return *text ? PLAIT_OK : PLAIT_JSON_OUT_OF_MEMORY;
}

plait_status plait_json_check_keys(json_t *json, const char *what, const char *const *keys) {
    if (!json_is_object(json))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s must be a JSON object", what);
    int count = 0;
    while (keys[count])
        count++;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(json, key, value) {
        int index = 0;
        PLAIT_TRY(plait_find_name("field", key, keys, count, &index));
        if (strcmp(key, keys[index]) != 0)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "unknown field '%s': did you mean '%s'?", key,
                              keys[index]);
    }
    return PLAIT_OK;
}
