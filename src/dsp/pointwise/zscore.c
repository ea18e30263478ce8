/* Z-scoring: each analogue column less its mean, over its standard deviation. */
#include "dsp/pointwise/pointwise.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/measure/statistics.h"

#include <inttypes.h>
#include <math.h>

#define STORED_GAIN (1.0 / 200)

enum {
    FITTED_VALUES = 1 << 26, /* a recording of up to this many values is fitted whole */
    MOST_WINDOWS = 4096
};

typedef struct standardiser {
    plait_operator base;
    float *statistics;     /* a row of means, and one of deviations */
    plait_moments moments; /* while fitting; zeroed otherwise */
    plait_buffer *table;   /* a row of means and one of factors, each of the frames' width */
    plait_routine routine;
} standardiser;

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    if (base->unfitted)
        demand.bytes += plait_moments_bytes(base->input.columns);
    return plait_operator_demand(base, demand);
}

/* Uploads the means and the reciprocals of the deviations, in place of any earlier table. A column
 * with no deviation gets a factor of 0, and so becomes zero. */
static plait_status upload_table(standardiser *self, plait_stream *stream) {
    plait_columns columns = self->base.input.columns;
    float *table = plait_allocate(2 * (size_t)columns.width, sizeof *table);
    if (!table)
        return PLAIT_ERROR_MEMORY;
    for (int i = 0; i < columns.analogue; i++) {
        double deviation = self->statistics[columns.analogue + i];
        table[i] = self->statistics[i];
        table[columns.width + i] = deviation > 0 ? (float)(1 / deviation) : 0;
    }
    plait_buffer_release(self->table);
    self->table = NULL;
    plait_status status =
        plait_upload(stream, PLAIT_FLOAT32, table, 2 * (int64_t)columns.width, &self->table);
    plait_free(table);
    return status;
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    standardiser *self = (standardiser *)base;
    plait_device *device = plait_stream_device(stream);
    PLAIT_TRY(plait_pointwise_routine_make(
        &self->routine, device, PLAIT_VECTOR_PICK(plait_standardise, plait_routine_isa(device)),
        "standardise"));
    return base->unfitted ? PLAIT_OK : upload_table(self, stream);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    (void)step;
    const standardiser *self = (const standardiser *)base;
    int64_t count = plait_frames_count(*frames);
    plait_standardise_params params = {
        .frames = (int32_t)count, .width = frames->columns.width, .pitch = frames->columns.pitch};
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames), plait_buffer_span(self->table)},
        .params = &params,
        .params_size = sizeof params,
        .items = count * params.width,
        .tasks = plait_divide_up(count, PLAIT_POINTWISE_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static void forget(plait_operator *base) {
    standardiser *self = (standardiser *)base;
    plait_moments_release(&self->moments);
    self->moments = (plait_moments){0};
}

static plait_status observe(plait_operator *base, plait_stream *stream, plait_frames frames) {
    plait_moments *moments = &((standardiser *)base)->moments;
    if (!moments->columns)
        PLAIT_TRY(plait_moments_make(moments, plait_stream_device(stream), frames.columns));
    return plait_rechunker_add(&moments->rechunker, stream, frames);
}

static plait_status fit(plait_operator *base, plait_stream *stream, plait_observer observer) {
    (void)observer;
    standardiser *self = (standardiser *)base;
    PLAIT_TRY(plait_rechunker_end_run(&self->moments.rechunker, stream));
    int count = base->input.columns.analogue;
    for (int i = 0; self->moments.frames > 0 && i < count; i++) {
        plait_column_moments of = self->moments.columns[i];
        double variance = of.least < of.most ? of.squares / (double)self->moments.frames : 0;
        self->statistics[i] = plait_signal_confine(of.mean);
        self->statistics[count + i] = plait_signal_confine(sqrt(variance));
    }
    forget(base);
    return upload_table(self, stream);
}

static void release(plait_operator *base) {
    standardiser *self = (standardiser *)base;
    forget(base);
    plait_buffer_release(self->table);
    plait_free(self->statistics);
}

static plait_status take_statistics(standardiser *self, const plait_setting *given) {
    int count = self->base.input.columns.analogue;
    if (given->rows > 2 || given->rows * given->columns != 2 * (int64_t)count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the statistics are %" PRId64 " x %" PRId64 ", and must be 2 x %d: the "
                          "means and the deviations of the analogue channels",
                          given->rows, given->columns, count);
    for (int i = 0; i < 2 * count; i++) {
        if (i >= count && given->values[i] < 0)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a deviation cannot be negative");
        self->statistics[i] = plait_signal_confine(given->values[i]);
    }
    return PLAIT_OK;
}

static plait_status remove_units(plait_operator *base) {
    PLAIT_TRY(plait_operator_edit(base));
    for (int column = 0; column < base->output.columns.analogue; column++) {
        plait_channel channel = *plait_signal_channel(&base->output, column);
        channel.unit = "";
        channel.gain = STORED_GAIN;
        channel.offset = 0;
        PLAIT_TRY(plait_description_set_channel(base->description, base->output.channels[column],
                                                &channel));
    }
    return PLAIT_OK;
}

/* Creates the `zscore` operator. Unless the statistics are given, it is fitted first, with more
 * windows for fewer channels: enough for about FITTED_VALUES values, up to MOST_WINDOWS. */
static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {.demand = find_demand,
                                             .prepare = prepare,
                                             .run = run,
                                             .observe = observe,
                                             .forget = forget,
                                             .fit = fit,
                                             .release = release};
    standardiser *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    plait_operator *base = &self->base;
    int count = input->columns.analogue;
    self->statistics = plait_allocate(2 * (size_t)count, sizeof *self->statistics);
    if (!self->statistics)
        return PLAIT_ERROR_MEMORY;
    base->per_channel = base->needs_units = base->alters = true;
    base->output.centred = PLAIT_CENTRED_ANALOGUE;
    base->output.growth = 1;
    base->output.peak = 0;
    base->coefficients = (plait_coefficients){
        .name = "statistics", .values = self->statistics, .rows = 2, .columns = count};
    base->windows =
        plait_clamp(FITTED_VALUES / (count * base->window_frames), base->windows, MOST_WINDOWS);
    base->unfitted = !settings[0].values;
    if (settings[0].values)
        PLAIT_TRY(take_statistics(self, &settings[0]));
    return remove_units(base);
}

static const plait_stage_parameter statistics = {
    .name = "statistics",
    .type = PLAIT_TAKES_ARRAY,
    .help = "a row of means and a row of deviations, in place of fitted ones"};

const plait_stage_row plait_zscore_stage = {
    .stage = {.name = "zscore",
              .help = "Give each channel a mean of 0 and a standard deviation of 1",
              .example = "zscore",
              .arithmetic = 1},
    .create = create,
    .parameters = {&statistics},
};
