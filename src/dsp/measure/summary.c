#include "dsp/measure/summary.h"

#include "base/integer.h"
#include "dsp/measure/summary.plk.h"

enum {
    STRETCHES = 16 /* as in summary.plk */
};

plait_status plait_summariser_make(plait_summariser *summariser, plait_device *device,
                                   plait_summary_kind kind) {
    plait_isa isa = plait_routine_isa(device);
    plait_task *tasks[] = {PLAIT_VECTOR_PICK(plait_find_moments, isa),
                           PLAIT_VECTOR_PICK(plait_find_trends, isa),
                           PLAIT_VECTOR_PICK(plait_subtract_centres, isa)};
    const char *names[] = {"find_moments", "find_trends", "subtract_centres"};
    plait_routine_source source = {tasks[kind], summary_source, "summary.plk",
                                   .kernel_name = names[kind]};
    summariser->kind = kind;
    return plait_routine_make(&summariser->routine, device, &source);
}

plait_status plait_summarise(const plait_summariser *summariser, plait_stream *stream,
                             plait_buffer *output, plait_frames frames, plait_buffer *centres,
                             plait_summary_shape shape) {
    shape.width = frames.columns.width;
    shape.pitch = frames.columns.pitch;
    int64_t bands = summariser->kind == PLAIT_SUMMARY_CENTRED
                        ? 1
                        : plait_divide_up(shape.width, PLAIT_SUMMARY_TASK_COLUMNS);
    plait_routine_call call = {
        .spans = {plait_buffer_span(output), plait_frames_span(frames), {centres, 0, shape.width}},
        .shape = &shape,
        .shape_size = sizeof shape,
        .items = (int64_t)shape.blocks * shape.width *
                 (summariser->kind == PLAIT_SUMMARY_TRENDS ? STRETCHES : 1),
        .tasks = shape.blocks * bands,
    };
    return plait_routine_launch(&summariser->routine, stream, &call);
}
