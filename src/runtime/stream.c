#include "runtime/stream.h"

#include "backend/cpu/cpu.h"
#include "base/integer.h"
#include "base/memory.h"
#include "runtime/blas.h"
#include "runtime/buffer.h"

#include <inttypes.h>
#include <string.h>

plait_status plait_stream_open(plait_device *device, plait_stream **stream) {
    plait_stream *made = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    plait_status status = device->backend->create_queue(device->context, &made->queue);
    if (status != PLAIT_OK) {
        plait_free(made);
        return status;
    }
    made->device = device;
    plait_monitor_enter(&device->monitor);
    made->next = device->streams;
    device->streams = made;
    plait_monitor_leave(&device->monitor);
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

static void finish_quietly(const plait_stream *stream) {
    const plait_device *device = stream->device;
    plait_error earlier = {0};
    plait_error_keep(&earlier, PLAIT_ERROR_DEVICE);
    if (device->backend->finish(device->context, stream->queue) != PLAIT_OK)
        plait_error_raise(&earlier);
}

void plait_device_drain(plait_device *device) {
    plait_monitor_enter(&device->monitor);
    for (const plait_stream *stream = device->streams; stream; stream = stream->next)
        finish_quietly(stream);
    plait_monitor_leave(&device->monitor);
}

void plait_stream_close(plait_stream *stream) {
    if (!stream)
        return;
    plait_device *device = stream->device;
    finish_quietly(stream);
    plait_monitor_enter(&device->monitor);
    plait_stream **link = &device->streams;
    while (*link != stream)
        link = &(*link)->next;
    *link = stream->next;
    plait_monitor_leave(&device->monitor);
    plait_blas_close(device, stream->blas);
    device->backend->destroy_queue(device->context, stream->queue);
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
    plait_error_keep(&stream->error, status);
    return plait_error_raise(&stream->error);
}

plait_status plait_stream_wait(plait_stream *stream) {
    PLAIT_REQUIRE(stream);
    const plait_device *device = stream->device;
    return plait_stream_note(stream, device->backend->finish(device->context, stream->queue));
}

/* One end of a copy: a span, or without one, the caller's memory. */
typedef struct end {
    plait_span span;
    size_t skip; /* bytes at the start of the span */
    char *memory;
} end;

static plait_region region_of(end side, size_t skip, size_t bytes) {
    return side.span.buffer ? plait_span_region(side.span, side.skip + skip)
                            : (plait_region){{NULL, side.memory}, skip, bytes - skip};
}

static plait_status copy_region(plait_stream *stream, plait_region to, plait_region from) {
    const plait_device *device = stream->device;
    if (!to.memory.host || !from.memory.host)
        return plait_stream_note(stream,
                                 device->backend->copy(device->context, stream->queue, to, from));
    PLAIT_TRY(plait_stream_wait(stream));
    memmove(to.memory.host + to.offset, from.memory.host + from.offset, to.bytes);
    return PLAIT_OK;
}

static plait_status copy(plait_stream *stream, end to, end from, size_t bytes) {
    PLAIT_TRY(plait_error_raise(&stream->error));
    for (size_t done = 0; done < bytes;) {
        plait_region target = region_of(to, done, bytes), source = region_of(from, done, bytes);
        int64_t room = plait_min((int64_t)target.bytes, (int64_t)source.bytes);
        target.bytes = source.bytes = (size_t)plait_min(room, (int64_t)(bytes - done));
        PLAIT_TRY(copy_region(stream, target, source));
        done += target.bytes;
    }
    return PLAIT_OK;
}

plait_status plait_stream_copy(plait_stream *stream, plait_span to, plait_span from) {
    PLAIT_REQUIRE(stream);
    PLAIT_TRY(plait_span_check(to, stream->device, "a copy's destination"));
    PLAIT_TRY(plait_span_check_writable(to, "a copy's destination"));
    PLAIT_TRY(plait_span_check(from, stream->device, "a copy's source"));
    if (to.buffer->dtype != from.buffer->dtype || to.count != from.count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot copy %" PRId64 " values of %s to %" PRId64 " of %s", from.count,
                          plait_dtype_name(from.buffer->dtype), to.count,
                          plait_dtype_name(to.buffer->dtype));
    if (plait_spans_overlap(to, from))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a copy's source and destination overlap");
    return copy(stream, (end){.span = to}, (end){.span = from}, plait_span_bytes(to));
}

/* It waits even after a failure, as part of the copy may be using the caller's memory. */
static plait_status copy_and_wait(plait_stream *stream, end to, end from, size_t bytes) {
    plait_stream_note(stream, copy(stream, to, from, bytes));
    return plait_stream_wait(stream);
}

plait_status plait_stream_write(plait_stream *stream, plait_span to, const void *from) {
    PLAIT_REQUIRE(stream && (from || to.count == 0));
    PLAIT_TRY(plait_span_check(to, stream->device, "a write"));
    PLAIT_TRY(plait_span_check_writable(to, "a write"));
    return copy_and_wait(stream, (end){.span = to}, (end){.memory = (char *)from},
                         plait_span_bytes(to));
}

plait_status plait_stream_read(plait_stream *stream, void *to, plait_span from) {
    PLAIT_REQUIRE(stream && (to || from.count == 0));
    PLAIT_TRY(plait_span_check(from, stream->device, "a read"));
    return copy_and_wait(stream, (end){.memory = to}, (end){.span = from}, plait_span_bytes(from));
}

plait_status plait_stream_zero(plait_stream *stream, plait_span span) {
    static char zeros[1 << 16]; /* never written; not const, so that it takes no room in the file */
    size_t bytes = plait_span_bytes(span), done = bytes < sizeof zeros ? bytes : sizeof zeros;
    if (plait_span_data(span)) {
        PLAIT_TRY(plait_stream_wait(stream));
        memset(plait_span_data(span), 0, bytes);
        return PLAIT_OK;
    }
    PLAIT_TRY(copy(stream, (end){.span = span}, (end){.memory = zeros}, done));
    for (; done < bytes; done *= 2)
        PLAIT_TRY(copy(stream, (end){.span = span, .skip = done}, (end){.span = span},
                       done < bytes - done ? done : bytes - done));
    return PLAIT_OK;
}

plait_status plait_stream_for_each(plait_stream *stream, int64_t count,
                                   void (*task)(void *context, int64_t index), void *context) {
    PLAIT_REQUIRE(stream && task);
    const plait_device *device = stream->device;
    if (device->facts.target != PLAIT_TARGET_CPU)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "%s runs kernels, not C functions", device->id);
    if (count < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "cannot run a task %" PRId64 " times", count);
    plait_cpu_for_each(device->context, count, task, context);
    return PLAIT_OK;
}
