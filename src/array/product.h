/* Stacks of matrix products, in any type. Each result is one chain of multiply-adds, in ascending
 * order of the inner index. A complex one takes each factor's real part before its imaginary one.
 */
#ifndef PLAIT_ARRAY_PRODUCT_H
#define PLAIT_ARRAY_PRODUCT_H

#include "array/view.h"

/* The matrices are in the last two axes, and the axes before them have the same extents in all
 * three. `out` has no gaps. */
plait_status plait_product(plait_stream *stream, plait_view out, plait_view a, plait_view b);

#endif
