#include "pipeline/spec/json.h"

#include "base/base64.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "pipeline/spec/stages.h"

#include <float.h>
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

enum {
    MOST_LISTED = 512
};

static json_t *encode_base64(const void *bytes, size_t count) {
    plait_text text = {0};
    plait_base64_append(&text, bytes, count);
    json_t *string =
        text.failed ? NULL : json_stringn_nocheck(plait_text_string(&text), text.length);
    plait_text_release(&text);
    return string;
}

json_t *plait_json_pack_array(const void *values, plait_dtype dtype, int64_t rows,
                              int64_t columns) {
    return json_pack("{s:[I,I], s:s, s:o}", "shape", (json_int_t)rows, (json_int_t)columns, "dtype",
                     plait_dtype_name(dtype), "base64",
                     encode_base64(values, (size_t)(rows * columns) * plait_dtype_size(dtype)));
}

json_t *plait_json_pack_setting(const plait_setting *array) {
    const double *values = array->values;
    int64_t count = array->rows * array->columns;
    for (int64_t i = 0; i < count; i++)
        if (fabs(values[i]) > (double)FLT_MAX || (double)(float)values[i] != values[i])
            return plait_json_pack_array(values, PLAIT_FLOAT64, array->rows, array->columns);
    float *narrow = plait_allocate((size_t)count, sizeof *narrow);
    for (int64_t i = 0; narrow && i < count; i++)
        narrow[i] = (float)values[i];
    json_t *json =
        narrow ? plait_json_pack_array(narrow, PLAIT_FLOAT32, array->rows, array->columns) : NULL;
    plait_free(narrow);
    return json;
}

json_t *plait_json_from_array(const plait_setting *array) {
    if (array->rows * array->columns > MOST_LISTED)
        return plait_json_pack_setting(array);
    json_t *list = json_array();
    for (int64_t i = 0; i < array->rows; i++) {
        json_t *row = json_array();
        for (int64_t j = 0; j < array->columns; j++)
            row = plait_json_append(row, json_real(array->values[i * array->columns + j]));
        list = plait_json_append(list, row);
    }
    return list;
}

static plait_status make_room(plait_setting *setting, int64_t rows, int64_t columns) {
    *setting = (plait_setting){.present = true, .rows = rows, .columns = columns};
    setting->values = plait_allocate((size_t)(rows * columns), sizeof *setting->values);
    return setting->values ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

/* Reads an array from a JSON list of numbers (one row), or from a list of equally long rows. */
static plait_status read_lists(const json_t *list, plait_setting *setting) {
    const json_t *first = json_array_get(list, 0);
    bool nested = json_is_array(first);
    size_t rows = nested ? json_array_size(list) : 1;
    size_t columns = json_array_size(nested ? first : list);
    bool even = columns > 0;
    for (size_t i = 1; i < rows; i++)
        even &= json_array_size(json_array_get(list, i)) == columns;
    if (!even)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "an array's rows must be equally long, and not empty");
    PLAIT_TRY(make_room(setting, (int64_t)rows, (int64_t)columns));
    for (size_t i = 0; i < rows * columns; i++) {
        json_t *item =
            json_array_get(nested ? json_array_get(list, i / columns) : list, i % columns);
        if (!json_is_number(item))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "value %zu of row %zu is not a finite number",
                              i % columns + 1, i / columns + 1);
        setting->values[i] = json_number_value(item);
    }
    return PLAIT_OK;
}

static plait_status read_values(const char *text, plait_dtype dtype, plait_setting *setting) {
    int64_t count = setting->rows * setting->columns;
    void *bytes = plait_allocate((size_t)count, plait_dtype_size(dtype));
    if (!bytes)
        return PLAIT_ERROR_MEMORY;
    bool sound = plait_base64_decode(text, bytes, (size_t)count * plait_dtype_size(dtype));
    for (int64_t i = 0; sound && i < count; i++) {
        setting->values[i] =
            dtype == PLAIT_FLOAT32 ? (double)((float *)bytes)[i] : ((double *)bytes)[i];
        sound = isfinite(setting->values[i]);
    }
    plait_free(bytes);
    return sound ? PLAIT_OK
                 : PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "it is not the base64 of finite numbers");
}

/* Reads an array stored as {shape, dtype, base64}. The shape is checked against the text's length
 * before allocating, so that a damaged shape cannot demand a huge buffer. */
static plait_status read_packed(json_t *json, plait_setting *setting) {
    PLAIT_TRY(plait_json_check_keys(json, "an array",
                                    (const char *const[]){"shape", "dtype", "base64", NULL}));
    json_int_t rows = 0, columns = 0;
    const char *name = NULL, *text = NULL;
    plait_dtype dtype = PLAIT_DTYPE_NONE;
    plait_status status = plait_json_unpack(json, "{s:[I,I!], s:s, s:s}", "shape", &rows, &columns,
                                            "dtype", &name, "base64", &text);
    if (status == PLAIT_ERROR_MEMORY)
        return status;
    if (status != PLAIT_OK || plait_dtype_parse_sample(name, &dtype) != PLAIT_OK ||
        (dtype != PLAIT_FLOAT32 && dtype != PLAIT_FLOAT64))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "an array needs a shape of [rows, columns], a "
                                                "dtype of float32 or float64, and base64");
    int64_t count = 0, length = (int64_t)strlen(text);
    if (rows < 1 || columns < 1 || !plait_checked_multiply(rows, columns, &count) ||
        count > length ||
        plait_base64_length((size_t)count * plait_dtype_size(dtype)) != (size_t)length)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the base64 does not have the length of the shape");
    PLAIT_TRY(make_room(setting, rows, columns));
    return read_values(text, dtype, setting);
}

plait_status plait_json_to_array(json_t *json, plait_setting *setting) {
    return json_is_array(json) ? read_lists(json, setting) : read_packed(json, setting);
}
