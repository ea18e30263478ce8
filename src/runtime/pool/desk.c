/* The ways of acquiring a lease. */
#include "runtime/pool/lender.h"

#include <plait/pin.h>

#include "base/memory.h"

static plait_lease *make_lease(plait_desk *desk, plait_lease_callback *callback, void *context) {
    plait_lease *lease = plait_allocate(1, sizeof *lease);
    if (lease)
        *lease = (plait_lease){.references = 1,
                               .desk = desk,
                               .callback = callback,
                               .context = context,
                               .pinned = plait_pin_is_held()};
    return lease;
}

/* With no time to wait, the monitor is never left, so nobody sees a handle taken and put back. */
plait_status plait_desk_acquire(plait_desk *desk, double seconds, plait_lease **lease) {
    if (lease)
        *lease = NULL;
    if (!desk || !lease)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "acquiring needs a pool and a place for the lease");
    if (!(seconds >= 0))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "cannot wait %g seconds for a lease", seconds);
    plait_lease *made = make_lease(desk, NULL, NULL);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    plait_monitor *monitor = &desk->lender->monitor;
    double deadline = plait_clock_seconds() + seconds;
    plait_monitor_enter(monitor);
    plait_lease_join(made);
    while (plait_lease_is_waiting(made)) {
        if (plait_clock_seconds() < deadline)
            plait_monitor_wait_until(monitor, deadline);
        else
            plait_lease_withdraw(made, PLAIT_ERROR_BUSY);
    }
    plait_status status = plait_lease_outcome(made);
    if (status == PLAIT_OK)
        *lease = made;
    else
        plait_lease_end(made);
    plait_monitor_leave(monitor);
    return status;
}

plait_status plait_desk_request(plait_desk *desk, plait_lease_callback *callback, void *context,
                                plait_ticket *ticket) {
    if (ticket)
        *ticket = 0;
    if (!desk || !callback)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a request needs a pool and a callback");
    plait_lease *made = make_lease(desk, callback, context);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    plait_monitor *monitor = &desk->lender->monitor;
    plait_monitor_enter(monitor);
    plait_lease_join(made);
    if (ticket)
        *ticket = made->ticket;
    plait_monitor_leave(monitor);
    return PLAIT_OK;
}

static plait_lease *find_request(plait_line line, const plait_desk *desk, plait_ticket ticket) {
    plait_lease *lease = line.first;
    while (lease && !(lease->ticket == ticket && lease->desk == desk && lease->callback))
        lease = lease->next;
    return lease;
}

bool plait_desk_cancel(plait_desk *desk, plait_ticket ticket) {
    if (!desk)
        return false;
    plait_lender *lender = desk->lender;
    plait_monitor_enter(&lender->monitor);
    plait_lease *lease = find_request(lender->for_stream, desk, ticket);
    if (!lease)
        lease = find_request(desk->for_handle, desk, ticket);
    bool waiting = lease != NULL;
    if (waiting)
        plait_lease_withdraw(lease, PLAIT_ERROR_CANCELLED);
    plait_monitor_leave(&lender->monitor);
    return waiting;
}
