#include "runtime/lane.h"

#include "base/memory.h"
#include "runtime/books.h"
#include "runtime/device.h"

static plait_lane *take_lane(plait_device *device) {
    for (plait_lane *lane = device->lanes; lane; lane = lane->older)
        if (lane->holders == 0)
            return lane;
    plait_lane *made = plait_allocate(1, sizeof *made), *older = device->lanes;
    if (made) {
        *made = (plait_lane){older, older ? older->index + 1 : 0, .epoch = 1};
        device->lanes = made;
    }
    return made;
}

plait_status plait_lane_open(plait_device *device, plait_lane **lane) {
    void *queue = NULL;
    PLAIT_TRY(device->backend->create_queue(device->context, &queue));
    plait_books_enter();
    *lane = take_lane(device);
    if (*lane) {
        (*lane)->holders = 1;
        (*lane)->queue = queue;
    }
    plait_books_leave();
    if (!*lane)
        device->backend->destroy_queue(device->context, queue);
    return *lane ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

void plait_lane_let_go(const plait_device *device, plait_lane *lane) {
    plait_books_enter();
    void *queue = lane->queue;
    bool last = --lane->holders == 0;
    plait_books_leave();
    if (last)
        device->backend->destroy_queue(device->context, queue);
}

void plait_lanes_release(plait_device *device) {
    for (plait_lane *lane; (lane = device->lanes);) {
        device->lanes = lane->older;
        plait_free(lane);
    }
}

plait_lane *plait_lanes_of(const plait_device *device) {
    plait_books_enter();
    plait_lane *newest = device->lanes;
    plait_books_leave();
    return newest;
}

static uint64_t epoch_in(const plait_clock *clock, const plait_lane *lane) {
    return lane->index < PLAIT_CLOCKED_LANES ? clock->epochs[lane->index] : 0;
}

bool plait_lane_precedes(const plait_lane *lane, uint64_t epoch, const plait_lane *follower) {
    return lane == follower || epoch <= lane->finished ||
           (follower && epoch <= epoch_in(&follower->followed, lane));
}

/* A moment is taken before the driver is called, and learnt after, so that work which another
 * thread queues meanwhile is never thought to be covered. */
static plait_moment end_epoch(plait_lane *lane) {
    plait_books_enter();
    plait_moment moment = {lane, lane->epoch++, lane->followed};
    plait_books_leave();
    return moment;
}

static void raise_to(uint64_t *epoch, uint64_t least) {
    if (*epoch < least)
        *epoch = least;
}

static void learn(const plait_device *device, plait_lane *follower, const plait_moment *moment) {
    plait_books_enter();
    for (plait_lane *lane = device->lanes; lane; lane = lane->older) {
        uint64_t epoch = lane == moment->lane ? moment->epoch : epoch_in(&moment->followed, lane);
        if (!follower)
            raise_to(&lane->finished, epoch);
        else if (lane->index < PLAIT_CLOCKED_LANES)
            raise_to(&follower->followed.epochs[lane->index], epoch);
    }
    plait_books_leave();
}

plait_status plait_lane_mark(const plait_device *device, plait_lane *lane, plait_moment *moment,
                             void **mark) {
    *moment = end_epoch(lane);
    return device->backend->mark(device->context, lane->queue, mark);
}

plait_status plait_lane_await(const plait_device *device, plait_lane *follower, void *queue,
                              const plait_moment *moment, void *mark) {
    PLAIT_TRY(device->backend->await(device->context, queue, mark));
    if (follower || !queue)
        learn(device, follower, moment);
    return PLAIT_OK;
}

plait_status plait_lane_await_end(const plait_device *device, plait_lane *follower, void *queue,
                                  plait_lane *lane) {
    plait_moment moment;
    void *mark = NULL;
    PLAIT_TRY(plait_lane_mark(device, lane, &moment, &mark));
    plait_status status = plait_lane_await(device, follower, queue, &moment, mark);
    device->backend->unmark(device->context, mark);
    return status;
}

plait_status plait_lane_finish(const plait_device *device, plait_lane *lane) {
    plait_moment moment = end_epoch(lane);
    plait_status status = device->backend->finish(device->context, lane->queue);
    if (status != PLAIT_OK) {
        plait_books_enter();
        lane->faulted = true;
        plait_books_leave();
    }
    learn(device, NULL, &moment);
    return status;
}

bool plait_lanes_have_faulted(const plait_device *device) {
    bool faulted = false;
    plait_books_enter();
    for (const plait_lane *lane = device->lanes; lane; lane = lane->older)
        faulted |= lane->faulted;
    plait_books_leave();
    return faulted;
}

void plait_lane_finish_quietly(const plait_device *device, plait_lane *lane) {
    plait_error earlier = plait_error_save();
    if (plait_lane_finish(device, lane) != PLAIT_OK)
        plait_error_raise(&earlier);
}

void plait_device_drain(const plait_device *device) {
    for (plait_lane *lane = plait_lanes_of(device); lane; lane = lane->older) {
        plait_books_enter();
        bool open = lane->holders > 0;
        lane->holders += open;
        plait_books_leave();
        if (open) {
            plait_lane_finish_quietly(device, lane);
            plait_lane_let_go(device, lane);
        }
    }
}
