/* What every public header needs: linkage and attributes. */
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

#endif
