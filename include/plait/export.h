/* What every public header needs: linkage, attributes, and structs that start with their size. */
#ifndef PLAIT_EXPORT_H
#define PLAIT_EXPORT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define PLAIT_LINKAGE extern "C"
#else
#define PLAIT_LINKAGE extern
#endif

#if defined(__GNUC__)
#define PLAIT_API PLAIT_LINKAGE __attribute__((visibility("default")))
#define PLAIT_PRINTF(format_index, first) __attribute__((format(printf, format_index, first)))
#else
#define PLAIT_API PLAIT_LINKAGE
#define PLAIT_PRINTF(format_index, first)
#endif

/* Points to a struct with its `size` and the given fields set, and the others zero, which is each
 * one's default. Later releases append fields, and take those that a caller lacks for zero.
 *
 * In C the struct lasts to the end of the block. In C++, which must be C++20 to name fields and
 * must name them in order, it lasts to the end of the statement. */
#ifdef __cplusplus
extern "C++" template <typename T> const T *plait_temporary(const T &value) {
    return &value;
}
#define PLAIT_SIZED(type, ...) plait_temporary(type{.size = sizeof(type), __VA_ARGS__})
#else
#define PLAIT_SIZED(type, ...) (&(type){.size = sizeof(type), __VA_ARGS__})
#endif

#endif
