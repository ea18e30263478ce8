#ifndef PLAIT_ARRAY_SGEMM_VECTOR_H
#define PLAIT_ARRAY_SGEMM_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in sgemm.plk and sgemm_wide.plk. */
typedef struct plait_sgemm_shape {
    int32_t rows, columns, depth;
    int32_t a_row_step, a_depth_step, b_pitch, product_pitch;
    int32_t accumulate;
} plait_sgemm_shape;

/* On the CPU, each task computes one block block of the product, and blocks are numbered in
 * row-major order. The small size is used if there would be too few blocks for the threads. */
enum {
    PLAIT_SGEMM_BLOCK = 192,
    PLAIT_SGEMM_SMALL_BLOCK = 64
};

typedef struct plait_sgemm_job {
    float *product;
    const float *a, *b;
    plait_sgemm_shape shape;
    int64_t side;   /* of a block */
    bool symmetric; /* compute only blocks on or below the diagonal, and mirror them */
} plait_sgemm_job;

PLAIT_VECTOR_DECLARE(plait_sgemm_block);

#endif
