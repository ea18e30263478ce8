/* A device's allocator.
 *
 * The memory of a released buffer is cached, and serves the next one of nearly its size. The cache
 * goes back to the driver when an allocation would fail or pass the limit, and as far as is needed
 * to keep the total within one and a half times the peak, plus 16 MiB. At most 256 MiB of the
 * host's memory is cached. Every function here is thread-safe. */
#ifndef PLAIT_MEMORY_H
#define PLAIT_MEMORY_H

#include <plait/buffer.h>

typedef enum plait_memory_figure {
    PLAIT_MEMORY_USED = 0,        /* bytes that buffers hold */
    PLAIT_MEMORY_CACHED = 1,      /* bytes that are kept for reuse */
    PLAIT_MEMORY_PEAK = 2,        /* the most that was used at once, since the last trim */
    PLAIT_MEMORY_LIMIT = 3,       /* on the used and the cached together; 0 without one */
    PLAIT_MEMORY_ALLOCATIONS = 4, /* how many buffers took memory from the driver */
    PLAIT_MEMORY_REUSES = 5,      /* how many buffers took memory from the cache */
} plait_memory_figure;

/* 0 for no device, and for a placement or a figure that this library does not know. */
PLAIT_API uint64_t plait_device_memory(const plait_device *device, plait_placement placement,
                                       plait_memory_figure figure);

/* Limits the memory on the device, and trims the cache. A buffer that would pass the limit is
 * PLAIT_ERROR_MEMORY; those that exist stay. The limit starts at the device's `memory_bytes`, which
 * PLAIT_MEMORY_LIMIT (such as 256M) can lower. It never rises above that, and 0 restores it. */
PLAIT_API void plait_device_limit_memory(plait_device *device, uint64_t bytes);

/* Gives the cache back to the driver. It blocks until the work on that memory is done. */
PLAIT_API void plait_device_trim_memory(plait_device *device);

/* Reads a positive number of bytes, as PLAIT_MEMORY_LIMIT gives it: "4096", "1.5G", "512MB" or
 * "512 MiB". K, M, G and T are powers of 1024, in either case. */
PLAIT_API plait_status plait_memory_parse_size(const char *text, int64_t *bytes);

#endif
