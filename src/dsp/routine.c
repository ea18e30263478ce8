#include "dsp/routine.h"

#include "base/error.h"

#include <inttypes.h>

plait_isa plait_routine_isa(const plait_device *device) {
    return plait_device_describe(device)->isa;
}

bool plait_routine_unrolls_far(const plait_device *device) {
    const plait_device_info *info = plait_device_describe(device);
    return info->gpu && info->target != PLAIT_TARGET_WEBGPU;
}

plait_status plait_routine_make(plait_routine *routine, plait_device *device,
                                const plait_routine_source *source) {
    *routine = (plait_routine){.task = source->task};
    if (plait_device_describe(device)->target == PLAIT_TARGET_CPU)
        return PLAIT_OK;
    return plait_device_kernel(device, source->text, source->kernel_name,
                               PLAIT_KERNEL_OPTIONS(.file_name = source->file_name,
                                                    .constants = source->constants,
                                                    .constant_count = source->constant_count),
                               &routine->kernel);
}

plait_status plait_routine_launch(const plait_routine *routine, plait_stream *stream,
                                  const plait_routine_call *call) {
    size_t spans = 0;
    while (spans < PLAIT_ROUTINE_SPANS && call->spans[spans].buffer)
        spans++;
    if (!routine->kernel) {
        plait_routine_job job = {.params = call->params};
        for (size_t i = 0; i < spans; i++)
            job.data[i] = plait_span_data(call->spans[i]);
        return plait_stream_for_each(stream, call->tasks, routine->task, &job);
    }
    plait_argument arguments[PLAIT_ROUTINE_SPANS + 1];
    for (size_t i = 0; i < spans; i++)
        arguments[i] = plait_argument_span(call->spans[i]);
    arguments[spans] = plait_argument_struct(call->params, call->params_size);
    plait_grid grid = plait_kernel_cover(routine->kernel, call->items, 1, 1);
    return plait_kernel_launch(routine->kernel, stream, grid, arguments, spans + 1);
}

plait_status plait_span_require(plait_span span, const char *name, const plait_device *device,
                                plait_dtype dtype, int64_t count) {
    if (!span.buffer || plait_buffer_device(span.buffer) != device ||
        plait_buffer_dtype(span.buffer) != dtype || span.count != count || span.first < 0 ||
        span.first > plait_buffer_count(span.buffer) - count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the %s must be %" PRId64 " values of %s, in a buffer of %s", name, count,
                          plait_dtype_name(dtype), plait_device_describe(device)->id);
    return PLAIT_OK;
}

plait_status plait_upload(plait_stream *stream, plait_dtype dtype, const void *values,
                          int64_t count, plait_buffer **buffer) {
    PLAIT_TRY(
        plait_buffer_create(plait_stream_device(stream), PLAIT_ON_DEVICE, dtype, count, buffer));
    plait_status status = plait_stream_write(stream, plait_buffer_span(*buffer), values);
    if (status != PLAIT_OK) {
        plait_buffer_release(*buffer);
        *buffer = NULL;
    }
    return status;
}
