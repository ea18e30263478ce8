/* The two routines of the block state-space filter (filter.h): their parameters and arithmetic.
 *
 * The projection is a matrix product, which turns samples into states in the pre-pass and states
 * into states in the scan. Rows come in blocks, which lie in a ring buffer. For each block, output
 * row and column, the sum runs in ascending order over `reach` blocks of the source and `depth`
 * rows of each:
 *
 *     sum = fma(weight, source - dc_offset, sum)
 *
 * It starts from PLAIT_IIR_BIAS or, with `accumulate`, from what the target holds. */
#ifndef PLAIT_DSP_IIR_ROUTINES_H
#define PLAIT_DSP_IIR_ROUTINES_H

#include "base/dispatch.h"
#include "dsp/iir/cascade.h"

/* `Ring` in ring.plk. Block b starts at row (slot + b) % capacity * rows + row. */
typedef struct plait_block_ring {
    int32_t slot, capacity, rows, row;
} plait_block_ring;

/* `Params` in project.plk. Target block b sums source blocks b to b + reach - 1, but only those
 * from `low` up to `high`. */
typedef struct plait_project_params {
    plait_block_ring target, source;
    int32_t blocks, outputs, width, pitch;
    int32_t reach, depth, low, high;
    int32_t subtracts_dc, accumulate;
} plait_project_params;

/* The spans of a call. */
enum {
    PLAIT_PROJECT_TARGET,
    PLAIT_PROJECT_SOURCE,
    PLAIT_PROJECT_WEIGHTS,
    PLAIT_PROJECT_DC_OFFSET
};

/* For the kernel: the items in a group, and the most outputs that an item computes. */
enum {
    PLAIT_PROJECT_GROUP = 64,
    PLAIT_PROJECT_MOST_TILE = 20
};

/* A CPU task of either routine takes this many columns of one block. */
enum {
    PLAIT_IIR_PANEL = 128
};

static inline int64_t plait_block_ring_row(plait_block_ring ring, int64_t block) {
    return (ring.slot + block) % ring.capacity * ring.rows + ring.row;
}

PLAIT_VECTOR_DECLARE(plait_project_panel);

/* The projection for the narrow layout. Lanes run across the outputs, and a task takes several
 * pieces, each of which is one column of one block. */

enum {
    PLAIT_PROJECT_PIECES = 4 /* in one task: enough to hide the latency of their sums */
};

PLAIT_VECTOR_DECLARE(plait_project_pieces);

/* Filtering blocks in place, from starting states that are already known.
 *
 * The DC offset is subtracted from each sample. The sections run forward from `start` and, for zero
 * phase, backward from `back_start`. The very last section's `base` is -(dc_offset x gain), which
 * restores the offset. cascade.h states a section's arithmetic. */

/* `Params` in recursion.plk. */
typedef struct plait_recursion_params {
    plait_block_ring starts;
    int32_t frames, block, width, pitch;
    int32_t count, passes;
    float gain; /* the gain at 0 Hz of all the passes together */
    plait_section sections[PLAIT_MAX_SECTIONS];
} plait_recursion_params;

/* The spans of a call. The last two are optional, and only for the vector code on one block of a
 * causal filter. They have rows for each section's `band` and `rise`. */
enum {
    PLAIT_RECURSION_SIGNAL,
    PLAIT_RECURSION_STARTS,
    PLAIT_RECURSION_DC_OFFSET,
    PLAIT_RECURSION_STATE_OUT, /* receives the state after the last frame */
    PLAIT_RECURSION_STATE_IN   /* the state before the first frame, if that is inside the block */
};

PLAIT_VECTOR_DECLARE(plait_recursion_panel);

#endif
