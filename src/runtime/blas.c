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

plait_status plait_blas_multiply(void *handle, plait_stream *stream,
                                 const plait_blas_product *product) {
    const plait_device *device = stream->device;
    PLAIT_TRY(plait_error_raise(&stream->error));
    if (!handle && !stream->blas)
        PLAIT_TRY(plait_blas_open(device, &stream->blas));
    return device->backend->blas->multiply(handle ? handle : stream->blas, stream->queue, product);
}
