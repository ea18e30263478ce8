/* Making and ending lenders and desks. Whoever ends the last desk ends the lender. */
#include "runtime/pool/lender.h"

#include "base/memory.h"
#include "runtime/blas.h"

/* Desks that their couriers have yet to end, in the whole process. */
static struct {
    plait_monitor monitor;
    int64_t count;
} abandoned = {PLAIT_MONITOR_INIT, 0};

static void count_abandoned(int change) {
    plait_monitor_enter(&abandoned.monitor);
    abandoned.count += change;
    plait_monitor_notify(&abandoned.monitor);
    plait_monitor_leave(&abandoned.monitor);
}

void plait_desks_await_abandoned(void) {
    plait_monitor_enter(&abandoned.monitor);
    while (abandoned.count > 0)
        plait_monitor_wait(&abandoned.monitor);
    plait_monitor_leave(&abandoned.monitor);
}

static void stop(plait_thread *thread, plait_monitor *monitor, bool *stopping) {
    plait_monitor_enter(monitor);
    *stopping = true;
    plait_monitor_notify(monitor);
    plait_monitor_leave(monitor);
    plait_thread_join(thread);
}

static void destroy_lender(plait_lender *lender) {
    plait_device *device = lender->device;
    if (plait_thread_is_current(&lender->courier))
        plait_thread_detach(&lender->courier);
    stop(&lender->courier, &lender->monitor, &lender->stopping);
    for (plait_berth *berth = lender->berths; berth < lender->berths + lender->stream_count;
         berth++) {
        stop(&berth->watcher, &berth->monitor, &berth->stopping);
        plait_stream_release(berth->stream);
        plait_monitor_destroy(&berth->monitor);
    }
    if (lender->spare_lane)
        plait_lane_let_go(device, lender->spare_lane);
    plait_monitor_destroy(&lender->monitor);
    plait_free(lender);
    plait_device_release(device);
}

static plait_status equip_lender(plait_lender *lender, int streams) {
    plait_device *device = lender->device;
    while (lender->stream_count < streams) {
        plait_berth *berth = &lender->berths[lender->stream_count++];
        berth->lender = lender;
        plait_monitor_init(&berth->monitor);
        lender->idle[lender->idle_count++] = berth;
        PLAIT_TRY(plait_stream_create(device, &berth->stream));
        if (!plait_device_is_cpu(device))
            PLAIT_TRY(plait_thread_start(&berth->watcher, plait_berth_watch, berth));
    }
    PLAIT_TRY(plait_lane_open(device, &lender->spare_lane));
    return plait_thread_start(&lender->courier, plait_lender_attend, lender);
}

plait_status plait_lender_create(plait_device *device, int streams, plait_desk **desk) {
    plait_lender *lender =
        plait_allocate(1, sizeof *lender + (size_t)streams * sizeof(plait_berth));
    if (!lender)
        return PLAIT_ERROR_MEMORY;
    lender->device = plait_device_retain(device);
    plait_monitor_init(&lender->monitor);
    plait_status status = equip_lender(lender, streams);
    if (status == PLAIT_OK)
        status = plait_desk_create(lender, 0, desk);
    if (status != PLAIT_OK)
        destroy_lender(lender);
    return status;
}

static void destroy_desk(plait_desk *desk, const plait_device *device) {
    for (int i = 0; i < desk->idle_count; i++)
        plait_blas_close(device, desk->idle[i]);
    plait_free(desk);
}

static plait_status open_handles(plait_desk *desk) {
    for (int i = 0; i < desk->handle_count; i++) {
        plait_status status = plait_blas_open(desk->lender->device, &desk->idle[i]);
        if (status == PLAIT_ERROR_UNAVAILABLE && i == 0) {
            plait_error_keep(&desk->no_blas, status);
            break;
        }
        PLAIT_TRY(status);
    }
    return PLAIT_OK;
}

plait_status plait_desk_create(plait_lender *lender, int handles, plait_desk **desk) {
    plait_desk *made = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    made->lender = lender;
    made->handle_count = made->idle_count = handles;
    plait_status status = open_handles(made);
    if (status != PLAIT_OK) {
        destroy_desk(made, lender->device);
        return status;
    }
    plait_monitor_enter(&lender->monitor);
    made->next = lender->desks;
    lender->desks = made;
    plait_monitor_leave(&lender->monitor);
    *desk = made;
    return PLAIT_OK;
}

/* Is called within the monitor, and leaves it. Returns whether the lender has ended too. */
static bool end_desk(plait_desk *desk) {
    plait_lender *lender = desk->lender;
    plait_desk **link = &lender->desks;
    while (*link != desk)
        link = &(*link)->next;
    *link = desk->next;
    bool last = !lender->desks;
    plait_device *device = plait_device_retain(lender->device); /* another may end the lender */
    plait_monitor_leave(&lender->monitor);
    destroy_desk(desk, device);
    if (last)
        destroy_lender(lender);
    plait_device_release(device);
    return last;
}

void plait_desk_release(plait_desk *desk) {
    if (!desk)
        return;
    plait_lender *lender = desk->lender;
    bool in_callback = plait_thread_is_current(&lender->courier);
    plait_monitor_enter(&lender->monitor);
    while (desk->errands > 0 && !in_callback)
        plait_monitor_wait(&lender->monitor);
    if (desk->leases == 0 && !in_callback) {
        end_desk(desk);
        return;
    }
    desk->abandoned = true;
    count_abandoned(1);
    plait_monitor_leave(&lender->monitor);
}

bool plait_lender_sweep(plait_lender *lender, bool *ended) {
    plait_desk *desk = lender->desks;
    while (desk && !(desk->abandoned && desk->leases == 0))
        desk = desk->next;
    if (!desk)
        return false;
    *ended = end_desk(desk);
    count_abandoned(-1);
    if (!*ended)
        plait_monitor_enter(&lender->monitor);
    return true;
}
