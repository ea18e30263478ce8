/* Creating and destroying stream sets and their pools, and the threads of a set. Destroying the
 * last pool destroys the set. */
#include "runtime/pool/pool.h"

#include "base/memory.h"
#include "runtime/blas.h"

/* How many pools in the process were released while in use, and are not yet destroyed. */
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

void plait_await_abandoned_pools(void) {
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

/* Stops a set's threads, and frees it with its streams; it may be only partly started. The callback
 * thread can be the caller, and then detaches itself, since it cannot join itself. */
static void destroy_set(plait_stream_set *set) {
    plait_device *device = set->device;
    if (plait_thread_is_current(&set->callback_thread))
        plait_thread_detach(&set->callback_thread);
    stop(&set->callback_thread, &set->monitor, &set->stopping);
    for (plait_stream_slot *slot = set->slots; slot < set->slots + set->stream_count; slot++) {
        stop(&slot->watcher, &slot->monitor, &slot->stopping);
        plait_stream_release(slot->stream);
        plait_monitor_destroy(&slot->monitor);
    }
    if (set->poll_timeline)
        plait_timeline_release(device, set->poll_timeline);
    plait_monitor_destroy(&set->monitor);
    plait_free(set);
    plait_device_release(device);
}

static void free_pool(plait_handle_pool *pool, const plait_device *device) {
    for (int i = 0; i < pool->idle_count; i++)
        plait_blas_close(device, pool->idle[i]);
    plait_free(pool);
}

static plait_status open_handles(plait_handle_pool *pool) {
    for (int i = 0; i < pool->handle_count; i++) {
        plait_status status = plait_blas_open(pool->set->device, &pool->idle[i]);
        if (status == PLAIT_ERROR_UNAVAILABLE && i == 0) {
            plait_error_keep(&pool->no_blas, status);
            break;
        }
        PLAIT_TRY(status);
    }
    return PLAIT_OK;
}

plait_status plait_handle_pool_create(plait_stream_set *set, int handles,
                                      plait_handle_pool **pool) {
    plait_handle_pool *made = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    made->set = set;
    made->handle_count = made->idle_count = handles;
    plait_status status = open_handles(made);
    if (status != PLAIT_OK) {
        free_pool(made, set->device);
        return status;
    }
    plait_monitor_enter(&set->monitor);
    made->next = set->pools;
    set->pools = made;
    plait_monitor_leave(&set->monitor);
    *pool = made;
    return PLAIT_OK;
}

/* Destroys a pool. It is called with the monitor held, and releases it. Returns whether that was
 * the last pool, so that the set is destroyed too. */
static bool destroy_pool(plait_handle_pool *pool) {
    plait_stream_set *set = pool->set;
    plait_handle_pool **link = &set->pools;
    while (*link != pool)
        link = &(*link)->next;
    *link = pool->next;
    bool last = !set->pools;
    /* Another thread may destroy the set once the monitor is released. */
    plait_device *device = plait_device_retain(set->device);
    plait_monitor_leave(&set->monitor);
    free_pool(pool, device);
    if (last)
        destroy_set(set);
    plait_device_release(device);
    return last;
}

/* Destroys the pool now if it has no leases. Otherwise, or from inside a callback, marks it as
 * abandoned, and the callback thread destroys it later. */
void plait_handle_pool_release(plait_handle_pool *pool) {
    if (!pool)
        return;
    plait_stream_set *set = pool->set;
    bool in_callback = plait_thread_is_current(&set->callback_thread);
    plait_monitor_enter(&set->monitor);
    while (pool->pending > 0 && !in_callback)
        plait_monitor_wait(&set->monitor);
    if (pool->leases == 0 && !in_callback) {
        destroy_pool(pool);
        return;
    }
    pool->abandoned = true;
    count_abandoned(1);
    plait_monitor_leave(&set->monitor);
}

/* Destroys one abandoned pool that has no leases left, and returns whether there was one. The
 * callback thread calls this with the monitor held. If it was the last pool, the set and its
 * monitor are gone too, and `*set_destroyed` is set. */
static bool destroy_abandoned(plait_stream_set *set, bool *set_destroyed) {
    plait_handle_pool *pool = set->pools;
    while (pool && !(pool->abandoned && pool->leases == 0))
        pool = pool->next;
    if (!pool)
        return false;
    *set_destroyed = destroy_pool(pool);
    count_abandoned(-1);
    if (!*set_destroyed)
        plait_monitor_enter(&set->monitor);
    return true;
}

/* The watcher threads and the callback thread. They wait on the driver themselves rather than give
 * it a callback, since a driver that has lost its device may never make the call. */

/* How often the device is polled while anyone waits. The holders of its streams might never
 * report that it is lost. */
static const double poll_seconds = 0.1;

/* Blocks until a stream is idle. It waits on a fence, because that sleeps whereas
 * plait_timeline_finish spins. If the wait fails, as it can for lack of memory, it falls back to
 * plait_timeline_finish. */
static plait_status await_idle(const plait_stream *stream) {
    const plait_device *device = stream->device;
    plait_status status = plait_timeline_await_end(device, NULL, NULL, stream->timeline);
    if (status == PLAIT_OK)
        return PLAIT_OK;
    plait_status finished = plait_timeline_finish(device, stream->timeline);
    return status == PLAIT_ERROR_MEMORY ? finished : status;
}

/* Blocks until the slot's lease is released, and returns it; NULL when the thread should stop. */
static plait_lease *await_return(plait_stream_slot *slot) {
    plait_monitor_enter(&slot->monitor);
    while (!slot->returning && !slot->stopping)
        plait_monitor_wait(&slot->monitor);
    plait_lease *lease = slot->returning;
    slot->returning = NULL;
    plait_monitor_leave(&slot->monitor);
    return lease;
}

static void run_watcher(void *context) {
    plait_stream_slot *slot = context;
    plait_stream_set *set = slot->set;
    for (plait_lease *lease; (lease = await_return(slot));) {
        plait_status status = await_idle(slot->stream);
        plait_monitor_enter(&set->monitor);
        if (status != PLAIT_OK)
            plait_stream_set_lose_device(set);
        lease->pool->pending--;
        plait_lease_destroy(lease);
        plait_monitor_leave(&set->monitor);
    }
}

/* Runs the next callback that is due, outside the monitor. Returns whether there was one. */
static bool run_callback(plait_stream_set *set) {
    plait_lease *lease = plait_stream_set_next_callback(set);
    if (!lease)
        return false;
    plait_handle_pool *pool = lease->pool;
    plait_status status = plait_lease_outcome(lease);
    plait_monitor_leave(&set->monitor);
    plait_thread_set_pinned(lease->pinned);
    lease->callback(lease->context, status, status == PLAIT_OK ? lease : NULL);
    plait_monitor_enter(&set->monitor);
    if (status != PLAIT_OK)
        plait_lease_destroy(lease);
    pool->pending--;
    plait_monitor_notify(&set->monitor);
    return true;
}

/* Detects a lost device with a driver call that does not wait for any work: an empty queue is made
 * to wait on its own fence. The monitor is released meanwhile. */
static void poll_device(plait_stream_set *set) {
    plait_monitor_leave(&set->monitor);
    plait_timeline *idle = set->poll_timeline;
    plait_status status = plait_timeline_await_end(set->device, idle, idle->queue, idle);
    plait_monitor_enter(&set->monitor);
    if (status == PLAIT_ERROR_DEVICE)
        plait_stream_set_lose_device(set);
}

/* Runs callbacks, destroys abandoned pools, and polls the device while any lease is waiting.
 * Destroying the last pool frees the set and its monitor, which must not be touched after that. */
static void run_callback_thread(void *context) {
    plait_stream_set *set = context;
    double next_poll = 0;
    bool set_destroyed = false;
    plait_monitor_enter(&set->monitor);
    while (!set_destroyed && !set->stopping) {
        if (run_callback(set) || destroy_abandoned(set, &set_destroyed))
            continue;
        if (set->waiters == 0) {
            plait_monitor_wait(&set->monitor);
        } else if (plait_clock_seconds() < next_poll) {
            plait_monitor_wait_until(&set->monitor, next_poll);
        } else {
            poll_device(set);
            next_poll = plait_clock_seconds() + poll_seconds;
        }
    }
    if (!set_destroyed)
        plait_monitor_leave(&set->monitor);
}

static plait_status start_set(plait_stream_set *set, int streams) {
    plait_device *device = set->device;
    while (set->stream_count < streams) {
        plait_stream_slot *slot = &set->slots[set->stream_count++];
        slot->set = set;
        plait_monitor_init(&slot->monitor);
        set->idle[set->idle_count++] = slot;
        PLAIT_TRY(plait_stream_create(device, &slot->stream));
        if (!plait_device_is_cpu(device))
            PLAIT_TRY(plait_thread_start(&slot->watcher, run_watcher, slot));
    }
    PLAIT_TRY(plait_timeline_open(device, &set->poll_timeline));
    return plait_thread_start(&set->callback_thread, run_callback_thread, set);
}

plait_status plait_stream_set_create(plait_device *device, int streams, plait_handle_pool **pool) {
    plait_stream_set *set =
        plait_allocate(1, sizeof *set + (size_t)streams * sizeof(plait_stream_slot));
    if (!set)
        return PLAIT_ERROR_MEMORY;
    set->device = plait_device_retain(device);
    plait_monitor_init(&set->monitor);
    plait_status status = start_set(set, streams);
    if (status == PLAIT_OK)
        status = plait_handle_pool_create(set, 0, pool);
    if (status != PLAIT_OK)
        destroy_set(set);
    return status;
}
