/* Giving arrays their values, and reading them. */
#include "base/integer.h"
#include "base/memory.h"
#include "runtime/array/array.h"
#include "runtime/stream.h"

#include <inttypes.h>

enum {
    RELAY_BYTES = 16 << 20
};

static plait_stream *stream_of(plait_span span) {
    return span.buffer->device->stream;
}

static plait_status check_bytes(const plait_array *array, size_t bytes) {
    if (bytes != plait_array_bytes(array))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "an array of %s and shape %s has %zu bytes, not %zu",
                          plait_dtype_name(plait_array_dtype(array)),
                          plait_shape_format(array->shape).text, plait_array_bytes(array), bytes);
    return PLAIT_OK;
}

plait_status plait_array_read(const plait_array *array, void *to, size_t bytes) {
    PLAIT_REQUIRE(array && (to || bytes == 0));
    PLAIT_TRY(check_bytes(array, bytes));
    return plait_stream_read(stream_of(array->span), to, array->span);
}

plait_status plait_array_write(plait_array *array, const void *from, size_t bytes) {
    PLAIT_REQUIRE(array && (from || bytes == 0));
    PLAIT_TRY(check_bytes(array, bytes));
    return plait_stream_write(stream_of(array->span), array->span, from);
}

/* Between two devices of which neither is a CPU, by way of the host. */
static plait_status relay(plait_span to, plait_span from) {
    int64_t size = (int64_t)plait_dtype_size(to.buffer->dtype);
    int64_t step = plait_min(plait_divide_up(RELAY_BYTES, size), to.count);
    void *values = plait_allocate_aligned((size_t)(step * size));
    plait_status status = values ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int64_t done = 0; done < to.count && status == PLAIT_OK; done += step) {
        int64_t count = plait_min(step, to.count - done);
        status = plait_stream_read(stream_of(from), values,
                                   (plait_span){from.buffer, from.first + done, count});
        if (status == PLAIT_OK)
            status = plait_stream_write(stream_of(to),
                                        (plait_span){to.buffer, to.first + done, count}, values);
    }
    plait_free(values);
    return status;
}

static plait_status copy(plait_stream *stream, plait_span to, plait_span from) {
    if (to.buffer->device == from.buffer->device)
        return plait_stream_copy(stream ? stream : stream_of(to), to, from);
    PLAIT_TRY(plait_span_check_writable(to, "a copy's destination"));
    if (plait_span_data(from))
        return plait_stream_write(stream_of(to), to, plait_span_data(from));
    if (plait_span_data(to))
        return plait_stream_read(stream_of(from), plait_span_data(to), from);
    return relay(to, from);
}

static plait_status find_range(const plait_array *array, int64_t first, int64_t count,
                               plait_span *range) {
    if (first < 0 || count < 0 || count > array->span.count - first)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "%" PRId64 " values from %" PRId64 " are outside an array of %" PRId64,
                          count, first, array->span.count);
    *range = (plait_span){array->span.buffer, array->span.first + first, count};
    return PLAIT_OK;
}

plait_status plait_array_copy_range(plait_stream *stream, plait_array *to, int64_t to_first,
                                    const plait_array *from, int64_t from_first, int64_t count) {
    PLAIT_REQUIRE(to && from);
    if (plait_array_dtype(to) != plait_array_dtype(from))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "cannot copy an array of %s to one of %s",
                          plait_dtype_name(plait_array_dtype(from)),
                          plait_dtype_name(plait_array_dtype(to)));
    plait_span target, source;
    PLAIT_TRY(find_range(to, to_first, count, &target));
    PLAIT_TRY(find_range(from, from_first, count, &source));
    return copy(stream, target, source);
}

plait_status plait_array_copy(plait_stream *stream, plait_array *to, const plait_array *from) {
    PLAIT_REQUIRE(to && from);
    if (!plait_shape_equal(to->shape, from->shape))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "cannot copy an array of shape %s to one of %s",
                          plait_shape_format(from->shape).text, plait_shape_format(to->shape).text);
    return plait_array_copy_range(stream, to, 0, from, 0, from->span.count);
}

plait_status plait_array_clone(const plait_array *array, plait_array **clone) {
    PLAIT_REQUIRE(clone);
    *clone = NULL;
    PLAIT_REQUIRE(array);
    PLAIT_TRY(plait_array_create(plait_array_device(array), plait_array_dtype(array), array->shape,
                                 clone));
    return plait_array_keep_if_ok(plait_array_copy(NULL, *clone, array), clone);
}

plait_status plait_array_create_from(plait_device *device, plait_dtype dtype, plait_shape shape,
                                     const void *values, plait_array **array) {
    PLAIT_REQUIRE(array);
    *array = NULL;
    PLAIT_REQUIRE(values || plait_shape_count(shape) <= 0);
    PLAIT_TRY(plait_array_create(device, dtype, shape, array));
    return plait_array_keep_if_ok(plait_array_write(*array, values, plait_array_bytes(*array)),
                                  array);
}

plait_status plait_array_create_zeroed(plait_device *device, plait_dtype dtype, plait_shape shape,
                                       plait_array **array) {
    PLAIT_REQUIRE(array);
    *array = NULL;
    if (plait_dtype_size(dtype) && !plait_dtype_is_zeroable(dtype))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "zero bytes are no value of %s: make the array from values of your own",
                          plait_dtype_name(dtype));
    PLAIT_TRY(plait_array_create(device, dtype, shape, array));
    plait_span span = (*array)->span;
    return plait_array_keep_if_ok(plait_stream_zero(stream_of(span), span), array);
}
