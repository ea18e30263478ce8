/* Whose turn it is. After every change, nothing is idle that a waiter could take, so a newcomer
 * cannot overtake. */
#include "runtime/pool/lender.h"

#include "base/memory.h"

static void stand_in(plait_line *line, plait_lease *lease) {
    lease->line = line;
    lease->next = NULL;
    *(line->last ? &line->last->next : &line->first) = lease;
    line->last = lease;
}

static void step_out(plait_line *line, plait_lease *lease) {
    plait_lease *ahead = NULL;
    for (plait_lease *each = line->first; each && each != lease; each = each->next)
        ahead = each;
    *(ahead ? &ahead->next : &line->first) = lease->next;
    if (line->last == lease)
        line->last = ahead;
    lease->line = NULL;
}

static void settle(plait_lease *lease, plait_status status) {
    plait_lender *lender = lease->desk->lender;
    lease->status = status;
    lender->waiters--;
    if (lease->callback) {
        lease->desk->errands++;
        stand_in(&lender->for_callback, lease);
    }
    plait_monitor_notify(&lender->monitor);
}

static void serve(plait_desk *desk) {
    plait_lender *lender = desk->lender;
    for (plait_lease *lease; desk->idle_count > 0 && (lease = desk->for_handle.first);) {
        step_out(&desk->for_handle, lease);
        lease->handle = desk->idle[--desk->idle_count];
        stand_in(&lender->for_stream, lease);
    }
    for (plait_lease *lease; lender->idle_count > 0 && (lease = lender->for_stream.first);) {
        step_out(&lender->for_stream, lease);
        lease->berth = lender->idle[--lender->idle_count];
        settle(lease, PLAIT_OK);
    }
}

static void give_handle_back(const plait_lease *lease) {
    plait_desk *desk = lease->desk;
    if (desk->handle_count > 0)
        desk->idle[desk->idle_count++] = lease->handle;
}

void plait_lease_join(plait_lease *lease) {
    plait_desk *desk = lease->desk;
    plait_lender *lender = desk->lender;
    lease->ticket = ++lender->last_ticket;
    desk->leases++;
    lender->waiters++;
    stand_in(desk->handle_count > 0 ? &desk->for_handle : &lender->for_stream, lease);
    if (lender->lost.status != PLAIT_OK)
        plait_lease_withdraw(lease, PLAIT_ERROR_DEVICE);
    serve(desk);
    if (lender->waiters == 1) /* the courier starts to look for a lost device */
        plait_monitor_notify(&lender->monitor);
}

bool plait_lease_is_waiting(const plait_lease *lease) {
    return lease->line && lease->line != &lease->desk->lender->for_callback;
}

void plait_lease_withdraw(plait_lease *lease, plait_status status) {
    plait_desk *desk = lease->desk;
    bool has_handle = lease->line != &desk->for_handle;
    step_out(has_handle ? &desk->lender->for_stream : &desk->for_handle, lease);
    if (has_handle)
        give_handle_back(lease);
    settle(lease, status);
    serve(desk);
}

void plait_lease_end(plait_lease *lease) {
    plait_desk *desk = lease->desk;
    plait_lender *lender = desk->lender;
    if (lease->berth) {
        lender->idle[lender->idle_count++] = lease->berth;
        give_handle_back(lease);
        serve(desk);
    }
    plait_free(lease);
    desk->leases--;
    plait_monitor_notify(&lender->monitor);
}

plait_status plait_lease_outcome(const plait_lease *lease) {
    const plait_lender *lender = lease->desk->lender;
    switch (lease->status) {
    case PLAIT_OK:
        return PLAIT_OK;
    case PLAIT_ERROR_CANCELLED:
        return PLAIT_FAIL(PLAIT_ERROR_CANCELLED, "the request for a lease was cancelled");
    case PLAIT_ERROR_BUSY:
        return PLAIT_FAIL(PLAIT_ERROR_BUSY, "the pool on %s has nothing idle to lend",
                          lender->device->id);
    default:
        return PLAIT_FAIL(PLAIT_ERROR_DEVICE, "the pool has lost %s: %s", lender->device->id,
                          lender->lost.message);
    }
}

plait_lease *plait_lender_take_due(plait_lender *lender) {
    plait_lease *lease = lender->for_callback.first;
    if (lease)
        step_out(&lender->for_callback, lease);
    return lease;
}

void plait_lender_lose_device(plait_lender *lender) {
    plait_error_keep(&lender->lost, PLAIT_ERROR_DEVICE);
    for (plait_desk *desk = lender->desks; desk; desk = desk->next)
        while (desk->for_handle.first)
            plait_lease_withdraw(desk->for_handle.first, PLAIT_ERROR_DEVICE);
    while (lender->for_stream.first)
        plait_lease_withdraw(lender->for_stream.first, PLAIT_ERROR_DEVICE);
}
