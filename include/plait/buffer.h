/* Typed memory that belongs to a device. */
#ifndef PLAIT_BUFFER_H
#define PLAIT_BUFFER_H

#include <plait/device.h>
#include <plait/dtype.h>

typedef enum plait_placement {
    PLAIT_ON_DEVICE = 0, /* for kernels */
    PLAIT_ON_HOST = 1,   /* for staging: page-locked where that lets copies overlap other work */
} plait_placement;

typedef struct plait_buffer plait_buffer;

/* Allocates `count` values, which may be 0. Their contents are undefined. The first is aligned to
 * 64 bytes. On the CPU target the two placements are the same. Running out of memory is
 * PLAIT_ERROR_MEMORY, and leaves the device usable; memory.h describes the allocator. */
PLAIT_API plait_status plait_buffer_create(plait_device *device, plait_placement placement,
                                           plait_dtype dtype, int64_t count, plait_buffer **buffer);

/* Takes another reference and returns `buffer`. */
PLAIT_API plait_buffer *plait_buffer_retain(plait_buffer *buffer);

/* Drops a reference. Work that is already queued keeps the memory for as long as it needs it, and
 * the memory goes to the device's cache without a wait. This blocks for that work only if the
 * buffer was exported or imported through DLPack, or the cache is full. */
PLAIT_API void plait_buffer_release(plait_buffer *buffer);

PLAIT_API plait_device *plait_buffer_device(const plait_buffer *buffer);
PLAIT_API plait_dtype plait_buffer_dtype(const plait_buffer *buffer);
PLAIT_API int64_t plait_buffer_count(const plait_buffer *buffer);

/* Consecutive values of a buffer. A span holds no reference. */
typedef struct plait_span {
    plait_buffer *buffer;
    int64_t first;
    int64_t count;
} plait_span;

/* The whole of a buffer. */
PLAIT_API plait_span plait_buffer_span(plait_buffer *buffer);

/* The address of a span's first value, if it is on the host or belongs to the CPU target; else
 * NULL. Wait for queued work that uses the span before touching it. */
PLAIT_API void *plait_span_data(plait_span span);

#endif
