/* Types that are made of others: fixed arrays and structs.
 *
 * A composite is a plait_dtype like any other, and lasts as long as the process, which may define
 * 4096. Defining one again in the same way gives the same value. Its layout is the same on every
 * device: each member at the next multiple of its alignment, and the whole padded to a multiple of
 * the largest. Every function here is thread-safe. */
#ifndef PLAIT_COMPOSITE_H
#define PLAIT_COMPOSITE_H

#include <plait/scalar.h>

/* `count` values of `element`, at least one. It is named as in "float32[3]", and is zeroable if
 * its element is. */
PLAIT_API plait_status plait_dtype_define_array(plait_dtype element, int64_t count,
                                                plait_dtype *dtype);

typedef struct plait_field {
    const char *name;
    plait_dtype dtype;
    size_t offset; /* in bytes */
} plait_field;

/* A member of a C struct, as an initialiser. The short form takes a scalar, in C alone. */
#define PLAIT_FIELD_AS(type, member, dtype)                                                        \
    { #member, dtype, offsetof(type, member) }
#define PLAIT_FIELD(type, member) PLAIT_FIELD_AS(type, member, PLAIT_DTYPE_OF(((type *)0)->member))

typedef struct plait_struct_options {
    size_t size;
    /* The size of the caller's own struct. It and the fields' offsets must then be what a device
     * would make them. 0: the offsets that were given are ignored. */
    size_t host_bytes;
    bool zero_is_invalid; /* the struct is not zeroable, even if all its fields are */
} plait_struct_options;

#define PLAIT_STRUCT_OPTIONS(...) PLAIT_SIZED(plait_struct_options, __VA_ARGS__)

/* A struct of at least one field. The names are copied. `options` may be NULL. */
PLAIT_API plait_status plait_dtype_define_struct(const char *name, const plait_field *fields,
                                                 size_t field_count,
                                                 const plait_struct_options *options,
                                                 plait_dtype *dtype);

/* What a fixed array is made of; PLAIT_DTYPE_NONE for any other type. */
PLAIT_API plait_dtype plait_dtype_element(plait_dtype dtype);

/* A struct's field, with its offset; NULL past the last, and for any other type. */
PLAIT_API const plait_field *plait_dtype_field(plait_dtype dtype, size_t index);

#endif
