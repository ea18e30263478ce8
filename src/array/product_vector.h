#ifndef PLAIT_ARRAY_PRODUCT_VECTOR_H
#define PLAIT_ARRAY_PRODUCT_VECTOR_H

#include "array/view.h"
#include "base/dispatch.h"

/* Stacks of matrices of one type, with three axes and no gaps within a matrix. A factor may repeat
 * one matrix. A task makes `rows` rows, counted through the whole stack. */
typedef struct plait_product_job {
    plait_view product, a, b;
    int64_t rows;
} plait_product_job;

PLAIT_VECTOR_DECLARE(plait_product_rows);

#endif
