#include "runtime/timeline.h"

#include "base/memory.h"
#include "runtime/device.h"

static plait_timeline *find_free_timeline(plait_device *device) {
    for (plait_timeline *timeline = device->timelines; timeline; timeline = timeline->older)
        if (timeline->references == 0)
            return timeline;
    plait_timeline *made = plait_allocate(1, sizeof *made), *older = device->timelines;
    if (made) {
        *made = (plait_timeline){.older = older, .index = older ? older->index + 1 : 0, .epoch = 1};
        device->timelines = made;
    }
    return made;
}

plait_status plait_timeline_open(plait_device *device, plait_timeline **timeline) {
    void *queue = NULL;
    PLAIT_TRY(device->backend->create_queue(device->context, &queue));
    plait_runtime_lock();
    *timeline = find_free_timeline(device);
    if (*timeline) {
        (*timeline)->references = 1;
        (*timeline)->queue = queue;
    }
    plait_runtime_unlock();
    if (!*timeline)
        device->backend->destroy_queue(device->context, queue);
    return *timeline ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

void plait_timeline_release(const plait_device *device, plait_timeline *timeline) {
    plait_runtime_lock();
    void *queue = timeline->queue;
    bool last = --timeline->references == 0;
    plait_runtime_unlock();
    if (last)
        device->backend->destroy_queue(device->context, queue);
}

void plait_timelines_destroy(plait_device *device) {
    for (plait_timeline *timeline; (timeline = device->timelines);) {
        device->timelines = timeline->older;
        plait_free(timeline);
    }
}

plait_timeline *plait_device_timelines(const plait_device *device) {
    plait_runtime_lock();
    plait_timeline *newest = device->timelines;
    plait_runtime_unlock();
    return newest;
}

static uint64_t epoch_in(const plait_vector_clock *clock, const plait_timeline *timeline) {
    return timeline->index < PLAIT_CLOCKED_TIMELINES ? clock->epochs[timeline->index] : 0;
}

bool plait_timeline_precedes(const plait_timeline *timeline, uint64_t epoch,
                             const plait_timeline *follower) {
    return timeline == follower || epoch <= timeline->finished ||
           (follower && epoch <= epoch_in(&follower->followed, timeline));
}

/* Ends the current epoch. Callers do this before they call the driver, and merge the clocks after,
 * so that work which another thread queues in between is never taken as covered by the wait. */
static plait_sync_point end_epoch(plait_timeline *timeline) {
    plait_runtime_lock();
    plait_sync_point point = {timeline, timeline->epoch++, timeline->followed};
    plait_runtime_unlock();
    return point;
}

static void raise_to(uint64_t *epoch, uint64_t least) {
    if (*epoch < least)
        *epoch = least;
}

/* Records that `follower` now comes after `point`, and after all that the point came after. With a
 * NULL `follower` the host has waited, so all those epochs are finished. */
static void merge_clocks(const plait_device *device, plait_timeline *follower,
                         const plait_sync_point *point) {
    plait_runtime_lock();
    for (plait_timeline *timeline = device->timelines; timeline; timeline = timeline->older) {
        uint64_t epoch =
            timeline == point->timeline ? point->epoch : epoch_in(&point->followed, timeline);
        if (!follower)
            raise_to(&timeline->finished, epoch);
        else if (timeline->index < PLAIT_CLOCKED_TIMELINES)
            raise_to(&follower->followed.epochs[timeline->index], epoch);
    }
    plait_runtime_unlock();
}

plait_status plait_timeline_mark(const plait_device *device, plait_timeline *timeline,
                                 plait_sync_point *point, void **mark) {
    *point = end_epoch(timeline);
    return device->backend->mark(device->context, timeline->queue, mark);
}

plait_status plait_timeline_await(const plait_device *device, plait_timeline *follower, void *queue,
                                  const plait_sync_point *point, void *mark) {
    PLAIT_TRY(device->backend->await(device->context, queue, mark));
    if (follower || !queue)
        merge_clocks(device, follower, point);
    return PLAIT_OK;
}

plait_status plait_timeline_await_end(const plait_device *device, plait_timeline *follower,
                                      void *queue, plait_timeline *timeline) {
    plait_sync_point point;
    void *mark = NULL;
    PLAIT_TRY(plait_timeline_mark(device, timeline, &point, &mark));
    plait_status status = plait_timeline_await(device, follower, queue, &point, mark);
    device->backend->unmark(device->context, mark);
    return status;
}

plait_status plait_timeline_finish(const plait_device *device, plait_timeline *timeline) {
    plait_sync_point point = end_epoch(timeline);
    plait_status status = device->backend->finish(device->context, timeline->queue);
    if (status != PLAIT_OK) {
        plait_runtime_lock();
        timeline->faulted = true;
        plait_runtime_unlock();
    }
    merge_clocks(device, NULL, &point);
    return status;
}

bool plait_device_has_faulted(const plait_device *device) {
    bool faulted = false;
    plait_runtime_lock();
    for (const plait_timeline *timeline = device->timelines; timeline; timeline = timeline->older)
        faulted |= timeline->faulted;
    plait_runtime_unlock();
    return faulted;
}

void plait_timeline_finish_quietly(const plait_device *device, plait_timeline *timeline) {
    plait_error earlier = plait_error_save();
    if (plait_timeline_finish(device, timeline) != PLAIT_OK)
        plait_error_raise(&earlier);
}

void plait_device_drain(const plait_device *device) {
    for (plait_timeline *timeline = plait_device_timelines(device); timeline;
         timeline = timeline->older) {
        plait_runtime_lock();
        bool open = timeline->references > 0;
        timeline->references += open;
        plait_runtime_unlock();
        if (open) {
            plait_timeline_finish_quietly(device, timeline);
            plait_timeline_release(device, timeline);
        }
    }
}
