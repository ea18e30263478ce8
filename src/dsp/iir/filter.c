/* Setting up the IIR operator: its block length, memory, routines and tables. */
#include "dsp/iir/filter.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/iir/cascade.h"
#include "dsp/iir/routines.h"
#include "dsp/iir/step.h"
#include "dsp/iir/tables.h"
#include "dsp/narrow/narrow.h"
#include "dsp/routine.h"

#include <plait/tuner.h>

#include "dsp/iir/project.plk.h"
#include "dsp/iir/recursion.plk.h"

#include <math.h>
#include <stdio.h>

/* Autotuning: chooses the block length by timing a few candidates on noise. The length changes the
 * last bits of the output, so in pinned mode the cascade keeps the one it was made with. */

enum {
    MOST_CANDIDATES = 4,
    NOISE_VALUES = 4 << 20
};

/* How far a candidate's output may differ from the first one's, for noise between -1 and 1. */
#define TOLERANCE 1e-4F

typedef struct tuner {
    bool causal;
    plait_signal signal;
    size_t count;
    plait_cascade cascades[MOST_CANDIDATES];
    plait_operator *filters[MOST_CANDIDATES];
    plait_buffer *noise, *work;
    float *expected, *got;
} tuner;

static int64_t noise_values(const tuner *self) {
    return self->signal.frames * self->signal.columns.pitch;
}

/* The autotuner's set-up: uploads noise from a fixed seed, and prepares a filter for each candidate
 * block length. Filters work in place, so each run copies `noise` to `work` first. */
static plait_status prepare_candidates(void *context, plait_stream *stream) {
    tuner *self = context;
    int64_t count = noise_values(self), frames = self->signal.frames;
    self->expected = plait_allocate((size_t)count, sizeof(float));
    self->got = plait_allocate((size_t)count, sizeof(float));
    if (!self->expected || !self->got)
        return PLAIT_ERROR_MEMORY;
    uint64_t seed = 1;
    for (int64_t i = 0; i < count; i++)
        self->got[i] = plait_uniform_noise(&seed);
    PLAIT_TRY(plait_upload(stream, PLAIT_FLOAT32, self->got, count, &self->noise));
    PLAIT_TRY(plait_upload(stream, PLAIT_FLOAT32, self->got, count, &self->work));
    for (size_t i = 0; i < self->count; i++) {
        plait_operator **made = &self->filters[i];
        PLAIT_TRY(plait_filter_from_cascade(&self->cascades[i], self->causal, &self->signal, made));
        PLAIT_TRY((*made)->type->prepare(*made, stream,
                                         (plait_demand){.chunk = frames, .frames = frames}));
    }
    return PLAIT_OK;
}

static plait_status run_candidate(void *context, plait_stream *stream, size_t candidate) {
    const tuner *self = context;
    plait_operator *filter = self->filters[candidate];
    plait_frames frames = {.buffer = self->work,
                           .first = 0,
                           .range = {0, self->signal.frames},
                           .columns = self->signal.columns};
    PLAIT_TRY(
        plait_stream_copy(stream, plait_buffer_span(self->work), plait_buffer_span(self->noise)));
    filter->length = self->signal.frames;
    PLAIT_TRY(filter->type->begin(filter, stream));
    plait_step step = filter->type->plan(filter, frames.range);
    return filter->type->run(filter, stream, &step, &frames);
}

static plait_status check_candidate(void *context, plait_stream *stream, size_t candidate,
                                    bool *right) {
    tuner *self = context;
    float *values = candidate == 0 ? self->expected : self->got;
    PLAIT_TRY(plait_stream_read(stream, values, plait_buffer_span(self->work)));
    *right = true;
    for (int64_t i = 0; i < noise_values(self); i++)
        *right &= fabsf(values[i] - self->expected[i]) < TOLERANCE;
    return PLAIT_OK;
}

static void release_candidates(void *context) {
    tuner *self = context;
    for (size_t i = 0; i < self->count; i++)
        plait_operator_release(self->filters[i]);
    plait_buffer_release(self->noise);
    plait_buffer_release(self->work);
    plait_free(self->expected);
    plait_free(self->got);
}

/* Lets the autotuner choose among the cascade's block length and 1/2, 2 and 4 times it, and
 * replaces the cascade with the winner. The current length is listed first, as the reference for
 * the others' output. */
static plait_status tune_block_length(plait_cascade *cascade, bool causal, plait_columns columns,
                                      plait_device *device) {
    int block = cascade->block;
    const int blocks[MOST_CANDIDATES] = {block, block / 2, 2 * block, 4 * block};
    int64_t frames = plait_max(NOISE_VALUES / columns.pitch, block);
    tuner self = {.causal = causal, .signal = {.frames = frames, .columns = columns}};
    char names[MOST_CANDIDATES][16];
    plait_candidate candidates[MOST_CANDIDATES];
    for (int i = 0; i < MOST_CANDIDATES; i++) {
        self.cascades[self.count] = *cascade;
        if (blocks[i] > frames || !plait_cascade_set_block(&self.cascades[self.count], blocks[i]))
            continue;
        snprintf(names[i], sizeof names[i], "%d", blocks[i]);
        candidates[self.count++] = (plait_candidate){names[i], .changes_bytes = i > 0};
    }
    size_t winner = 0;
    PLAIT_TRY(plait_tune(device,
                         PLAIT_TUNING(.operation = causal ? "causal filter" : "zero-phase filter",
                                      .source = recursion_source,
                                      .sizes = {columns.width, cascade->count, cascade->reach},
                                      .candidates = candidates, .candidate_count = self.count,
                                      .prepare = prepare_candidates, .run = run_candidate,
                                      .check = check_candidate, .finish = release_candidates,
                                      .context = &self),
                         &winner));
    *cascade = self.cascades[winner];
    return PLAIT_OK;
}

/* Limits on the result of plait_cascade_check_precision: warn above the first, fail above the
 * second. */
#define WARNING_ERROR 1e-4
#define FATAL_ERROR 1e-2
#define ADVICE "move its corners away from the Nyquist frequency, or lower its order"

enum {
    LONG_BATCH = 16, /* BATCH in recursion.plk is one of these two */
    SHORT_BATCH = 4,
    PROJECT_BATCH = 8,    /* BATCH in project.plk */
    SMALL_TILE_BATCH = 16 /* the same, for the smallest tile */
};

static int64_t ring_values(const plait_filter *self, const plait_schedule *schedule) {
    return schedule->capacity * plait_filter_block_rows(self) * self->columns.pitch;
}

static int64_t scratch_values(const plait_filter *self, const plait_schedule *schedule) {
    int64_t blocks = plait_divide_up(schedule->pass_frames, schedule->block);
    return plait_columns_are_narrow(self->columns)
               ? plait_filter_scratch_values(blocks, plait_filter_block_rows(self))
               : 0;
}

static int64_t state_values(const plait_filter *self) {
    return plait_filter_states(self) * (int64_t)self->base.output.columns.pitch;
}

static plait_status tune(plait_operator *base, plait_device *device) {
    plait_filter *self = (plait_filter *)base;
    PLAIT_TRY(tune_block_length(&self->cascade, self->causal, base->output.columns, device));
    base->grain = self->cascade.block;
    self->columns =
        plait_columns_in_layout(self->columns, plait_device_uses_narrow(device, self->columns));
    return PLAIT_OK;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const plait_filter *self = (const plait_filter *)base;
    plait_schedule schedule =
        plait_schedule_make(&self->cascade, self->causal, base->output.frames, &demand);
    demand.bytes += (2 * ring_values(self, &schedule) + scratch_values(self, &schedule) +
                     (self->causal ? 3 * state_values(self) : 0)) *
                        (int64_t)sizeof(float) +
                    plait_tables_bytes(&self->cascade);
    return demand;
}

/* Uploads the host tables, in place of any earlier ones, and frees them. If `status`, the result of
 * making them, is a failure, it only frees them and returns that. */
static plait_status upload_tables(plait_filter *self, plait_stream *stream, plait_table *tables,
                                  plait_status status) {
    for (int i = 0; i < PLAIT_TABLE_COUNT; i++) {
        plait_table made = tables[i];
        if (made.weights && status == PLAIT_OK) {
            plait_buffer *weights = NULL;
            plait_buffer_release(self->tables[i].weights.buffer);
            status = plait_upload(stream, PLAIT_FLOAT32, made.weights,
                                  plait_table_values(made.inputs, made.outputs), &weights);
            self->tables[i] =
                (plait_device_table){plait_buffer_span(weights), made.inputs, made.outputs};
        }
        plait_free(made.weights);
    }
    return status;
}

/* The outputs that one item of the projection kernel computes. Each tile reads all the samples, so
 * a GPU gets as few tiles as possible. */
static int choose_tile(const plait_filter *self, const plait_device *device) {
    if (!plait_device_describe(device)->gpu)
        return PLAIT_TABLE_TILE;
    int64_t tiles = plait_divide_up(plait_filter_block_rows(self), PLAIT_PROJECT_MOST_TILE);
    return plait_table_pitch((int)plait_divide_up(plait_filter_block_rows(self), tiles));
}

/* Makes the projection routine (see routines.h), whose kernel computes `tile` outputs in each item.
 * SKIPS branches around unneeded loads, and is off on WebGPU, which waits for each load in a
 * branch. */
static plait_status make_projection(const plait_filter *self, plait_device *device, int tile,
                                    int batch, plait_routine *routine) {
    plait_isa isa = plait_routine_isa(device);
    const plait_device_info *info = plait_device_describe(device);
    plait_constant constants[] = {
        {"TILE", tile}, {"BATCH", batch}, {"SKIPS", info->target != PLAIT_TARGET_WEBGPU}};
    plait_routine_source source = {.task = plait_columns_are_narrow(self->columns)
                                               ? PLAIT_VECTOR_PICK(plait_project_pieces, isa)
                                               : PLAIT_VECTOR_PICK(plait_project_panel, isa),
                                   .text = project_source,
                                   .file_name = "project.plk",
                                   .kernel_name = "project",
                                   .constants = constants,
                                   .constant_count = PLAIT_COUNT(constants)};
    return plait_routine_make(routine, device, &source);
}

/* Makes the projection and recursion routines. A GPU also gets a projection with the smallest tile,
 * which has more items, for launches that would otherwise be too small to keep it busy. */
static plait_status make_routines(plait_filter *self, plait_device *device) {
    self->tile = choose_tile(self, device);
    PLAIT_TRY(make_projection(self, device, self->tile, PROJECT_BATCH, &self->project));
    if (plait_device_describe(device)->gpu)
        PLAIT_TRY(make_projection(self, device, PLAIT_TABLE_TILE, SMALL_TILE_BATCH,
                                  &self->project_small));
    plait_constant constants[] = {
        {"SECTIONS", self->cascade.count},
        {"CAUSAL", self->causal},
        {"BATCH", plait_routine_unrolls_far(device) ? LONG_BATCH : SHORT_BATCH}};
    plait_routine_source source = {
        .task = PLAIT_VECTOR_PICK(plait_recursion_panel, plait_routine_isa(device)),
        .text = recursion_source,
        .file_name = "recursion.plk",
        .kernel_name = "filter_blocks",
        .constants = constants,
        .constant_count = PLAIT_COUNT(constants)};
    return plait_routine_make(&self->filter_blocks, device, &source);
}

static plait_status make_buffers(plait_filter *self, plait_device *device) {
    int64_t ring = ring_values(self, &self->schedule);
    int64_t saved = self->schedule.saves_state ? state_values(self) : 0;
    const struct {
        plait_buffer **buffer;
        int64_t values;
    } needs[] = {{&self->ends, ring},
                 {&self->starts, ring},
                 {&self->dc_offset, self->columns.width},
                 {&self->scratch, scratch_values(self, &self->schedule)},
                 {&self->saved_state, 2 * saved},
                 {&self->saved_end, saved}};
    for (size_t i = 0; i < PLAIT_COUNT(needs); i++)
        if (needs[i].values > 0)
            PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, needs[i].values,
                                          needs[i].buffer));
    return PLAIT_OK;
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    plait_filter *self = (plait_filter *)base;
    plait_device *device = plait_stream_device(stream);
    self->schedule =
        plait_schedule_make(&self->cascade, self->causal, base->output.frames, &demand);
    self->schedule.saves_state =
        self->causal && plait_device_describe(device)->target == PLAIT_TARGET_CPU;
    if (ring_values(self, &self->schedule) > INT32_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "the filter is too slow for so many channels: select fewer at a time");
    PLAIT_TRY(make_routines(self, device));
    PLAIT_TRY(make_buffers(self, device));
    plait_table tables[PLAIT_TABLE_COUNT] = {0};
    return upload_tables(self, stream, tables,
                         plait_tables_for_blocks(&self->cascade, self->causal, tables));
}

/* The tables for a segment's ends depend on its length, so they are remade when that changes. */
static plait_status begin(plait_operator *base, plait_stream *stream) {
    plait_filter *self = (plait_filter *)base;
    int64_t frames = base->length;
    if (frames != self->schedule.frames) {
        plait_table tables[PLAIT_TABLE_COUNT] = {0};
        self->schedule.frames = 0;
        PLAIT_TRY(
            upload_tables(self, stream, tables,
                          plait_tables_for_edges(&self->cascade, self->causal, frames, tables)));
    }
    plait_schedule_begin(&self->schedule, frames);
    self->saved_frame = 0;
    return PLAIT_OK;
}

static plait_step plan(const plait_operator *base, plait_range wanted) {
    return plait_schedule_plan(&((const plait_filter *)base)->schedule, wanted);
}

static void commit(plait_operator *base, const plait_step *step) {
    plait_schedule_commit(&((plait_filter *)base)->schedule, step);
}

static void release(plait_operator *base) {
    plait_filter *self = (plait_filter *)base;
    for (int i = 0; i < PLAIT_TABLE_COUNT; i++)
        plait_buffer_release(self->tables[i].weights.buffer);
    plait_buffer_release(self->ends);
    plait_buffer_release(self->starts);
    plait_buffer_release(self->dc_offset);
    plait_buffer_release(self->scratch);
    plait_buffer_release(self->saved_state);
    plait_buffer_release(self->saved_end);
}

plait_status plait_filter_from_cascade(const plait_cascade *cascade, bool causal,
                                       const plait_signal *input, plait_operator **created) {
    static const plait_operator_type type = {.tune = tune,
                                             .demand = find_demand,
                                             .prepare = prepare,
                                             .begin = begin,
                                             .plan = plan,
                                             .commit = commit,
                                             .run = plait_filter_run,
                                             .release = release};
    plait_filter *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->cascade = *cascade;
    self->causal = self->from_rest = self->base.causal = causal;
    self->columns = input->columns;
    self->base.takes_narrow = self->base.per_channel = true;
    self->base.cost = (int64_t)cascade->count * (causal ? 5 : 10);
    self->base.grain = cascade->block;
    self->base.before = (int64_t)cascade->reach * cascade->block;
    self->base.after = causal ? 0 : self->base.before;
    self->base.coefficients = (plait_coefficients){.name = "coefficients",
                                                   .values = (const float *)self->cascade.sections,
                                                   .rows = cascade->count,
                                                   .columns = PLAIT_SECTION_COEFFICIENTS};
    double steady[PLAIT_MAX_STATES], gain = plait_cascade_steady_state(cascade, steady);
    plait_signal_pass_offset(&self->base.output, causal ? gain : fabs(gain));
    return PLAIT_OK;
}

plait_status plait_filter_create(const plait_design *design, plait_filter_mode mode,
                                 const plait_signal *input, plait_operator **created) {
    plait_cascade cascade;
    PLAIT_TRY(plait_cascade_make(design, &cascade));
    double error = plait_cascade_check_precision(&cascade, design);
    if (error > FATAL_ERROR)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "float32 cannot compute this filter: " ADVICE);
    PLAIT_TRY(plait_filter_from_cascade(&cascade, mode != PLAIT_FILTER_ZERO_PHASE, input, created));
    ((plait_filter *)*created)->from_rest = mode == PLAIT_FILTER_FROM_REST;
    if (error > WARNING_ERROR)
        (*created)->warning = "this filter is less exact than usual in float32: " ADVICE;
    return PLAIT_OK;
}
