/* The public functions of stream pools and execution pools. Neither type is ever defined: both are
 * a plait_handle_pool. */
#include <plait/execution_pool.h>

#include "base/options.h"
#include "runtime/pool/pool.h"

#include <math.h>

enum {
    DEFAULT_STREAMS = 8
};

static plait_handle_pool *internal(const void *pool) {
    return (plait_handle_pool *)pool;
}

static plait_status check_count(int count, const char *things) {
    if (count < 0 || count > PLAIT_POOL_MOST)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a pool cannot have %d %s: give 1 to %d", count,
                          things, PLAIT_POOL_MOST);
    return PLAIT_OK;
}

static int read_count(plait_stream_set *set, const int *count) {
    plait_monitor_enter(&set->monitor);
    int value = *count;
    plait_monitor_leave(&set->monitor);
    return value;
}

plait_status plait_stream_pool_create(plait_device *device,
                                      const plait_stream_pool_options *options,
                                      plait_stream_pool **pool) {
    PLAIT_REQUIRE(pool);
    *pool = NULL;
    PLAIT_REQUIRE(device);
    plait_stream_pool_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    PLAIT_TRY(check_count(chosen.streams, "streams"));
    plait_handle_pool *created = NULL;
    PLAIT_TRY(plait_stream_set_create(device, chosen.streams ? chosen.streams : DEFAULT_STREAMS,
                                      &created));
    *pool = (plait_stream_pool *)created;
    return PLAIT_OK;
}

void plait_stream_pool_release(plait_stream_pool *pool) {
    plait_handle_pool_release(internal(pool));
}

plait_device *plait_stream_pool_device(const plait_stream_pool *pool) {
    return internal(pool)->set->device;
}

int plait_stream_pool_count(const plait_stream_pool *pool) {
    return internal(pool)->set->stream_count;
}

int plait_stream_pool_idle_count(const plait_stream_pool *pool) {
    plait_stream_set *set = internal(pool)->set;
    return read_count(set, &set->idle_count);
}

plait_status plait_stream_pool_acquire(plait_stream_pool *pool, plait_lease **lease) {
    return plait_handle_pool_acquire(internal(pool), INFINITY, lease);
}

plait_status plait_stream_pool_acquire_within(plait_stream_pool *pool, double seconds,
                                              plait_lease **lease) {
    return plait_handle_pool_acquire(internal(pool), seconds, lease);
}

plait_status plait_stream_pool_try_acquire(plait_stream_pool *pool, plait_lease **lease) {
    return plait_handle_pool_acquire(internal(pool), 0, lease);
}

plait_status plait_stream_pool_request(plait_stream_pool *pool, plait_lease_callback *callback,
                                       void *context, plait_ticket *ticket) {
    return plait_handle_pool_request(internal(pool), callback, context, ticket);
}

bool plait_stream_pool_cancel(plait_stream_pool *pool, plait_ticket ticket) {
    return plait_handle_pool_cancel(internal(pool), ticket);
}

plait_status plait_execution_pool_create(plait_stream_pool *streams,
                                         const plait_execution_pool_options *options,
                                         plait_execution_pool **pool) {
    PLAIT_REQUIRE(pool);
    *pool = NULL;
    PLAIT_REQUIRE(streams);
    plait_execution_pool_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    PLAIT_TRY(check_count(chosen.handles, "handles"));
    plait_stream_set *set = internal(streams)->set;
    plait_handle_pool *created = NULL;
    PLAIT_TRY(plait_handle_pool_create(set, chosen.handles ? chosen.handles : set->stream_count,
                                       &created));
    *pool = (plait_execution_pool *)created;
    return PLAIT_OK;
}

void plait_execution_pool_release(plait_execution_pool *pool) {
    plait_handle_pool_release(internal(pool));
}

plait_device *plait_execution_pool_device(const plait_execution_pool *pool) {
    return internal(pool)->set->device;
}

int plait_execution_pool_handle_count(const plait_execution_pool *pool) {
    return internal(pool)->handle_count;
}

int plait_execution_pool_idle_handle_count(const plait_execution_pool *pool) {
    return read_count(internal(pool)->set, &internal(pool)->idle_count);
}

plait_status plait_execution_pool_check_blas(const plait_execution_pool *pool) {
    PLAIT_REQUIRE(pool);
    return plait_error_raise(&internal(pool)->no_blas);
}

plait_status plait_execution_pool_acquire(plait_execution_pool *pool, plait_lease **lease) {
    return plait_handle_pool_acquire(internal(pool), INFINITY, lease);
}

plait_status plait_execution_pool_acquire_within(plait_execution_pool *pool, double seconds,
                                                 plait_lease **lease) {
    return plait_handle_pool_acquire(internal(pool), seconds, lease);
}

plait_status plait_execution_pool_try_acquire(plait_execution_pool *pool, plait_lease **lease) {
    return plait_handle_pool_acquire(internal(pool), 0, lease);
}

plait_status plait_execution_pool_request(plait_execution_pool *pool,
                                          plait_lease_callback *callback, void *context,
                                          plait_ticket *ticket) {
    return plait_handle_pool_request(internal(pool), callback, context, ticket);
}

bool plait_execution_pool_cancel(plait_execution_pool *pool, plait_ticket ticket) {
    return plait_handle_pool_cancel(internal(pool), ticket);
}
