/* Launching a kernel: checking and packing its arguments, and splitting the launch to fit a
 * device's limits on grids and buffers. */
#include "base/integer.h"
#include "runtime/buffer.h"
#include "runtime/kernel.h"
#include "runtime/stream.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

plait_argument plait_argument_span(plait_span span) {
    return (plait_argument){.kind = PLAIT_ARGUMENT_SPAN, .as.span = span};
}

plait_argument plait_argument_bits(plait_span span) {
    return (plait_argument){.kind = PLAIT_ARGUMENT_BITS, .as.span = span};
}

plait_argument plait_argument_integer(int64_t value) {
    return (plait_argument){.kind = PLAIT_ARGUMENT_INTEGER, .as.integer = value};
}

plait_argument plait_argument_float(double value) {
    return (plait_argument){.kind = PLAIT_ARGUMENT_FLOAT, .as.real = value};
}

plait_argument plait_argument_struct(const void *data, size_t size) {
    return (plait_argument){.kind = PLAIT_ARGUMENT_STRUCT, .as.bytes = {data, size}};
}

/* Whether the argument is for a pointer. */
static bool has_span(const plait_argument *argument) {
    return argument->kind == PLAIT_ARGUMENT_SPAN || argument->kind == PLAIT_ARGUMENT_BITS;
}

/* The kind of argument that each kind of parameter takes, and its range if it is an integer. */
static const struct {
    unsigned kind;
    const char *maker;
    int64_t least, most;
} takes[] = {
    [PLAIT_PARAMETER_POINTER] = {PLAIT_ARGUMENT_SPAN, "span", 0, 0},
    [PLAIT_PARAMETER_INT] = {PLAIT_ARGUMENT_INTEGER, "integer", INT32_MIN, INT32_MAX},
    [PLAIT_PARAMETER_UINT] = {PLAIT_ARGUMENT_INTEGER, "integer", 0, UINT32_MAX},
    [PLAIT_PARAMETER_BOOL] = {PLAIT_ARGUMENT_INTEGER, "integer", 0, 1},
    [PLAIT_PARAMETER_FLOAT] = {PLAIT_ARGUMENT_FLOAT, "float", 0, 0},
    [PLAIT_PARAMETER_STRUCT] = {PLAIT_ARGUMENT_STRUCT, "struct", 0, 0},
    [PLAIT_PARAMETER_LONG] = {PLAIT_ARGUMENT_INTEGER, "integer", INT64_MIN, INT64_MAX},
    [PLAIT_PARAMETER_ULONG] = {PLAIT_ARGUMENT_INTEGER, "integer", INT64_MIN, INT64_MAX},
    [PLAIT_PARAMETER_DOUBLE] = {PLAIT_ARGUMENT_FLOAT, "float", 0, 0},
};

static bool kernels_compute_in(plait_dtype dtype) {
    return dtype >= PLAIT_INT8 && dtype <= PLAIT_FLOAT64 && dtype != PLAIT_INT24;
}

static plait_status check_dtype(plait_dtype given, plait_dtype wanted, bool as_bits) {
    if (given == wanted || (as_bits && plait_dtype_size(given) % plait_dtype_size(wanted) == 0))
        return PLAIT_OK;
    const char *reason = as_bits ? ", nor a whole number of them"
                         : kernels_compute_in(given)
                             ? ""
                             : ", and kernels cannot compute in that type: convert it, or pass "
                               "it with plait_argument_bits";
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "its span holds %s, not %s%s", plait_dtype_name(given),
                      plait_dtype_name(wanted), reason);
}

static plait_status check_span(const plait_device *device, const plait_parameter *parameter,
                               plait_span span, bool as_bits) {
    PLAIT_TRY(plait_span_check(span, device, "it"));
    PLAIT_TRY(check_dtype(span.buffer->dtype, parameter->dtype, as_bits));
    if (parameter->writable)
        PLAIT_TRY(plait_span_check_writable(span, "it"));
    if (span.buffer->pieces[0].host && !plait_device_is_cpu(device))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "its span is on the host: copy it to a buffer on the device");
    return PLAIT_OK;
}

static plait_status pack_integer(const plait_parameter *parameter, int64_t value, void *place) {
    if (value < takes[parameter->kind].least || value > takes[parameter->kind].most)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "it cannot hold %" PRId64, value);
    memcpy(place, &value, parameter->size); /* little-endian, so this truncates */
    return PLAIT_OK;
}

static plait_status pack_float(const plait_parameter *parameter, double value, void *place) {
    if (parameter->kind == PLAIT_PARAMETER_DOUBLE) {
        memcpy(place, &value, sizeof value);
        return PLAIT_OK;
    }
    if (isfinite(value) && fabs(value) > FLT_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "it cannot hold %g", value);
    memcpy(place, &(float){(float)value}, sizeof(float));
    return PLAIT_OK;
}

static plait_status pack_struct(const plait_parameter *parameter, const void *data, size_t size,
                                void *place) {
    if (!data)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "it was given NULL");
    if (size != parameter->size)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "it has %zu bytes, and was given %zu",
                          parameter->size, size);
    memcpy(place, data, size);
    return PLAIT_OK;
}

/* Checks one argument against its parameter, and writes its value at `place` in the launch block. A
 * span is only checked here: bind_spans writes its offset later. */
static plait_status pack(const plait_device *device, const plait_parameter *parameter,
                         const plait_argument *argument, void *place) {
    unsigned kind = has_span(argument) ? PLAIT_ARGUMENT_SPAN : argument->kind;
    if (kind != takes[parameter->kind].kind)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "it must be made with plait_argument_%s",
                          takes[parameter->kind].maker);
    switch (kind) {
    case PLAIT_ARGUMENT_SPAN:
        return check_span(device, parameter, argument->as.span,
                          argument->kind == PLAIT_ARGUMENT_BITS);
    case PLAIT_ARGUMENT_INTEGER:
        return pack_integer(parameter, argument->as.integer, place);
    case PLAIT_ARGUMENT_FLOAT:
        return pack_float(parameter, argument->as.real, place);
    default:
        return pack_struct(parameter, argument->as.bytes.data, argument->as.bytes.size, place);
    }
}

/* Fails if the span of argument `last` overlaps an earlier one's, and either is written. */
static plait_status check_overlap(const plait_parameter *parameters,
                                  const plait_argument *arguments, size_t last) {
    if (!has_span(&arguments[last]))
        return PLAIT_OK;
    for (size_t i = 0; i < last; i++)
        if (has_span(&arguments[i]) && (parameters[i].writable || parameters[last].writable) &&
            plait_spans_overlap(arguments[i].as.span, arguments[last].as.span))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "its span overlaps that of '%s', and one of them is written",
                              parameters[i].name);
    return PLAIT_OK;
}

/* Checks a launch's arguments against the kernel's signature, and copies those passed by value into
 * the launch block. bind_spans fills in the pointers. */
static plait_status pack_arguments(const plait_kernel *kernel, const plait_argument *arguments,
                                   size_t count, plait_launch *launch) {
    const plait_signature *signature = kernel->signature;
    if (count != signature->parameter_count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "kernel '%s' takes %zu arguments, and was given %zu", signature->name,
                          signature->parameter_count, count);
    for (size_t i = 0; i < count; i++) {
        const plait_parameter *parameter = &signature->parameters[i];
        void *place = launch->block.bytes + parameter->offset;
        if (pack(kernel->device, parameter, &arguments[i], place) != PLAIT_OK ||
            check_overlap(signature->parameters, arguments, i) != PLAIT_OK)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "argument '%s' (%s) of kernel '%s': %s",
                              parameter->name, parameter->type_name, signature->name,
                              plait_last_error());
    }
    return PLAIT_OK;
}

/* Queuing the launch */

/* The ids of work items are ints. */
static const int64_t most_items = INT64_C(1) << 31;

enum {
    WIDEST_ACCESS = 4 /* values, by load4 or store4 */
};

/* A kernel's pointer reaches only one piece of a buffer. A span that crosses from one piece to the
 * next is therefore copied to a temporary buffer for the launch, with the same alignment, and
 * copied back if it is writable. */
typedef struct temporary {
    plait_span copy, original;
    bool writable;
} temporary;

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

/* Appends a temporary copy of `span` at `*end`. `*end` advances as soon as there is a buffer to
 * release, even if the copy then fails. */
static plait_status add_temporary(plait_stream *stream, const plait_parameter *parameter,
                                  plait_span span, temporary **end) {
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
    *(*end)++ = (temporary){copy, span, parameter->writable};
    return plait_stream_copy_bytes(stream, copy, span);
}

/* Orders the launch after conflicting work on each span, and points the launch at their memory. */
static plait_status bind_spans(plait_launch *launch, plait_stream *stream,
                               const plait_argument *arguments, temporary **temporaries) {
    for (size_t i = 0; i < launch->signature->parameter_count; i++) {
        const plait_parameter *parameter = &launch->signature->parameters[i];
        if (parameter->kind != PLAIT_PARAMETER_POINTER)
            continue;
        plait_span span = arguments[i].as.span;
        PLAIT_TRY(plait_stream_await_hazards(stream, span, access_of(parameter)));
        plait_region region = plait_span_region(span, 0);
        if (region.bytes < plait_span_bytes(span)) {
            const temporary *made = *temporaries;
            PLAIT_TRY(add_temporary(stream, parameter, span, temporaries));
            region = plait_span_region(made->copy, 0);
        }
        uint64_t first = region.offset / plait_dtype_size(parameter->dtype);
        memcpy(launch->block.bytes + parameter->offset, &first, sizeof first);
        launch->pointers[launch->pointer_count++] = region;
    }
    return PLAIT_OK;
}

/* Queues the grid in parts that fit the device's limits, splitting `axis` and each axis below
 * it. */
static plait_status launch_parts(const plait_kernel *kernel, plait_stream *stream,
                                 plait_launch *launch, int axis) {
    const plait_device *device = kernel->device;
    if (axis < 0)
        return plait_stream_keep_error(
            stream,
            device->backend->launch(device->context, stream->queue, kernel->loaded, launch));
    plait_launch_header *header = &launch->block.header;
    int64_t count = header->group_count[axis], most = device->facts.max_groups[axis];
    for (int64_t first = 0; first < count; first += most) {
        header->first_group[axis] = (uint32_t)first;
        launch->groups[axis] = (uint32_t)plait_min(most, count - first);
        PLAIT_TRY(launch_parts(kernel, stream, launch, axis - 1));
    }
    return PLAIT_OK;
}

/* Binds the spans, queues the grid, and copies writable temporaries back. Each span's use is
 * recorded even after a failure, since part of the grid may already be queued. */
static plait_status run(const plait_kernel *kernel, plait_stream *stream, plait_launch *launch,
                        const plait_argument *arguments) {
    temporary temporaries[PLAIT_MAX_POINTERS], *end = temporaries;
    plait_status status = bind_spans(launch, stream, arguments, &end);
    if (status == PLAIT_OK)
        status = launch_parts(kernel, stream, launch, 2);
    for (size_t i = 0; i < kernel->signature->parameter_count; i++)
        if (has_span(&arguments[i]))
            plait_stream_record_use(stream, arguments[i].as.span,
                                    access_of(&kernel->signature->parameters[i]));
    for (const temporary *used = temporaries; used < end; used++) {
        plait_stream_record_use(stream, used->copy, PLAIT_WRITES);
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
    PLAIT_TRY(pack_arguments(kernel, arguments, argument_count, &launch));
    PLAIT_TRY(set_grid(&launch, grid));
    PLAIT_TRY(plait_stream_keep_error(stream, PLAIT_OK));
    return grid.x && grid.y && grid.z ? run(kernel, stream, &launch, arguments) : PLAIT_OK;
}
