#include "dsp/quality/bad_channels.h"

#include "base/error.h"
#include "base/memory.h"
#include "dsp/quality/interpolation.h"
#include "dsp/quality/labels.h"
#include "dsp/select/select.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

enum {
    ACTION,
    CHANNELS,
    LABELS,
    SIGMA,
    NOISE,
    DEAD,
    NOISY,
    OUTSIDE,
    SCOPE,
    UNUSED
};

typedef enum action {
    INTERPOLATE,
    REMOVE,
    KEEP
} action;

typedef struct bad_channels {
    union {
        plait_operator base;
        plait_sparse product; /* used only to interpolate */
    };
    action action;
    double sigma;
    plait_thresholds thresholds;
    float *table;         /* as labels.h says, with the labels first */
    float *output_labels; /* for interpolation: the output's labels, with the unused channels */
    bool measured, keeps_unused;
    plait_metrics *metrics;   /* NULL if the labels were given */
    plait_operator *selector; /* removes the bad channels, once the labels are known */
    plait_text warning;
} bad_channels;

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const bad_channels *self = (const bad_channels *)base;
    if (self->metrics)
        demand = plait_metrics_demand(self->metrics, demand);
    return (self->action == INTERPOLATE ? plait_sparse_demand : plait_operator_demand)(base,
                                                                                       demand);
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    bad_channels *self = (bad_channels *)base;
    if (base->unfitted)
        return plait_metrics_prepare(self->metrics, stream);
    if (self->selector)
        return self->selector->type->prepare(self->selector, stream, demand);
    return self->action == INTERPOLATE ? plait_sparse_load(&self->product, stream) : PLAIT_OK;
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    bad_channels *self = (bad_channels *)base;
    if (self->selector)
        return self->selector->type->run(self->selector, stream, step, frames);
    return self->action == INTERPOLATE ? plait_sparse_run(base, stream, step, frames) : PLAIT_OK;
}

static plait_status observe(plait_operator *base, plait_stream *stream, plait_frames frames) {
    return plait_metrics_observe(((bad_channels *)base)->metrics, stream, frames);
}

static void forget(plait_operator *base) {
    plait_metrics_forget(((bad_channels *)base)->metrics);
}

/* Sets the interpolation weights. Returns how many bad channels have no good neighbour, and become
 * zero. */
static int set_weights(bad_channels *self) {
    const plait_signal *input = &self->base.input, *output = &self->base.output;
    for (int column = 0; column < output->columns.spatial; column++) {
        int place = input->places[output->channels[column]];
        self->output_labels[column] =
            place < input->columns.spatial ? self->table[place] : PLAIT_LABEL_LISTED;
    }
    return plait_interpolation_weigh(&self->product, self->sigma, self->output_labels);
}

/* Once the labels are known, sets the interpolation weights if there are any, and publishes the
 * warning. */
static plait_status apply_labels(bad_channels *self) {
    int zeroed = self->action == INTERPOLATE ? set_weights(self) : 0;
    if (zeroed > 0) {
        plait_findings_add(&self->warning);
        plait_text_format(&self->warning, "%d with no good channel nearby became zero", zeroed);
    }
    self->base.warning = self->warning.length ? self->warning.data : NULL;
    return plait_text_status(&self->warning);
}

static plait_status fit(plait_operator *base, plait_stream *stream, plait_observer observer) {
    (void)observer;
    bad_channels *self = (bad_channels *)base;
    plait_text_release(&self->warning);
    PLAIT_TRY(plait_labels_assign(self->metrics, self->thresholds, self->table, &self->warning));
    PLAIT_TRY(apply_labels(self));
    return self->action == INTERPOLATE ? plait_sparse_load(&self->product, stream) : PLAIT_OK;
}

static void release(plait_operator *base) {
    bad_channels *self = (bad_channels *)base;
    plait_sparse_release(base);
    plait_metrics_release(self->metrics);
    plait_operator_release(self->selector);
    plait_text_release(&self->warning);
    plait_free(self->table);
    plait_free(self->output_labels);
}

static plait_status take_list(bad_channels *self, const char *list) {
    bool *listed = NULL;
    plait_status status = plait_geometry_choose(&self->base.input, list, &listed);
    for (int column = 0; status == PLAIT_OK && column < self->base.input.columns.spatial; column++)
        self->table[column] = listed[column] ? PLAIT_LABEL_LISTED : PLAIT_LABEL_GOOD;
    plait_free(listed);
    return status;
}

/* Takes the user's labels: a row or column of labels alone, or the whole table from a record. */
static plait_status take_labels(bad_channels *self, const plait_setting *given) {
    int count = self->base.input.columns.spatial;
    bool alone = given->rows * given->columns == count && (given->rows == 1 || given->columns == 1);
    self->measured = given->rows == PLAIT_QUALITY_ROWS && given->columns == count;
    if (!alone && !self->measured)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the labels are %" PRId64 " x %" PRId64
                          ", but the recording has %d signal channels in use",
                          given->rows, given->columns, count);
    for (int64_t i = 0; i < given->rows * given->columns; i++) {
        double value = given->values[i];
        if (i < count && (value != floor(value) || value < 0 || value > PLAIT_LABEL_LISTED))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "%g is not a label: use 0 (good), 1 (dead), 2 (noisy) or 3 (outside)",
                              value);
        self->table[i] = (float)fmin(fmax(value, -FLT_MAX), FLT_MAX);
    }
    return PLAIT_OK;
}

/* Creates the selector for action=remove, and adopts its output signal. It drops the spatial
 * channels that are not labelled good and, unless they are to be kept, the unused signal
 * channels. */
static plait_status select_good(bad_channels *self) {
    const plait_signal *input = &self->base.input;
    int available = plait_description_channels(input->description), count = 0;
    int *kept = plait_allocate((size_t)available, sizeof *kept);
    if (!kept)
        return PLAIT_ERROR_MEMORY;
    int removed = self->keeps_unused ? 0 : plait_description_count_unused(input->description);
    int candidates = input->columns.spatial + removed;
    for (int i = 0; i < available; i++) {
        int place = input->places[i];
        if (place >= candidates ||
            (place < input->columns.spatial && self->table[place] == PLAIT_LABEL_GOOD))
            kept[count++] = i;
    }
    plait_status status =
        available - count == candidates
            ? PLAIT_FAIL(PLAIT_ERROR_DATA, "every channel is bad, so none would be left")
            : plait_select_create(kept, count, input, &self->selector);
    plait_free(kept);
    if (status == PLAIT_OK)
        self->base.output = self->selector->output;
    self->base.out_of_place = true;
    return status;
}

/* An unused channel that has a position is interpolated, and is in use from then on. */
static plait_status enable_unused(bad_channels *self) {
    const plait_signal *input = &self->base.input;
    int stop = input->columns.spatial + plait_description_count_unused(input->description);
    PLAIT_TRY(plait_operator_edit(&self->base));
    for (int column = input->columns.spatial; column < stop; column++) {
        plait_channel channel = *plait_signal_channel(input, column);
        channel.used = isfinite(channel.x) && isfinite(channel.y);
        self->product.cleared += !channel.used;
        PLAIT_TRY(plait_description_set_channel(self->base.description, input->channels[column],
                                                &channel));
    }
    return plait_operator_edit(&self->base);
}

/* Chooses the neighbours from which each channel could be interpolated. Their weights depend on the
 * labels, and are set later by `apply_labels`. */
static plait_status set_up_interpolation(bad_channels *self, const plait_setting *settings) {
    const plait_signal *input = &self->base.input;
    self->base.alters = true;
    self->sigma = settings[SIGMA].number;
    if (!settings[SIGMA].present)
        PLAIT_TRY(plait_interpolation_choose_sigma(input, &self->sigma));
    if (!self->keeps_unused)
        PLAIT_TRY(enable_unused(self));
    self->output_labels =
        plait_allocate((size_t)self->base.output.columns.spatial, sizeof *self->output_labels);
    if (!self->output_labels)
        return PLAIT_ERROR_MEMORY;
    return plait_interpolation_set_terms(&self->product, self->sigma,
                                         plait_annuli_keep_to_shanks(input, &settings[SCOPE]));
}

static plait_status set_up_detection(bad_channels *self, const plait_setting *settings) {
    self->thresholds =
        (plait_thresholds){.dead = settings[DEAD].number,
                           .noisy = settings[NOISY].number,
                           .outside = settings[OUTSIDE].number,
                           .noise = settings[NOISE].present ? settings[NOISE].number : 0};
    self->measured = self->base.unfitted = true;
    self->base.fitted_early = self->action == REMOVE;
    return plait_metrics_create(&self->base, &self->metrics);
}

/* Takes the labels from a list of bad channels or from a given table, or else arranges to detect
 * them by fitting. Known labels are applied at once. Those from a list are neither passed to later
 * stages nor recorded as coefficients. */
static plait_status set_up(bad_channels *self, const plait_setting *settings) {
    int count = self->base.input.columns.spatial;
    self->action = (action)settings[ACTION].number;
    self->base.needs_units = true;
    self->keeps_unused = plait_keeps_unused(&settings[UNUSED]);
    self->table = plait_allocate(PLAIT_QUALITY_ROWS * (size_t)count, sizeof *self->table);
    if (!self->table)
        return PLAIT_ERROR_MEMORY;
    if (!settings[CHANNELS].present) {
        self->base.output.labels = self->table;
        self->base.output.labelled = &self->base.input;
    }
    if (self->action == INTERPOLATE)
        PLAIT_TRY(set_up_interpolation(self, settings));
    if (settings[CHANNELS].present) {
        PLAIT_TRY(take_list(self, settings[CHANNELS].text));
    } else {
        PLAIT_TRY(settings[LABELS].values ? take_labels(self, &settings[LABELS])
                                          : set_up_detection(self, settings));
        self->base.coefficients =
            (plait_coefficients){.name = "labels",
                                 .values = self->table,
                                 .rows = self->measured ? PLAIT_QUALITY_ROWS : 1,
                                 .columns = count};
    }
    if (self->base.unfitted)
        return PLAIT_OK;
    return self->action == REMOVE ? select_good(self) : apply_labels(self);
}

static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {.demand = find_demand,
                                             .prepare = prepare,
                                             .run = run,
                                             .observe = observe,
                                             .forget = forget,
                                             .fit = fit,
                                             .release = release};
    PLAIT_TRY(plait_geometry_require_columns(input));
    if (settings[CHANNELS].present && settings[LABELS].values)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "give channels or labels, but not both");
    bad_channels *self = plait_operator_allocate(sizeof *self, &type, input, created);
    return self ? set_up(self, settings) : PLAIT_ERROR_MEMORY;
}

static double metric_of(const bad_channels *self, int row, int column) {
    return self->measured ? plait_quality_row(&self->base.input, self->table, row)[column] : NAN;
}

plait_quality plait_bad_channels_report(const plait_operator *base, int column) {
    const bad_channels *self = (const bad_channels *)base;
    int index = base->input.channels[column];
    return (plait_quality){
        .index = base->input.origins ? base->input.origins[index] : index,
        .label = (plait_label)self->table[column],
        .similarity = metric_of(self, PLAIT_ROW_SIMILARITY, column),
        .trend = metric_of(self, PLAIT_ROW_TREND, column),
        .noise = metric_of(self, PLAIT_ROW_NOISE, column),
        .rms = metric_of(self, PLAIT_ROW_RMS, column),
    };
}

static const char *const actions[] = {
    [INTERPOLATE] = "interpolate", [REMOVE] = "remove", [KEEP] = "keep", NULL};

static const plait_stage_parameter what = {.name = "action",
                                           .type = PLAIT_TAKES_CHOICE,
                                           .required = true,
                                           .choices = actions,
                                           .help = "interpolate, remove, or keep and only report"};
static const plait_stage_parameter channels = {.name = "channels",
                                               .type = PLAIT_TAKES_CHANNELS,
                                               .help = "the bad ones, in place of detecting them"};
static const plait_stage_parameter labels = {
    .name = "labels",
    .type = PLAIT_TAKES_ARRAY,
    .help = "or: for each signal channel in use, 0 (good), 1 (dead), 2 (noisy) or 3 (outside)"};
static const plait_stage_parameter sigma = {
    .name = "sigma",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "the scale of interpolation, in um; the step between rows unless given"};
static const plait_stage_parameter noise = {
    .name = "noise",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "the most power above 0.8 of Nyquist, in unit^2/Hz; chosen unless given"};
static const plait_stage_parameter dead = {
    .name = "dead",
    .type = PLAIT_TAKES_POSITIVE,
    .default_value = "0.5",
    .help = "how far below its neighbours' a channel's similarity to the median may be"};
static const plait_stage_parameter noisy = {
    .name = "noisy", .type = PLAIT_TAKES_POSITIVE, .default_value = "1", .help = "how far above"};
static const plait_stage_parameter outside = {
    .name = "outside",
    .type = PLAIT_TAKES_REAL,
    .default_value = "0.25",
    .help = "below this similarity, the top of a shank is outside the brain; 0: never"};

const plait_stage_row plait_bad_channels_stage = {
    .stage = {.name = "bad_channels",
              .help = "Find dead, noisy and outside channels, and interpolate or remove them",
              .example = "bad_channels:interpolate",
              .arithmetic = 1},
    .create = create,
    .parameters = {&what, &channels, &labels, &sigma, &noise, &dead, &noisy, &outside,
                   &plait_scope_parameter, &plait_unused_parameter},
    .implied = {[SCOPE] = "all", [UNUSED] = "keep"},
};
