/* Arrays: their shapes, creation, release and accessors, and views that share their values. */
#include "runtime/array/array.h"

#include "base/dtype.h"
#include "base/integer.h"
#include "base/memory.h"

#include <plait/target.h>

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

static int valid_rank(plait_shape shape) {
    return (int)plait_clamp(shape.rank, 0, PLAIT_MAX_RANK);
}

/* Extents of 0 count as 1 in the overflow check, so that any product of a valid shape's extents is
 * safe to compute. */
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

plait_status plait_device_or_cpu(plait_device *given, plait_device **device) {
    *device = plait_device_retain(given);
    return given ? PLAIT_OK : plait_target_default_device(PLAIT_TARGET_CPU, device);
}

plait_status plait_array_from_span(plait_span span, plait_shape shape, plait_array **array) {
    PLAIT_REQUIRE(array);
    *array = NULL;
    PLAIT_REQUIRE(span.buffer);
    int64_t count = 0;
    PLAIT_TRY(plait_span_check(span, span.buffer->device, "an array"));
    PLAIT_TRY(plait_shape_check(shape, span.buffer->dtype, &count));
    if (count != span.count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%" PRId64 " values cannot have shape %s",
                          span.count, plait_shape_format(shape).text);
    if (plait_span_data(span) && !plait_device_is_cpu(span.buffer->device))
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            "the span for an array is on the host: copy it to a buffer on the device");
    *array = plait_allocate(1, sizeof **array);
    if (!*array)
        return PLAIT_ERROR_MEMORY;
    **array = (plait_array){.references = 1, .span = span, .shape = shape};
    plait_buffer_retain(span.buffer);
    return PLAIT_OK;
}

plait_status plait_array_create(plait_device *device, plait_dtype dtype, plait_shape shape,
                                plait_array **array) {
    PLAIT_REQUIRE(array);
    *array = NULL;
    int64_t count = 0;
    PLAIT_TRY(plait_shape_check(shape, dtype, &count));
    PLAIT_TRY(plait_device_or_cpu(device, &device));
    plait_buffer *buffer = NULL;
    plait_status status = plait_buffer_create(device, PLAIT_ON_DEVICE, dtype, count, &buffer);
    if (status == PLAIT_OK)
        status = plait_array_from_span(plait_buffer_span(buffer), shape, array);
    plait_buffer_release(buffer);
    plait_device_release(device);
    return status;
}

plait_status plait_array_borrow(plait_device *device, plait_dtype dtype, plait_shape shape,
                                plait_loan loan, int64_t first, plait_array **array) {
    int64_t count = 0;
    plait_buffer *buffer = NULL;
    PLAIT_TRY(plait_shape_check(shape, dtype, &count));
    PLAIT_TRY(plait_buffer_borrow(device, dtype, first + count, loan, &buffer));
    plait_status status = plait_array_from_span((plait_span){buffer, first, count}, shape, array);
    if (status != PLAIT_OK)
        buffer->loan.end = NULL;
    plait_buffer_release(buffer);
    return status;
}

bool plait_is_aligned_on_cpu(const void *values, plait_dtype dtype) {
    bool is_complex = dtype == PLAIT_COMPLEX64 || dtype == PLAIT_COMPLEX128;
    return (uintptr_t)values % (plait_dtype_alignment(dtype) / (is_complex ? 2 : 1)) == 0;
}

typedef struct wrapping {
    plait_array array;
    plait_buffer buffer;
} wrapping;

static_assert(sizeof(wrapping) <= sizeof(plait_array_storage) &&
                  alignof(wrapping) <= alignof(plait_array_storage),
              "the size of the storage is public");

plait_status plait_array_wrap(plait_array_storage *storage, plait_device *device, plait_dtype dtype,
                              plait_shape shape, void *values, plait_array **array) {
    PLAIT_REQUIRE(array);
    *array = NULL;
    int64_t count = 0;
    PLAIT_TRY(plait_shape_check(shape, dtype, &count));
    PLAIT_REQUIRE(storage && (values || count == 0));
    if (!plait_is_aligned_on_cpu(values, dtype))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the values are not aligned for %s",
                          plait_dtype_name(dtype));
    if (device && !plait_device_is_cpu(device))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "%s cannot use the caller's memory: wrap it on the CPU, and move it",
                          device->id);
    PLAIT_TRY(plait_device_or_cpu(device, &device));
    wrapping *made = (wrapping *)storage;
    void *address = values ? values : storage; /* a CPU buffer's address is never NULL */
    plait_buffer_embed(&made->buffer, device, dtype, count,
                       (plait_loan){.memory = {address, address}});
    plait_device_release(device);
    made->array = (plait_array){.references = 1,
                                .embedded = true,
                                .span = plait_buffer_span(&made->buffer),
                                .shape = shape};
    *array = &made->array;
    return PLAIT_OK;
}

plait_array *plait_array_retain(plait_array *array) {
    if (array)
        array->references++;
    return array;
}

void plait_array_release(plait_array *array) {
    if (!array || --array->references > 0)
        return;
    plait_buffer_release(array->span.buffer);
    if (!array->embedded)
        plait_free(array);
}

plait_status plait_array_keep_if_ok(plait_status status, plait_array **array) {
    if (status != PLAIT_OK) {
        plait_array_release(*array);
        *array = NULL;
    }
    return status;
}

plait_device *plait_array_device(const plait_array *array) {
    return array->span.buffer->device;
}

plait_dtype plait_array_dtype(const plait_array *array) {
    return array->span.buffer->dtype;
}

plait_shape plait_array_shape(const plait_array *array) {
    return array->shape;
}

int64_t plait_array_count(const plait_array *array) {
    return array->span.count;
}

size_t plait_array_bytes(const plait_array *array) {
    return plait_span_bytes(array->span);
}

bool plait_array_is_read_only(const plait_array *array) {
    return array->span.buffer->loan.read_only;
}

plait_span plait_array_span(const plait_array *array) {
    return array ? array->span : (plait_span){0};
}

void *plait_array_data(const plait_array *array) {
    return plait_span_data(plait_array_span(array));
}

/* Views: arrays that share another's values */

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

/* Replaces an extent of -1 with the one that makes `count` values, if there is such an extent. */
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
