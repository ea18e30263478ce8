/* Copies and zeroing on a stream. */
#include "base/integer.h"
#include "runtime/stream.h"

#include <inttypes.h>
#include <string.h>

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

static plait_status copy_pieces(plait_stream *stream, end to, end from, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        plait_region target = region_of(to, done, bytes), source = region_of(from, done, bytes);
        int64_t room = plait_min((int64_t)target.bytes, (int64_t)source.bytes);
        target.bytes = source.bytes = (size_t)plait_min(room, (int64_t)(bytes - done));
        PLAIT_TRY(copy_region(stream, target, source));
        done += target.bytes;
    }
    return PLAIT_OK;
}

static plait_status copy(plait_stream *stream, end to, end from, size_t bytes) {
    if (to.span.buffer)
        PLAIT_TRY(plait_stream_order(stream, to.span, PLAIT_WRITES));
    if (from.span.buffer)
        PLAIT_TRY(plait_stream_order(stream, from.span, PLAIT_READS));
    plait_status status = copy_pieces(stream, to, from, bytes);
    if (to.span.buffer)
        plait_stream_used(stream, to.span, PLAIT_WRITES);
    if (from.span.buffer)
        plait_stream_used(stream, from.span, PLAIT_READS);
    return status;
}

plait_status plait_stream_copy_bytes(plait_stream *stream, plait_span to, plait_span from) {
    return copy(stream, (end){.span = to}, (end){.span = from}, plait_span_bytes(to));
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
    return plait_stream_copy_bytes(stream, to, from);
}

/* It waits even after a failure, as part of the copy may be using the caller's memory. */
static plait_status copy_and_wait(plait_stream *stream, end to, end from, size_t bytes) {
    plait_status copied = copy(stream, to, from, bytes), waited = plait_stream_wait(stream);
    return waited != PLAIT_OK ? waited : copied;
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

/* A back end only copies, so the zeros are sent once and then doubled. */
plait_status plait_stream_zero(plait_stream *stream, plait_span span) {
    static char zeros[1 << 16]; /* never written; not const, so that it takes no room in the file */
    size_t bytes = plait_span_bytes(span), done = bytes < sizeof zeros ? bytes : sizeof zeros;
    if (plait_device_is_cpu(stream->device)) {
        memset(plait_span_data(span), 0, bytes);
        return PLAIT_OK;
    }
    PLAIT_TRY(copy(stream, (end){.span = span}, (end){.memory = zeros}, done));
    for (; done < bytes; done *= 2)
        PLAIT_TRY(copy(stream, (end){.span = span, .skip = done}, (end){.span = span},
                       done < bytes - done ? done : bytes - done));
    return PLAIT_OK;
}
