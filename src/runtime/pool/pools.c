/* The two public faces of a desk. Neither type is ever defined: each is a plait_desk. */
#include <plait/execution_pool.h>

#include "base/options.h"
#include "runtime/pool/lender.h"

#include <math.h>

enum {
    DEFAULT_STREAMS = 8
};

static plait_desk *desk_of(const void *pool) {
    return (plait_desk *)pool;
}

static plait_status check_count(int count, const char *things) {
    if (count < 0 || count > PLAIT_POOL_MOST)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a pool cannot have %d %s: give 1 to %d", count,
                          things, PLAIT_POOL_MOST);
    return PLAIT_OK;
}

static int read_count(plait_lender *lender, const int *count) {
    plait_monitor_enter(&lender->monitor);
    int value = *count;
    plait_monitor_leave(&lender->monitor);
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
    plait_desk *desk = NULL;
    PLAIT_TRY(
        plait_lender_create(device, chosen.streams ? chosen.streams : DEFAULT_STREAMS, &desk));
    *pool = (plait_stream_pool *)desk;
    return PLAIT_OK;
}

void plait_stream_pool_release(plait_stream_pool *pool) {
    plait_desk_release(desk_of(pool));
}

plait_device *plait_stream_pool_device(const plait_stream_pool *pool) {
    return desk_of(pool)->lender->device;
}

int plait_stream_pool_count(const plait_stream_pool *pool) {
    return desk_of(pool)->lender->stream_count;
}

int plait_stream_pool_idle_count(const plait_stream_pool *pool) {
    plait_lender *lender = desk_of(pool)->lender;
    return read_count(lender, &lender->idle_count);
}

plait_status plait_stream_pool_acquire(plait_stream_pool *pool, plait_lease **lease) {
    return plait_desk_acquire(desk_of(pool), INFINITY, lease);
}

plait_status plait_stream_pool_acquire_within(plait_stream_pool *pool, double seconds,
                                              plait_lease **lease) {
    return plait_desk_acquire(desk_of(pool), seconds, lease);
}

plait_status plait_stream_pool_try_acquire(plait_stream_pool *pool, plait_lease **lease) {
    return plait_desk_acquire(desk_of(pool), 0, lease);
}

plait_status plait_stream_pool_request(plait_stream_pool *pool, plait_lease_callback *callback,
                                       void *context, plait_ticket *ticket) {
    return plait_desk_request(desk_of(pool), callback, context, ticket);
}

bool plait_stream_pool_cancel(plait_stream_pool *pool, plait_ticket ticket) {
    return plait_desk_cancel(desk_of(pool), ticket);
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
    plait_lender *lender = desk_of(streams)->lender;
    plait_desk *desk = NULL;
    PLAIT_TRY(
        plait_desk_create(lender, chosen.handles ? chosen.handles : lender->stream_count, &desk));
    *pool = (plait_execution_pool *)desk;
    return PLAIT_OK;
}

void plait_execution_pool_release(plait_execution_pool *pool) {
    plait_desk_release(desk_of(pool));
}

plait_device *plait_execution_pool_device(const plait_execution_pool *pool) {
    return desk_of(pool)->lender->device;
}

int plait_execution_pool_handle_count(const plait_execution_pool *pool) {
    return desk_of(pool)->handle_count;
}

int plait_execution_pool_idle_handle_count(const plait_execution_pool *pool) {
    return read_count(desk_of(pool)->lender, &desk_of(pool)->idle_count);
}

plait_status plait_execution_pool_check_blas(const plait_execution_pool *pool) {
    PLAIT_REQUIRE(pool);
    return plait_error_raise(&desk_of(pool)->no_blas);
}

plait_status plait_execution_pool_acquire(plait_execution_pool *pool, plait_lease **lease) {
    return plait_desk_acquire(desk_of(pool), INFINITY, lease);
}

plait_status plait_execution_pool_acquire_within(plait_execution_pool *pool, double seconds,
                                                 plait_lease **lease) {
    return plait_desk_acquire(desk_of(pool), seconds, lease);
}

plait_status plait_execution_pool_try_acquire(plait_execution_pool *pool, plait_lease **lease) {
    return plait_desk_acquire(desk_of(pool), 0, lease);
}

plait_status plait_execution_pool_request(plait_execution_pool *pool,
                                          plait_lease_callback *callback, void *context,
                                          plait_ticket *ticket) {
    return plait_desk_request(desk_of(pool), callback, context, ticket);
}

bool plait_execution_pool_cancel(plait_execution_pool *pool, plait_ticket ticket) {
    return plait_desk_cancel(desk_of(pool), ticket);
}
