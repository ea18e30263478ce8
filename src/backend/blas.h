/* A vendor's BLAS, which a back end may have. It is loaded when the first handle is opened. */
#ifndef PLAIT_BACKEND_BLAS_H
#define PLAIT_BACKEND_BLAS_H

#include "backend/backend.h"
#include "base/library.h"

/* The arguments of sgemm: row-major matrices in the device's memory. No size is 0. */
typedef struct plait_blas_product {
    float *product;
    const float *a, *b;
    int rows, columns, depth;
    int product_pitch, a_pitch, b_pitch;
    bool transpose_a, accumulate;
} plait_blas_product;

/* One thread at a time uses a handle, and moves it to another queue only when its work is done. */
struct plait_blas_backend {
    plait_library_search (*search)(void *context);

    /* A library that is missing is PLAIT_ERROR_UNAVAILABLE. Closing may wait for the device. */
    plait_status (*open)(void *context, void **handle);
    void (*close)(void *handle);

    /* Gives the vendor's own handle, set to `queue`. NULL where the vendor has no handles. */
    plait_status (*expose)(void *handle, void *queue, void **native);

    plait_status (*multiply)(void *handle, void *queue, const plait_blas_product *product);
};

extern const plait_blas_backend plait_cpu_blas;
extern const plait_blas_backend plait_cuda_blas; /* also serves HIP */

#endif
