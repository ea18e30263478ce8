/* C types for the scalars that C11 lacks, and the dtype of a C value. */
#ifndef PLAIT_SCALAR_H
#define PLAIT_SCALAR_H

#include <plait/dtype.h>

#include <limits.h>
#include <stdalign.h>

typedef struct plait_float16 {
    uint16_t bits;
} plait_float16;

typedef struct plait_bfloat16 {
    uint16_t bits;
} plait_bfloat16;

/* Unlike C's own complex types, these are aligned as devices align theirs. */
typedef struct plait_complex64 {
    alignas(8) float real;
    float imaginary;
} plait_complex64;

typedef struct plait_complex128 {
    alignas(16) double real;
    double imaginary;
} plait_complex128;

typedef struct plait_int128 {
    alignas(16) uint64_t low;
    int64_t high;
} plait_int128;

typedef struct plait_uint128 {
    alignas(16) uint64_t low;
    uint64_t high;
} plait_uint128;

/* These round once, to nearest with ties to even, whatever the floating-point mode. Subnormals are
 * kept, what is too large becomes infinite, and a NaN becomes a quiet one of the same sign. */
PLAIT_API plait_float16 plait_float16_from_float(float value);
PLAIT_API plait_float16 plait_float16_from_double(double value);
PLAIT_API plait_bfloat16 plait_bfloat16_from_float(float value);
PLAIT_API plait_bfloat16 plait_bfloat16_from_double(double value);

/* These are exact. */
PLAIT_API float plait_float16_to_float(plait_float16 value);
PLAIT_API float plait_bfloat16_to_float(plait_bfloat16 value);

/* The dtype of an expression, which is not evaluated, as a constant. One that is no scalar, such as
 * a pointer or an array, does not compile. For C alone. */
/* clang-format off */
#define PLAIT_DTYPE_OF(value) ((plait_dtype)_Generic((value),                                      \
    bool: PLAIT_BOOL,                                                                              \
    char: CHAR_MIN < 0 ? PLAIT_INT8 : PLAIT_UINT8,                                                 \
    signed char: PLAIT_INT8,            unsigned char: PLAIT_UINT8,                                \
    short: PLAIT_INT16,                 unsigned short: PLAIT_UINT16,                              \
    int: PLAIT_INT32,                   unsigned: PLAIT_UINT32,                                    \
    long: sizeof(long) == 8 ? PLAIT_INT64 : PLAIT_INT32,                                           \
    unsigned long: sizeof(long) == 8 ? PLAIT_UINT64 : PLAIT_UINT32,                                \
    long long: PLAIT_INT64,             unsigned long long: PLAIT_UINT64,                          \
    plait_int128: PLAIT_INT128,         plait_uint128: PLAIT_UINT128,                              \
    plait_float16: PLAIT_FLOAT16,       plait_bfloat16: PLAIT_BFLOAT16,                            \
    float: PLAIT_FLOAT32,               double: PLAIT_FLOAT64,                                     \
    float _Complex: PLAIT_COMPLEX64,    double _Complex: PLAIT_COMPLEX128,                         \
    plait_complex64: PLAIT_COMPLEX64,   plait_complex128: PLAIT_COMPLEX128))
/* clang-format on */

#endif
