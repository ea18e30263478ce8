#include "base/dtype.h"
#include "base/integer.h"
#include "runtime/array/array.h"

#include <inttypes.h>
#include <stdio.h>

static int valid_rank(plait_shape shape) {
    return (int)plait_clamp(shape.rank, 0, PLAIT_MAX_RANK);
}

/* An empty shape must not overflow either, so that each product of extents is safe to take. */
int64_t plait_shape_count(plait_shape shape) {
    if (shape.rank != valid_rank(shape))
        return -1;
    int64_t count = 1;
    bool empty = false;
    for (int axis = 0; axis < shape.rank; axis++) {
        int64_t extent = shape.extents[axis];
        if (extent < 0 || !plait_checked_multiply(count, plait_max(extent, 1), &count))
            return -1;
        empty |= extent == 0;
    }
    return empty ? 0 : count;
}

bool plait_shape_equal(plait_shape a, plait_shape b) {
    for (int axis = 0; axis < valid_rank(a); axis++)
        if (a.extents[axis] != b.extents[axis])
            return false;
    return a.rank == b.rank;
}

plait_shape_text plait_shape_format(plait_shape shape) {
    plait_shape_text made = {"("};
    size_t length = 1;
    for (int axis = 0; axis < valid_rank(shape); axis++)
        length += (size_t)snprintf(made.text + length, sizeof made.text - length, "%s%" PRId64,
                                   axis ? ", " : "", shape.extents[axis]);
    made.text[length] = ')';
    return made;
}

plait_status plait_shape_check(plait_shape shape, plait_dtype dtype, int64_t *count) {
    PLAIT_TRY(plait_dtype_check(dtype));
    if (shape.rank != valid_rank(shape))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "an array has 0 to %d axes, not %d", PLAIT_MAX_RANK,
                          shape.rank);
    *count = plait_shape_count(shape);
    if (*count < 0 || *count > INT64_MAX / (int64_t)plait_dtype_size(dtype))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "an array of %s cannot have shape %s",
                          plait_dtype_name(dtype), plait_shape_format(shape).text);
    return PLAIT_OK;
}
