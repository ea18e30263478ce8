#include "dsp/iir/step.h"

#include "base/error.h"
#include "base/integer.h"
#include "dsp/iir/narrow_vector.h"
#include "dsp/iir/sweep.h"
#include "dsp/narrow/packing.h"

#include <string.h>

enum {
    BUSY_ITEMS = 1 << 14 /* with fewer, a GPU mostly waits for their loads */
};

/* The states that tables.h names, kept for each block in two rings. Block -1 has an `end`: the
 * states in which the signal is entered. */
typedef enum state_name {
    END,
    BACK_END,
    START,
    BACK_START,
    MARKED_END /* in no ring: the share of an `end` that lies before the bookmark */
} state_name;

/* Blocks of rows, from some block on. */
typedef struct rows {
    plait_span span;
    plait_block_ring ring;
} rows;

static rows state_rows(const plait_filter *self, state_name name, int64_t block) {
    if (name == MARKED_END)
        return (rows){plait_buffer_span(self->marked_end), {.capacity = 1}};
    int64_t capacity = self->schedule.capacity;
    plait_block_ring ring = {(int32_t)(((block + 1) % capacity + capacity) % capacity),
                             (int32_t)capacity, plait_filter_block_rows(self),
                             name == BACK_END || name == BACK_START ? plait_filter_states(self)
                                                                    : 0};
    return (rows){plait_buffer_span(name == END || name == BACK_END ? self->ends : self->starts),
                  ring};
}

static int64_t last_block(const plait_filter *self) {
    return (self->schedule.frames - 1) / self->cascade.block;
}

static int64_t count_project_tasks(plait_columns columns, int64_t blocks) {
    return plait_columns_are_packed(columns)
               ? plait_divide_up(blocks * columns.analogue, PLAIT_PROJECT_PIECES)
               : blocks * plait_divide_up(columns.width, PLAIT_IIR_PANEL);
}

/* `shape` says how the source is read; the rest is filled in here. */
static plait_status project(const plait_filter *self, plait_stream *stream,
                            const plait_device_table *table, state_name target, plait_range blocks,
                            plait_span source, plait_project_shape shape) {
    int64_t count = blocks.stop - blocks.start;
    if (count <= 0)
        return PLAIT_OK;
    plait_columns columns = self->columns;
    rows to = state_rows(self, target, blocks.start);
    shape.target = to.ring;
    shape.blocks = (int32_t)count;
    shape.outputs = table->outputs;
    shape.width = columns.width;
    shape.pitch = columns.pitch;
    shape.reach = table->inputs / shape.depth;
    int64_t quads = plait_round_up(count * (columns.width / 4), PLAIT_PROJECT_GROUP);
    bool spreads = self->spread.kernel && quads < BUSY_ITEMS;
    plait_routine_call call = {
        .spans = {to.span, source, table->weights, plait_buffer_span(self->anchor)},
        .shape = &shape,
        .shape_size = sizeof shape,
        .items = quads * plait_divide_up(table->outputs, spreads ? PLAIT_TABLE_TILE : self->tile),
        .tasks = count_project_tasks(columns, count),
    };
    return plait_routine_launch(spreads ? &self->spread : &self->project, stream, &call);
}

/* Sets states of `blocks` from the samples that start at frame `first`. */
static plait_status from_samples(const plait_filter *self, plait_stream *stream,
                                 plait_table_name name, state_name target, plait_range blocks,
                                 plait_frames frames, int64_t first) {
    plait_project_shape shape = {
        .source = {.capacity = INT32_MAX, .rows = self->cascade.block},
        .depth = self->tables[name].inputs,
        .high = INT32_MAX,
        .anchored = !(self->from_rest && name == PLAIT_TABLE_HEAD),
    };
    plait_frames part = plait_frames_part(frames, (plait_range){first, frames.range.stop});
    return project(self, stream, &self->tables[name], target, blocks, plait_frames_span(part),
                   shape);
}

/* Sets states of `blocks` from those of the blocks that start `distance` away. The states of the
 * same block are only a share, which is added. */
static plait_status from_states(const plait_filter *self, plait_stream *stream,
                                plait_table_name name, state_name target, plait_range blocks,
                                state_name source, int64_t distance) {
    int64_t first = blocks.start + distance;
    rows from = state_rows(self, source, first);
    plait_project_shape shape = {
        .source = from.ring,
        .depth = plait_filter_states(self),
        .low = (int32_t)plait_max(-1 - first, 0),
        .high = (int32_t)plait_min(last_block(self) + 1 - first, INT32_MAX),
        .accumulate = distance == 0,
    };
    return project(self, stream, &self->tables[name], target, blocks, from.span, shape);
}

static plait_span state_span(const plait_filter *self, state_name name, int64_t block) {
    rows of = state_rows(self, name, block);
    int64_t pitch = self->columns.pitch;
    return (plait_span){of.span.buffer, plait_block_ring_row(of.ring, 0) * pitch,
                        plait_filter_states(self) * pitch};
}

/* Takes the sum that gives a block's `end` through some of its frames. Unless they are its first,
 * the target holds the sum so far. */
static plait_status sum_part(const plait_filter *self, plait_stream *stream, state_name target,
                             plait_frames part) {
    int64_t block = part.range.start / self->cascade.block;
    int64_t skipped = part.range.start % self->cascade.block;
    plait_device_table table = self->tables[PLAIT_TABLE_ENDS];
    table.inputs = (int)plait_frames_count(part);
    table.weights.first += skipped * plait_table_pitch(table.outputs);
    table.weights.count = plait_table_values(table.inputs, table.outputs);
    plait_project_shape shape = {.source = {.capacity = 1},
                                 .depth = table.inputs,
                                 .high = 1,
                                 .anchored = true,
                                 .accumulate = skipped > 0};
    return table.inputs > 0 ? project(self, stream, &table, target, (plait_range){block, block + 1},
                                      plait_frames_span(part), shape)
                            : PLAIT_OK;
}

static plait_status study_ends(const plait_filter *self, plait_stream *stream, plait_range blocks,
                               plait_frames frames) {
    int64_t block = self->cascade.block, border = (blocks.start + 1) * block;
    if (blocks.start < blocks.stop &&
        plait_schedule_entry(&self->schedule, self->mark, border - 1) % block != 0) {
        PLAIT_TRY(plait_stream_copy(stream, state_span(self, END, blocks.start),
                                    state_span(self, MARKED_END, blocks.start)));
        PLAIT_TRY(sum_part(self, stream, END,
                           plait_frames_part(frames, (plait_range){self->mark, border})));
        blocks.start++;
    }
    return from_samples(self, stream, PLAIT_TABLE_ENDS, END, blocks, frames, blocks.start * block);
}

/* The last block needs no `end`, so its `back_start` is summed there, beside its `back_end`. */
static plait_status study_tail(const plait_filter *self, plait_stream *stream,
                               plait_frames frames) {
    plait_range last = {last_block(self), last_block(self) + 1};
    int64_t first = self->schedule.frames - self->tables[PLAIT_TABLE_TAIL].inputs;
    PLAIT_TRY(from_samples(self, stream, PLAIT_TABLE_TAIL, END, last, frames, first));
    PLAIT_TRY(from_states(self, stream, PLAIT_TABLE_TAIL_TURN, END, last, START, 0));
    return plait_stream_copy(stream, state_span(self, BACK_START, last.start),
                             state_span(self, END, last.start));
}

static plait_status study(const plait_filter *self, plait_stream *stream, const plait_step *step,
                          plait_frames frames) {
    plait_range whole = {step->study.start, plait_min(step->study.stop, last_block(self))};
    if (self->causal)
        whole = (plait_range){plait_max(step->study.start - 1, 0), step->study.stop - 1};
    if (step->study.start == 0)
        PLAIT_TRY(
            from_samples(self, stream, PLAIT_TABLE_HEAD, END, (plait_range){-1, 0}, frames, 0));
    PLAIT_TRY(study_ends(self, stream, whole, frames));
    plait_range settled = {plait_max(step->study.start, step->settled), step->study.stop};
    PLAIT_TRY(
        from_states(self, stream, PLAIT_TABLE_START, START, settled, END, -self->cascade.reach));
    if (self->causal)
        return PLAIT_OK;
    settled.stop = whole.stop;
    PLAIT_TRY(from_states(self, stream, PLAIT_TABLE_TURN, BACK_END, settled, START, 0));
    return whole.stop < step->study.stop ? study_tail(self, stream, frames) : PLAIT_OK;
}

static plait_status deliver(plait_filter *self, plait_stream *stream, plait_range wanted,
                            plait_frames frames) {
    plait_range blocks = plait_schedule_blocks(&self->schedule, wanted);
    plait_range whole = {blocks.start, plait_min(blocks.stop, last_block(self))};
    if (!self->causal)
        PLAIT_TRY(
            from_states(self, stream, PLAIT_TABLE_BACK_START, BACK_START, whole, BACK_END, 1));

    double steady[PLAIT_MAX_STATES], gain = plait_cascade_settle(&self->cascade, steady);
    rows starts = state_rows(self, START, blocks.start);
    plait_sweep_shape shape = {
        .starts = starts.ring,
        .block = self->cascade.block,
        .count = self->cascade.count,
        .passes = self->causal ? 1 : 2,
        .gain = plait_signal_round(self->causal ? gain : gain * gain),
    };
    memcpy(shape.sections, self->cascade.sections, sizeof shape.sections);
    plait_sweep sweep = {&self->sweep, shape, starts.span, plait_buffer_span(self->anchor),
                         .scratch = plait_buffer_span(self->scratch)};
    plait_range swept = {plait_schedule_entry(&self->schedule, self->mark, wanted.start),
                         self->causal ? wanted.stop
                                      : plait_schedule_frames(&self->schedule, blocks).stop};
    frames = plait_frames_part(frames, swept);
    if (!self->bookmark || wanted.start % shape.block == 0)
        return plait_sweep_run(sweep, stream, frames);
    self->mark = wanted.start;
    PLAIT_TRY(sum_part(self, stream, MARKED_END,
                       plait_frames_part(frames, (plait_range){swept.start, self->mark})));
    return plait_sweep_run_marked(sweep, stream, frames, self->mark,
                                  plait_buffer_span(self->bookmark));
}

plait_status plait_filter_run(plait_operator *base, plait_stream *stream, const plait_step *step,
                              plait_frames *frames) {
    plait_filter *self = (plait_filter *)base;
    if (frames->range.start == 0) {
        plait_span first = plait_frames_span(*frames);
        first.count = frames->columns.width;
        PLAIT_TRY(plait_stream_copy(stream, plait_buffer_span(self->anchor), first));
    }
    if (step->study.start < step->study.stop)
        PLAIT_TRY(study(self, stream, step, *frames));
    if (step->output.start == step->output.stop)
        return PLAIT_OK;
    PLAIT_TRY(deliver(self, stream, step->output, *frames));
    *frames = plait_frames_part(*frames, step->output);
    return PLAIT_OK;
}
