/* Elementwise maps: computing a formula for each element of some views. */
#ifndef PLAIT_ARRAY_MAP_H
#define PLAIT_ARRAY_MAP_H

#include "array/formula.h"
#include "array/tape.h"
#include "array/view.h"

enum {
    PLAIT_MAP_VIEWS = 1 + PLAIT_FORMULA_MOST_ARRAYS
};

/* Computes a checked formula. `views` holds the result's view and then one for each of the
 * formula's arrays, all with the same extents; their axes are reordered in place. An input either
 * is exactly the result's view, or does not overlap it. */
plait_status plait_map(plait_stream *stream, const plait_formula *formula, plait_view *views);

/* Computes `expression` into `to`. In it, "x" is `from`, and `number` goes by its own name. */
plait_status plait_map_one(plait_stream *stream, plait_view to, const char *expression,
                           plait_view from, plait_operand number);

/* Converts, or copies the bytes of views that have one type. */
plait_status plait_map_convert(plait_stream *stream, plait_view to, plait_view from);

/* Gives the CPU's tape that loads `from` through pointer 1, and stores it as `to` through pointer
 * 0. */
plait_status plait_map_find_conversion(plait_device *device, plait_dtype to, plait_dtype from,
                                       const plait_tape **tape);

#endif
