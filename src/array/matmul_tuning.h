/* The two routines of the matrix product, and choosing between them. */
#ifndef PLAIT_ARRAY_MATMUL_TUNING_H
#define PLAIT_ARRAY_MATMUL_TUNING_H

#include <plait/matmul.h>

#include <plait/kernel.h>

#include "base/thread.h"

struct plait_matmul {
    plait_device *device;
    plait_kernel *kernel;      /* NULL on the CPU */
    plait_kernel *wide_kernel; /* for aligned matrices; NULL where it would be no faster */
    const char *source;

    plait_monitor monitor; /* guards the rest, which the first launch without a pin fills in */
    bool blas_sought;
    char identity[128]; /* of the source and the BLAS; empty without a BLAS */
};

/* The device's own, which lasts as long as it does. */
plait_status plait_device_matmul(plait_device *device, plait_matmul **matmul);

/* A product that has been checked. No pitch is left to its default. */
typedef struct plait_matmul_task {
    plait_matrix product, a, b;
    int64_t depth;
    bool transpose_a, accumulate;
} plait_matmul_task;

plait_status plait_matmul_by_tiles(const plait_matmul *matmul, plait_stream *stream,
                                   const plait_matmul_task *task);

/* `handle` is as plait_blas_multiply takes it. */
plait_status plait_matmul_by_blas(void *handle, plait_stream *stream,
                                  const plait_matmul_task *task);

/* Whether the device has a BLAS that is faster at tasks like this one. */
plait_status plait_matmul_prefers_blas(plait_matmul *matmul, const plait_matmul_task *task,
                                       bool *preferred);

#endif
