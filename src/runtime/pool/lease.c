/* Leases and their wait queues, first come, first served. After every change, no handle or stream
 * is idle that a waiter could take, so a new request cannot overtake an earlier one. */
#include "runtime/pool/pool.h"

#include "backend/blas.h"
#include "base/memory.h"

#include <plait/pin.h>

static void enqueue(plait_wait_queue *queue, plait_lease *lease) {
    lease->queue = queue;
    lease->next = NULL;
    *(queue->last ? &queue->last->next : &queue->first) = lease;
    queue->last = lease;
}

static void dequeue(plait_wait_queue *queue, plait_lease *lease) {
    plait_lease *ahead = NULL;
    for (plait_lease *each = queue->first; each && each != lease; each = each->next)
        ahead = each;
    *(ahead ? &ahead->next : &queue->first) = lease->next;
    if (queue->last == lease)
        queue->last = ahead;
    lease->queue = NULL;
}

/* Ends a lease's wait with `status`: wakes its thread, or makes its callback due. */
static void end_wait(plait_lease *lease, plait_status status) {
    plait_stream_set *set = lease->pool->set;
    lease->status = status;
    set->waiters--;
    if (lease->callback) {
        lease->pool->pending++;
        enqueue(&set->due_callbacks, lease);
    }
    plait_monitor_notify(&set->monitor);
}

/* Gives idle handles, and then idle streams, to the leases at the front of their queues. */
static void serve(plait_handle_pool *pool) {
    plait_stream_set *set = pool->set;
    for (plait_lease *lease; pool->idle_count > 0 && (lease = pool->handle_waiters.first);) {
        dequeue(&pool->handle_waiters, lease);
        lease->handle = pool->idle[--pool->idle_count];
        enqueue(&set->stream_waiters, lease);
    }
    for (plait_lease *lease; set->idle_count > 0 && (lease = set->stream_waiters.first);) {
        dequeue(&set->stream_waiters, lease);
        lease->slot = set->idle[--set->idle_count];
        end_wait(lease, PLAIT_OK);
    }
}

static void give_handle_back(const plait_lease *lease) {
    plait_handle_pool *pool = lease->pool;
    if (pool->handle_count > 0)
        pool->idle[pool->idle_count++] = lease->handle;
}

static bool is_waiting(const plait_lease *lease) {
    return lease->queue && lease->queue != &lease->pool->set->due_callbacks;
}

/* Removes a waiting lease from its queue, and ends its wait with the failure `status`. */
static void fail_waiter(plait_lease *lease, plait_status status) {
    plait_handle_pool *pool = lease->pool;
    bool has_handle = lease->queue != &pool->handle_waiters;
    dequeue(has_handle ? &pool->set->stream_waiters : &pool->handle_waiters, lease);
    if (has_handle)
        give_handle_back(lease);
    end_wait(lease, status);
    serve(pool);
}

/* Queues a new lease, and grants it at once if a handle and a stream are idle. */
static void join_queue(plait_lease *lease) {
    plait_handle_pool *pool = lease->pool;
    plait_stream_set *set = pool->set;
    lease->ticket = ++set->last_ticket;
    pool->leases++;
    set->waiters++;
    enqueue(pool->handle_count > 0 ? &pool->handle_waiters : &set->stream_waiters, lease);
    if (set->lost.status != PLAIT_OK)
        fail_waiter(lease, PLAIT_ERROR_DEVICE);
    serve(pool);
    /* Wake the callback thread, which polls the device while anyone waits. */
    if (set->waiters == 1)
        plait_monitor_notify(&set->monitor);
}

void plait_lease_destroy(plait_lease *lease) {
    plait_handle_pool *pool = lease->pool;
    plait_stream_set *set = pool->set;
    if (lease->slot) {
        set->idle[set->idle_count++] = lease->slot;
        give_handle_back(lease);
        serve(pool);
    }
    plait_free(lease);
    pool->leases--;
    plait_monitor_notify(&set->monitor);
}

plait_status plait_lease_outcome(const plait_lease *lease) {
    const plait_stream_set *set = lease->pool->set;
    switch (lease->status) {
    case PLAIT_OK:
        return PLAIT_OK;
    case PLAIT_ERROR_CANCELLED:
        return PLAIT_FAIL(PLAIT_ERROR_CANCELLED, "the request for a lease was cancelled");
    case PLAIT_ERROR_BUSY:
        return PLAIT_FAIL(PLAIT_ERROR_BUSY, "the pool on %s has nothing idle to lend",
                          set->device->id);
    default:
        return PLAIT_FAIL(PLAIT_ERROR_DEVICE, "the pool has lost %s: %s", set->device->id,
                          set->lost.message);
    }
}

plait_lease *plait_stream_set_next_callback(plait_stream_set *set) {
    plait_lease *lease = set->due_callbacks.first;
    if (lease)
        dequeue(&set->due_callbacks, lease);
    return lease;
}

void plait_stream_set_lose_device(plait_stream_set *set) {
    plait_error_keep(&set->lost, PLAIT_ERROR_DEVICE);
    for (plait_handle_pool *pool = set->pools; pool; pool = pool->next)
        while (pool->handle_waiters.first)
            fail_waiter(pool->handle_waiters.first, PLAIT_ERROR_DEVICE);
    while (set->stream_waiters.first)
        fail_waiter(set->stream_waiters.first, PLAIT_ERROR_DEVICE);
}

/* Acquiring a lease: blocking, or with a callback */

static plait_lease *make_lease(plait_handle_pool *pool, plait_lease_callback *callback,
                               void *context) {
    plait_lease *lease = plait_allocate(1, sizeof *lease);
    if (lease)
        *lease = (plait_lease){.references = 1,
                               .pool = pool,
                               .callback = callback,
                               .context = context,
                               .pinned = plait_pin_is_held()};
    return lease;
}

/* With `seconds` of 0 the lock is never dropped, so no other thread sees a handle that is taken and
 * then put back. */
plait_status plait_handle_pool_acquire(plait_handle_pool *pool, double seconds,
                                       plait_lease **lease) {
    if (lease)
        *lease = NULL;
    if (!pool || !lease)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "acquiring needs a pool and a place for the lease");
    if (!(seconds >= 0))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "cannot wait %g seconds for a lease", seconds);
    plait_lease *made = make_lease(pool, NULL, NULL);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    plait_monitor *monitor = &pool->set->monitor;
    double deadline = plait_clock_seconds() + seconds;
    plait_monitor_enter(monitor);
    join_queue(made);
    while (is_waiting(made)) {
        if (plait_clock_seconds() < deadline)
            plait_monitor_wait_until(monitor, deadline);
        else
            fail_waiter(made, PLAIT_ERROR_BUSY);
    }
    plait_status status = plait_lease_outcome(made);
    if (status == PLAIT_OK)
        *lease = made;
    else
        plait_lease_destroy(made);
    plait_monitor_leave(monitor);
    return status;
}

plait_status plait_handle_pool_request(plait_handle_pool *pool, plait_lease_callback *callback,
                                       void *context, plait_ticket *ticket) {
    if (ticket)
        *ticket = 0;
    if (!pool || !callback)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a request needs a pool and a callback");
    plait_lease *made = make_lease(pool, callback, context);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    plait_monitor *monitor = &pool->set->monitor;
    plait_monitor_enter(monitor);
    join_queue(made);
    if (ticket)
        *ticket = made->ticket;
    plait_monitor_leave(monitor);
    return PLAIT_OK;
}

static plait_lease *find_request(plait_wait_queue queue, const plait_handle_pool *pool,
                                 plait_ticket ticket) {
    plait_lease *lease = queue.first;
    while (lease && !(lease->ticket == ticket && lease->pool == pool && lease->callback))
        lease = lease->next;
    return lease;
}

bool plait_handle_pool_cancel(plait_handle_pool *pool, plait_ticket ticket) {
    if (!pool)
        return false;
    plait_stream_set *set = pool->set;
    plait_monitor_enter(&set->monitor);
    plait_lease *lease = find_request(set->stream_waiters, pool, ticket);
    if (!lease)
        lease = find_request(pool->handle_waiters, pool, ticket);
    bool waiting = lease != NULL;
    if (waiting)
        fail_waiter(lease, PLAIT_ERROR_CANCELLED);
    plait_monitor_leave(&set->monitor);
    return waiting;
}

/* Using and releasing a lease */

plait_stream *plait_lease_stream(const plait_lease *lease) {
    return lease->slot->stream;
}

plait_status plait_lease_native_handle(plait_lease *lease, void **handle) {
    PLAIT_REQUIRE(handle);
    *handle = NULL;
    PLAIT_REQUIRE(lease);
    const plait_stream *stream = plait_lease_stream(lease);
    const plait_blas_backend *blas = stream->device->backend->blas;
    if (!lease->handle || !blas->expose)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "this lease on %s has no handle of cuBLAS or hipBLAS",
                          stream->device->id);
    return blas->expose(lease->handle, stream->queue, handle);
}

plait_lease *plait_lease_retain(plait_lease *lease) {
    if (lease)
        lease->references++;
    return lease;
}

/* Hands the stream to its watcher thread, and calls no driver: even placing a mark can block behind
 * another thread's wait. */
void plait_lease_release(plait_lease *lease) {
    if (!lease || --lease->references > 0)
        return;
    plait_stream_slot *slot = lease->slot;
    plait_monitor *monitor = &slot->set->monitor;
    slot->stream->failed = false;
    slot->stream->error.status = PLAIT_OK;
    plait_monitor_enter(monitor);
    if (slot->watcher.started) {
        lease->pool->pending++;
        plait_monitor_enter(&slot->monitor);
        slot->returning = lease;
        plait_monitor_notify(&slot->monitor);
        plait_monitor_leave(&slot->monitor);
    } else {
        plait_lease_destroy(lease);
    }
    plait_monitor_leave(monitor);
}
