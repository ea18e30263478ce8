#include "formats/array/list.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/number.h"
#include "formats/metadata.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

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
