/* One step of the block state-space filter (filter.h): the pre-pass, the scan, and the recursion
 * over each block. */
#include "dsp/iir/step.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/frames.h"
#include "dsp/iir/routines.h"
#include "dsp/narrow/narrow.h"
#include "dsp/routine.h"

#include <string.h>

/* Launching the routine that filters blocks, on wide or narrow frames (dsp/narrow/narrow.h).
 *
 * Narrow frames are interleaved sixteen blocks at a time, so that the blocks fill the lanes. The
 * blocks that are left over are converted to the wide layout. */

typedef struct block_job {
    const plait_routine *routine;
    plait_recursion_params params; /* `frames`, `width` and `pitch` are filled in at the launch */
    plait_span starts, dc_offset;
    plait_span scratch; /* for narrow frames only */
    plait_span state_out,
        state_in; /* optional states, as in routines.h, with the wide layout's pitch */
} block_job;

/* Queues the recursion over each block of `frames`, which must be in the wide layout. */
static plait_status launch(block_job job, plait_stream *stream, plait_frames frames) {
    plait_recursion_params *params = &job.params;
    params->frames = (int32_t)plait_frames_count(frames);
    params->width = frames.columns.analogue;
    params->pitch = frames.columns.pitch;
    int64_t blocks = plait_divide_up(params->frames, params->block);
    plait_routine_call call = {
        .spans = {plait_frames_span(frames), job.starts, job.dc_offset, job.state_out,
                  job.state_in},
        .params = params,
        .params_size = sizeof *params,
        .items = blocks * params->width,
        .tasks = blocks * plait_divide_up(params->width, PLAIT_IIR_PANEL),
    };
    return plait_routine_launch(job.routine, stream, &call);
}

/* The scratch holds the interleaved DC offsets and then the states. It is sized for the wide
 * layout, in which states take more room than when interleaved. */
int64_t plait_filter_scratch_values(int64_t blocks, int rows) {
    return (PLAIT_MOST_NARROW_COLUMNS + blocks * rows) * PLAIT_STRIP;
}

/* Narrow blocks, from `first` on, that have been copied to `wide`, `side_by_side` of them to each
 * of its blocks. */
typedef struct widened_blocks {
    int64_t first, side_by_side;
    plait_frames wide;
} widened_blocks;

/* Copies the blocks' DC offsets and states to the scratch in the same layout, and filters them. */
static plait_status launch_widened(block_job job, plait_stream *stream, widened_blocks of) {
    const float *starts = plait_span_data(job.starts), *dc_offset = plait_span_data(job.dc_offset);
    const plait_block_ring ring = job.params.starts;
    int64_t columns = of.wide.columns.analogue / of.side_by_side, pitch = of.wide.columns.pitch;
    int64_t blocks = plait_divide_up(plait_frames_count(of.wide), job.params.block);
    job.dc_offset = job.starts = job.scratch;
    job.starts.first += of.wide.columns.width;
    job.starts.count = blocks * ring.rows * pitch;
    job.params.starts = (plait_block_ring){.capacity = (int32_t)blocks, .rows = ring.rows};

    float *dc_offsets = plait_span_data(job.dc_offset), *placed = plait_span_data(job.starts);
    memset(dc_offsets, 0, (size_t)(of.wide.columns.width + job.starts.count) * sizeof *dc_offsets);
    for (int64_t i = 0; i < of.wide.columns.analogue; i++)
        dc_offsets[i] = dc_offset[i / of.side_by_side];
    for (int64_t block = 0; block < blocks * of.side_by_side; block++) {
        const float *from = starts + plait_block_ring_row(ring, of.first + block) * columns;
        float *to = placed + block / of.side_by_side * ring.rows * pitch + block % of.side_by_side;
        for (int64_t column = 0; column < columns; column++)
            for (int64_t row = 0; row < ring.rows; row++)
                to[row * pitch + column * of.side_by_side] = from[row * columns + column];
    }
    return launch(job, stream, of.wide);
}

/* Filters frames that start at a block's first frame. The states have the same pitch as they. */
static plait_status filter_blocks(block_job job, plait_stream *stream, plait_frames frames) {
    if (!plait_columns_are_narrow(frames.columns))
        return launch(job, stream, frames);
    int64_t block = job.params.block, start = frames.range.start;
    int64_t interleaved = plait_round_down(plait_frames_count(frames), PLAIT_STRIP * block);
    if (interleaved > 0) {
        plait_slices slices = {.first = start, .step = block, .length = block};
        plait_frames wide = {.buffer = frames.spare,
                             .range = {0, interleaved / PLAIT_STRIP},
                             .columns = plait_columns_interleaved(frames.columns)};
        PLAIT_TRY(plait_slices_interleave(stream, wide, frames, slices));
        PLAIT_TRY(launch_widened(job, stream, (widened_blocks){0, PLAIT_STRIP, wide}));
        PLAIT_TRY(plait_slices_deinterleave(stream, frames, wide, slices));
    }
    if (start + interleaved == frames.range.stop)
        return PLAIT_OK;
    plait_frames rest =
        plait_frames_part(frames, (plait_range){start + interleaved, frames.range.stop});
    plait_frames wide = rest;
    PLAIT_TRY(plait_frames_set_layout(stream, &wide, false));
    PLAIT_TRY(launch_widened(job, stream, (widened_blocks){interleaved / block, 1, wide}));
    return plait_frames_copy_layout(stream, rest, wide);
}

static plait_status run_range(block_job job, plait_stream *stream, plait_frames frames,
                              plait_range range) {
    return range.start < range.stop ? filter_blocks(job, stream, plait_frames_part(frames, range))
                                    : PLAIT_OK;
}

/* A causal run on the CPU that saves its state at `saved_frame`, which lies in the first block.
 * `saved_state` has room for two states: the first half gets the saved one, and the second is
 * scratch. If the frames start inside the block, the first half must hold the state at their
 * start. */
static plait_status filter_blocks_saving(block_job job, plait_stream *stream, plait_frames frames,
                                         int64_t saved_frame, plait_span saved_state) {
    plait_range range = frames.range;
    int64_t boundary = plait_min(plait_round_up(saved_frame, job.params.block), range.stop);
    block_job within = job;
    saved_state.count /= 2;
    within.state_out = saved_state;
    if (range.start % job.params.block != 0)
        within.state_in = saved_state;
    PLAIT_TRY(run_range(within, stream, frames, (plait_range){range.start, saved_frame}));
    within.state_in = saved_state;
    within.state_out.first += saved_state.count;
    PLAIT_TRY(run_range(within, stream, frames, (plait_range){saved_frame, boundary}));
    job.params.starts.slot++;
    return run_range(job, stream, frames, (plait_range){boundary, range.stop});
}

enum {
    BUSY_ITEMS = 1 << 14 /* with fewer items than this, a GPU mostly waits for memory */
};

/* The four states that tables.h defines for each block. They are kept in two ring buffers, `ends`
 * and `starts`. The `end` of block -1 is the filter's initial state. */
typedef enum state_name {
    END,
    BACK_END,
    START,
    BACK_START,
    SAVED_END /* in its own buffer: the part of an `end` that comes from before the saved frame */
} state_name;

/* Where one kind of state is stored, from some block on. */
typedef struct rows {
    plait_span span;
    plait_block_ring ring;
} rows;

static rows state_rows(const plait_filter *self, state_name name, int64_t block) {
    if (name == SAVED_END)
        return (rows){plait_buffer_span(self->saved_end), {.capacity = 1}};
    int64_t capacity = self->schedule.capacity;
    plait_block_ring ring = {
        .slot = (int32_t)(((block + 1) % capacity + capacity) % capacity),
        .capacity = (int32_t)capacity,
        .rows = plait_filter_block_rows(self),
        .row = name == BACK_END || name == BACK_START ? plait_filter_states(self) : 0};
    return (rows){plait_buffer_span(name == END || name == BACK_END ? self->ends : self->starts),
                  ring};
}

static int64_t last_block(const plait_filter *self) {
    return (self->schedule.frames - 1) / self->cascade.block;
}

static int64_t count_project_tasks(plait_columns columns, int64_t blocks) {
    return plait_columns_are_narrow(columns)
               ? plait_divide_up(blocks * columns.analogue, PLAIT_PROJECT_PIECES)
               : blocks * plait_divide_up(columns.width, PLAIT_IIR_PANEL);
}

/* Sets the state `target` of `blocks` to the product of a table and `source`. The caller fills in
 * the `params` that say how the source is read. */
static plait_status project(const plait_filter *self, plait_stream *stream,
                            const plait_device_table *table, state_name target, plait_range blocks,
                            plait_span source, plait_project_params params) {
    int64_t count = blocks.stop - blocks.start;
    if (count <= 0)
        return PLAIT_OK;
    plait_columns columns = self->columns;
    rows to = state_rows(self, target, blocks.start);
    params.target = to.ring;
    params.blocks = (int32_t)count;
    params.outputs = table->outputs;
    params.width = columns.width;
    params.pitch = columns.pitch;
    params.reach = table->inputs / params.depth;
    int64_t quads = plait_round_up(count * (columns.width / 4), PLAIT_PROJECT_GROUP);
    bool small = self->project_small.kernel && quads < BUSY_ITEMS;
    plait_routine_call call = {
        .spans = {to.span, source, table->weights, plait_buffer_span(self->dc_offset)},
        .params = &params,
        .params_size = sizeof params,
        .items = quads * plait_divide_up(table->outputs, small ? PLAIT_TABLE_TILE : self->tile),
        .tasks = count_project_tasks(columns, count),
    };
    return plait_routine_launch(small ? &self->project_small : &self->project, stream, &call);
}

/* Sets states of `blocks` from the samples that start at frame `first`. */
static plait_status from_samples(const plait_filter *self, plait_stream *stream,
                                 plait_table_name name, state_name target, plait_range blocks,
                                 plait_frames frames, int64_t first) {
    plait_project_params params = {
        .source = {.capacity = INT32_MAX, .rows = self->cascade.block},
        .depth = self->tables[name].inputs,
        .high = INT32_MAX,
        .subtracts_dc = !(self->from_rest && name == PLAIT_TABLE_HEAD),
    };
    plait_frames part = plait_frames_part(frames, (plait_range){first, frames.range.stop});
    return project(self, stream, &self->tables[name], target, blocks, plait_frames_span(part),
                   params);
}

/* Sets states of `blocks` from the `source` states of the blocks that start `distance` blocks
 * later. With a distance of 0, the product is added to the target. */
static plait_status from_states(const plait_filter *self, plait_stream *stream,
                                plait_table_name name, state_name target, plait_range blocks,
                                state_name source, int64_t distance) {
    int64_t first = blocks.start + distance;
    rows from = state_rows(self, source, first);
    plait_project_params params = {
        .source = from.ring,
        .depth = plait_filter_states(self),
        .low = (int32_t)plait_max(-1 - first, 0),
        .high = (int32_t)plait_min(last_block(self) + 1 - first, INT32_MAX),
        .accumulate = distance == 0,
    };
    return project(self, stream, &self->tables[name], target, blocks, from.span, params);
}

static plait_span state_span(const plait_filter *self, state_name name, int64_t block) {
    rows of = state_rows(self, name, block);
    int64_t pitch = self->columns.pitch;
    return (plait_span){of.span.buffer, plait_block_ring_row(of.ring, 0) * pitch,
                        plait_filter_states(self) * pitch};
}

/* Adds the contribution of `part`, some frames of one block, to the sum that gives the block's
 * `end`. Unless the part starts the block, the target must hold the sum so far. */
static plait_status sum_part(const plait_filter *self, plait_stream *stream, state_name target,
                             plait_frames part) {
    int64_t block = part.range.start / self->cascade.block;
    int64_t skipped = part.range.start % self->cascade.block;
    plait_device_table table = self->tables[PLAIT_TABLE_ENDS];
    table.inputs = (int)plait_frames_count(part);
    table.weights.first += skipped * plait_table_pitch(table.outputs);
    table.weights.count = plait_table_values(table.inputs, table.outputs);
    plait_project_params params = {.source = {.capacity = 1},
                                   .depth = table.inputs,
                                   .high = 1,
                                   .subtracts_dc = true,
                                   .accumulate = skipped > 0};
    return table.inputs > 0 ? project(self, stream, &table, target, (plait_range){block, block + 1},
                                      plait_frames_span(part), params)
                            : PLAIT_OK;
}

/* The pre-pass: computes `end`, and the samples' share of `back_end`, for each block. If the state
 * was saved inside the first block, its sum resumes from there. */
static plait_status sum_ends(const plait_filter *self, plait_stream *stream, plait_range blocks,
                             plait_frames frames) {
    int64_t block = self->cascade.block, boundary = (blocks.start + 1) * block;
    if (blocks.start < blocks.stop &&
        plait_schedule_resume_frame(&self->schedule, self->saved_frame, boundary - 1) % block !=
            0) {
        PLAIT_TRY(plait_stream_copy(stream, state_span(self, END, blocks.start),
                                    state_span(self, SAVED_END, blocks.start)));
        PLAIT_TRY(sum_part(self, stream, END,
                           plait_frames_part(frames, (plait_range){self->saved_frame, boundary})));
        blocks.start++;
    }
    return from_samples(self, stream, PLAIT_TABLE_ENDS, END, blocks, frames, blocks.start * block);
}

/* Computes `back_start` and `back_end` of the segment's last block, which include the padding. That
 * block needs no `end`, so `back_start` is summed in its place and then copied. */
static plait_status sum_tail(const plait_filter *self, plait_stream *stream, plait_frames frames) {
    plait_range last = {last_block(self), last_block(self) + 1};
    int64_t first = self->schedule.frames - self->tables[PLAIT_TABLE_TAIL].inputs;
    PLAIT_TRY(from_samples(self, stream, PLAIT_TABLE_TAIL, END, last, frames, first));
    PLAIT_TRY(from_states(self, stream, PLAIT_TABLE_TAIL_START, END, last, START, 0));
    return plait_stream_copy(stream, state_span(self, BACK_START, last.start),
                             state_span(self, END, last.start));
}

/* Runs the pre-pass on the step's new blocks, and then the forward scan that gives their `start`.
 * For zero phase it also completes their `back_end`, which depends on `start`. */
static plait_status run_prepass(const plait_filter *self, plait_stream *stream,
                                const plait_step *step, plait_frames frames) {
    plait_range whole = {step->new_blocks.start,
                         plait_min(step->new_blocks.stop, last_block(self))};
    if (self->causal)
        whole = (plait_range){plait_max(step->new_blocks.start - 1, 0), step->new_blocks.stop - 1};
    if (step->new_blocks.start == 0)
        PLAIT_TRY(
            from_samples(self, stream, PLAIT_TABLE_HEAD, END, (plait_range){-1, 0}, frames, 0));
    PLAIT_TRY(sum_ends(self, stream, whole, frames));
    plait_range valid = {plait_max(step->new_blocks.start, step->first_valid),
                         step->new_blocks.stop};
    PLAIT_TRY(
        from_states(self, stream, PLAIT_TABLE_START, START, valid, END, -self->cascade.reach));
    if (self->causal)
        return PLAIT_OK;
    valid.stop = whole.stop;
    PLAIT_TRY(from_states(self, stream, PLAIT_TABLE_BACK_END, BACK_END, valid, START, 0));
    return whole.stop < step->new_blocks.stop ? sum_tail(self, stream, frames) : PLAIT_OK;
}

/* Filters the wanted frames in place. For zero phase, the backward scan first gives each block's
 * `back_start`. If a causal filter keeps a saved state, it moves that to the first wanted frame. */
static plait_status filter_range(plait_filter *self, plait_stream *stream, plait_range wanted,
                                 plait_frames frames) {
    plait_range blocks = plait_schedule_blocks(&self->schedule, wanted);
    plait_range whole = {blocks.start, plait_min(blocks.stop, last_block(self))};
    if (!self->causal)
        PLAIT_TRY(
            from_states(self, stream, PLAIT_TABLE_BACK_START, BACK_START, whole, BACK_END, 1));

    double steady[PLAIT_MAX_STATES], gain = plait_cascade_steady_state(&self->cascade, steady);
    rows starts = state_rows(self, START, blocks.start);
    plait_recursion_params params = {
        .starts = starts.ring,
        .block = self->cascade.block,
        .count = self->cascade.count,
        .passes = self->causal ? 1 : 2,
        .gain = plait_signal_round(self->causal ? gain : gain * gain),
    };
    memcpy(params.sections, self->cascade.sections, sizeof params.sections);
    block_job job = {.routine = &self->filter_blocks,
                     .params = params,
                     .starts = starts.span,
                     .dc_offset = plait_buffer_span(self->dc_offset),
                     .scratch = plait_buffer_span(self->scratch)};
    plait_range filtered = {
        plait_schedule_resume_frame(&self->schedule, self->saved_frame, wanted.start),
        self->causal ? wanted.stop : plait_schedule_frames(&self->schedule, blocks).stop};
    frames = plait_frames_part(frames, filtered);
    if (!self->saved_state || wanted.start % params.block == 0)
        return filter_blocks(job, stream, frames);
    self->saved_frame = wanted.start;
    PLAIT_TRY(
        sum_part(self, stream, SAVED_END,
                 plait_frames_part(frames, (plait_range){filtered.start, self->saved_frame})));
    return filter_blocks_saving(job, stream, frames, self->saved_frame,
                                plait_buffer_span(self->saved_state));
}

plait_status plait_filter_run(plait_operator *base, plait_stream *stream, const plait_step *step,
                              plait_frames *frames) {
    plait_filter *self = (plait_filter *)base;
    if (frames->range.start == 0) {
        plait_span first = plait_frames_span(*frames);
        first.count = frames->columns.width;
        PLAIT_TRY(plait_stream_copy(stream, plait_buffer_span(self->dc_offset), first));
    }
    if (step->new_blocks.start < step->new_blocks.stop)
        PLAIT_TRY(run_prepass(self, stream, step, *frames));
    if (step->output.start == step->output.stop)
        return PLAIT_OK;
    PLAIT_TRY(filter_range(self, stream, step->output, *frames));
    *frames = plait_frames_part(*frames, step->output);
    return PLAIT_OK;
}
