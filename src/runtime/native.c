/* Sharing memory and streams with other libraries. */
#include <plait/dlpack.h>

#include "runtime/buffer.h"
#include "runtime/stream.h"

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
    plait_device_drain(stream->device);
    return PLAIT_OK;
}

void plait_stream_end_use(plait_stream *stream, plait_span span, plait_access access) {
    (void)stream, (void)span, (void)access;
}

plait_status plait_span_hand_out(plait_span span, intptr_t consumer_stream) {
    if (consumer_stream != PLAIT_DLPACK_UNORDERED)
        plait_device_drain(span.buffer->device);
    return PLAIT_OK;
}
