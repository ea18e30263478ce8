/* A sparse matrix product: each spatial column becomes a weighted sum of a few others in its frame.
 *
 * A sum starts from zero, takes its terms in ascending order of column with one fused multiply-add
 * each, and is flushed. The other columns are copied or cleared.
 *
 * The operator may turn unused channels into used ones. Columns are therefore numbered as in its
 * output. */
#ifndef PLAIT_DSP_SPARSE_SPARSE_H
#define PLAIT_DSP_SPARSE_SPARSE_H

#include "base/dispatch.h"
#include "dsp/geometry.h"
#include "dsp/operator.h"
#include "dsp/routine.h"

/* The first member of an operator that runs the product, and so works out of place. */
typedef struct plait_sparse {
    plait_operator base;
    plait_groups terms; /* for each spatial column, the columns in its sum */
    float *weights;     /* one for each of terms.columns: zero, or not below the floor */
    int cleared;        /* columns after the spatial ones that become zero */
    plait_routine routine;
    plait_buffer *sources, *blocks;
} plait_sparse;

/* Sets each column's terms to the annulus around it, with weights of zero. */
plait_status plait_sparse_set_annuli(plait_sparse *self, plait_annulus annulus);

static inline float *plait_sparse_weights(const plait_sparse *self, int column) {
    return self->weights + self->terms.starts[column];
}

/* Sends the weights to the device, and compiles if need be. Waits for the device. */
plait_status plait_sparse_load(plait_sparse *self, plait_stream *stream);

/* The type of an operator that only runs the product. Its `prepare` loads the weights. */
extern const plait_operator_type plait_sparse_type;

/* That type's functions, for operators that do more. */
plait_demand plait_sparse_demand(const plait_operator *base, plait_demand demand);
plait_status plait_sparse_run(plait_operator *base, plait_stream *stream, const plait_step *step,
                              plait_frames *frames);
void plait_sparse_release(plait_operator *base);

/* The matrix is stored in a block-sparse format: only its blocks that are not all zero. A block
 * adds some adjacent columns of the input to a band of adjacent columns of the output: one to a
 * strip in the vector code, and four to four in the kernel. Adding the zeros within a block changes
 * no sum.
 *
 * The spans are the input, the output, `sources` and `blocks`. `sources` has a column for each
 * band: the number of its blocks, and then the first input column of each. `blocks` has the frames'
 * pitch, and holds each band's blocks one under another, in the band's own columns. */

/* `Params` in sparse.plk. */
typedef struct plait_sparse_params {
    int32_t frames, width, pitch;
} plait_sparse_params;

enum {
    PLAIT_SPARSE_TASK_FRAMES = 64
};

PLAIT_VECTOR_DECLARE(plait_multiply_sparse);

#endif
