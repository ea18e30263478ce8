/* Sharing memory and streams with other libraries. */
#include <plait/dlpack.h>

#include "runtime/buffer.h"
#include "runtime/stream.h"

void *plait_device_native(const plait_device *device) {
    return device->backend->native ? device->backend->native(device->context) : NULL;
}

plait_status plait_span_native(plait_span span, plait_native_memory *memory) {
    PLAIT_REQUIRE(memory && span.buffer);
    const plait_device *device = span.buffer->device;
    PLAIT_TRY(plait_span_check(span, device, "a native handle"));
    plait_region region = plait_span_region(span, 0);
    if (region.bytes < plait_span_bytes(span))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "the span has no single handle, as %s holds its buffer in pieces of %zu "
                          "bytes: take a part of it",
                          device->id, span.buffer->piece_bytes);
    void *handle = region.memory.host ? region.memory.host : region.memory.handle;
    *memory = (plait_native_memory){handle, region.offset};
    return PLAIT_OK;
}

plait_status plait_stream_begin_use(plait_stream *stream, plait_span span, plait_access access) {
    PLAIT_REQUIRE(stream);
    PLAIT_TRY(plait_span_check(span, stream->device, "native work"));
    if (access != PLAIT_READS)
        PLAIT_TRY(plait_span_check_writable(span, "native work"));
    return plait_stream_await_hazards(stream, span, access);
}

void plait_stream_end_use(plait_stream *stream, plait_span span, plait_access access) {
    if (stream && plait_span_check(span, stream->device, "native work") == PLAIT_OK)
        plait_stream_record_use(stream, span, access);
}

/* The native queue that DLPack's `stream` stands for, or NULL if the host must wait instead. */
static void *queue_of(const plait_device *device, intptr_t stream) {
    plait_target target = device->facts.target;
    intptr_t least = target == PLAIT_TARGET_CUDA ? 1 : 3; /* 1 and 2 are CUDA's default streams */
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): DLPack passes a stream as an integer */
    return target == PLAIT_TARGET_WEBGPU || stream < least ? NULL : (void *)stream;
}

plait_status plait_span_export(plait_span span, intptr_t consumer_stream) {
    const plait_buffer *buffer = span.buffer;
    if (buffer->allocation && !plait_device_is_cpu(buffer->device))
        buffer->allocation->exported = true;
    if (consumer_stream == PLAIT_DLPACK_UNORDERED)
        return PLAIT_OK;
    PLAIT_TRY(plait_hazards_wait(buffer->device, buffer->hazards, NULL,
                                 queue_of(buffer->device, consumer_stream),
                                 plait_span_use(span, PLAIT_WRITES)));
    /* The hazard tracker treats failed work as finished. One more wait reports a lost device. */
    if (plait_device_has_faulted(buffer->device))
        return plait_timeline_finish(buffer->device, buffer->device->stream->timeline);
    return PLAIT_OK;
}
