/* The implementation of stream pools and execution pools.
 *
 * A stream set owns the streams. Each public pool is a handle pool on a stream set: a stream pool
 * has no handles, and each execution pool has its own BLAS handles. A lease waits first in its
 * pool's queue for a handle, and then in the set's queue for a stream. The set's monitor guards all
 * of this, and is never held during a driver call or a callback.
 *
 * Each stream has a watcher thread, which waits for the stream's work after a lease is released, so
 * that a slow stream does not delay the return of the others. The set's callback thread runs
 * callbacks, polls for a lost device, and destroys pools that were released while still in use. */
#ifndef PLAIT_RUNTIME_POOL_POOL_H
#define PLAIT_RUNTIME_POOL_POOL_H

#include <plait/stream_pool.h>

#include "runtime/stream.h"

enum {
    PLAIT_POOL_MOST = 256 /* streams or handles */
};

typedef struct plait_stream_set plait_stream_set;

typedef struct plait_wait_queue {
    plait_lease *first, *last;
} plait_wait_queue;

typedef struct plait_stream_slot {
    plait_stream_set *set;
    plait_stream *stream;
    plait_thread watcher;  /* not started on the CPU, where no work is ever pending */
    plait_monitor monitor; /* guards the fields below */
    plait_lease *returning;
    bool stopping;
} plait_stream_slot;

typedef struct plait_handle_pool {
    plait_stream_set *set;
    struct plait_handle_pool *next;
    int handle_count, idle_count;
    void *idle[PLAIT_POOL_MOST]; /* BLAS handles; all NULL without a BLAS */
    plait_error no_blas;
    plait_wait_queue handle_waiters;
    int64_t leases;  /* waiting, held or being returned */
    int64_t pending; /* streams being returned, and callbacks that are due or running */
    bool abandoned;
} plait_handle_pool;

struct plait_stream_set {
    plait_device *device;
    plait_monitor monitor;
    plait_handle_pool *pools;
    plait_wait_queue stream_waiters, due_callbacks;
    int64_t waiters;
    plait_ticket last_ticket;
    plait_error lost;
    plait_thread callback_thread;
    plait_timeline *poll_timeline; /* the callback thread polls the device on it */
    bool stopping;
    int stream_count, idle_count;
    plait_stream_slot *idle[PLAIT_POOL_MOST];
    plait_stream_slot slots[];
};

struct plait_lease {
    atomic_int references;
    plait_handle_pool *pool;
    plait_wait_queue *queue; /* the queue that it waits in, or NULL */
    plait_lease *next;
    plait_status status; /* the outcome, once the wait has ended */
    void *handle;
    plait_stream_slot *slot;
    plait_ticket ticket;
    plait_lease_callback *callback; /* NULL if a thread is blocked on it */
    void *context;
    bool pinned;
};

/* pool.c: creation and destruction */

/* Makes a stream set, and its first pool, which has no handles. */
plait_status plait_stream_set_create(plait_device *device, int streams, plait_handle_pool **pool);

/* Adds a pool with `handles` BLAS handles to a stream set. */
plait_status plait_handle_pool_create(plait_stream_set *set, int handles, plait_handle_pool **pool);

void plait_handle_pool_release(plait_handle_pool *pool);

/* Blocks until every pool that was released while in use has been destroyed. */
void plait_await_abandoned_pools(void);

/* lease.c: the ways of acquiring that plait/lease.h describes */

plait_status plait_handle_pool_acquire(plait_handle_pool *pool, double seconds,
                                       plait_lease **lease);
plait_status plait_handle_pool_request(plait_handle_pool *pool, plait_lease_callback *callback,
                                       void *context, plait_ticket *ticket);
bool plait_handle_pool_cancel(plait_handle_pool *pool, plait_ticket ticket);

/* lease.c: the wait queues. These functions need the set's monitor. */

/* Frees a lease that is no longer waiting. Its handle and its stream, which must be idle, go to the
 * next waiters. */
void plait_lease_destroy(plait_lease *lease);

/* Returns how a wait ended, and sets the thread's message if it failed. */
plait_status plait_lease_outcome(const plait_lease *lease);

/* Takes the next lease whose callback is due, or returns NULL. */
plait_lease *plait_stream_set_next_callback(plait_stream_set *set);

/* Fails every present and future waiter, with this thread's error message. */
void plait_stream_set_lose_device(plait_stream_set *set);

#endif
