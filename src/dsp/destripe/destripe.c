#include "dsp/destripe/destripe.h"

#include "base/elementary.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/geometry.h"
#include "dsp/iir/design.h"
#include "dsp/measure/statistics.h"
#include "dsp/measure/summary.h"
#include "dsp/routine.h"
#include "dsp/signal.h"

#include <plait/quality.h>

#include "dsp/destripe/envelope.plk.h"

#include <math.h>
#include <string.h>

/* The filter across channels, which is zero-phase, as a matrix. */

typedef struct across_filter {
    plait_design design;
    int mirrored;          /* the most channels that are reflected at each end of a shank */
    int cleared;           /* columns after the spatial ones that become zero */
    bool filters_isolated; /* also filter a column that is alone on its shank, giving zeros */
} across_filter;

/* One pass of sosfilt in place, starting in the steady state of its first value. */
static void filter_one_way(const plait_design *design, double *first, int count, ptrdiff_t step) {
    for (const plait_biquad *with = design->sections; with < design->sections + design->count;
         with++) {
        double steady = *first * (with->b0 + with->b1 + with->b2) / (1 + with->a1 + with->a2);
        double states[2] = {steady - with->b0 * *first, with->b2 * *first - with->a2 * steady};
        for (int i = 0; i < count; i++)
            first[i * step] = plait_biquad_step(with, states, first[i * step]);
    }
}

/* SciPy's sosfiltfilt in place. `values` has room for the padding on either side. */
static void filter_both_ways(const plait_design *design, double *values, int count) {
    int padding = (int)plait_min(plait_design_padding(design), count - 1);
    double *last = values + count - 1;
    for (int i = 1; i <= padding; i++) {
        values[-i] = 2 * *values - values[i];
        last[i] = 2 * *last - last[-i];
    }
    filter_one_way(design, values - padding, count + 2 * padding, 1);
    filter_one_way(design, last + padding, count + 2 * padding, -1);
}

/* Fills a shank's part of the matrix. Each row is the response to an impulse on one channel. */
static void fill_shank(const plait_design *design, int mirrored, const int *columns, int count,
                       double *line, plait_columns of, float *weights) {
    int extended = count + 2 * mirrored;
    for (int from = 0; from < count; from++) {
        memset(line, 0, (size_t)extended * sizeof *line);
        line[mirrored + from] = 1;
        for (int i = 0; i < mirrored; i++) {
            line[mirrored - 1 - i] = line[mirrored + i];
            line[mirrored + count + i] = line[mirrored + count - 1 - i];
        }
        filter_both_ways(design, line, extended);
        for (int to = 0; to < count; to++)
            weights[(ptrdiff_t)columns[from] * of.pitch + columns[to]] =
                plait_signal_round(line[mirrored + to]);
    }
}

/* Fills `weights`, of `width` x `pitch` zeros, so that frames x weights is sosfiltfilt along each
 * shank in depth order. Other columns, and those that are `skipped`, come through as they are. */
static plait_status make_across_matrix(const plait_signal *signal, const across_filter *filter,
                                       const bool *skipped, float *weights) {
    const plait_design *design = &filter->design;
    plait_columns of = signal->columns;
    for (ptrdiff_t i = 0; i < of.width; i++)
        weights[i * of.pitch + i] = i < of.spatial || i >= of.spatial + filter->cleared ? 1 : 0;
    size_t padding = (size_t)plait_design_padding(design);
    double *line = plait_allocate(3 * (size_t)of.spatial + 2 * padding, sizeof *line);
    plait_groups shanks = {0};
    plait_status status = line ? plait_geometry_shanks(signal, &shanks) : PLAIT_ERROR_MEMORY;
    for (int shank = 0; status == PLAIT_OK && shank < shanks.count; shank++) {
        int *columns = shanks.columns + shanks.starts[shank], count = 0;
        for (int i = 0; i < plait_group_size(&shanks, shank); i++)
            if (!skipped[columns[i]])
                columns[count++] = columns[i];
        if (count > 1 || filter->filters_isolated)
            fill_shank(design, (int)plait_min(filter->mirrored, count), columns, count,
                       line + padding, of, weights);
    }
    plait_groups_release(&shanks);
    plait_free(line);
    return status;
}

enum {
    CUTOFF,
    ORDER,
    WINDOW,
    MIRROR,
    FLOOR,
    SKIP,
    OUTSIDE,
    OFFSETS,
    MEANS,
    UNUSED,
    ISOLATED
};

enum {
    OFFSETS_REMOVE,
    OFFSETS_KEEP
};

enum {
    OUTSIDE_SKIP,
    OUTSIDE_SKIP_UNLESS_SELECTED
};

enum {
    LONGEST_BLOCK = 32,
    LEAST_REACH = 32, /* blocks in half a window, unless they are single frames */
    LONGEST_WINDOW = 1 << 20,
    MOST_CHANNELS = 8192
};

typedef struct destriper {
    plait_operator base;
    int half, block, reach; /* the window has 2 half + 1 taps, and covers 2 reach blocks */
    float least;            /* the floor of the envelope that a channel is divided by */
    across_filter filter;
    bool *skipped;
    bool uses_labels;
    bool loaded; /* the matrix is made at the first run, when an earlier stage's labels are known */
    plait_routine sum, smooth, scale;
    plait_matmul *matmul;
    plait_buffer *across;                 /* the matrix of the filter across channels */
    plait_buffer *weights, *sums, *knots; /* of the envelope: see destripe.h */
    float *means;                         /* NULL, or what to take off each spatial column first */
    plait_moments moments;                /* while the means are fitted */
    plait_summariser centring;            /* the routine that subtracts the means */
    plait_buffer *centres;                /* `means` on the device, with 0 for skipped channels */
} destriper;

static int64_t most_knots(const destriper *self, plait_demand demand) {
    return demand.frames / self->block + 3;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const destriper *self = (const destriper *)base;
    plait_columns columns = base->output.columns;
    int64_t rows = 2 * (most_knots(self, demand) + self->reach + columns.width);
    demand.bytes += rows * columns.pitch * (int64_t)sizeof(float);
    demand.bytes += base->unfitted ? plait_moments_bytes(columns) : 0;
    return plait_operator_demand(base, demand);
}

/* A block's weight is the window's mean over it. The window, of unit sum, is centred on a knot. */
static plait_status upload_weights(destriper *self, plait_stream *stream) {
    float *weights = plait_allocate(2 * (size_t)self->reach, sizeof *weights);
    if (!weights)
        return PLAIT_ERROR_MEMORY;
    for (int tap = 0; tap < 2 * self->reach; tap++) {
        double sum = 0;
        for (int i = 0; i < self->block; i++) {
            double distance = ((tap - self->reach) * self->block + i + 0.5) / self->half;
            sum += fabs(distance) < 1 ? (1 + plait_cos_pi(distance)) / 2 : 0;
        }
        weights[tap] = plait_signal_round(sum / self->block / self->half);
    }
    plait_status status =
        plait_upload(stream, PLAIT_FLOAT32, weights, 2 * (int64_t)self->reach, &self->weights);
    plait_free(weights);
    return status;
}

static plait_status make_routine(const destriper *self, plait_device *device, plait_task *task,
                                 const char *name, plait_routine *routine) {
    plait_constant block = {"BLOCK", self->block};
    return plait_routine_make(routine, device,
                              &(plait_routine_source){.task = task,
                                                      .text = envelope_source,
                                                      .file_name = "envelope.plk",
                                                      .kernel_name = name,
                                                      .constants = &block,
                                                      .constant_count = 1});
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    destriper *self = (destriper *)base;
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    plait_columns columns = base->output.columns;
    int64_t knots = most_knots(self, demand), sums = knots + 2 * (int64_t)self->reach;
    PLAIT_TRY(make_routine(self, device, PLAIT_VECTOR_PICK(plait_sum_blocks, isa), "sum_blocks",
                           &self->sum));
    PLAIT_TRY(make_routine(self, device, PLAIT_VECTOR_PICK(plait_smooth_sums, isa), "smooth_sums",
                           &self->smooth));
    PLAIT_TRY(make_routine(self, device, PLAIT_VECTOR_PICK(plait_scale_by_envelope, isa),
                           "scale_by_envelope", &self->scale));
    PLAIT_TRY(plait_matmul_create(device, &self->matmul));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, knots * columns.pitch,
                                  &self->knots));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, sums * columns.pitch,
                                  &self->sums));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                  (int64_t)columns.width * columns.pitch, &self->across));
    if (self->means) {
        PLAIT_TRY(plait_summariser_make(&self->centring, device, PLAIT_SUMMARY_CENTRED));
        PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, columns.pitch,
                                      &self->centres));
    }
    return upload_weights(self, stream);
}

static void forget(plait_operator *base) {
    destriper *self = (destriper *)base;
    plait_moments_release(&self->moments);
    self->moments = (plait_moments){0};
}

static plait_status observe(plait_operator *base, plait_stream *stream, plait_frames frames) {
    plait_moments *moments = &((destriper *)base)->moments;
    if (!moments->columns)
        PLAIT_TRY(plait_moments_make(moments, plait_stream_device(stream), frames.columns));
    return plait_rechunker_add(&moments->rechunker, stream, frames);
}

/* Fits each channel's mean. If no channel has a significant DC offset, all the means are 0. */
static plait_status fit(plait_operator *base, plait_stream *stream, plait_observer observer) {
    (void)observer;
    destriper *self = (destriper *)base;
    PLAIT_TRY(plait_rechunker_end_run(&self->moments.rechunker, stream));
    const plait_column_moments *of = self->moments.columns;
    double frames = (double)self->moments.frames;
    bool found = false;
    for (int i = 0; frames > 0 && i < base->input.columns.spatial; i++)
        found |=
            plait_is_offset(of[i].mean, of[i].squares / frames + of[i].mean * of[i].mean, frames);
    for (int i = 0; i < base->input.columns.spatial; i++)
        self->means[i] = found ? plait_signal_confine(of[i].mean) : 0;
    forget(base);
    return PLAIT_OK;
}

/* Skipped channels keep their offsets. */
static plait_status load_centres(const destriper *self, plait_stream *stream) {
    plait_columns columns = self->base.input.columns;
    float *centres = plait_allocate((size_t)columns.pitch, sizeof *centres);
    if (!centres)
        return PLAIT_ERROR_MEMORY;
    for (int i = 0; i < columns.spatial; i++)
        centres[i] = self->skipped[i] ? 0 : self->means[i];
    plait_status status = plait_stream_write(stream, plait_buffer_span(self->centres), centres);
    plait_free(centres);
    return status;
}

static bool is_outside(const plait_signal *signal, int column) {
    const plait_signal *labelled = signal->labelled;
    int place = labelled->places[plait_signal_trace(signal, column, labelled)];
    return place < labelled->columns.spatial && signal->labels[place] == PLAIT_LABEL_OUTSIDE;
}

/* Builds and uploads the matrix of the filter across channels, and any means. If it uses labels,
 * channels labelled as outside the brain are skipped; those may not be known until the first
 * run. */
static plait_status load_matrix(destriper *self, plait_stream *stream) {
    const plait_signal *input = &self->base.input;
    for (int i = 0; self->uses_labels && i < input->columns.spatial; i++)
        self->skipped[i] |= is_outside(input, i);
    float *matrix = plait_allocate((size_t)plait_buffer_count(self->across), sizeof *matrix);
    plait_status status = matrix ? make_across_matrix(input, &self->filter, self->skipped, matrix)
                                 : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = plait_stream_write(stream, plait_buffer_span(self->across), matrix);
    plait_free(matrix);
    if (status == PLAIT_OK && self->means)
        status = load_centres(self, stream);
    self->loaded = status == PLAIT_OK;
    return status;
}

/* Launches an envelope routine with a row for each of `blocks`. The caller sets only `call`'s
 * spans. */
static plait_status launch(const destriper *self, const plait_routine *routine,
                           plait_stream *stream, plait_routine_call call, plait_frames frames,
                           plait_range blocks, bool dividing) {
    int64_t rows = blocks.stop - blocks.start;
    plait_envelope_params params = {
        .frames = (int32_t)plait_frames_count(frames),
        .rows = (int32_t)rows,
        .offset = (int32_t)(blocks.start * self->block - frames.range.start),
        .block = self->block,
        .taps = 2 * self->reach,
        .spatial = frames.columns.spatial,
        .width = frames.columns.width,
        .pitch = frames.columns.pitch,
        .dividing = dividing,
        .step = 1 / (float)self->block,
        .least = self->least,
    };
    call.params = &params;
    call.params_size = sizeof params;
    call.items = rows * params.width;
    call.tasks = rows;
    return plait_routine_launch(routine, stream, &call);
}

static plait_status find_knots(const destriper *self, plait_stream *stream, plait_frames input,
                               plait_range blocks) {
    plait_span sums = plait_buffer_span(self->sums), knots = plait_buffer_span(self->knots);
    PLAIT_TRY(launch(self, &self->sum, stream,
                     (plait_routine_call){.spans = {sums, plait_frames_span(input)}}, input,
                     (plait_range){blocks.start - self->reach, blocks.stop + self->reach}, false));
    return launch(self, &self->smooth, stream,
                  (plait_routine_call){.spans = {knots, sums, plait_buffer_span(self->weights)}},
                  input, (plait_range){blocks.start, blocks.stop + 1}, false);
}

static plait_status scale(const destriper *self, plait_stream *stream, plait_frames frames,
                          plait_range blocks, bool dividing) {
    plait_routine_call call = {
        .spans = {plait_frames_span(frames), plait_buffer_span(self->knots)}};
    return launch(self, &self->scale, stream, call, frames, blocks, dividing);
}

/* Destripes one step: subtracts any means, divides each channel by its smoothed envelope, filters
 * across channels by a matrix product, and multiplies the envelope back in. */
static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    destriper *self = (destriper *)base;
    if (!self->loaded)
        PLAIT_TRY(load_matrix(self, stream));
    if (self->means)
        PLAIT_TRY(plait_frames_centre(frames, stream, &self->centring, self->centres));
    plait_columns columns = frames->columns;
    plait_range blocks = {step->output.start / self->block,
                          plait_divide_up(step->output.stop, self->block)};
    PLAIT_TRY(find_knots(self, stream, *frames, blocks));
    plait_frames input =
        plait_frames_part(plait_operator_swap_buffers(base, step, frames), step->output);
    plait_matrix across = {.span = plait_buffer_span(self->across),
                           .rows = columns.analogue,
                           .columns = columns.width,
                           .pitch = columns.pitch};
    PLAIT_TRY(scale(self, stream, input, blocks, true));
    PLAIT_TRY(plait_matmul_launch(self->matmul, stream, plait_frames_matrix(*frames, columns.width),
                                  plait_frames_matrix(input, columns.analogue), across, NULL));
    return scale(self, stream, *frames, blocks, false);
}

static void release(plait_operator *base) {
    destriper *self = (destriper *)base;
    plait_matmul_release(self->matmul);
    plait_buffer_release(self->across);
    plait_buffer_release(self->weights);
    plait_buffer_release(self->sums);
    plait_buffer_release(self->knots);
    plait_buffer_release(self->centres);
    forget(base);
    plait_free(self->means);
    plait_free(self->skipped);
}

static plait_status set_window(destriper *self, double seconds) {
    double half = floor(seconds * plait_fraction_to_double(self->base.input.rate) / 2 + 0.5);
    if (half < 2 || 2 * half > LONGEST_WINDOW)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the window must cover from 4 to %d samples, not %.0f", LONGEST_WINDOW,
                          2 * half);
    self->half = (int)half;
    for (self->block = LONGEST_BLOCK; self->block > 1 && self->block * LEAST_REACH > self->half;)
        self->block /= 2;
    self->reach = (int)plait_divide_up(self->half, self->block);
    self->base.before = self->base.after = (self->reach + 1) * (int64_t)self->block;
    return plait_signal_grow(&self->base.output, 4 * half);
}

/* Designs the Butterworth high-pass filter across channels, and chooses the channels that it skips.
 * The signal's `origins` are still those of the labelled signal if no channels were selected
 * since. */
static plait_status set_filter(destriper *self, const plait_setting *settings) {
    const plait_signal *input = &self->base.input;
    if (settings[CUTOFF].number >= 1 || settings[ORDER].number > PLAIT_MAX_SECTIONS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the cutoff must be below 1, and the order at most %d",
                          PLAIT_MAX_SECTIONS);
    if (settings[CUTOFF].number < 1e-4)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a cutoff below 0.0001 takes off no more than the mean: use car");
    plait_prototype prototype =
        plait_prototype_make((int)settings[ORDER].number, &(plait_iir_options){0});
    self->filter.design =
        plait_design_band(PLAIT_IIR_HIGHPASS, &prototype, settings[CUTOFF].number / 2, 0);
    self->filter.mirrored = (int)fmin(settings[MIRROR].number, MOST_CHANNELS);
    self->filter.cleared = plait_count_cleared(input, &settings[UNUSED]);
    self->filter.filters_isolated = plait_allows_isolated(&settings[ISOLATED]);
    self->uses_labels = input->labels && (settings[OUTSIDE].number == OUTSIDE_SKIP ||
                                          input->origins == input->labelled->origins);
    if (settings[SKIP].present)
        return plait_geometry_choose(input, settings[SKIP].text, &self->skipped);
    self->skipped = plait_allocate((size_t)input->columns.spatial, sizeof *self->skipped);
    return self->skipped ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

/* A DC offset would dominate a channel's envelope, and the stripes would then not be removed. A
 * signal that was high-passed has no offset, so no means are fitted to it. */
static plait_status set_means(destriper *self, const plait_setting *settings) {
    const plait_setting *given = &settings[MEANS];
    int count = self->base.input.columns.spatial;
    if (!given->values && (settings[OFFSETS].number == OFFSETS_KEEP ||
                           self->base.input.centred == PLAIT_CENTRED_ANALOGUE))
        return PLAIT_OK;
    if (given->values && given->rows * given->columns != count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "give a mean for each of the %d signal channels in use", count);
    self->means = plait_allocate((size_t)count, sizeof *self->means);
    if (!self->means)
        return PLAIT_ERROR_MEMORY;
    for (int i = 0; given->values && i < count; i++)
        self->means[i] = plait_signal_confine(given->values[i]);
    self->base.unfitted = !given->values;
    self->base.coefficients =
        (plait_coefficients){.name = "means", .values = self->means, .rows = 1, .columns = count};
    return PLAIT_OK;
}

static plait_status refuse_lone_columns(const destriper *self) {
    plait_groups shanks = {0};
    plait_status status = plait_geometry_shanks(&self->base.input, &shanks);
    for (int shank = 0; status == PLAIT_OK && shank < shanks.count; shank++) {
        int first = *plait_group_columns(&shanks, shank);
        if (plait_group_size(&shanks, shank) == 1 && !self->skipped[first])
            status = plait_refuse_lone_column(&self->base.input, first);
    }
    plait_groups_release(&shanks);
    return status;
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
    PLAIT_TRY(plait_geometry_require(input));
    if (input->columns.width > MOST_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "%d channels are too many: the limit is %d",
                          input->columns.analogue, MOST_CHANNELS);
    destriper *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->base.out_of_place = self->base.needs_units = true;
    self->base.cost = 100;
    plait_signal_centre_spatial(&self->base.output);
    self->least =
        (float)fmin(fmax(settings[FLOOR].number, PLAIT_SIGNAL_FLOOR), PLAIT_SIGNAL_CEILING);
    PLAIT_TRY(set_window(self, settings[WINDOW].number));
    PLAIT_TRY(set_filter(self, settings));
    PLAIT_TRY(set_means(self, settings));
    return self->filter.filters_isolated ? PLAIT_OK : refuse_lone_columns(self);
}

static const plait_stage_parameter parameters[] = {
    [CUTOFF] = {"cutoff", PLAIT_TAKES_POSITIVE, .default_value = "0.01",
                .help = "the corner, as a share of the Nyquist frequency across channels"},
    [ORDER] = {"order", PLAIT_TAKES_COUNT, .default_value = "3",
               .help = "of the Butterworth filter, which runs both ways"},
    [WINDOW] = {"window_seconds", PLAIT_TAKES_POSITIVE, .default_value = "0.1",
                .help = "the length of the gain control's window"},
    [MIRROR] = {"mirror", PLAIT_TAKES_COUNT, .default_value = "60",
                .help = "channels reflected at each end of a shank"},
    [FLOOR] = {"floor", PLAIT_TAKES_POSITIVE,
               .help = "the least envelope to divide by, in the channels' unit"},
    [SKIP] = {"skip", PLAIT_TAKES_CHANNELS,
              .help = "channels to leave out, besides those found outside the brain"},
    [OUTSIDE] = {"outside", PLAIT_TAKES_CHOICE, .default_value = "skip",
                 .choices = (const char *const[]){"skip", "skip_unless_selected", NULL},
                 .help = "skip those, or skip_unless_selected: not if select or drop came since"},
    [OFFSETS] = {"offsets", PLAIT_TAKES_CHOICE, .default_value = "remove",
                 .choices = (const char *const[]){"remove", "keep", NULL},
                 .help = "remove the channels' offsets if no high-pass came before, or keep them"},
    [MEANS] = {"means", PLAIT_TAKES_ARRAY,
               .help = "the offsets to remove, in place of fitted ones"},
};

const plait_stage_row plait_destripe_stage = {
    .stage = {.name = "destripe",
              .help = "High-pass filter along each shank, with gain control",
              .example = "destripe",
              .arithmetic = 1},
    .create = create,
    .parameters = {&parameters[CUTOFF], &parameters[ORDER], &parameters[WINDOW],
                   &parameters[MIRROR], &parameters[FLOOR], &parameters[SKIP], &parameters[OUTSIDE],
                   &parameters[OFFSETS], &parameters[MEANS], &plait_unused_parameter,
                   &plait_isolated_parameter},
    .implied = {[OUTSIDE] = "skip_unless_selected",
                [OFFSETS] = "keep",
                [UNUSED] = "keep",
                [ISOLATED] = "allow"},
};
