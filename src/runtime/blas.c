#include "runtime/blas.h"

static plait_status check_target(const plait_device *device) {
    if (!device->backend->blas)
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE, "Plait knows no BLAS for the %s target",
                          plait_target_name(device->facts.target));
    return PLAIT_OK;
}

plait_status plait_blas_find(const plait_device *device, plait_library_file *file) {
    PLAIT_TRY(check_target(device));
    plait_library_search search = device->backend->blas->search(device->context);
    return plait_library_find(&search, file);
}

plait_status plait_blas_open(const plait_device *device, void **handle) {
    PLAIT_TRY(check_target(device));
    return device->backend->blas->open(device->context, handle);
}

void plait_blas_close(const plait_device *device, void *handle) {
    if (handle)
        device->backend->blas->close(handle);
}

static plait_status open_own(plait_stream *stream) {
    void *made = NULL, *none = NULL;
    PLAIT_TRY(plait_blas_open(stream->device, &made));
    if (!atomic_compare_exchange_strong(&stream->blas, &none, made))
        plait_blas_close(stream->device, made);
    return PLAIT_OK;
}

static plait_status multiply(void *handle, plait_stream *stream,
                             const plait_blas_product *product) {
    const plait_blas_backend *blas = stream->device->backend->blas;
    if (!handle && !stream->blas)
        PLAIT_TRY(open_own(stream));
    if (handle || !blas->expose) /* no lock: the handle is private, or has no state */
        return blas->multiply(handle ? handle : stream->blas, stream->queue, product);
    plait_monitor_enter(&stream->monitor);
    plait_status status = blas->multiply(stream->blas, stream->queue, product);
    plait_monitor_leave(&stream->monitor);
    return status;
}

plait_status plait_blas_multiply(void *handle, plait_stream *stream,
                                 const plait_blas_product *product, const plait_span spans[3]) {
    const plait_access access[] = {PLAIT_WRITES, PLAIT_READS, PLAIT_READS};
    PLAIT_TRY(plait_span_check_writable(spans[0], "the product"));
    for (int i = 0; i < 3; i++)
        PLAIT_TRY(plait_stream_await_hazards(stream, spans[i], access[i]));
    plait_status status = multiply(handle, stream, product);
    for (int i = 0; i < 3; i++)
        plait_stream_record_use(stream, spans[i], access[i]);
    return status;
}
