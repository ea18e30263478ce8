#ifndef PLAIT_ARRAY_REDUCE_VECTOR_H
#define PLAIT_ARRAY_REDUCE_VECTOR_H

#include "array/reduce.h"

enum {
    PLAIT_REDUCE_ROW_BYTES = 512 /* of the widest tile */
};

/* A tile is one chunk of `width` lines that are neighbours along the axis `across`, the first or
 * the last. A task takes `batch` tiles. */
typedef struct plait_reduce_job {
    const plait_reduce_pass *pass;
    int across;
    int64_t width, batch, tiles;
} plait_reduce_job;

PLAIT_VECTOR_DECLARE(plait_reduce_tiles);

#endif
