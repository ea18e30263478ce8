/* The types of stored values. All are in the host's byte order, which is little-endian. */
#ifndef PLAIT_DTYPE_H
#define PLAIT_DTYPE_H

#include <plait/status.h>

typedef enum plait_dtype {
    PLAIT_DTYPE_NONE = 0, /* in options: let the library choose */
    PLAIT_INT8 = 1,
    PLAIT_UINT8 = 2,
    PLAIT_INT16 = 3,
    PLAIT_UINT16 = 4,
    PLAIT_INT24 = 5, /* three bytes, unpadded; storage only */
    PLAIT_INT32 = 6,
    PLAIT_UINT32 = 7,
    PLAIT_INT64 = 8,
    PLAIT_UINT64 = 9,
    PLAIT_FLOAT32 = 10,
    PLAIT_FLOAT64 = 11,
    PLAIT_BOOL = 12, /* one byte, 0 or 1 */
    PLAIT_FLOAT16 = 13,
    PLAIT_BFLOAT16 = 14,
    PLAIT_COMPLEX64 = 15, /* two of float32, the real part first */
    PLAIT_COMPLEX128 = 16,
    PLAIT_INT128 = 17, /* storage only */
    PLAIT_UINT128 = 18,
    PLAIT_FIRST_COMPOSITE = 0x1000, /* composite.h defines the types from here */
    PLAIT_LAST_COMPOSITE = 0x1FFF,  /* to here */
} plait_dtype;

/* NumPy's name, such as "int16", or a composite's own. It lasts as long as the process. NULL for a
 * value that is not a type. */
PLAIT_API const char *plait_dtype_name(plait_dtype dtype);

/* The scalar type of that name, in any letter case. The error lists the names. */
PLAIT_API plait_status plait_dtype_parse(const char *name, plait_dtype *dtype);

/* In bytes, and the same on every device; 0 for a value that is not a type. A scalar is aligned to
 * its size, but for int24, which lies anywhere. */
PLAIT_API size_t plait_dtype_size(plait_dtype dtype);
PLAIT_API size_t plait_dtype_alignment(plait_dtype dtype);

/* Whether the type is one real floating-point number. */
PLAIT_API bool plait_dtype_is_float(plait_dtype dtype);

/* Whether the type is a scalar that holds negative values. */
PLAIT_API bool plait_dtype_is_signed(plait_dtype dtype);

/* Whether bytes that are all zero make a valid value. They do for every scalar. */
PLAIT_API bool plait_dtype_is_zeroable(plait_dtype dtype);

/* A recording's samples have one of the types from PLAIT_INT8 to PLAIT_FLOAT64. For any other,
 * these two return PLAIT_ERROR_ARGUMENT, and name it. */
PLAIT_API plait_status plait_dtype_check_sample(plait_dtype dtype);
PLAIT_API plait_status plait_dtype_parse_sample(const char *name, plait_dtype *dtype);

#endif
