/* The arguments of a launch. */
#include "runtime/buffer.h"
#include "runtime/kernel.h"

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

/* What each kind of parameter takes. */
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
    memcpy(place, &value, parameter->size); /* the low bytes come first */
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

static plait_status pack(const plait_device *device, const plait_parameter *parameter,
                         const plait_argument *argument, void *place) {
    unsigned kind = plait_argument_has_span(argument) ? PLAIT_ARGUMENT_SPAN : argument->kind;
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

/* Checks argument `last` against those before it. */
static plait_status check_overlap(const plait_parameter *parameters,
                                  const plait_argument *arguments, size_t last) {
    if (!plait_argument_has_span(&arguments[last]))
        return PLAIT_OK;
    for (size_t i = 0; i < last; i++)
        if (plait_argument_has_span(&arguments[i]) &&
            (parameters[i].writable || parameters[last].writable) &&
            plait_spans_overlap(arguments[i].as.span, arguments[last].as.span))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "its span overlaps that of '%s', and one of them is written",
                              parameters[i].name);
    return PLAIT_OK;
}

plait_status plait_arguments_pack(const plait_kernel *kernel, const plait_argument *arguments,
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
