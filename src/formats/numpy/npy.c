#include "formats/numpy/npy.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "formats/array/element.h"
#include "formats/metadata.h"
#include "recording/words.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = 6,
    LENGTH_AT = 8, /* after two bytes of version */
    HEADER_ALIGNMENT = 64,
    HEADER_BYTES_BESIDES_TYPE = 76,
    LONGEST_HEADER = 1 << 20
};

bool plait_npy_has_magic(const char *start) {
    return strncmp(start, MAGIC, MAGIC_BYTES) == 0;
}

/* The value after `key` in the header's Python dictionary; empty if the key is absent. */
static char *find_field(char *header, const char *key) {
    char *found = strstr(header, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), "'\": ")
                 : header + strlen(header);
}

/* Parses a Python tuple of one or two lengths, such as "(100,)" or "(100, 4)", modifying the text.
 * With one dimension, the second length is 1. */
static plait_status parse_shape(char *rest, plait_npy *npy) {
    if (*rest++ != '(' || !strchr(rest, ')'))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its header has no shape");
    *strchr(rest, ')') = '\0';
    npy->shape[1] = 1;
    for (char *word; (word = plait_cut_word(&rest, ",")) && (*word || rest); npy->dimensions++) {
        int64_t length = 0;
        word[strcspn(word, "L")] = '\0'; /* Python 2's long */
        if (!plait_parse_integer(word, &length) || length < 0)
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "its shape has '%.40s', not a length", word);
        if (npy->dimensions < 2)
            npy->shape[npy->dimensions] = length;
    }
    if (npy->dimensions < 1 || npy->dimensions > 2)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "it has %d dimensions, not one or two",
                          npy->dimensions);
    return PLAIT_OK;
}

static plait_status parse_dictionary(char *header, plait_npy *npy) {
    char *type = find_field(header, "descr"), *order = find_field(header, "fortran_order");
    char *shape = find_field(header, "shape");
    npy->by_column = plait_starts_with(order, "True");
    if (*type == '[')
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its elements are structures, not numbers");
    if (!*type || (!npy->by_column && !plait_starts_with(order, "False")))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its header lacks descr or fortran_order");
    type[strcspn(type, "'\"")] = '\0';
    PLAIT_TRY(plait_element_parse(type, &npy->element));
    return parse_shape(shape, npy);
}

/* The dictionary's length has two bytes in version 1, and four after that. */
static plait_status find_dictionary(const plait_file *file, int64_t *start, uint32_t *length) {
    char opening[LENGTH_AT + 4] = {0};
    PLAIT_TRY(plait_file_read(file, 0, opening,
                              (size_t)plait_min(sizeof opening, plait_file_size(file))));
    if (!plait_npy_has_magic(opening))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it does not start as a .npy file does");
    unsigned char version = (unsigned char)opening[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its version is %d, not 1, 2 or 3", version);
    *start = LENGTH_AT + (version == 1 ? 2 : 4);
    memcpy(length, opening + LENGTH_AT, (size_t)*start - LENGTH_AT);
    if (*length > plait_file_size(file) - *start)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its header is cut short");
    if (*length > LONGEST_HEADER)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its header is beyond the limit of 1 MiB");
    return PLAIT_OK;
}

static plait_status measure_rest(const plait_file *file, plait_npy *npy) {
    int64_t count = 0, bytes = 0, size = plait_file_size(file);
    bool finite = plait_checked_multiply(npy->shape[0], npy->shape[1], &count) &&
                  plait_checked_multiply(count, npy->element.bytes, &bytes);
    npy->spare_bytes = finite ? size - npy->header_bytes - bytes : -1;
    char next[MAGIC_BYTES + 1] = {0};
    if (npy->spare_bytes >= MAGIC_BYTES)
        PLAIT_TRY(plait_file_read(file, size - npy->spare_bytes, next, MAGIC_BYTES));
    npy->followed = plait_npy_has_magic(next);
    return PLAIT_OK;
}

/* Reads the header's dictionary as a string, which the caller frees even after a failure. */
static plait_status read_dictionary(const plait_file *file, char **text, int64_t *header_bytes) {
    int64_t start = 0;
    uint32_t length = 0;
    PLAIT_TRY(find_dictionary(file, &start, &length));
    *header_bytes = start + length;
    *text = plait_allocate((size_t)length + 1, 1);
    return *text ? plait_file_read(file, start, *text, length) : PLAIT_ERROR_MEMORY;
}

plait_status plait_npy_parse_header(const plait_file *file, plait_npy *npy) {
    *npy = (plait_npy){0};
    char *header = NULL;
    plait_status status = read_dictionary(file, &header, &npy->header_bytes);
    if (status == PLAIT_OK)
        status = parse_dictionary(header, npy);
    plait_free(header);
    return status == PLAIT_OK ? measure_rest(file, npy) : status;
}

static plait_status read_header(const plait_file *file, plait_npy *npy) {
    PLAIT_TRY(plait_npy_parse_header(file, npy));
    if (npy->spare_bytes < 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "it is too short for its shape: %" PRId64 " bytes cannot hold %" PRId64
                          " x %" PRId64 " values",
                          plait_file_size(file) - npy->header_bytes, npy->shape[0], npy->shape[1]);
    return PLAIT_OK;
}

plait_status plait_npy_load_header(const char *path, plait_npy *npy) {
    plait_file *file = NULL;
    PLAIT_TRY(plait_file_open(path, &file));
    plait_status status = plait_metadata_wrap_error(read_header(file, npy), path);
    plait_file_close(file);
    return status;
}

plait_status plait_npy_read(const plait_file *file, plait_npy *npy, char **elements) {
    PLAIT_TRY(read_header(file, npy));
    size_t rows = (size_t)npy->shape[0], columns = (size_t)npy->shape[1];
    size_t count = rows * columns, size = (size_t)npy->element.bytes;
    char *stored = plait_allocate(count, size);
    *elements = plait_allocate(count, size);
    plait_status status = stored && *elements
                              ? plait_file_read(file, npy->header_bytes, stored, count * size)
                              : PLAIT_ERROR_MEMORY;
    for (size_t i = 0; status == PLAIT_OK && i < count; i++)
        memcpy(*elements + (npy->by_column ? i % rows * columns + i / rows : i) * size,
               stored + i * size, size);
    plait_free(stored);
    return status;
}

/* Takes "('name', '<i8')" from the start of `*rest`. */
static plait_status parse_field(char **rest, plait_npy_records *records) {
    if (records->field_count == PLAIT_NPY_MOST_FIELDS)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "it has more than %d fields",
                          PLAIT_NPY_MOST_FIELDS);
    plait_npy_field *field = &records->fields[records->field_count++];
    char type[32] = "";
    int length = 0;
    if (sscanf(*rest, "('%31[^']' , '%31[^']' )%n", field->name, type, &length) != 2 || length == 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its field %d is not one named value",
                          records->field_count);
    *rest += (size_t)length + strspn(*rest + length, ", ");
    PLAIT_TRY(plait_element_parse(type, &field->element));
    field->offset = records->record_bytes;
    records->record_bytes += field->element.bytes;
    return PLAIT_OK;
}

/* Parses the fields and the length of a one-dimensional structured array, which must fit in
 * `data_bytes`. If `descr` is not a list, the array is a plain one, and `records` is left
 * unchanged. */
static plait_status parse_fields(char *header, int64_t data_bytes, plait_npy_records *records) {
    char *rest = find_field(header, "descr");
    if (*rest++ != '[')
        return PLAIT_OK;
    do {
        PLAIT_TRY(parse_field(&rest, records));
    } while (*rest != ']');
    plait_npy npy = {0};
    PLAIT_TRY(parse_shape(find_field(rest, "shape"), &npy));
    if (npy.dimensions != 1 || records->record_bytes == 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "it is not a list of records");
    records->count = npy.shape[0];
    if (records->count > data_bytes / records->record_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is too short for its %" PRId64 " records",
                          records->count);
    return PLAIT_OK;
}

plait_status plait_npy_parse_records(const plait_file *file, plait_npy_records *records) {
    *records = (plait_npy_records){0};
    char *header = NULL;
    plait_status status = read_dictionary(file, &header, &records->header_bytes);
    if (status == PLAIT_OK)
        status = parse_fields(header, plait_file_size(file) - records->header_bytes, records);
    plait_free(header);
    return status;
}

static plait_status read_list(const plait_file *file, char **elements, json_t *list) {
    plait_npy npy;
    PLAIT_TRY(read_header(file, &npy));
    PLAIT_TRY(plait_list_check_size(npy.element, npy.shape[0], npy.shape[1]));
    PLAIT_TRY(plait_npy_read(file, &npy, elements));
    return plait_list_append_stored(list, npy.element, *elements, npy.shape[0] * npy.shape[1]);
}

plait_status plait_npy_load_list(const char *path, json_t **list) {
    *list = json_array();
    plait_file *file = NULL;
    PLAIT_TRY(plait_file_open(path, &file));
    char *elements = NULL;
    plait_status status = plait_metadata_wrap_error(read_list(file, &elements, *list), path);
    plait_free(elements);
    plait_file_close(file);
    return status;
}

/* Appends a version 1.0 header for an array in C order; `columns` is 0 for one dimension. It is
 * padded to a size that depends only on `type`, and not on the shape. */
static void format_header(const char *type, int64_t rows, int64_t columns, plait_text *text) {
    size_t start = text->length;
    int64_t bytes =
        plait_round_up((int64_t)strlen(type) + HEADER_BYTES_BESIDES_TYPE, HEADER_ALIGNMENT);
    uint16_t length = (uint16_t)(bytes - LENGTH_AT - 2);
    plait_text_append(text, MAGIC);
    plait_text_append_bytes(text, (const char[]){1, 0}, 2);
    plait_text_append_bytes(text, &length, sizeof length);
    plait_text_format(text, "{'descr': %s, 'fortran_order': False, 'shape': (%" PRId64 ",", type,
                      rows);
    if (columns > 0)
        plait_text_format(text, " %" PRId64, columns);
    plait_text_append(text, "), }");
    plait_text_format(text, "%*s", (int)(start + (size_t)bytes - text->length), "\n");
}

void plait_npy_format_header(plait_element element, int64_t rows, int64_t columns,
                             plait_text *text) {
    char type[sizeof(plait_element_name) + 2];
    snprintf(type, sizeof type, "'%s'", plait_element_format(element).text);
    format_header(type, rows, columns, text);
}

void plait_npy_format_records(const char *fields, int64_t count, plait_text *text) {
    format_header(fields, count, 0, text);
}
