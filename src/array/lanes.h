/* Loops that the compiler turns into vector code, for any type: for *_vector.c files only. */
#ifndef PLAIT_ARRAY_LANES_H
#define PLAIT_ARRAY_LANES_H

#include "base/vector.h"

/* Before a loop whose turns do not depend on each other, though it may write where it reads. */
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
