/* Weighted sums of rows: how a filter turns samples into states, and states into states.
 *
 * Rows come in blocks, which lie in a ring. For each block, output row and column, the sum runs in
 * ascending order over `reach` blocks of the source and `depth` rows of each:
 *
 *     sum = fma(weight, source - anchor, sum)
 *
 * It starts from PLAIT_IIR_BIAS, or from what the target holds. */
#ifndef PLAIT_DSP_IIR_PROJECT_VECTOR_H
#define PLAIT_DSP_IIR_PROJECT_VECTOR_H

#include "base/dispatch.h"

/* `Ring` in ring.plk. Block b starts at row (slot + b) % capacity * rows + row. */
typedef struct plait_block_ring {
    int32_t slot, capacity, rows, row;
} plait_block_ring;

/* `Shape` in project.plk. Target block b sums source blocks b to b + reach - 1, but only those from
 * `low` up to `high`. */
typedef struct plait_project_shape {
    plait_block_ring target, source;
    int32_t blocks, outputs, width, pitch;
    int32_t reach, depth, low, high;
    int32_t anchored, accumulate;
} plait_project_shape;

/* The spans of a call. */
enum {
    PLAIT_PROJECT_TARGET,
    PLAIT_PROJECT_SOURCE,
    PLAIT_PROJECT_WEIGHTS,
    PLAIT_PROJECT_ANCHOR
};

/* Of the kernel: the items of a group, and the most outputs of an item. */
enum {
    PLAIT_PROJECT_GROUP = 64,
    PLAIT_PROJECT_MOST_TILE = 20
};

/* A task of this routine, or of the sweep, takes this many columns of one block. */
enum {
    PLAIT_IIR_PANEL = 128
};

static inline int64_t plait_block_ring_row(plait_block_ring ring, int64_t block) {
    return (ring.slot + block) % ring.capacity * ring.rows + ring.row;
}

PLAIT_VECTOR_DECLARE(plait_project_panel);

#endif
