#include "runtime/stream.h"

#include "backend/cpu/cpu.h"
#include "base/memory.h"
#include "runtime/blas.h"
#include "runtime/books.h"

#include <inttypes.h>

plait_status plait_stream_open(plait_device *device, plait_stream **stream) {
    plait_stream *made = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    plait_status status = plait_lane_open(device, &made->lane);
    if (status != PLAIT_OK) {
        plait_free(made);
        return status;
    }
    made->device = device;
    made->queue = made->lane->queue;
    plait_monitor_init(&made->monitor);
    *stream = made;
    return PLAIT_OK;
}

plait_status plait_stream_create(plait_device *device, plait_stream **stream) {
    PLAIT_REQUIRE(stream);
    *stream = NULL;
    PLAIT_REQUIRE(device);
    PLAIT_TRY(plait_stream_open(device, stream));
    plait_device_retain(device);
    return PLAIT_OK;
}

plait_stream *plait_device_stream(plait_device *device) {
    return device ? device->stream : NULL;
}

void plait_stream_close(plait_stream *stream) {
    if (!stream)
        return;
    plait_device *device = stream->device;
    plait_lane_finish_quietly(device, stream->lane);
    plait_blas_close(device, stream->blas);
    plait_lane_let_go(device, stream->lane);
    plait_monitor_destroy(&stream->monitor);
    plait_free(stream);
}

void plait_stream_release(plait_stream *stream) {
    if (!stream || stream == stream->device->stream)
        return;
    plait_device *device = stream->device;
    plait_stream_close(stream);
    plait_device_release(device);
}

plait_device *plait_stream_device(const plait_stream *stream) {
    return stream->device;
}

void *plait_stream_native(const plait_stream *stream) {
    return stream->queue == stream->device->context ? NULL : stream->queue;
}

plait_status plait_stream_note(plait_stream *stream, plait_status status) {
    if (stream == stream->device->stream)
        return status;
    if (status != PLAIT_OK) {
        plait_books_enter();
        plait_error_keep(&stream->error, status);
        stream->failed = true;
        plait_books_leave();
    }
    return stream->failed ? plait_error_raise(&stream->error) : PLAIT_OK;
}

plait_status plait_stream_wait(plait_stream *stream) {
    PLAIT_REQUIRE(stream);
    return plait_stream_note(stream, plait_lane_finish(stream->device, stream->lane));
}

plait_status plait_stream_order(plait_stream *stream, plait_span span, plait_access access) {
    return plait_stream_note(stream,
                             plait_ledger_order(stream->device, span.buffer->ledger, stream->lane,
                                                stream->queue, plait_span_use(span, access)));
}

void plait_stream_used(plait_stream *stream, plait_span span, plait_access access) {
    plait_ledger_note(stream->device, span.buffer->ledger, stream->lane,
                      plait_span_use(span, access));
}

plait_status plait_stream_for_each(plait_stream *stream, int64_t count,
                                   void (*task)(void *context, int64_t index), void *context) {
    PLAIT_REQUIRE(stream && task);
    const plait_device *device = stream->device;
    if (!plait_device_is_cpu(device))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "%s runs kernels, not C functions", device->id);
    if (count < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "cannot run a task %" PRId64 " times", count);
    plait_cpu_for_each(device->context, count, task, context);
    return PLAIT_OK;
}
