/* Arrays that share another's values. */
#include "runtime/array/array.h"

#include <inttypes.h>

static plait_shape row_shape(plait_shape shape) {
    shape.rank--;
    for (int axis = 0; axis < shape.rank; axis++)
        shape.extents[axis] = shape.extents[axis + 1];
    return shape;
}

static plait_span rows_of(const plait_array *array, int64_t first, int64_t count) {
    int64_t row = plait_shape_count(row_shape(array->shape));
    return (plait_span){array->span.buffer, array->span.first + first * row, count * row};
}

plait_status plait_array_slice(const plait_array *array, int64_t start, int64_t stop,
                               plait_array **view) {
    PLAIT_REQUIRE(view);
    *view = NULL;
    PLAIT_REQUIRE(array);
    plait_shape shape = array->shape;
    if (shape.rank == 0 || start < 0 || start > stop || stop > shape.extents[0])
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "an array of shape %s has no slice from %" PRId64 " to %" PRId64,
                          plait_shape_format(shape).text, start, stop);
    shape.extents[0] = stop - start;
    return plait_array_from_span(rows_of(array, start, stop - start), shape, view);
}

plait_status plait_array_index(const plait_array *array, int64_t index, plait_array **view) {
    PLAIT_REQUIRE(view);
    *view = NULL;
    PLAIT_REQUIRE(array);
    if (array->shape.rank == 0 || index < 0 || index >= array->shape.extents[0])
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "an array of shape %s has no index %" PRId64,
                          plait_shape_format(array->shape).text, index);
    return plait_array_from_span(rows_of(array, index, 1), row_shape(array->shape), view);
}

/* Works out an extent of -1, if a shape of `count` values can be made so. */
static plait_shape complete(plait_shape shape, int64_t count) {
    for (int axis = 0; axis < shape.rank && axis < PLAIT_MAX_RANK; axis++) {
        if (shape.extents[axis] != -1)
            continue;
        shape.extents[axis] = 1;
        int64_t others = plait_shape_count(shape);
        shape.extents[axis] = others > 0 && count % others == 0 ? count / others : -1;
    }
    return shape;
}

plait_status plait_array_reshape(const plait_array *array, plait_shape shape, plait_array **view) {
    PLAIT_REQUIRE(view);
    *view = NULL;
    PLAIT_REQUIRE(array);
    return plait_array_from_span(array->span, complete(shape, array->span.count), view);
}
