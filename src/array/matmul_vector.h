#ifndef PLAIT_ARRAY_MATMUL_VECTOR_H
#define PLAIT_ARRAY_MATMUL_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in matmul.plk and matmul_wide.plk. */
typedef struct plait_matmul_shape {
    int32_t rows, columns, depth;
    int32_t a_row_step, a_depth_step, b_pitch, product_pitch;
    int32_t accumulate;
} plait_matmul_shape;

/* A task makes one square of the product, and the squares are numbered row after row. They are
 * small if the threads would otherwise have too few. */
enum {
    PLAIT_MATMUL_SQUARE = 192,
    PLAIT_MATMUL_SMALL_SQUARE = 64
};

typedef struct plait_matmul_job {
    float *product;
    const float *a, *b;
    plait_matmul_shape shape;
    int64_t side;   /* of a square */
    bool symmetric; /* the squares below the diagonal are also copied to those above it */
} plait_matmul_job;

PLAIT_VECTOR_DECLARE(plait_matmul_square);

#endif
