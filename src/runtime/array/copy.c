/* Copying values into, out of and between arrays, and moving arrays between devices. */
#include "runtime/array/array.h"

#include "base/integer.h"
#include "base/memory.h"
#include "runtime/stream.h"

#include <plait/target.h>

#include <inttypes.h>

enum {
    STAGING_BYTES = 16 << 20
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

/* Copies between two GPUs in chunks, through a temporary buffer on the host. */
static plait_status copy_via_host(plait_span to, plait_span from) {
    int64_t size = (int64_t)plait_dtype_size(to.buffer->dtype);
    int64_t step = plait_min(plait_divide_up(STAGING_BYTES, size), to.count);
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
    return copy_via_host(to, from);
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

/* Moving an array to another device: without a copy if the two share memory */

/* One device's buffer, mapped for use by another device that can reach the same memory. */
typedef struct mapping {
    plait_buffer *origin;
    /* The GPU that mapped it; NULL before that, or if both devices are CPUs. */
    plait_device *mapper;
    plait_sharing sharing;
} mapping;

static bool is_on_cpu(const plait_array *array) {
    return plait_device_is_cpu(plait_array_device(array));
}

static void end_mapping(void *context) {
    mapping *self = context;
    if (self->mapper)
        self->mapper->backend->unshare(self->mapper->context, &self->sharing);
    plait_buffer_release(self->origin);
    plait_free(self);
}

/* Makes an array on `device` that borrows the memory of `array`, without a copy. At least one of
 * the two devices is a CPU; if the other is not, its back end shares the memory. On success the new
 * array owns `self`. */
static plait_status map_buffer(mapping *self, const plait_array *array, plait_device *device,
                               plait_array **moved) {
    const plait_allocation *allocation = self->origin->allocation;
    plait_device *gpu = plait_device_is_cpu(device) ? self->origin->device : device;
    self->sharing = (plait_sharing){allocation->pieces[0], allocation->bytes, is_on_cpu(array)};
    if (!plait_device_is_cpu(gpu)) {
        PLAIT_TRY(gpu->backend->share(gpu->context, &self->sharing));
        self->mapper = gpu;
    }
    plait_memory memory = self->sharing.memory;
    plait_loan loan = {.memory = plait_device_is_cpu(device)
                                     ? (plait_memory){memory.host, memory.host}
                                     : (plait_memory){memory.handle, NULL},
                       .end = end_mapping,
                       .context = self};
    return plait_array_borrow(device, self->origin->dtype, array->shape, loan, array->span.first,
                              moved);
}

static plait_status make_mapped(const plait_array *array, plait_device *device,
                                plait_array **moved) {
    mapping *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->origin = plait_buffer_retain(array->span.buffer);
    plait_status status = map_buffer(self, array, device, moved);
    if (status != PLAIT_OK)
        end_mapping(self);
    return status;
}

static bool reaches_host(const plait_device *device, const plait_allocation *allocation) {
    return plait_device_is_cpu(device) || (device->facts.unified && device->backend->share &&
                                           allocation->bytes <= device->facts.max_buffer_bytes);
}

static bool can_map(const plait_buffer *buffer, const plait_device *device) {
    const plait_allocation *allocation = buffer->allocation;
    return allocation && !allocation->exported &&
           (plait_device_is_cpu(buffer->device)
                ? reaches_host(device, allocation)
                : plait_device_is_cpu(device) && reaches_host(buffer->device, allocation));
}

/* If `buffer` is a mapping of a buffer of `device`, returns that one; otherwise NULL. */
static plait_buffer *origin_on(const plait_buffer *buffer, const plait_device *device) {
    const mapping *self = buffer->loan.end == end_mapping ? buffer->loan.context : NULL;
    return self && self->origin->device == device ? self->origin : NULL;
}

/* Blocks until no work uses the buffer. */
static plait_status await_idle(plait_buffer *buffer) {
    plait_stream *stream = buffer->device->stream;
    PLAIT_TRY(plait_stream_await_hazards(stream, plait_buffer_span(buffer), PLAIT_WRITES));
    return plait_stream_wait(stream);
}

/* Only an array with no other reference may be moved without a copy. Otherwise the old and the new
 * array would share values on some machines and not on others. */
static bool has_one_holder(const plait_array *array) {
    return array->references == 1 && array->span.buffer->references == 1;
}

/* Makes the array's counterpart on `device`. With a single holder, it waits for pending work and
 * avoids the copy if it can: a mapping that returns to its device becomes the original buffer, and
 * memory that both devices reach is mapped. Otherwise, or if mapping fails, it copies. */
static plait_status make_moved(const plait_array *array, plait_device *device,
                               plait_array **moved) {
    plait_span span = array->span;
    plait_buffer *origin = origin_on(span.buffer, device);
    if (has_one_holder(array) && (origin || can_map(span.buffer, device))) {
        PLAIT_TRY(await_idle(span.buffer));
        if (origin)
            return plait_array_from_span((plait_span){origin, span.first, span.count}, array->shape,
                                         moved);
        if (make_mapped(array, device, moved) == PLAIT_OK)
            return PLAIT_OK;
    }
    PLAIT_TRY(plait_array_create(device, span.buffer->dtype, array->shape, moved));
    return plait_array_keep_if_ok(plait_array_copy(NULL, *moved, array), moved);
}

static plait_status move(plait_array **array, plait_device *device) {
    if (plait_array_device(*array) == device)
        return PLAIT_OK;
    plait_array *moved = NULL;
    PLAIT_TRY(make_moved(*array, device, &moved));
    plait_array_release(*array);
    *array = moved;
    return PLAIT_OK;
}

plait_status plait_array_to_device(plait_array **array, plait_device *device) {
    PLAIT_REQUIRE(array && *array);
    PLAIT_TRY(plait_device_or_cpu(device, &device));
    plait_status status = move(array, device);
    plait_device_release(device);
    return status;
}

plait_status plait_array_to_cpu(plait_array **array) {
    PLAIT_REQUIRE(array && *array);
    return is_on_cpu(*array) ? PLAIT_OK : plait_array_to_device(array, NULL);
}

plait_status plait_array_to_gpu(plait_array **array) {
    PLAIT_REQUIRE(array && *array);
    if (!is_on_cpu(*array))
        return PLAIT_OK;
    plait_device *device = NULL;
    PLAIT_TRY(plait_target_default_gpu(&device));
    plait_status status = move(array, device);
    plait_device_release(device);
    return status;
}
