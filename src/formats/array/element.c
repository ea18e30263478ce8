#include "formats/array/element.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/number.h"
#include "base/text.h"
#include "formats/metadata.h"
#include "recording/sample.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

plait_element plait_element_number(plait_dtype dtype) {
    return (plait_element){.dtype = dtype, .bytes = (int64_t)plait_dtype_size(dtype)};
}

static char letter_of(plait_dtype dtype) {
    if (plait_dtype_is_float(dtype))
        return 'f';
    return (char)(plait_dtype_is_signed(dtype) ? 'i' : 'u');
}

/* Parses a NumPy type code without its byte order, such as "i2" or "U8". The number is a size in
 * bytes, except after 'U', where it counts 4-byte characters. `element->bytes` must start at 0. */
static bool parse_code(const char *code, plait_element *element) {
    int64_t count = 0;
    if (!*code || !plait_parse_integer(code + 1, &count) || count < 1 || count > INT32_MAX)
        return false;
    if (*code == 'U')
        *element = (plait_element){PLAIT_ELEMENT_UTF32, .bytes = 4 * count};
    if (*code == 'S')
        *element = (plait_element){PLAIT_ELEMENT_UTF8, .bytes = count};
    if (*code == 'b' && count == 1)
        *element = (plait_element){PLAIT_ELEMENT_BOOLEAN, .bytes = 1};
    for (plait_dtype dtype = PLAIT_INT8; dtype <= PLAIT_FLOAT64; dtype++)
        if (*code == letter_of(dtype) && count == (int64_t)plait_dtype_size(dtype))
            *element = plait_element_number(dtype);
    return element->bytes > 0;
}

plait_status plait_element_parse(const char *name, plait_element *element) {
    *element = (plait_element){0};
    const char *code = strcmp(name, "bool") == 0 ? "b1" : name + (*name && strchr("<>|=", *name));
    plait_dtype dtype = PLAIT_DTYPE_NONE;
    if (!parse_code(code, element) && plait_dtype_parse_sample(name, &dtype) == PLAIT_OK)
        *element = plait_element_number(dtype);
    element->big_endian = *name == '>';
    if (*code == 'O')
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "it holds Python objects, and a pickle is never loaded");
    if (element->bytes == 0 || element->dtype == PLAIT_INT24)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "its type '%.40s' is not supported: integers, float32 and float64 are",
                          name);
    return PLAIT_OK;
}

plait_element_name plait_element_format(plait_element element) {
    const char letters[] = {letter_of(element.dtype), 'b', 'S', 'U'};
    plait_element_name name;
    snprintf(name.text, sizeof name.text, "%c%c%" PRId64, element.bytes == 1 ? '|' : '<',
             letters[element.kind], element.bytes / (element.kind == PLAIT_ELEMENT_UTF32 ? 4 : 1));
    return name;
}

bool plait_element_states(const char *path, plait_dtype dtype) {
    (void)path;
    return dtype != PLAIT_INT24;
}

plait_status plait_element_check_output(plait_dtype dtype, const char *path) {
    if (dtype == PLAIT_INT24)
        return PLAIT_FAIL(
            PLAIT_ERROR_UNSUPPORTED,
            "cannot write '%s': it cannot hold int24; option `dtype` int32 loses nothing", path);
    return PLAIT_OK;
}

/* Inlined, so that with a constant size each iteration is a load, a byte swap and a store. */
static inline __attribute__((always_inline)) void swap_each(char *values, size_t count,
                                                            size_t size) {
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 0;
        memcpy(&word, values + i * size, size);
        word = __builtin_bswap64(word) >> (64 - 8 * size);
        memcpy(values + i * size, &word, size);
    }
}

void plait_element_make_native(plait_element element, void *values, size_t count) {
    if (element.big_endian && element.bytes == 2)
        swap_each(values, count, 2);
    else if (element.big_endian && element.bytes == 4)
        swap_each(values, count, 4);
    else if (element.big_endian && element.bytes == 8)
        swap_each(values, count, 8);
}

static json_t *text_to_json(plait_element element, const char *stored) {
    plait_text text = {0};
    plait_status status = PLAIT_OK;
    if (element.kind == PLAIT_ELEMENT_UTF8)
        plait_text_append_bytes(&text, stored, strnlen(stored, (size_t)element.bytes));
    else
        status = plait_text_convert(&text, "UTF-8", element.big_endian ? "UCS-4BE" : "UCS-4LE",
                                    stored, (size_t)element.bytes);
    /* Invalid text is kept up to its first bad character. */
    bool failed = text.failed || (status != PLAIT_OK && status != PLAIT_ERROR_DATA);
    json_t *json = failed ? NULL : json_string_nocheck(plait_text_string(&text));
    plait_text_release(&text);
    return json;
}

json_t *plait_element_to_json(plait_element element, const void *stored) {
    if (element.kind == PLAIT_ELEMENT_BOOLEAN)
        return json_boolean(*(const char *)stored);
    if (element.kind != PLAIT_ELEMENT_NUMBER)
        return text_to_json(element, stored);
    char native[8];
    memcpy(native, stored, (size_t)element.bytes);
    plait_element_make_native(element, native, 1);
    double value = 0;
    plait_samples_load(element.dtype, native, &value, 1);
    if (!plait_dtype_is_float(element.dtype) && fabs(value) < 0x1p63)
        return json_integer((json_int_t)value);
    return isfinite(value) ? json_real(value) : json_null();
}

enum {
    LONGEST_LIST = 4 * PLAIT_MAX_CHANNELS
};

plait_status plait_list_check_size(plait_element element, int64_t rows, int64_t columns) {
    int64_t count = 0;
    if (!plait_checked_multiply(rows, columns, &count) || count > LONGEST_LIST ||
        count * element.bytes > PLAIT_METADATA_BYTES)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is beyond the limits of %d values and 64 MiB",
                          LONGEST_LIST);
    return PLAIT_OK;
}

/* Counts the code points in UTF-8, by skipping continuation bytes. */
static int64_t count_characters(const char *string) {
    int64_t count = 0;
    for (; *string; string++)
        count += (*string & 0xC0) != 0x80;
    return count;
}

static plait_status store_string(const char *string, plait_element element, plait_text *stored) {
    size_t end = stored->length + (size_t)element.bytes;
    PLAIT_TRY(plait_text_convert(stored, "UCS-4LE", "UTF-8", string, strlen(string)));
    for (size_t at = stored->length; at < end; at += 4)
        plait_text_append_bytes(stored, &(uint32_t){0}, 4);
    return PLAIT_OK;
}

static plait_element choose_element(const json_t *list) {
    const json_t *first = json_array_get(list, 0);
    if (json_is_boolean(first))
        return (plait_element){PLAIT_ELEMENT_BOOLEAN, .bytes = 1};
    if (!json_is_string(first))
        return plait_element_number(json_is_integer(first) ? PLAIT_INT64 : PLAIT_FLOAT64);
    int64_t longest = 1;
    for (size_t i = 0; i < json_array_size(list); i++)
        longest = plait_max(longest, count_characters(json_string_value(json_array_get(list, i))));
    return (plait_element){PLAIT_ELEMENT_UTF32, .bytes = 4 * longest};
}

plait_status plait_list_store(const json_t *list, plait_element *element, plait_text *stored) {
    *element = choose_element(list);
    PLAIT_TRY(plait_list_check_size(*element, (int64_t)json_array_size(list), 1));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *value = json_array_get(list, i);
        if (element->kind == PLAIT_ELEMENT_UTF32)
            PLAIT_TRY(store_string(json_string_value(value), *element, stored));
        else if (element->kind == PLAIT_ELEMENT_BOOLEAN)
            plait_text_append_bytes(stored, &(bool){json_is_true(value)}, 1);
        else if (element->dtype == PLAIT_INT64)
            plait_text_append_bytes(stored, &(int64_t){json_integer_value(value)}, 8);
        else
            plait_text_append_bytes(stored, &(double){plait_list_number(list, i)}, 8);
    }
    return plait_text_status(stored);
}

plait_status plait_list_append(json_t *list, json_t *value) {
    return json_array_append_new(list, value) == 0
               ? PLAIT_OK
               : PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for a list");
}

plait_status plait_list_append_stored(json_t *list, plait_element element, const void *stored,
                                      int64_t count) {
    for (int64_t i = 0; i < count; i++)
        PLAIT_TRY(plait_list_append(
            list, plait_element_to_json(element, (const char *)stored + i * element.bytes)));
    return PLAIT_OK;
}

double plait_list_number(const json_t *list, size_t index) {
    const json_t *value = json_array_get(list, index);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double plait_list_number_or(const json_t *list, size_t index, double otherwise) {
    return list ? plait_list_number(list, index) : otherwise;
}

const char *plait_list_string(const json_t *list, size_t index) {
    const char *string = json_string_value(json_array_get(list, index));
    return string ? string : "";
}

plait_short_name plait_list_label(const json_t *list, size_t index) {
    double number = plait_list_number(list, index);
    plait_short_name label;
    snprintf(label.text, sizeof label.text, "%s",
             isnan(number) ? plait_list_string(list, index) : plait_format_double(number).text);
    return label;
}
