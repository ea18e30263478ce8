#include "dsp/iir/filter.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/iir/narrow_vector.h"
#include "dsp/iir/project.plk.h"
#include "dsp/iir/schedule.h"
#include "dsp/iir/sweep.h"
#include "dsp/iir/sweep.plk.h"
#include "dsp/iir/tables.h"
#include "dsp/iir/trial.h"
#include "dsp/iir/tune.h"
#include "dsp/narrow/packing.h"

#include <math.h>
#include <string.h>

/* Of one pass, as shares of the signal's deviation. */
#define USUAL_ERROR 1e-4
#define USELESS_ERROR 1e-2
#define ADVICE "move its corners away from the Nyquist frequency, or lower its order"

/* BATCH in sweep.plk. */
enum {
    LONG_BATCH = 16,
    SHORT_BATCH = 4
};

enum {
    PROJECT_BATCH = 8,   /* BATCH in project.plk */
    SPREAD_BATCH = 16,   /* likewise, for the least tile */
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

typedef struct device_table {
    plait_span weights;
    int inputs, outputs;
} device_table;

typedef struct filter {
    plait_operator base;
    plait_cascade cascade;
    bool causal;
    plait_columns columns; /* of the frames and the states, as the device arranges them */
    plait_schedule schedule;
    plait_routine project, sweep;
    int tile;             /* TILE in project.plk */
    plait_routine spread; /* `project` with the least tile; on a GPU only */
    device_table tables[PLAIT_TABLE_COUNT];
    plait_buffer *ends, *starts, *anchor, *scratch;
    plait_buffer *bookmark, *marked_end;
    int64_t mark; /* as the schedule's, but of the steps that have run */
} filter;

static int state_count(const filter *self) {
    return 2 * self->cascade.count;
}

static int rows_per_block(const filter *self) {
    return (self->causal ? 1 : 2) * state_count(self);
}

static int64_t ring_values(const filter *self, const plait_schedule *schedule) {
    return schedule->capacity * rows_per_block(self) * self->columns.pitch;
}

static int64_t scratch_values(const filter *self, const plait_schedule *schedule) {
    int64_t blocks = plait_divide_up(schedule->pass_frames, schedule->block);
    return plait_columns_are_packed(self->columns)
               ? plait_sweep_scratch_values(blocks, rows_per_block(self))
               : 0;
}

static int64_t state_values(const filter *self) {
    return state_count(self) * (int64_t)self->base.output.columns.pitch;
}

static plait_status tune(plait_operator *base, plait_device *device) {
    filter *self = (filter *)base;
    PLAIT_TRY(plait_cascade_tune(&self->cascade, self->causal, base->output.columns, device));
    base->grain = self->cascade.block;
    self->columns = plait_columns_arrange(self->columns, plait_device_packs(device, self->columns));
    return PLAIT_OK;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const filter *self = (const filter *)base;
    plait_schedule schedule =
        plait_schedule_make(&self->cascade, self->causal, base->output.frames, &demand);
    demand.bytes += (2 * ring_values(self, &schedule) + scratch_values(self, &schedule) +
                     (self->causal ? 3 * state_values(self) : 0)) *
                        (int64_t)sizeof(float) +
                    plait_tables_bytes(&self->cascade);
    return demand;
}

/* Moves the tables that were made to the device. `status` is that of their making. */
static plait_status adopt_tables(filter *self, plait_stream *stream, plait_table *tables,
                                 plait_status status) {
    for (int i = 0; i < PLAIT_TABLE_COUNT; i++) {
        plait_table made = tables[i];
        if (made.weights && status == PLAIT_OK) {
            plait_buffer *weights = NULL;
            plait_buffer_release(self->tables[i].weights.buffer);
            status = plait_upload(stream, PLAIT_FLOAT32, made.weights,
                                  plait_table_values(made.inputs, made.outputs), &weights);
            self->tables[i] = (device_table){plait_buffer_span(weights), made.inputs, made.outputs};
        }
        plait_free(made.weights);
    }
    return status;
}

/* The outputs of one item of the kernel. With few tiles, the samples are read few times. */
static int choose_tile(const filter *self, const plait_device *device) {
    if (!plait_device_describe(device)->gpu)
        return PLAIT_TABLE_TILE;
    int64_t tiles = plait_divide_up(rows_per_block(self), PLAIT_PROJECT_MOST_TILE);
    return plait_table_pitch((int)plait_divide_up(rows_per_block(self), tiles));
}

static plait_status make_projection(const filter *self, plait_device *device, int tile, int batch,
                                    plait_routine *routine) {
    plait_isa isa = plait_routine_isa(device);
    const plait_device_info *info = plait_device_describe(device);
    plait_constant constants[] = {
        {"TILE", tile}, {"BATCH", batch}, {"SKIPS", info->target != PLAIT_TARGET_WEBGPU}};
    plait_routine_source source = {plait_columns_are_packed(self->columns)
                                       ? PLAIT_VECTOR_PICK(plait_project_pieces, isa)
                                       : PLAIT_VECTOR_PICK(plait_project_panel, isa),
                                   project_source,
                                   "project.plk",
                                   "project",
                                   constants,
                                   PLAIT_COUNT(constants)};
    return plait_routine_make(routine, device, &source);
}

static plait_status make_routines(filter *self, plait_device *device) {
    self->tile = choose_tile(self, device);
    PLAIT_TRY(make_projection(self, device, self->tile, PROJECT_BATCH, &self->project));
    if (plait_device_describe(device)->gpu)
        PLAIT_TRY(make_projection(self, device, PLAIT_TABLE_TILE, SPREAD_BATCH, &self->spread));
    plait_constant constants[] = {
        {"SECTIONS", self->cascade.count},
        {"CAUSAL", self->causal},
        {"BATCH", plait_routine_unrolls_far(device) ? LONG_BATCH : SHORT_BATCH}};
    plait_routine_source sweep = {PLAIT_VECTOR_PICK(plait_sweep_panel, plait_routine_isa(device)),
                                  sweep_source,
                                  "sweep.plk",
                                  "sweep",
                                  constants,
                                  PLAIT_COUNT(constants)};
    return plait_routine_make(&self->sweep, device, &sweep);
}

static plait_status make_buffers(filter *self, plait_device *device) {
    int64_t ring = ring_values(self, &self->schedule);
    int64_t marked = self->schedule.bookmarks ? state_values(self) : 0;
    const struct {
        plait_buffer **buffer;
        int64_t values;
    } needs[] = {{&self->ends, ring},
                 {&self->starts, ring},
                 {&self->anchor, self->columns.width},
                 {&self->scratch, scratch_values(self, &self->schedule)},
                 {&self->bookmark, 2 * marked},
                 {&self->marked_end, marked}};
    for (size_t i = 0; i < PLAIT_COUNT(needs); i++)
        if (needs[i].values > 0)
            PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, needs[i].values,
                                          needs[i].buffer));
    return PLAIT_OK;
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    filter *self = (filter *)base;
    plait_device *device = plait_stream_device(stream);
    self->schedule =
        plait_schedule_make(&self->cascade, self->causal, base->output.frames, &demand);
    self->schedule.bookmarks =
        self->causal && plait_device_describe(device)->target == PLAIT_TARGET_CPU;
    if (ring_values(self, &self->schedule) > INT32_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "the filter is too slow for so many channels: select fewer at a time");
    PLAIT_TRY(make_routines(self, device));
    PLAIT_TRY(make_buffers(self, device));
    plait_table tables[PLAIT_TABLE_COUNT] = {0};
    return adopt_tables(self, stream, tables,
                        plait_tables_for_blocks(&self->cascade, self->causal, tables));
}

static plait_status begin(plait_operator *base, plait_stream *stream) {
    filter *self = (filter *)base;
    int64_t frames = base->length;
    if (frames != self->schedule.frames) {
        plait_table tables[PLAIT_TABLE_COUNT] = {0};
        self->schedule.frames = 0;
        PLAIT_TRY(
            adopt_tables(self, stream, tables,
                         plait_tables_for_edges(&self->cascade, self->causal, frames, tables)));
    }
    plait_schedule_begin(&self->schedule, frames);
    self->mark = 0;
    return PLAIT_OK;
}

static plait_step plan(const plait_operator *base, plait_range wanted) {
    return plait_schedule_plan(&((const filter *)base)->schedule, wanted);
}

static void commit(plait_operator *base, const plait_step *step) {
    plait_schedule_commit(&((filter *)base)->schedule, step);
}

/* Blocks of rows, from some block on. */
typedef struct rows {
    plait_span span;
    plait_block_ring ring;
} rows;

static rows state_rows(const filter *self, state_name name, int64_t block) {
    if (name == MARKED_END)
        return (rows){plait_buffer_span(self->marked_end), {.capacity = 1}};
    int64_t capacity = self->schedule.capacity;
    plait_block_ring ring = {(int32_t)(((block + 1) % capacity + capacity) % capacity),
                             (int32_t)capacity, rows_per_block(self),
                             name == BACK_END || name == BACK_START ? state_count(self) : 0};
    return (rows){plait_buffer_span(name == END || name == BACK_END ? self->ends : self->starts),
                  ring};
}

static int64_t last_block(const filter *self) {
    return (self->schedule.frames - 1) / self->cascade.block;
}

static int64_t count_project_tasks(plait_columns columns, int64_t blocks) {
    return plait_columns_are_packed(columns)
               ? plait_divide_up(blocks * columns.analogue, PLAIT_PROJECT_PIECES)
               : blocks * plait_divide_up(columns.width, PLAIT_IIR_PANEL);
}

/* `shape` says how the source is read; the rest is filled in here. */
static plait_status project(const filter *self, plait_stream *stream, const device_table *table,
                            state_name target, plait_range blocks, plait_span source,
                            plait_project_shape shape) {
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
static plait_status from_samples(const filter *self, plait_stream *stream, plait_table_name name,
                                 state_name target, plait_range blocks, plait_frames frames,
                                 int64_t first) {
    plait_project_shape shape = {
        .source = {.capacity = INT32_MAX, .rows = self->cascade.block},
        .depth = self->tables[name].inputs,
        .high = INT32_MAX,
        .anchored = !(self->causal && name == PLAIT_TABLE_HEAD),
    };
    plait_frames part = plait_frames_part(frames, (plait_range){first, frames.range.stop});
    return project(self, stream, &self->tables[name], target, blocks, plait_frames_span(part),
                   shape);
}

/* Sets states of `blocks` from those of the blocks that start `distance` away. The states of the
 * same block are only a share, which is added. */
static plait_status from_states(const filter *self, plait_stream *stream, plait_table_name name,
                                state_name target, plait_range blocks, state_name source,
                                int64_t distance) {
    int64_t first = blocks.start + distance;
    rows from = state_rows(self, source, first);
    plait_project_shape shape = {
        .source = from.ring,
        .depth = state_count(self),
        .low = (int32_t)plait_max(-1 - first, 0),
        .high = (int32_t)plait_min(last_block(self) + 1 - first, INT32_MAX),
        .accumulate = distance == 0,
    };
    return project(self, stream, &self->tables[name], target, blocks, from.span, shape);
}

static plait_span state_span(const filter *self, state_name name, int64_t block) {
    rows of = state_rows(self, name, block);
    int64_t pitch = self->columns.pitch;
    return (plait_span){of.span.buffer, plait_block_ring_row(of.ring, 0) * pitch,
                        state_count(self) * pitch};
}

/* Takes the sum that gives a block's `end` through some of its frames. Unless they are its first,
 * the target holds the sum so far. */
static plait_status sum_part(const filter *self, plait_stream *stream, state_name target,
                             plait_frames part) {
    int64_t block = part.range.start / self->cascade.block;
    int64_t skipped = part.range.start % self->cascade.block;
    device_table table = self->tables[PLAIT_TABLE_ENDS];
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

static plait_status study_ends(const filter *self, plait_stream *stream, plait_range blocks,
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
static plait_status study_tail(const filter *self, plait_stream *stream, plait_frames frames) {
    plait_range last = {last_block(self), last_block(self) + 1};
    int64_t first = self->schedule.frames - self->tables[PLAIT_TABLE_TAIL].inputs;
    PLAIT_TRY(from_samples(self, stream, PLAIT_TABLE_TAIL, END, last, frames, first));
    PLAIT_TRY(from_states(self, stream, PLAIT_TABLE_TAIL_TURN, END, last, START, 0));
    return plait_stream_copy(stream, state_span(self, BACK_START, last.start),
                             state_span(self, END, last.start));
}

static plait_status study(const filter *self, plait_stream *stream, const plait_step *step,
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

static plait_status deliver(filter *self, plait_stream *stream, plait_range wanted,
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

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    filter *self = (filter *)base;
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

static void release(plait_operator *base) {
    filter *self = (filter *)base;
    for (int i = 0; i < PLAIT_TABLE_COUNT; i++)
        plait_buffer_release(self->tables[i].weights.buffer);
    plait_buffer_release(self->ends);
    plait_buffer_release(self->starts);
    plait_buffer_release(self->anchor);
    plait_buffer_release(self->scratch);
    plait_buffer_release(self->bookmark);
    plait_buffer_release(self->marked_end);
}

plait_status plait_filter_from_cascade(const plait_cascade *cascade, bool causal,
                                       const plait_signal *input, plait_operator **created) {
    static const plait_operator_type type = {.tune = tune,
                                             .demand = find_demand,
                                             .prepare = prepare,
                                             .begin = begin,
                                             .plan = plan,
                                             .commit = commit,
                                             .run = run,
                                             .release = release};
    filter *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->cascade = *cascade;
    self->causal = self->base.causal = causal;
    self->columns = input->columns;
    self->base.packs = true;
    self->base.effort = (int64_t)cascade->count * (causal ? 5 : 10);
    self->base.grain = cascade->block;
    self->base.before = (int64_t)cascade->reach * cascade->block;
    self->base.after = causal ? 0 : self->base.before;
    self->base.coefficients =
        (plait_coefficients){"coefficients", (const float *)self->cascade.sections, cascade->count,
                             PLAIT_SECTION_COEFFICIENTS};
    double steady[PLAIT_MAX_STATES], gain = plait_cascade_settle(cascade, steady);
    plait_signal_pass_offset(&self->base.output, causal ? gain : fabs(gain));
    return PLAIT_OK;
}

plait_status plait_filter_create(const plait_design *design, bool causal, const plait_signal *input,
                                 plait_operator **created) {
    plait_cascade cascade;
    PLAIT_TRY(plait_cascade_make(design, &cascade));
    double error = plait_cascade_try(&cascade, design);
    if (error > USELESS_ERROR)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "float32 cannot compute this filter: " ADVICE);
    PLAIT_TRY(plait_filter_from_cascade(&cascade, causal, input, created));
    if (error > USUAL_ERROR)
        (*created)->warning = "this filter is less exact than usual in float32: " ADVICE;
    return PLAIT_OK;
}
