/* What both kinds of pool are made of.
 *
 * A lender owns streams, and each pool is a desk at a lender: a stream pool is the first desk, and
 * each execution pool another, with handles of its own. A lease waits in its desk's line for a
 * handle, and then in the lender's line for a stream. The lender's monitor guards all of this, and
 * is never held during a driver's call or a callback.
 *
 * Each stream has a watcher, a thread that waits out its work after a release, so that a slow
 * stream keeps no other from coming back. The lender's own thread, the courier, runs callbacks,
 * looks for a lost device, and ends the desks that were released while they were still in use. */
#ifndef PLAIT_RUNTIME_POOL_LENDER_H
#define PLAIT_RUNTIME_POOL_LENDER_H

#include <plait/stream_pool.h>

#include "runtime/stream.h"

enum {
    PLAIT_POOL_MOST = 256 /* streams or handles */
};

typedef struct plait_lender plait_lender;

typedef struct plait_line {
    plait_lease *first, *last;
} plait_line;

typedef struct plait_berth {
    plait_lender *lender;
    plait_stream *stream;
    plait_thread watcher;  /* not started on the CPU, where no work outlasts its call */
    plait_monitor monitor; /* guards the rest */
    plait_lease *returning;
    bool stopping;
} plait_berth;

typedef struct plait_desk {
    plait_lender *lender;
    struct plait_desk *next;
    int handle_count, idle_count;
    void *idle[PLAIT_POOL_MOST]; /* each is NULL if there is no BLAS */
    plait_error no_blas;
    plait_line for_handle;
    int64_t leases;  /* waiting, held or on their way back */
    int64_t errands; /* streams on their way back, and callbacks that are due or running */
    bool abandoned;
} plait_desk;

struct plait_lender {
    plait_device *device;
    plait_monitor monitor;
    plait_desk *desks;
    plait_line for_stream, for_callback;
    int64_t waiters;
    plait_ticket last_ticket;
    plait_error lost;
    plait_thread courier;
    plait_lane *spare_lane; /* the courier's, for trying the device */
    bool stopping;
    int stream_count, idle_count;
    plait_berth *idle[PLAIT_POOL_MOST];
    plait_berth berths[];
};

struct plait_lease {
    atomic_int references;
    plait_desk *desk;
    plait_line *line; /* in which it stands, if any */
    plait_lease *next;
    plait_status status; /* once it waits no longer */
    void *handle;
    plait_berth *berth;
    plait_ticket ticket;
    plait_lease_callback *callback; /* NULL if a thread is blocked on it */
    void *context;
    bool pinned;
};

/* lender.c: beginnings and ends. */

/* Makes a lender, and the desk that has no handles. */
plait_status plait_lender_create(plait_device *device, int streams, plait_desk **desk);

/* Makes another desk. */
plait_status plait_desk_create(plait_lender *lender, int handles, plait_desk **desk);

void plait_desk_release(plait_desk *desk);

/* Ends an abandoned desk that is no longer in use, if there is one. The courier calls this within
 * the monitor. If that was the last desk, the lender is gone too, and `ended` is set. */
bool plait_lender_sweep(plait_lender *lender, bool *ended);

/* Blocks until every abandoned desk in the process has ended. */
void plait_desks_await_abandoned(void);

/* desk.c: the ways of acquiring, as lease.h has them. */

plait_status plait_desk_acquire(plait_desk *desk, double seconds, plait_lease **lease);
plait_status plait_desk_request(plait_desk *desk, plait_lease_callback *callback, void *context,
                                plait_ticket *ticket);
bool plait_desk_cancel(plait_desk *desk, plait_ticket ticket);

/* lines.c: whose turn it is. All of these are called within the monitor. */

/* Puts a new lease in line, and serves it at once if its turn has come. */
void plait_lease_join(plait_lease *lease);

bool plait_lease_is_waiting(const plait_lease *lease);

/* Ends a wait with a failure. */
void plait_lease_withdraw(plait_lease *lease, plait_status status);

/* Frees a lease that waits no longer. Its stream, which must be idle, and its handle go to the next
 * in line. */
void plait_lease_end(plait_lease *lease);

/* Returns how a wait ended, and sets the thread's message if it failed. */
plait_status plait_lease_outcome(const plait_lease *lease);

/* Takes the next lease whose callback is due, or returns NULL. */
plait_lease *plait_lender_take_due(plait_lender *lender);

/* Fails every waiter, now and from now on, with this thread's message. */
void plait_lender_lose_device(plait_lender *lender);

/* threads.c: the bodies of the threads. */

void plait_berth_watch(void *context);
void plait_lender_attend(void *context);

#endif
