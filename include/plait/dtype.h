/* The types of stored numbers. All are in the host's byte order, which is little-endian. */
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
} plait_dtype;

/* NumPy's name, such as "int16", in static storage; NULL for a value that is not a type. */
PLAIT_API const char *plait_dtype_name(plait_dtype dtype);

/* The type of that name, in any letter case. The error lists the names. */
PLAIT_API plait_status plait_dtype_parse(const char *name, plait_dtype *dtype);

/* Bytes in one value; 0 for a value that is not a type. */
PLAIT_API size_t plait_dtype_size(plait_dtype dtype);

PLAIT_API bool plait_dtype_is_float(plait_dtype dtype);

/* Whether the type holds negative values. */
PLAIT_API bool plait_dtype_is_signed(plait_dtype dtype);

#endif
