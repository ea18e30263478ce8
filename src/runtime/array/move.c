/* Moving an array from one device to another. */
#include <plait/target.h>

#include "base/memory.h"
#include "runtime/array/array.h"
#include "runtime/stream.h"

/* The loan of one device's buffer to another device that can reach it. */
typedef struct bridge {
    plait_buffer *origin;
    plait_device *sharer; /* whichever is not a CPU, once it has shared; NULL if both are */
    plait_sharing sharing;
} bridge;

static bool is_on_cpu(const plait_array *array) {
    return plait_device_is_cpu(plait_array_device(array));
}

static void end_bridge(void *context) {
    bridge *self = context;
    if (self->sharer)
        self->sharer->backend->unshare(self->sharer->context, &self->sharing);
    plait_buffer_release(self->origin);
    plait_free(self);
}

static plait_status cross(bridge *self, const plait_array *array, plait_device *device,
                          plait_array **moved) {
    const plait_allocation *allocation = self->origin->allocation;
    plait_device *gpu = plait_device_is_cpu(device) ? self->origin->device : device;
    self->sharing = (plait_sharing){allocation->pieces[0], allocation->bytes, is_on_cpu(array)};
    if (!plait_device_is_cpu(gpu)) {
        PLAIT_TRY(gpu->backend->share(gpu->context, &self->sharing));
        self->sharer = gpu;
    }
    plait_memory memory = self->sharing.memory;
    plait_loan loan = {plait_device_is_cpu(device) ? (plait_memory){memory.host, memory.host}
                                                   : (plait_memory){memory.handle, NULL},
                       .end = end_bridge, .context = self};
    return plait_array_borrow(device, self->origin->dtype, array->shape, loan, array->span.first,
                              moved);
}

static plait_status build_bridge(const plait_array *array, plait_device *device,
                                 plait_array **moved) {
    bridge *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->origin = plait_buffer_retain(array->span.buffer);
    plait_status status = cross(self, array, device, moved);
    if (status != PLAIT_OK)
        end_bridge(self);
    return status;
}

static bool reaches_host(const plait_device *device, const plait_allocation *allocation) {
    return plait_device_is_cpu(device) || (device->facts.unified && device->backend->share &&
                                           allocation->bytes <= device->facts.max_buffer_bytes);
}

static bool can_bridge(const plait_buffer *buffer, const plait_device *device) {
    const plait_allocation *allocation = buffer->allocation;
    return allocation && !allocation->handed_out &&
           (plait_device_is_cpu(buffer->device)
                ? reaches_host(device, allocation)
                : plait_device_is_cpu(device) && reaches_host(buffer->device, allocation));
}

/* The buffer of `device` that this one is a loan of; or NULL. */
static plait_buffer *home_of(const plait_buffer *buffer, const plait_device *device) {
    const bridge *self = buffer->loan.end == end_bridge ? buffer->loan.context : NULL;
    return self && self->origin->device == device ? self->origin : NULL;
}

/* Blocks until no work uses the buffer. */
static plait_status settle(plait_buffer *buffer) {
    plait_stream *stream = buffer->device->stream;
    PLAIT_TRY(plait_stream_order(stream, plait_buffer_span(buffer), PLAIT_WRITES));
    return plait_stream_wait(stream);
}

/* With another holder, the two arrays would share values on some machines and not on others. */
static bool has_one_holder(const plait_array *array) {
    return array->references == 1 && array->span.buffer->references == 1;
}

static plait_status make_moved(const plait_array *array, plait_device *device,
                               plait_array **moved) {
    plait_span span = array->span;
    plait_buffer *home = home_of(span.buffer, device);
    if (has_one_holder(array) && (home || can_bridge(span.buffer, device))) {
        PLAIT_TRY(settle(span.buffer));
        if (home)
            return plait_array_from_span((plait_span){home, span.first, span.count}, array->shape,
                                         moved);
        if (build_bridge(array, device, moved) == PLAIT_OK)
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
