#include "dsp/iir/filter.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/iir/narrow_vector.h"
#include "dsp/iir/project.plk.h"
#include "dsp/iir/step.h"
#include "dsp/iir/sweep.h"
#include "dsp/iir/sweep.plk.h"
#include "dsp/iir/tables.h"
#include "dsp/iir/trial.h"
#include "dsp/iir/tune.h"
#include "dsp/narrow/packing.h"

#include <math.h>

/* Of one pass, as shares of the signal's deviation. */
#define USUAL_ERROR 1e-4
#define USELESS_ERROR 1e-2
#define ADVICE "move its corners away from the Nyquist frequency, or lower its order"

enum {
    LONG_BATCH = 16, /* BATCH in sweep.plk is one of these two */
    SHORT_BATCH = 4,
    PROJECT_BATCH = 8, /* BATCH in project.plk */
    SPREAD_BATCH = 16  /* likewise, for the least tile */
};

static int64_t ring_values(const plait_filter *self, const plait_schedule *schedule) {
    return schedule->capacity * plait_filter_block_rows(self) * self->columns.pitch;
}

static int64_t scratch_values(const plait_filter *self, const plait_schedule *schedule) {
    int64_t blocks = plait_divide_up(schedule->pass_frames, schedule->block);
    return plait_columns_are_packed(self->columns)
               ? plait_sweep_scratch_values(blocks, plait_filter_block_rows(self))
               : 0;
}

static int64_t state_values(const plait_filter *self) {
    return plait_filter_states(self) * (int64_t)self->base.output.columns.pitch;
}

static plait_status tune(plait_operator *base, plait_device *device) {
    plait_filter *self = (plait_filter *)base;
    PLAIT_TRY(plait_cascade_tune(&self->cascade, self->causal, base->output.columns, device));
    base->grain = self->cascade.block;
    self->columns = plait_columns_arrange(self->columns, plait_device_packs(device, self->columns));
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

/* Moves the tables that were made to the device. `status` is that of their making. */
static plait_status adopt_tables(plait_filter *self, plait_stream *stream, plait_table *tables,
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

/* The outputs of one item of the kernel. With few tiles, the samples are read few times. */
static int choose_tile(const plait_filter *self, const plait_device *device) {
    if (!plait_device_describe(device)->gpu)
        return PLAIT_TABLE_TILE;
    int64_t tiles = plait_divide_up(plait_filter_block_rows(self), PLAIT_PROJECT_MOST_TILE);
    return plait_table_pitch((int)plait_divide_up(plait_filter_block_rows(self), tiles));
}

static plait_status make_projection(const plait_filter *self, plait_device *device, int tile,
                                    int batch, plait_routine *routine) {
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

static plait_status make_routines(plait_filter *self, plait_device *device) {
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

static plait_status make_buffers(plait_filter *self, plait_device *device) {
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
    plait_filter *self = (plait_filter *)base;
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
    plait_filter *self = (plait_filter *)base;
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
                                             .run = plait_filter_run,
                                             .release = release};
    plait_filter *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->cascade = *cascade;
    self->causal = self->from_rest = self->base.causal = causal;
    self->columns = input->columns;
    self->base.packs = self->base.per_channel = true;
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

plait_status plait_filter_create(const plait_design *design, plait_filter_mode mode,
                                 const plait_signal *input, plait_operator **created) {
    plait_cascade cascade;
    PLAIT_TRY(plait_cascade_make(design, &cascade));
    double error = plait_cascade_try(&cascade, design);
    if (error > USELESS_ERROR)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "float32 cannot compute this filter: " ADVICE);
    PLAIT_TRY(plait_filter_from_cascade(&cascade, mode != PLAIT_FILTER_ZERO_PHASE, input, created));
    ((plait_filter *)*created)->from_rest = mode == PLAIT_FILTER_FROM_REST;
    if (error > USUAL_ERROR)
        (*created)->warning = "this filter is less exact than usual in float32: " ADVICE;
    return PLAIT_OK;
}
