#include "formats/array/element.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/number.h"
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

plait_status plait_element_check_output(plait_dtype dtype, const char *path) {
    if (dtype == PLAIT_INT24)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "cannot write '%s': it cannot hold int24; --dtype int32 loses nothing",
                          path);
    return PLAIT_OK;
}

/* Inlined, so that a constant size makes each turn a load, a swap and a store. */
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

static void append_utf8(plait_text *text, uint32_t point) {
    int more = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000);
    unsigned char bytes[4] = {(unsigned char)((more ? 0xFF80U >> more : 0) | point >> 6 * more)};
    for (int i = 1; i <= more; i++)
        bytes[i] = (unsigned char)(0x80 | (point >> 6 * (more - i) & 0x3F));
    plait_text_append_bytes(text, bytes, 1 + (size_t)more);
}

static json_t *text_to_json(plait_element element, const char *stored) {
    plait_text text = {0};
    if (element.kind == PLAIT_ELEMENT_UTF8)
        plait_text_append_bytes(&text, stored, strnlen(stored, (size_t)element.bytes));
    for (int64_t at = 0; element.kind == PLAIT_ELEMENT_UTF32 && at < element.bytes; at += 4) {
        uint32_t point = 0;
        memcpy(&point, stored + at, sizeof point);
        point = element.big_endian ? __builtin_bswap32(point) : point;
        if (point == 0)
            break;
        append_utf8(&text, point > 0x10FFFF ? '?' : point);
    }
    json_t *json = text.failed ? NULL : json_string_nocheck(plait_text_string(&text));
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

plait_status plait_element_check_list(plait_element element, int64_t rows, int64_t columns) {
    int64_t count = 0;
    if (!plait_checked_multiply(rows, columns, &count) || count > PLAIT_LONGEST_LIST ||
        count * element.bytes > PLAIT_METADATA_BYTES)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is beyond the limits of %d values and 64 MiB",
                          PLAIT_LONGEST_LIST);
    return PLAIT_OK;
}

/* The string is valid UTF-8. Returns its length in code points; `points` may be NULL. */
static int64_t decode_utf8(const char *string, plait_text *points) {
    int64_t count = 0;
    for (const unsigned char *at = (const unsigned char *)string; *at; count++) {
        int more = (*at >= 0xC0) + (*at >= 0xE0) + (*at >= 0xF0);
        uint32_t point = *at++ & 0x7FU >> more;
        while (more-- > 0)
            point = point << 6 | (*at++ & 0x3FU);
        if (points)
            plait_text_append_bytes(points, &point, sizeof point);
    }
    return count;
}

static plait_element choose_element(const json_t *list) {
    const json_t *first = json_array_get(list, 0);
    if (json_is_boolean(first))
        return (plait_element){PLAIT_ELEMENT_BOOLEAN, .bytes = 1};
    if (!json_is_string(first))
        return plait_element_number(json_is_integer(first) ? PLAIT_INT64 : PLAIT_FLOAT64);
    int64_t longest = 1;
    for (size_t i = 0; i < json_array_size(list); i++)
        longest = plait_max(longest, decode_utf8(json_string_value(json_array_get(list, i)), NULL));
    return (plait_element){PLAIT_ELEMENT_UTF32, .bytes = 4 * longest};
}

plait_status plait_element_store_list(const json_t *list, plait_element *element,
                                      plait_text *stored) {
    *element = choose_element(list);
    PLAIT_TRY(plait_element_check_list(*element, (int64_t)json_array_size(list), 1));
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *value = json_array_get(list, i);
        if (element->kind == PLAIT_ELEMENT_UTF32)
            for (int64_t n = decode_utf8(json_string_value(value), stored); n < element->bytes / 4;
                 n++)
                plait_text_append_bytes(stored, &(uint32_t){0}, 4);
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

double plait_list_number(const json_t *list, size_t index) {
    const json_t *value = json_array_get(list, index);
    return json_is_number(value) ? json_number_value(value) : NAN;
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
