/* A sparse product: each spatial column becomes a weighted sum of a few others in its frame.
 *
 * A sum starts from zero, takes its terms in ascending order of column with one fused multiply-add
 * each, and is flushed. The other columns are copied or cleared.
 *
 * The operator may put unused channels to use. Columns are therefore numbered as in its output. */
#ifndef PLAIT_DSP_SPARSE_SPARSE_H
#define PLAIT_DSP_SPARSE_SPARSE_H

#include "dsp/geometry.h"
#include "dsp/operator.h"
#include "dsp/routine.h"

/* The first member of an operator that runs the product, and so works out of place. */
typedef struct plait_sparse {
    plait_operator base;
    plait_groups terms; /* for each spatial column, those that it may draw on */
    float *weights;     /* one for each of terms.columns: zero, or not below the floor */
    int cleared;        /* columns after the spatial ones that become zero */
    plait_routine routine;
    plait_buffer *sources, *blocks;
} plait_sparse;

/* Makes the terms the rings around the columns, with weights of zero. */
plait_status plait_sparse_set_rings(plait_sparse *self, plait_ring ring);

static inline float *plait_sparse_weights(const plait_sparse *self, int column) {
    return self->weights + self->terms.starts[column];
}

/* Sends the weights to the device, and compiles if need be. Blocks. */
plait_status plait_sparse_load(plait_sparse *self, plait_stream *stream);

/* The functions of an operator that does nothing else. `prepare` loads the weights. */
extern const plait_operator_type plait_sparse_type;

/* The same, for the types of other operators. */
plait_demand plait_sparse_demand(const plait_operator *base, plait_demand demand);
plait_status plait_sparse_run(plait_operator *base, plait_stream *stream, const plait_step *step,
                              plait_frames *frames);
void plait_sparse_release(plait_operator *base);

#endif
