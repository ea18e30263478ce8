/* NumPy's .npy files of one or two dimensions. */
#ifndef PLAIT_FORMATS_NUMPY_NPY_H
#define PLAIT_FORMATS_NUMPY_NPY_H

#include "base/file.h"
#include "formats/array/element.h"

enum {
    PLAIT_NPY_HEADER_BYTES = 128, /* of the plain arrays that are written here */
    PLAIT_NPY_MOST_FIELDS = 32
};

typedef struct plait_npy {
    plait_element element;
    int dimensions;
    int64_t shape[2]; /* the second is 1 if there is one dimension */
    bool by_column;
    int64_t header_bytes;
    int64_t spare_bytes; /* after the elements; negative if the file lacks some */
    bool followed;       /* by another array, as when several were saved to one file */
} plait_npy;

typedef struct plait_npy_field {
    char name[32];
    plait_element element;
    int64_t offset; /* in bytes, within a record */
} plait_npy_field;

/* A list of records, which NumPy calls a structured array. */
typedef struct plait_npy_records {
    plait_npy_field fields[PLAIT_NPY_MOST_FIELDS];
    int field_count; /* 0 if the file holds a plain array */
    int64_t count, record_bytes, header_bytes;
} plait_npy_records;

/* Whether a file's first bytes, which a NUL follows, are those of a .npy. */
bool plait_npy_has_magic(const char *start);

/* The shape is as the header states it, whatever the file holds. Errors do not name the file. */
plait_status plait_npy_parse_header(const plait_file *file, plait_npy *npy);

/* Also checks that the file is long enough for its shape. Errors name it. */
plait_status plait_npy_load_header(const char *path, plait_npy *npy);

/* Reads the header and all the elements, row after row, in their stored byte order. The caller
 * frees `*elements`, even after a failure. Errors do not name the file. */
plait_status plait_npy_read(const plait_file *file, plait_npy *npy, char **elements);

/* Reads the header of a list of records, and checks that the file holds them all. Errors do not
 * name the file. */
plait_status plait_npy_parse_records(const plait_file *file, plait_npy_records *records);

/* A short array as a flat list, which the caller releases even after a failure. */
plait_status plait_npy_load_list(const char *path, json_t **list);

/* Appends the header of an array in row order. Without `columns`, it has one dimension. */
void plait_npy_format_header(plait_element element, int64_t rows, int64_t columns,
                             plait_text *text);

/* Like plait_npy_format_header, for a structured array. `fields` is NumPy's `descr`. The header's
 * length does not depend on `count`, so it can be rewritten once that is known. */
void plait_npy_format_records(const char *fields, int64_t count, plait_text *text);

#endif
