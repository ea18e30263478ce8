/* Reductions, in one order on every device.
 *
 * The axis is cut into chunks. Within one, value i goes to lane i % LANES, and each lane takes its
 * values in ascending order. A sum's lanes start from 0, and the others' from the chunk's first
 * value, which stays unless a strictly better one comes. The upper half of the lanes is then folded
 * into the lower until one is left. The chunks' results are reduced again in the same way. */
#ifndef PLAIT_ARRAY_REDUCE_H
#define PLAIT_ARRAY_REDUCE_H

#include "array/view.h"

#include <plait/operations.h>

/* Reduces the middle of the three axes of `in`, computing in the type `work`, and converts to
 * `out`, whose middle extent is 1. Both are contiguous, and none of the types is complex. */
plait_status plait_reduce(plait_stream *stream, plait_reduction reduction, plait_view out,
                          plait_view in, plait_dtype work);

#endif
