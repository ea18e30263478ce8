/* The watchers and the courier. They wait on the driver themselves and give it no callback, since a
 * driver that has lost its device may never make the call. */
#include "runtime/pool/lender.h"

/* How often the device is tried while anyone waits. The holders of its streams may never tell. */
static const double patrol_seconds = 0.1;

/* Waiting for a mark sleeps where finishing would spin, but a mark takes memory. */
static plait_status wait_out(const plait_stream *stream) {
    const plait_device *device = stream->device;
    plait_status status = plait_lane_await_end(device, NULL, NULL, stream->lane);
    if (status == PLAIT_OK)
        return PLAIT_OK;
    plait_status finished = plait_lane_finish(device, stream->lane);
    return status == PLAIT_ERROR_MEMORY ? finished : status;
}

/* NULL when it is time to stop. */
static plait_lease *await_return(plait_berth *berth) {
    plait_monitor_enter(&berth->monitor);
    while (!berth->returning && !berth->stopping)
        plait_monitor_wait(&berth->monitor);
    plait_lease *lease = berth->returning;
    berth->returning = NULL;
    plait_monitor_leave(&berth->monitor);
    return lease;
}

void plait_berth_watch(void *context) {
    plait_berth *berth = context;
    plait_lender *lender = berth->lender;
    for (plait_lease *lease; (lease = await_return(berth));) {
        plait_status status = wait_out(berth->stream);
        plait_monitor_enter(&lender->monitor);
        if (status != PLAIT_OK)
            plait_lender_lose_device(lender);
        lease->desk->errands--;
        plait_lease_end(lease);
        plait_monitor_leave(&lender->monitor);
    }
}

static bool deliver(plait_lender *lender) {
    plait_lease *lease = plait_lender_take_due(lender);
    if (!lease)
        return false;
    plait_desk *desk = lease->desk;
    plait_status status = plait_lease_outcome(lease);
    plait_monitor_leave(&lender->monitor);
    plait_thread_set_pinned(lease->pinned);
    lease->callback(lease->context, status, status == PLAIT_OK ? lease : NULL);
    plait_monitor_enter(&lender->monitor);
    if (status != PLAIT_OK)
        plait_lease_end(lease);
    desk->errands--;
    plait_monitor_notify(&lender->monitor);
    return true;
}

static void patrol(plait_lender *lender) {
    plait_monitor_leave(&lender->monitor);
    plait_lane *spare = lender->spare_lane;
    plait_status status = plait_lane_await_end(lender->device, spare, spare->queue, spare);
    plait_monitor_enter(&lender->monitor);
    if (status == PLAIT_ERROR_DEVICE)
        plait_lender_lose_device(lender);
}

void plait_lender_attend(void *context) {
    plait_lender *lender = context;
    double next_patrol = 0;
    bool ended = false;
    plait_monitor_enter(&lender->monitor);
    while (!ended && !lender->stopping) {
        if (deliver(lender) || plait_lender_sweep(lender, &ended))
            continue;
        if (lender->waiters == 0) {
            plait_monitor_wait(&lender->monitor);
        } else if (plait_clock_seconds() < next_patrol) {
            plait_monitor_wait_until(&lender->monitor, next_patrol);
        } else {
            patrol(lender);
            next_patrol = plait_clock_seconds() + patrol_seconds;
        }
    }
    if (!ended)
        plait_monitor_leave(&lender->monitor);
}
