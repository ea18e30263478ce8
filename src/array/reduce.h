/* Reductions, in one order on every device.
 *
 * The axis is cut into chunks. Within one, value i goes to lane i % LANES, and each lane takes its
 * values in ascending order. A sum's lanes start from 0, and the others' from the chunk's first
 * value, which stays unless a strictly better one comes. The upper half of the lanes is then folded
 * into the lower until one is left. The chunks' results are reduced again in the same way. */
#ifndef PLAIT_ARRAY_REDUCE_H
#define PLAIT_ARRAY_REDUCE_H

#include "array/tape.h"
#include "array/view.h"

#include <plait/operations.h>

enum {
    PLAIT_REDUCE_CHUNK = 2048,
    PLAIT_REDUCE_LANES = 32
};

/* Takes each chunk along the middle axis of `in` to one value. Every view has three axes. */
typedef struct plait_reduce_pass {
    plait_reduction reduction; /* not a mean */
    plait_view in, results;
    plait_view positions; /* of the results, in int32; with no buffer if they are not wanted */
    plait_view earlier;   /* likewise, of `in`; with no buffer in the first pass */
    const plait_tape *conversion; /* on the CPU, from the type of `in` to that of `results` */
} plait_reduce_pass;

/* Reduces the middle of the three axes of `in`, in the type `work`, and converts to `out`, which
 * has 1 in its place. Neither has gaps, and none of the types is complex. */
plait_status plait_reduce(plait_stream *stream, plait_reduction reduction, plait_view out,
                          plait_view in, plait_dtype work);

#endif
