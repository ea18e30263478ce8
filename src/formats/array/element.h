/* The types of the elements of arrays, as NumPy, Zarr and HDF5 store them.
 *
 * A short array, such as a gain for each channel, is passed around as a flat JSON list. */
#ifndef PLAIT_FORMATS_ARRAY_ELEMENT_H
#define PLAIT_FORMATS_ARRAY_ELEMENT_H

#include "base/text.h"

#include <plait/description.h>

#include <jansson.h>

enum {
    PLAIT_LONGEST_LIST = 4 * PLAIT_MAX_CHANNELS
};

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

/* Puts `count` stored numbers in the host's byte order, in place. */
void plait_element_make_native(plait_element element, void *values, size_t count);

/* A number that is not finite becomes null. NULL without memory. */
json_t *plait_element_to_json(plait_element element, const void *stored);

/* Fails unless a list may be made of that many elements. */
plait_status plait_element_check_list(plait_element element, int64_t rows, int64_t columns);

/* Stores a list of strings, booleans, integers, or reals among which null is NaN. */
plait_status plait_element_store_list(const json_t *list, plait_element *element,
                                      plait_text *stored);

/* Appends `value`, which it takes over and which may be NULL for lack of memory. */
plait_status plait_list_append(json_t *list, json_t *value);

/* NaN unless there is a number at that index. `list` may be NULL. */
double plait_list_number(const json_t *list, size_t index);

/* Empty unless there is a string at that index. */
const char *plait_list_string(const json_t *list, size_t index);

typedef struct plait_short_name {
    char text[256];
} plait_short_name;

/* A string or a number as a name. A longer one is cut. */
plait_short_name plait_list_label(const json_t *list, size_t index);

#endif
