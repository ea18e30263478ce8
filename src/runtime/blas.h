/* The vendor's BLAS on a device. A BLAS handle holds no reference to its device. */
#ifndef PLAIT_RUNTIME_BLAS_H
#define PLAIT_RUNTIME_BLAS_H

#include "backend/blas.h"
#include "runtime/stream.h"

/* Both fail with PLAIT_ERROR_UNAVAILABLE if the target has no BLAS, or it is not installed. */
plait_status plait_blas_find(const plait_device *device, plait_library_file *file);
plait_status plait_blas_open(const plait_device *device, void **handle);

void plait_blas_close(const plait_device *device, void *handle);

/* Queues a matrix product. `spans` are the result and the two factors, already checked. If `handle`
 * is NULL, the stream's own is used, and is opened on first use. A failure does not stick to the
 * stream, so the caller can still fall back to Plait's kernel. */
plait_status plait_blas_multiply(void *handle, plait_stream *stream,
                                 const plait_blas_product *product, const plait_span spans[3]);

#endif
