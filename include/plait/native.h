/* The vendor's own handles, for work that other libraries do on Plait's memory and streams. */
#ifndef PLAIT_NATIVE_H
#define PLAIT_NATIVE_H

#include <plait/stream.h>

/* The CUcontext or hipCtx_t, which is the primary one; the cl_context; or the WGPUDevice. NULL on
 * the CPU. It stays the device's own. */
PLAIT_API void *plait_device_native(const plait_device *device);

/* Where a span starts. The memory stays the buffer's own. */
typedef struct plait_native_memory {
    void *handle;  /* a cl_mem or a WGPUBuffer; on the host and the other targets, an address */
    size_t offset; /* in bytes, from there */
} plait_native_memory;

/* A span that crosses from one piece of its buffer to the next is PLAIT_ERROR_UNSUPPORTED. */
PLAIT_API plait_status plait_span_native(plait_span span, plait_native_memory *memory);

typedef enum plait_access {
    PLAIT_READS = 0,
    PLAIT_WRITES = 1, /* and may read */
} plait_access;

/* Call the first before queuing work of your own on plait_stream_native, and the second after, for
 * each span that the work uses. It is then ordered, and keeps its memory, as Plait's own does. */
PLAIT_API plait_status plait_stream_begin_use(plait_stream *stream, plait_span span,
                                              plait_access access);
PLAIT_API void plait_stream_end_use(plait_stream *stream, plait_span span, plait_access access);

#endif
