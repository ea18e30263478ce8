/* Helpers for plain loops that the compiler vectorises, in any type: for *_vector.c files only. */
#ifndef PLAIT_ARRAY_AUTOVECTOR_H
#define PLAIT_ARRAY_AUTOVECTOR_H

#include "base/vector.h"

/* Put before a loop whose iterations are independent, even if it writes in place. */
#if defined(__clang__)
#define PLAIT_INDEPENDENT                                                                          \
    _Pragma("clang diagnostic ignored \"-Wpass-failed\"")                                          \
        _Pragma("clang loop vectorize(assume_safety)")
#else
#define PLAIT_INDEPENDENT _Pragma("GCC ivdep")
#endif

/* The C types, under the names of their plait_dtype. */
typedef int8_t INT8;
typedef uint8_t UINT8;
typedef int16_t INT16;
typedef uint16_t UINT16;
typedef int32_t INT32;
typedef uint32_t UINT32;
typedef int64_t INT64;
typedef uint64_t UINT64;
typedef float FLOAT32;
typedef double FLOAT64;

#endif
