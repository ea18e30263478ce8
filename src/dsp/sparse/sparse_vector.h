/* The matrix is stored as its blocks that are not all zero. A block adds some adjacent columns of
 * the input to a band of adjacent columns of the output: one to a strip in the vector code, and
 * four to four in the kernel. Adding the zeros within a block changes no sum.
 *
 * The spans are the input, the output, `sources` and `blocks`. `sources` has a column for each
 * band: the number of its blocks, and then the first input column of each. `blocks` has the frames'
 * pitch, and holds each band's blocks one under another, in the band's own columns. */
#ifndef PLAIT_DSP_SPARSE_SPARSE_VECTOR_H
#define PLAIT_DSP_SPARSE_SPARSE_VECTOR_H

#include "base/dispatch.h"

/* `Shape` in sparse.plk. */
typedef struct plait_sparse_shape {
    int32_t frames, width, pitch;
} plait_sparse_shape;

enum {
    PLAIT_SPARSE_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_multiply_sparse);

#endif
