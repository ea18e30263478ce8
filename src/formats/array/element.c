#include "formats/array/element.h"

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"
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
