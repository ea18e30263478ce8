/* The types of the elements of arrays, as NumPy, Zarr and HDF5 store them. */
#ifndef PLAIT_FORMATS_ARRAY_ELEMENT_H
#define PLAIT_FORMATS_ARRAY_ELEMENT_H

#include <plait/description.h>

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

#endif
