/* An event moves, but a back end's mark does not: recording swaps one mark for another, and whoever
 * is waiting keeps the old one alive. */
#include "base/memory.h"
#include "runtime/stream.h"

typedef struct point {
    atomic_int references;
    void *mark;
    plait_moment moment;
    plait_error error; /* of the stream, up to this point */
} point;

struct plait_event {
    plait_device *device;
    plait_monitor monitor;
    point *point; /* NULL until it is recorded */
};

static point *retain_point(plait_event *event) {
    plait_monitor_enter(&event->monitor);
    point *current = event->point;
    if (current)
        current->references++;
    plait_monitor_leave(&event->monitor);
    return current;
}

static void release_point(const plait_device *device, point *released) {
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
    release_point(event->device, event->point);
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
    point *made = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    made->references = 1;
    plait_status status = plait_stream_note(
        stream, plait_lane_mark(device, stream->lane, &made->moment, &made->mark));
    plait_error_keep(&made->error, status);
    plait_monitor_enter(&event->monitor);
    point *previous = event->point;
    event->point = made;
    plait_monitor_leave(&event->monitor);
    release_point(device, previous);
    return status;
}

static plait_status await(plait_event *event, plait_lane *follower, void *queue) {
    const plait_device *device = event->device;
    point *current = retain_point(event);
    if (!current)
        return PLAIT_OK;
    plait_status status =
        current->mark ? plait_lane_await(device, follower, queue, &current->moment, current->mark)
                      : PLAIT_OK;
    if (current->error.status != PLAIT_OK)
        status = plait_error_raise(&current->error);
    release_point(device, current);
    return status;
}

plait_status plait_event_wait(plait_event *event) {
    PLAIT_REQUIRE(event);
    return await(event, NULL, NULL);
}

plait_status plait_stream_follow(plait_stream *stream, plait_event *event) {
    PLAIT_REQUIRE(stream && event);
    PLAIT_TRY(check_same_device(event, stream));
    return plait_stream_note(stream, await(event, stream->lane, stream->queue));
}
