/* Launching a kernel within a device's limits on grids and on buffers. */
#include "base/integer.h"
#include "runtime/buffer.h"
#include "runtime/kernel.h"
#include "runtime/stream.h"

#include <inttypes.h>
#include <string.h>

/* The ids of work items are ints. */
static const int64_t most_items = INT64_C(1) << 31;

enum {
    WIDEST_ACCESS = 4 /* values, by load4 or store4 */
};

/* A kernel sees one allocation through each pointer, so a span that crosses from one piece of its
 * buffer to the next is replaced by a copy for the time of the launch. The copy is aligned
 * as the span is. */
typedef struct stand_in {
    plait_span copy, original;
    bool writable;
} stand_in;

static plait_status set_grid(plait_launch *launch, plait_grid grid) {
    const int64_t groups[] = {grid.x, grid.y, grid.z};
    for (int axis = 0; axis < 3; axis++) {
        int64_t most = plait_min(most_items / launch->signature->group_size[axis], INT32_MAX);
        if (groups[axis] < 0 || groups[axis] > most)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "kernel '%s' can run 0 to %" PRId64 " groups in %c, not %" PRId64,
                              launch->signature->name, most, "xyz"[axis], groups[axis]);
        launch->block.header.group_count[axis] = (uint32_t)groups[axis];
    }
    return PLAIT_OK;
}

static plait_access access_of(const plait_parameter *parameter) {
    return parameter->writable ? PLAIT_WRITES : PLAIT_READS;
}

/* `*end` moves past it as soon as it has a buffer to release. */
static plait_status add_stand_in(plait_stream *stream, const plait_parameter *parameter,
                                 plait_span span, stand_in **end) {
    plait_device *device = stream->device;
    if (plait_span_bytes(span) > span.buffer->piece_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "the span for '%s' has %zu bytes, and a kernel on %s can reach %zu "
                          "through one pointer: launch it on parts of the span",
                          parameter->name, plait_span_bytes(span), device->id,
                          span.buffer->piece_bytes);
    size_t size = plait_dtype_size(parameter->dtype);
    plait_use use = plait_span_use(span, access_of(parameter));
    plait_span copy = {NULL, (int64_t)(use.start / size % WIDEST_ACCESS),
                       (int64_t)((use.stop - use.start) / size)};
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, parameter->dtype,
                                  copy.first + copy.count, &copy.buffer));
    *(*end)++ = (stand_in){copy, span, parameter->writable};
    return plait_stream_copy_bytes(stream, copy, span);
}

static plait_status bind_spans(plait_launch *launch, plait_stream *stream,
                               const plait_argument *arguments, stand_in **stand_ins) {
    for (size_t i = 0; i < launch->signature->parameter_count; i++) {
        const plait_parameter *parameter = &launch->signature->parameters[i];
        if (parameter->kind != PLAIT_PARAMETER_POINTER)
            continue;
        plait_span span = arguments[i].as.span;
        PLAIT_TRY(plait_stream_order(stream, span, access_of(parameter)));
        plait_region region = plait_span_region(span, 0);
        if (region.bytes < plait_span_bytes(span)) {
            const stand_in *made = *stand_ins;
            PLAIT_TRY(add_stand_in(stream, parameter, span, stand_ins));
            region = plait_span_region(made->copy, 0);
        }
        uint64_t first = region.offset / plait_dtype_size(parameter->dtype);
        memcpy(launch->block.bytes + parameter->offset, &first, sizeof first);
        launch->pointers[launch->pointer_count++] = region;
    }
    return PLAIT_OK;
}

/* Queues the grid in parts, cutting it along `axis` and each axis below. */
static plait_status launch_parts(const plait_kernel *kernel, plait_stream *stream,
                                 plait_launch *launch, int axis) {
    const plait_device *device = kernel->device;
    if (axis < 0)
        return plait_stream_note(stream, device->backend->launch(device->context, stream->queue,
                                                                 kernel->loaded, launch));
    plait_launch_header *header = &launch->block.header;
    int64_t count = header->group_count[axis], most = device->facts.max_groups[axis];
    for (int64_t first = 0; first < count; first += most) {
        header->first_group[axis] = (uint32_t)first;
        launch->groups[axis] = (uint32_t)plait_min(most, count - first);
        PLAIT_TRY(launch_parts(kernel, stream, launch, axis - 1));
    }
    return PLAIT_OK;
}

static plait_status run(const plait_kernel *kernel, plait_stream *stream, plait_launch *launch,
                        const plait_argument *arguments) {
    stand_in stand_ins[PLAIT_MAX_POINTERS], *end = stand_ins;
    plait_status status = bind_spans(launch, stream, arguments, &end);
    if (status == PLAIT_OK)
        status = launch_parts(kernel, stream, launch, 2);
    for (size_t i = 0; i < kernel->signature->parameter_count; i++)
        if (plait_argument_has_span(&arguments[i]))
            plait_stream_used(stream, arguments[i].as.span,
                              access_of(&kernel->signature->parameters[i]));
    for (const stand_in *used = stand_ins; used < end; used++) {
        plait_stream_used(stream, used->copy, PLAIT_WRITES);
        if (status == PLAIT_OK && used->writable)
            status = plait_stream_copy_bytes(stream, used->original, used->copy);
        plait_buffer_release(used->copy.buffer);
    }
    return status;
}

plait_status plait_kernel_launch(plait_kernel *kernel, plait_stream *stream, plait_grid grid,
                                 const plait_argument *arguments, size_t argument_count) {
    PLAIT_REQUIRE(kernel && stream && (arguments || !argument_count));
    if (kernel->device != stream->device)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "kernel '%s' belongs to another device than the stream",
                          kernel->signature->name);
    plait_launch launch = {.signature = kernel->signature};
    PLAIT_TRY(plait_arguments_pack(kernel, arguments, argument_count, &launch));
    PLAIT_TRY(set_grid(&launch, grid));
    PLAIT_TRY(plait_stream_note(stream, PLAIT_OK));
    return grid.x && grid.y && grid.z ? run(kernel, stream, &launch, arguments) : PLAIT_OK;
}
