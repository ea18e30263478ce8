/* What the holder of a lease can do with it. */
#include "runtime/pool/lender.h"

#include "backend/blas.h"

plait_stream *plait_lease_stream(const plait_lease *lease) {
    return lease->berth->stream;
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

/* It calls no driver, since even marking a stream can block behind another thread's wait. */
void plait_lease_release(plait_lease *lease) {
    if (!lease || --lease->references > 0)
        return;
    plait_berth *berth = lease->berth;
    plait_monitor *monitor = &berth->lender->monitor;
    berth->stream->failed = false;
    berth->stream->error.status = PLAIT_OK;
    plait_monitor_enter(monitor);
    if (berth->watcher.started) {
        lease->desk->errands++;
        plait_monitor_enter(&berth->monitor);
        berth->returning = lease;
        plait_monitor_notify(&berth->monitor);
        plait_monitor_leave(&berth->monitor);
    } else {
        plait_lease_end(lease);
    }
    plait_monitor_leave(monitor);
}
