#include "dsp/narrow/stretches.h"

#include "base/error.h"
#include "dsp/narrow/stretches_vector.h"
#include "dsp/routine.h"

plait_columns plait_columns_dealt(plait_columns packed) {
    return plait_columns_make(packed.spatial * PLAIT_STRIP, packed.analogue * PLAIT_STRIP);
}

static plait_status transpose(plait_stream *stream, plait_task *task, plait_frames wide,
                              plait_frames packed, plait_stretches cut) {
    plait_dealing job = {
        .packed = plait_span_data(plait_frames_span(packed)),
        .wide = plait_span_data(plait_frames_span(wide)),
        .source = {(int32_t)plait_frames_count(packed), packed.columns.pitch, (int32_t)cut.edges},
        .first = cut.first - packed.range.start,
        .step = cut.step,
        .length = cut.length,
        .pitch = wide.columns.pitch,
        .task_frames = plait_round_down(PLAIT_DEALING_VALUES / packed.columns.pitch, PLAIT_STRIP),
    };
    int64_t groups = plait_frames_count(wide) / cut.length;
    return plait_stream_for_each(stream, groups * plait_divide_up(cut.length, job.task_frames),
                                 task, &job);
}

plait_status plait_stretches_deal(plait_stream *stream, plait_frames wide, plait_frames packed,
                                  plait_stretches cut) {
    plait_isa isa = plait_routine_isa(plait_stream_device(stream));
    return transpose(stream, PLAIT_VECTOR_PICK(plait_deal, isa), wide, packed, cut);
}

plait_status plait_stretches_join(plait_stream *stream, plait_frames packed, plait_frames wide,
                                  plait_stretches cut) {
    plait_isa isa = plait_routine_isa(plait_stream_device(stream));
    return transpose(stream, PLAIT_VECTOR_PICK(plait_join, isa), wide, packed, cut);
}

/* The step of the first stretch, with its whole halo. Its output is a whole number of periods, so
 * the other stretches are in phase with it. */
static plait_step first_stretch(const plait_operator *self, plait_range output) {
    output.stop =
        output.start +
        plait_round_up(plait_divide_up(plait_range_length(output), PLAIT_STRIP), self->up);
    plait_range input = {output.start * self->down / self->up - self->before,
                         (output.stop - 1) * self->down / self->up + self->after + 1};
    return (plait_step){.input = input, .output = output};
}

plait_status plait_stretches_run(plait_operator *self, plait_stream *stream, const plait_step *step,
                                 plait_frames *frames, plait_edges edges, plait_wide_run *run) {
    if (!plait_columns_are_packed(frames->columns))
        return run(self, stream, step, frames);
    plait_frames packed = *frames;
    plait_step each = first_stretch(self, step->output);
    plait_frames wide = {packed.spare, 0, each.input, plait_columns_dealt(packed.columns),
                         packed.buffer};
    /* Stretches that take more room than padded frames neither pay nor fit. */
    int64_t strips = wide.columns.pitch / PLAIT_STRIP, outputs = plait_range_length(each.output);
    if (plait_range_length(each.input) * strips > plait_range_length(step->input) ||
        outputs * strips > plait_range_length(step->output)) {
        PLAIT_TRY(plait_frames_arrange(stream, frames, false));
        return run(self, stream, step, frames);
    }
    plait_stretches cut = {each.input.start, outputs / self->up * self->down,
                           plait_range_length(each.input), edges};
    PLAIT_TRY(plait_stretches_deal(stream, wide, packed, cut));
    PLAIT_TRY(run(self, stream, &each, &wide));
    *frames = (plait_frames){wide.spare, 0, step->output, packed.columns, wide.buffer};
    cut = (plait_stretches){.first = step->output.start, .step = outputs, .length = outputs};
    return plait_stretches_join(stream, *frames, wide, cut);
}
