/* Handles of a device's BLAS. A handle does not keep its device alive. */
#ifndef PLAIT_RUNTIME_BLAS_H
#define PLAIT_RUNTIME_BLAS_H

#include "backend/blas.h"
#include "runtime/stream.h"

/* For these two, a BLAS that the target does not have, or that is not installed, is
 * PLAIT_ERROR_UNAVAILABLE. */
plait_status plait_blas_find(const plait_device *device, plait_library_file *file);
plait_status plait_blas_open(const plait_device *device, void **handle);

void plait_blas_close(const plait_device *device, void *handle);

/* Queues a product. `spans` hold its result and then its two factors, and have been checked.
 * Without a handle it uses the stream's own, which it makes on first use. A refusal does not stick
 * to the stream, so another routine can still be tried there. */
plait_status plait_blas_multiply(void *handle, plait_stream *stream,
                                 const plait_blas_product *product, const plait_span spans[3]);

#endif
