#include "dsp/measure/summary.h"

#include "base/integer.h"
#include "dsp/measure/summary.plk.h"

plait_status plait_summary_make(plait_routine *routine, plait_device *device,
                                plait_summary_kind kind) {
    plait_isa isa = plait_routine_isa(device);
    plait_task *tasks[] = {PLAIT_VECTOR_PICK(plait_find_moments, isa),
                           PLAIT_VECTOR_PICK(plait_find_trends, isa),
                           PLAIT_VECTOR_PICK(plait_subtract_centres, isa)};
    const char *names[] = {"find_moments", "find_trends", "subtract_centres"};
    plait_routine_source source = {tasks[kind], summary_source, "summary.plk",
                                   .kernel_name = names[kind]};
    return plait_routine_make(routine, device, &source);
}

plait_status plait_summary_launch(const plait_routine *routine, plait_stream *stream,
                                  plait_buffer *output, plait_frames frames, plait_buffer *centres,
                                  plait_summary_shape shape) {
    shape.width = frames.columns.width;
    shape.pitch = frames.columns.pitch;
    int64_t bands = centres ? 1 : plait_divide_up(shape.width, PLAIT_SUMMARY_TASK_COLUMNS);
    plait_routine_call call = {
        .spans = {plait_buffer_span(output), plait_frames_span(frames), {centres, 0, shape.width}},
        .shape = &shape,
        .shape_size = sizeof shape,
        .items = (int64_t)shape.blocks * shape.width,
        .tasks = shape.blocks * bands,
    };
    return plait_routine_launch(routine, stream, &call);
}
