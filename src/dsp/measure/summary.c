#include "dsp/measure/summary.h"

#include "base/error.h"
#include "base/integer.h"

#include "dsp/measure/summary.plk.h"

enum {
    PARTS = 16 /* as in summary.plk */
};

plait_status plait_summariser_make(plait_summariser *summariser, plait_device *device,
                                   plait_summary_kind kind) {
    plait_isa isa = plait_routine_isa(device);
    plait_task *tasks[] = {PLAIT_VECTOR_PICK(plait_find_moments, isa),
                           PLAIT_VECTOR_PICK(plait_find_trends, isa),
                           PLAIT_VECTOR_PICK(plait_subtract_centres, isa)};
    const char *names[] = {"find_moments", "find_trends", "subtract_centres"};
    plait_routine_source source = {.task = tasks[kind],
                                   .text = summary_source,
                                   .file_name = "summary.plk",
                                   .kernel_name = names[kind]};
    summariser->kind = kind;
    return plait_routine_make(&summariser->routine, device, &source);
}

plait_status plait_summarise(const plait_summariser *summariser, plait_stream *stream,
                             plait_buffer *output, plait_frames frames, plait_buffer *centres,
                             plait_summary_params params) {
    params.width = frames.columns.width;
    params.pitch = frames.columns.pitch;
    int64_t bands = summariser->kind == PLAIT_SUMMARY_CENTRED
                        ? 1
                        : plait_divide_up(params.width, PLAIT_SUMMARY_TASK_COLUMNS);
    plait_routine_call call = {
        .spans = {plait_buffer_span(output), plait_frames_span(frames), {centres, 0, params.width}},
        .params = &params,
        .params_size = sizeof params,
        .items = (int64_t)params.blocks * params.width *
                 (summariser->kind == PLAIT_SUMMARY_TRENDS ? PARTS : 1),
        .tasks = params.blocks * bands,
    };
    return plait_routine_launch(&summariser->routine, stream, &call);
}

plait_status plait_centring_make(plait_centring *centring, plait_stream *stream,
                                 plait_columns columns, const float *centres, int64_t most) {
    plait_device *device = plait_stream_device(stream);
    *centring = (plait_centring){.most = most};
    PLAIT_TRY(plait_summariser_make(&centring->summariser, device, PLAIT_SUMMARY_CENTRED));
    PLAIT_TRY(plait_upload(stream, PLAIT_FLOAT32, centres, columns.width, &centring->centres));
    return plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, most * columns.width,
                               &centring->scratch);
}

void plait_centring_release(plait_centring *centring) {
    plait_buffer_release(centring->centres);
    plait_buffer_release(centring->scratch);
}

plait_status plait_centring_take(const plait_centring *centring, plait_stream *stream,
                                 plait_frames *frames, plait_matrix *centred) {
    plait_frames all = *frames;
    int64_t count = plait_min(plait_frames_count(all), centring->most);
    *frames = plait_frames_part(all, (plait_range){all.range.start + count, all.range.stop});
    *centred = (plait_matrix){.span = plait_buffer_span(centring->scratch),
                              .rows = count,
                              .columns = all.columns.analogue,
                              .pitch = all.columns.width};
    return plait_summarise(&centring->summariser, stream, centring->scratch, all, centring->centres,
                           (plait_summary_params){.blocks = (int32_t)count});
}

plait_status plait_frames_centre(plait_frames *frames, plait_stream *stream,
                                 const plait_summariser *summariser, plait_buffer *centres) {
    plait_frames input = *frames;
    *frames = (plait_frames){.buffer = input.spare,
                             .first = 0,
                             .range = input.range,
                             .columns = input.columns,
                             .spare = input.buffer};
    input.columns.width = input.columns.pitch; /* the routine's output has rows of that width */
    return plait_summarise(summariser, stream, frames->buffer, input, centres,
                           (plait_summary_params){.blocks = (int32_t)plait_frames_count(input)});
}
