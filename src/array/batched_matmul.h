/* Batched matrix products in any type, for plait_array_matmul. Large float32 ones go to sgemm.c.
 *
 * Each result is one chain of multiply-adds, in ascending order of the inner index. A complex one
 * takes each factor's real part before its imaginary one. */
#ifndef PLAIT_ARRAY_BATCHED_MATMUL_H
#define PLAIT_ARRAY_BATCHED_MATMUL_H

#include "array/view.h"

/* The matrices are in the last two axes, and the axes before them have the same extents in all
 * three views. `out` is contiguous. */
plait_status plait_batched_matmul(plait_stream *stream, plait_view out, plait_view a, plait_view b);

#endif
