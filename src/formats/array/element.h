/* The element types of arrays, as NumPy, Zarr and HDF5 store them, and short arrays as lists. */
#ifndef PLAIT_FORMATS_ARRAY_ELEMENT_H
#define PLAIT_FORMATS_ARRAY_ELEMENT_H

#include <plait/description.h>

#include "base/text.h"

#include <jansson.h>

typedef enum plait_element_kind {
    PLAIT_ELEMENT_NUMBER,
    PLAIT_ELEMENT_BOOLEAN,
    PLAIT_ELEMENT_UTF8,  /* padded with zeros */
    PLAIT_ELEMENT_UTF32, /* likewise */
} plait_element_kind;

typedef struct plait_element {
    plait_element_kind kind;
    plait_dtype dtype; /* of a number; otherwise none */
    int64_t bytes;
    bool big_endian;
} plait_element;

plait_element plait_element_number(plait_dtype dtype);

/* Takes NumPy's "<i2" or "int16". Any type that is not read is PLAIT_ERROR_UNSUPPORTED. */
plait_status plait_element_parse(const char *name, plait_element *element);

typedef struct plait_element_name {
    char text[32];
} plait_element_name;

/* Such as "<i2". */
plait_element_name plait_element_format(plait_element element);

/* Refuses to write a type that NumPy does not have. */
plait_status plait_element_check_output(plait_dtype dtype, const char *path);

/* An encoder's `states`, for a format that has NumPy's types. */
bool plait_element_states(const char *path, plait_dtype dtype);

/* Puts `count` stored numbers in the host's byte order, in place. */
void plait_element_make_native(plait_element element, void *values, size_t count);

/* Converts one element to JSON, with null for NaN and infinities. NULL if memory runs out. */
json_t *plait_element_to_json(plait_element element, const void *stored);

/* A short array, such as a gain for each channel, is passed around as a flat JSON list. */

/* Fails if an array of this shape is too large to load as a list. */
plait_status plait_list_check_size(plait_element element, int64_t rows, int64_t columns);

/* Converts a list of strings, booleans, integers or reals (null is NaN) to array elements. */
plait_status plait_list_store(const json_t *list, plait_element *element, plait_text *stored);

/* Appends `value` and takes over its reference. A NULL `value` is reported as out of memory. */
plait_status plait_list_append(json_t *list, json_t *value);

/* Appends `count` stored elements. */
plait_status plait_list_append_stored(json_t *list, plait_element element, const void *stored,
                                      int64_t count);

/* NaN unless there is a number at that index. `list` may be NULL. */
double plait_list_number(const json_t *list, size_t index);

/* Like plait_list_number, but gives `otherwise` if `list` is NULL. */
double plait_list_number_or(const json_t *list, size_t index, double otherwise);
/* Empty unless there is a string at that index. */
const char *plait_list_string(const json_t *list, size_t index);

typedef struct plait_short_name {
    char text[256];
} plait_short_name;

/* The string or number at that index as a name, truncated if it is too long. */
plait_short_name plait_list_label(const json_t *list, size_t index);

#endif
