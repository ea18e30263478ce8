/* The passes of a reduction, in the order that reduce.h states, and their tasks on the CPU. */
#ifndef PLAIT_ARRAY_REDUCE_VECTOR_H
#define PLAIT_ARRAY_REDUCE_VECTOR_H

#include "array/tape.h"
#include "array/view.h"

#include <plait/operations.h>

enum {
    PLAIT_REDUCE_CHUNK = 2048,
    PLAIT_REDUCE_LANES = 32
};

/* One pass of a reduction: each chunk along the middle axis of `in` becomes one value. Every view
 * has three axes. */
typedef struct plait_reduce_pass {
    plait_reduction reduction; /* never a mean, which is a sum that is divided at the end */
    plait_view in, results;
    plait_view positions;         /* int32 position of each result; no buffer if unwanted */
    plait_view earlier;           /* the positions from the last pass; no buffer in the first */
    const plait_tape *conversion; /* on the CPU, from the type of `in` to that of `results` */
} plait_reduce_pass;

enum {
    PLAIT_REDUCE_ROW_BYTES = 512 /* of the widest tile */
};

/* A pass on the CPU. A tile is one chunk of each of `width` lines that are adjacent along the axis
 * `across`, the first or the last. A task takes `batch` tiles. */
typedef struct plait_reduce_job {
    const plait_reduce_pass *pass;
    int across;
    int64_t width, batch, tiles;
} plait_reduce_job;

PLAIT_VECTOR_DECLARE(plait_reduce_tiles);

#endif
