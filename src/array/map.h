/* Computing a formula for each element of a view. */
#ifndef PLAIT_ARRAY_MAP_H
#define PLAIT_ARRAY_MAP_H

#include "array/formula.h"
#include "array/tape.h"
#include "array/view.h"

enum {
    PLAIT_MAP_VIEWS = 1 + PLAIT_FORMULA_MOST_ARRAYS
};

/* `views` has the result's and then one for each of the formula's arrays, all with the same
 * extents. They are rearranged. An array's is the result's own, or does not overlap it. */
plait_status plait_map(plait_stream *stream, const plait_formula *formula, plait_view *views);

/* Computes `expression`, in which "x" is `from` and `number` may be named too. */
plait_status plait_map_one(plait_stream *stream, plait_view to, const char *expression,
                           plait_view from, plait_operand number);

/* Converts, or copies the bytes of views that have one type. */
plait_status plait_map_convert(plait_stream *stream, plait_view to, plait_view from);

/* The CPU's tape that converts what pointer 1 points to, and stores it through pointer 0. */
plait_status plait_map_find_conversion(plait_device *device, plait_dtype to, plait_dtype from,
                                       const plait_tape **tape);

#endif
