#include "dsp/narrow/narrow.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/routine.h"

#include <string.h>

enum {
    TASK_FRAMES = 2048
};

typedef struct layout_job {
    float *to;
    const float *from;
    int64_t frames, columns;
} layout_job;

plait_columns plait_columns_in_layout(plait_columns columns, bool narrow) {
    columns = plait_columns_make(columns.spatial, columns.analogue);
    columns.pitch = narrow ? columns.analogue : columns.pitch;
    return columns;
}

bool plait_device_uses_narrow(const plait_device *device, plait_columns columns) {
    return plait_device_describe(device)->target == PLAIT_TARGET_CPU &&
           columns.analogue <= PLAIT_MOST_NARROW_COLUMNS;
}

/* In this task and the next, the constant loop bound stops the compiler from calling memcpy for
 * each frame. */
static void to_narrow(void *context, int64_t index) {
    const layout_job job = *(const layout_job *)context;
    int64_t stop = plait_min((index + 1) * TASK_FRAMES, job.frames);
    for (int64_t frame = index * TASK_FRAMES; frame < stop; frame++)
        for (int64_t i = 0; i < PLAIT_MOST_NARROW_COLUMNS && i < job.columns; i++)
            job.to[frame * job.columns + i] = job.from[frame * PLAIT_STRIP + i];
}

static void to_wide(void *context, int64_t index) {
    const layout_job job = *(const layout_job *)context;
    int64_t stop = plait_min((index + 1) * TASK_FRAMES, job.frames);
    for (int64_t frame = index * TASK_FRAMES; frame < stop; frame++) {
        memset(job.to + frame * PLAIT_STRIP, 0, PLAIT_STRIP * sizeof *job.to);
        for (int64_t i = 0; i < PLAIT_MOST_NARROW_COLUMNS && i < job.columns; i++)
            job.to[frame * PLAIT_STRIP + i] = job.from[frame * job.columns + i];
    }
}

plait_status plait_frames_copy_layout(plait_stream *stream, plait_frames to, plait_frames from) {
    layout_job job = {.to = plait_span_data(plait_frames_span(to)),
                      .from = plait_span_data(plait_frames_span(from)),
                      .frames = plait_frames_count(from),
                      .columns = from.columns.analogue};
    return plait_stream_for_each(stream, plait_divide_up(job.frames, TASK_FRAMES),
                                 plait_columns_are_narrow(to.columns) ? to_narrow : to_wide, &job);
}

plait_status plait_frames_set_layout(plait_stream *stream, plait_frames *frames, bool narrow) {
    plait_frames from = *frames;
    if (plait_columns_are_narrow(from.columns) == narrow)
        return PLAIT_OK;
    *frames = (plait_frames){.buffer = from.spare,
                             .first = 0,
                             .range = from.range,
                             .columns = plait_columns_in_layout(from.columns, narrow),
                             .spare = from.buffer};
    return plait_frames_copy_layout(stream, *frames, from);
}

plait_columns plait_columns_interleaved(plait_columns narrow) {
    return plait_columns_make(narrow.spatial * PLAIT_STRIP, narrow.analogue * PLAIT_STRIP);
}

/* Runs `task`, which interleaves or deinterleaves, over every group of sixteen slices. A task moves
 * at most PLAIT_INTERLEAVE_VALUES values of each slice, which is the size of its stack copies. */
static plait_status transpose(plait_stream *stream, plait_task *task, plait_frames wide,
                              plait_frames narrow, plait_slices slices) {
    plait_interleave_job job = {
        .narrow = plait_span_data(plait_frames_span(narrow)),
        .wide = plait_span_data(plait_frames_span(wide)),
        .source = {(int32_t)plait_frames_count(narrow), narrow.columns.pitch,
                   (int32_t)slices.edges},
        .first = slices.first - narrow.range.start,
        .step = slices.step,
        .length = slices.length,
        .pitch = wide.columns.pitch,
        .task_frames =
            plait_round_down(PLAIT_INTERLEAVE_VALUES / narrow.columns.pitch, PLAIT_STRIP),
    };
    int64_t groups = plait_frames_count(wide) / slices.length;
    return plait_stream_for_each(stream, groups * plait_divide_up(slices.length, job.task_frames),
                                 task, &job);
}

plait_status plait_slices_interleave(plait_stream *stream, plait_frames wide, plait_frames narrow,
                                     plait_slices slices) {
    plait_isa isa = plait_routine_isa(plait_stream_device(stream));
    return transpose(stream, PLAIT_VECTOR_PICK(plait_interleave_task, isa), wide, narrow, slices);
}

plait_status plait_slices_deinterleave(plait_stream *stream, plait_frames narrow, plait_frames wide,
                                       plait_slices slices) {
    plait_isa isa = plait_routine_isa(plait_stream_device(stream));
    return transpose(stream, PLAIT_VECTOR_PICK(plait_deinterleave_task, isa), wide, narrow, slices);
}

/* The step for the first of sixteen slices, with its whole halo. Its output is a whole number of
 * resampling periods, so that every slice starts at the same filter phase. */
static plait_step first_slice(const plait_operator *self, plait_range output) {
    output.stop =
        output.start +
        plait_round_up(plait_divide_up(plait_range_length(output), PLAIT_STRIP), self->up);
    plait_range input = {output.start * self->down / self->up - self->before,
                         (output.stop - 1) * self->down / self->up + self->after + 1};
    return (plait_step){.input = input, .output = output};
}

plait_status plait_run_interleaved(plait_operator *self, plait_stream *stream,
                                   const plait_step *step, plait_frames *frames, plait_edges edges,
                                   plait_wide_run *run) {
    if (!plait_columns_are_narrow(frames->columns))
        return run(self, stream, step, frames);
    plait_frames narrow = *frames;
    plait_step each = first_slice(self, step->output);
    plait_frames wide = {.buffer = narrow.spare,
                         .first = 0,
                         .range = each.input,
                         .columns = plait_columns_interleaved(narrow.columns),
                         .spare = narrow.buffer};
    /* With few frames, the slices and their halos would be larger than the wide layout: slower, and
     * too large for the buffers. */
    int64_t strips = wide.columns.pitch / PLAIT_STRIP, outputs = plait_range_length(each.output);
    if (plait_range_length(each.input) * strips > plait_range_length(step->input) ||
        outputs * strips > plait_range_length(step->output)) {
        PLAIT_TRY(plait_frames_set_layout(stream, frames, false));
        return run(self, stream, step, frames);
    }
    plait_slices slices = {.first = each.input.start,
                           .step = outputs / self->up * self->down,
                           .length = plait_range_length(each.input),
                           .edges = edges};
    PLAIT_TRY(plait_slices_interleave(stream, wide, narrow, slices));
    PLAIT_TRY(run(self, stream, &each, &wide));
    *frames = (plait_frames){.buffer = wide.spare,
                             .first = 0,
                             .range = step->output,
                             .columns = narrow.columns,
                             .spare = wide.buffer};
    slices = (plait_slices){.first = step->output.start, .step = outputs, .length = outputs};
    return plait_slices_deinterleave(stream, *frames, wide, slices);
}
