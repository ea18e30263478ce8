/* The product of two float32 matrices.
 *
 * There are two routines. In "tiles", each result is one chain of fused multiply-adds in ascending
 * order of the inner index, so every device gives the same bytes, as long as no factor or partial
 * sum is subnormal. "blas" is cuBLAS, hipBLAS or OpenBLAS, where one is installed: it computes in
 * float32 too, never in TF32, but sums in an order of its own, and OpenBLAS on threads of its own.
 *
 * A thread that holds a pin always gets "tiles", and no BLAS is loaded for it. */
#ifndef PLAIT_MATMUL_H
#define PLAIT_MATMUL_H

#include <plait/lease.h>

/* A row-major matrix, from the start of a span of fewer than 2^31 values on the device. */
typedef struct plait_matrix {
    plait_span span;
    int64_t rows, columns;
    int64_t pitch; /* values from one row to the next; 0: `columns` */
} plait_matrix;

typedef struct plait_matmul_options {
    size_t size;
    bool transpose_a; /* use the transpose of `a` */
    bool accumulate;  /* start each sum from what `product` holds, and not from zero */
} plait_matmul_options;

#define PLAIT_MATMUL_OPTIONS(...) PLAIT_SIZED(plait_matmul_options, __VA_ARGS__)

/* The operation, compiled for one device. Threads may share it. */
typedef struct plait_matmul plait_matmul;

PLAIT_API plait_status plait_matmul_create(plait_device *device, plait_matmul **matmul);
PLAIT_API void plait_matmul_release(plait_matmul *matmul);

/* Queues product = a x b. `product` overlaps neither factor. `options` may be NULL.
 *
 * Without a pin it takes the faster routine. The first launch of a class of sizes on a machine
 * blocks while the tuner tries both. */
PLAIT_API plait_status plait_matmul_launch(const plait_matmul *matmul, plait_stream *stream,
                                           plait_matrix product, plait_matrix a, plait_matrix b,
                                           const plait_matmul_options *options);

/* plait_matmul_launch on the lease's stream, with no tuning: it uses the lease's BLAS handle, or
 * "tiles" if the lease has no BLAS or the thread holds a pin. */
PLAIT_API plait_status plait_matmul_launch_leased(const plait_matmul *matmul, plait_lease *lease,
                                                  plait_matrix product, plait_matrix a,
                                                  plait_matrix b,
                                                  const plait_matmul_options *options);

#endif
