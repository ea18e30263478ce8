#ifndef PLAIT_ARRAY_BATCHED_MATMUL_VECTOR_H
#define PLAIT_ARRAY_BATCHED_MATMUL_VECTOR_H

#include "array/view.h"
#include "base/dispatch.h"

/* A batched product on the CPU. The views have one type and three axes, and each matrix is
 * contiguous. A factor may repeat one matrix. A task computes `rows` rows, counted through the
 * whole batch. */
typedef struct plait_batched_matmul_job {
    plait_view product, a, b;
    int64_t rows;
} plait_batched_matmul_job;

PLAIT_VECTOR_DECLARE(plait_batched_matmul_rows);

#endif
