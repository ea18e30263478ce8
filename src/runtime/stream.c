/* Streams, and the copies and events that are queued on them. */
#include "runtime/stream.h"

#include "backend/cpu/cpu.h"
#include "base/integer.h"
#include "base/memory.h"
#include "runtime/blas.h"
#include "runtime/device.h"

#include <inttypes.h>
#include <string.h>

plait_status plait_stream_open(plait_device *device, plait_stream **stream) {
    plait_stream *made = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    plait_status status = plait_timeline_open(device, &made->timeline);
    if (status != PLAIT_OK) {
        plait_free(made);
        return status;
    }
    made->device = device;
    made->queue = made->timeline->queue;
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
    plait_timeline_finish_quietly(device, stream->timeline);
    plait_blas_close(device, stream->blas);
    plait_timeline_release(device, stream->timeline);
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

plait_status plait_stream_keep_error(plait_stream *stream, plait_status status) {
    if (stream == stream->device->stream)
        return status;
    if (status != PLAIT_OK) {
        plait_runtime_lock();
        plait_error_keep(&stream->error, status);
        stream->failed = true;
        plait_runtime_unlock();
    }
    return stream->failed ? plait_error_raise(&stream->error) : PLAIT_OK;
}

plait_status plait_stream_wait(plait_stream *stream) {
    PLAIT_REQUIRE(stream);
    return plait_stream_keep_error(stream, plait_timeline_finish(stream->device, stream->timeline));
}

plait_status plait_stream_await_hazards(plait_stream *stream, plait_span span,
                                        plait_access access) {
    return plait_stream_keep_error(stream, plait_hazards_wait(stream->device, span.buffer->hazards,
                                                              stream->timeline, stream->queue,
                                                              plait_span_use(span, access)));
}

void plait_stream_record_use(plait_stream *stream, plait_span span, plait_access access) {
    plait_hazards_record(stream->device, span.buffer->hazards, stream->timeline,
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

/* Copies and zeroing */

/* The source or the destination of a copy: a span, or the caller's `memory` if that has no
 * buffer. */
typedef struct endpoint {
    plait_span span;
    size_t skip; /* bytes to skip at the start of the span */
    char *memory;
} endpoint;

static plait_region region_of(endpoint side, size_t skip, size_t bytes) {
    return side.span.buffer ? plait_span_region(side.span, side.skip + skip)
                            : (plait_region){{NULL, side.memory}, skip, bytes - skip};
}

static plait_status copy_region(plait_stream *stream, plait_region to, plait_region from) {
    const plait_device *device = stream->device;
    if (!to.memory.host || !from.memory.host)
        return plait_stream_keep_error(
            stream, device->backend->copy(device->context, stream->queue, to, from));
    PLAIT_TRY(plait_stream_wait(stream));
    memmove(to.memory.host + to.offset, from.memory.host + from.offset, to.bytes);
    return PLAIT_OK;
}

static plait_status copy_pieces(plait_stream *stream, endpoint to, endpoint from, size_t bytes) {
    for (size_t done = 0; done < bytes;) {
        plait_region target = region_of(to, done, bytes), source = region_of(from, done, bytes);
        int64_t room = plait_min((int64_t)target.bytes, (int64_t)source.bytes);
        target.bytes = source.bytes = (size_t)plait_min(room, (int64_t)(bytes - done));
        PLAIT_TRY(copy_region(stream, target, source));
        done += target.bytes;
    }
    return PLAIT_OK;
}

static plait_status copy(plait_stream *stream, endpoint to, endpoint from, size_t bytes) {
    if (to.span.buffer)
        PLAIT_TRY(plait_stream_await_hazards(stream, to.span, PLAIT_WRITES));
    if (from.span.buffer)
        PLAIT_TRY(plait_stream_await_hazards(stream, from.span, PLAIT_READS));
    plait_status status = copy_pieces(stream, to, from, bytes);
    if (to.span.buffer)
        plait_stream_record_use(stream, to.span, PLAIT_WRITES);
    if (from.span.buffer)
        plait_stream_record_use(stream, from.span, PLAIT_READS);
    return status;
}

plait_status plait_stream_copy_bytes(plait_stream *stream, plait_span to, plait_span from) {
    return copy(stream, (endpoint){.span = to}, (endpoint){.span = from}, plait_span_bytes(to));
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

/* Waits even after a failure, since part of the copy may still be using the caller's memory. */
static plait_status copy_and_wait(plait_stream *stream, endpoint to, endpoint from, size_t bytes) {
    plait_status copied = copy(stream, to, from, bytes), waited = plait_stream_wait(stream);
    return waited != PLAIT_OK ? waited : copied;
}

plait_status plait_stream_write(plait_stream *stream, plait_span to, const void *from) {
    PLAIT_REQUIRE(stream && (from || to.count == 0));
    PLAIT_TRY(plait_span_check(to, stream->device, "a write"));
    PLAIT_TRY(plait_span_check_writable(to, "a write"));
    return copy_and_wait(stream, (endpoint){.span = to}, (endpoint){.memory = (char *)from},
                         plait_span_bytes(to));
}

plait_status plait_stream_read(plait_stream *stream, void *to, plait_span from) {
    PLAIT_REQUIRE(stream && (to || from.count == 0));
    PLAIT_TRY(plait_span_check(from, stream->device, "a read"));
    return copy_and_wait(stream, (endpoint){.memory = to}, (endpoint){.span = from},
                         plait_span_bytes(from));
}

/* Back ends have no fill operation, so one block of zeros is uploaded and then doubled by
 * copies. */
plait_status plait_stream_zero(plait_stream *stream, plait_span span) {
    static char zeros[1 << 16]; /* never written; not const, so that it takes no room in the file */
    size_t bytes = plait_span_bytes(span), done = bytes < sizeof zeros ? bytes : sizeof zeros;
    if (plait_device_is_cpu(stream->device)) {
        memset(plait_span_data(span), 0, bytes);
        return PLAIT_OK;
    }
    PLAIT_TRY(copy(stream, (endpoint){.span = span}, (endpoint){.memory = zeros}, done));
    for (; done < bytes; done *= 2)
        PLAIT_TRY(copy(stream, (endpoint){.span = span, .skip = done}, (endpoint){.span = span},
                       done < bytes - done ? done : bytes - done));
    return PLAIT_OK;
}

/* Events. An event can be recorded again, but a back end's mark is fixed. So recording replaces the
 * event's reference-counted mark, and a thread that is waiting keeps the old one alive. */

typedef struct recorded {
    atomic_int references;
    void *mark;
    plait_sync_point point;
    plait_error error; /* the stream's failure before this point, if any */
} recorded;

struct plait_event {
    plait_device *device;
    plait_monitor monitor;
    recorded *latest; /* NULL until it is recorded */
};

static recorded *retain_latest(plait_event *event) {
    plait_monitor_enter(&event->monitor);
    recorded *current = event->latest;
    if (current)
        current->references++;
    plait_monitor_leave(&event->monitor);
    return current;
}

static void release_recorded(const plait_device *device, recorded *released) {
    if (!released || --released->references > 0)
        return;
    if (released->mark)
        device->backend->unmark(device->context, released->mark);
    plait_free(released);
}

plait_status plait_event_create(plait_device *device, plait_event **event) {
    PLAIT_REQUIRE(event);
    *event = NULL;
    PLAIT_REQUIRE(device);
    *event = plait_allocate(1, sizeof **event);
    if (!*event)
        return PLAIT_ERROR_MEMORY;
    (*event)->device = plait_device_retain(device);
    plait_monitor_init(&(*event)->monitor);
    return PLAIT_OK;
}

void plait_event_release(plait_event *event) {
    if (!event)
        return;
    release_recorded(event->device, event->latest);
    plait_monitor_destroy(&event->monitor);
    plait_device_release(event->device);
    plait_free(event);
}

static plait_status check_same_device(const plait_event *event, const plait_stream *stream) {
    if (event->device != stream->device)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the event belongs to another device than the stream");
    return PLAIT_OK;
}

plait_status plait_event_record(plait_event *event, plait_stream *stream) {
    PLAIT_REQUIRE(event && stream);
    PLAIT_TRY(check_same_device(event, stream));
    const plait_device *device = event->device;
    recorded *made = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    made->references = 1;
    plait_status status = plait_stream_keep_error(
        stream, plait_timeline_mark(device, stream->timeline, &made->point, &made->mark));
    plait_error_keep(&made->error, status);
    plait_monitor_enter(&event->monitor);
    recorded *previous = event->latest;
    event->latest = made;
    plait_monitor_leave(&event->monitor);
    release_recorded(device, previous);
    return status;
}

static plait_status await(plait_event *event, plait_timeline *follower, void *queue) {
    const plait_device *device = event->device;
    recorded *current = retain_latest(event);
    if (!current)
        return PLAIT_OK;
    plait_status status = current->mark ? plait_timeline_await(device, follower, queue,
                                                               &current->point, current->mark)
                                        : PLAIT_OK;
    if (current->error.status != PLAIT_OK)
        status = plait_error_raise(&current->error);
    release_recorded(device, current);
    return status;
}

plait_status plait_event_wait(plait_event *event) {
    PLAIT_REQUIRE(event);
    return await(event, NULL, NULL);
}

plait_status plait_stream_follow(plait_stream *stream, plait_event *event) {
    PLAIT_REQUIRE(stream && event);
    PLAIT_TRY(check_same_device(event, stream));
    return plait_stream_keep_error(stream, await(event, stream->timeline, stream->queue));
}
