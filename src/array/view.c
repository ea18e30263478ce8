#include "array/view.h"

#include "base/integer.h"
#include "runtime/array/array.h"

/* An index is an int. This leaves room for the two parts of a complex number. */
static const int64_t most_values = (INT64_C(1) << 30) - 1;

static int64_t size_of(plait_dtype dtype) {
    return (int64_t)plait_dtype_size(dtype);
}

plait_view plait_view_of_span(plait_span span, plait_dtype dtype, plait_shape shape) {
    plait_view view = {.buffer = span.buffer,
                       .offset = span.first * (int64_t)span.buffer->value_bytes,
                       .dtype = dtype,
                       .rank = shape.rank};
    for (int64_t axis = shape.rank - 1, step = span.count > 0; axis >= 0; axis--) {
        view.extents[axis] = shape.extents[axis];
        view.strides[axis] = step;
        step *= shape.extents[axis];
    }
    return view;
}

plait_view plait_view_of(const plait_array *array) {
    return plait_view_of_span(array->span, array->span.buffer->dtype, array->shape);
}

plait_status plait_view_create(plait_device *device, plait_dtype dtype, plait_shape shape,
                               plait_view *view) {
    plait_buffer *buffer = NULL;
    PLAIT_TRY(
        plait_buffer_create(device, PLAIT_ON_DEVICE, dtype, plait_shape_count(shape), &buffer));
    *view = plait_view_of_span(plait_buffer_span(buffer), dtype, shape);
    return PLAIT_OK;
}

int64_t plait_view_count(const plait_view *view) {
    uint64_t count = 1; /* unsigned, as it may wrap before an extent of 0 */
    for (int axis = 0; axis < view->rank; axis++)
        count *= (uint64_t)view->extents[axis];
    return (int64_t)count;
}

static int64_t values_covered(const plait_view *view) {
    int64_t covered = 1;
    for (int axis = 0; axis < view->rank; axis++)
        covered += (view->extents[axis] - 1) * view->strides[axis];
    return plait_view_count(view) > 0 ? covered : 0;
}

plait_span plait_view_span(const plait_view *view) {
    int64_t size = (int64_t)view->buffer->value_bytes, count = values_covered(view);
    if (view->dtype != view->buffer->dtype)
        count = plait_divide_up(count * size_of(view->dtype), size);
    return (plait_span){view->buffer, view->offset / size, count};
}

char *plait_view_data(const plait_view *view) {
    return (char *)plait_span_data(plait_buffer_span(view->buffer)) + view->offset;
}

bool plait_view_fits_kernel(const plait_view *view) {
    int64_t covered = values_covered(view);
    return covered <= most_values && (uint64_t)(covered * size_of(view->dtype)) <=
                                         view->buffer->device->info.max_buffer_bytes;
}

void plait_view_slice(plait_view *view, int axis, int64_t first, int64_t count) {
    view->offset += first * view->strides[axis] * size_of(view->dtype);
    view->extents[axis] = count;
}

void plait_view_swap(plait_view *view, int axis, int other) {
    int64_t extent = view->extents[axis], step = view->strides[axis];
    view->extents[axis] = view->extents[other];
    view->strides[axis] = view->strides[other];
    view->extents[other] = extent;
    view->strides[other] = step;
}

void plait_view_split(plait_view *view, plait_dtype part) {
    int64_t parts = size_of(view->dtype) / size_of(part);
    for (int axis = 0; axis < view->rank; axis++)
        view->strides[axis] *= parts;
    view->dtype = part;
    view->extents[view->rank] = parts;
    view->strides[view->rank++] = 1;
}

bool plait_view_broadcast(plait_view *view, const plait_view *whole) {
    int added = whole->rank - view->rank;
    for (int axis = whole->rank - 1; axis >= 0 && added >= 0; axis--) {
        int64_t extent = axis < added ? 1 : view->extents[axis - added];
        if (extent != 1 && extent != whole->extents[axis])
            return false;
        view->strides[axis] = extent == 1 ? 0 : view->strides[axis - added];
        view->extents[axis] = whole->extents[axis];
    }
    view->rank = whole->rank;
    return added >= 0;
}

void plait_views_merge(plait_view *views, int count) {
    int rank = 0;
    for (int axis = 0; axis < views[0].rank; axis++) {
        int64_t extent = views[0].extents[axis];
        if (extent == 1)
            continue;
        bool joins = rank > 0;
        for (int i = 0; i < count && joins; i++)
            joins = views[i].strides[rank - 1] == views[i].strides[axis] * extent;
        rank += !joins;
        for (int i = 0; i < count; i++) {
            views[i].extents[rank - 1] = joins ? views[i].extents[rank - 1] * extent : extent;
            views[i].strides[rank - 1] = views[i].strides[axis];
        }
    }
    for (int i = 0; i < count; i++) {
        views[i].rank = rank > 0 ? rank : 1;
        if (rank == 0)
            views[i].extents[0] = views[i].strides[0] = 1;
    }
}
