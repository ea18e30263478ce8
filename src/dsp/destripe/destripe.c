#include "dsp/destripe/destripe.h"

#include <plait/quality.h>

#include "base/elementary.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/destripe/across.h"
#include "dsp/destripe/envelope.plk.h"
#include "dsp/destripe/envelope_vector.h"
#include "dsp/geometry.h"
#include "dsp/routine.h"

#include <math.h>

enum {
    CUTOFF,
    ORDER,
    WINDOW,
    MIRROR,
    FLOOR,
    SKIP,
    OUTSIDE,
    UNUSED,
    ISOLATED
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
    float least;
    plait_across filter;
    bool *skipped;
    bool heeds_labels;
    bool loaded; /* the matrix, which waits for the labels of a stage before */
    plait_routine sum, smooth, scale;
    plait_matmul *matmul;
    plait_buffer *across, *weights, *sums, *knots;
} destriper;

static int64_t most_knots(const destriper *self, plait_demand demand) {
    return demand.frames / self->block + 3;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const destriper *self = (const destriper *)base;
    plait_columns columns = base->output.columns;
    int64_t rows = 2 * (most_knots(self, demand) + self->reach + columns.width);
    demand.bytes += rows * columns.pitch * (int64_t)sizeof(float);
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
    return plait_routine_make(
        routine, device,
        &(plait_routine_source){task, envelope_source, "envelope.plk", name, &block, 1});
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
    return upload_weights(self, stream);
}

static bool is_outside(const plait_signal *signal, int column) {
    const plait_signal *labelled = signal->labelled;
    int place = labelled->places[plait_signal_trace(signal, column, labelled)];
    return place < labelled->columns.spatial && signal->labels[place] == PLAIT_LABEL_OUTSIDE;
}

static plait_status load_matrix(destriper *self, plait_stream *stream) {
    const plait_signal *input = &self->base.input;
    for (int i = 0; self->heeds_labels && i < input->columns.spatial; i++)
        self->skipped[i] |= is_outside(input, i);
    float *matrix = plait_allocate((size_t)plait_buffer_count(self->across), sizeof *matrix);
    plait_status status = matrix ? plait_filter_across(input, &self->filter, self->skipped, matrix)
                                 : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = plait_stream_write(stream, plait_buffer_span(self->across), matrix);
    plait_free(matrix);
    self->loaded = status == PLAIT_OK;
    return status;
}

/* `call` has only its spans. It gets a row for each of `blocks`. */
static plait_status launch(const destriper *self, const plait_routine *routine,
                           plait_stream *stream, plait_routine_call call, plait_frames frames,
                           plait_range blocks, bool dividing) {
    int64_t rows = blocks.stop - blocks.start;
    plait_envelope_shape shape = {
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
    call.shape = &shape;
    call.shape_size = sizeof shape;
    call.items = rows * shape.width;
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

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    destriper *self = (destriper *)base;
    if (!self->loaded)
        PLAIT_TRY(load_matrix(self, stream));
    plait_columns columns = frames->columns;
    plait_range blocks = {step->output.start / self->block,
                          plait_divide_up(step->output.stop, self->block)};
    PLAIT_TRY(find_knots(self, stream, *frames, blocks));
    plait_frames input = plait_frames_part(plait_operator_turn(base, step, frames), step->output);
    plait_matrix across = {plait_buffer_span(self->across), columns.analogue, columns.width,
                           columns.pitch};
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
    self->heeds_labels = input->labels && (settings[OUTSIDE].number == OUTSIDE_SKIP ||
                                           input->origins == input->labelled->origins);
    if (settings[SKIP].present)
        return plait_geometry_choose(input, settings[SKIP].text, &self->skipped);
    self->skipped = plait_allocate((size_t)input->columns.spatial, sizeof *self->skipped);
    return self->skipped ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static plait_status check_company(const destriper *self) {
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
    static const plait_operator_type type = {
        .demand = find_demand, .prepare = prepare, .run = run, .release = release};
    PLAIT_TRY(plait_geometry_require(input));
    if (input->columns.width > MOST_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "%d channels are too many: the limit is %d",
                          input->columns.analogue, MOST_CHANNELS);
    destriper *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->base.out_of_place = self->base.absolute = true;
    self->base.effort = 100;
    plait_signal_centre_spatial(&self->base.output);
    self->least =
        (float)fmin(fmax(settings[FLOOR].number, PLAIT_SIGNAL_FLOOR), PLAIT_SIGNAL_CEILING);
    PLAIT_TRY(set_window(self, settings[WINDOW].number));
    PLAIT_TRY(set_filter(self, settings));
    return self->filter.filters_isolated ? PLAIT_OK : check_company(self);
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
};

const plait_stage_row plait_destripe_stage = {
    .stage = {.name = "destripe",
              .help = "High-pass filter along each shank, with gain control",
              .example = "destripe",
              .arithmetic = 1},
    .create = create,
    .parameters = {&parameters[CUTOFF], &parameters[ORDER], &parameters[WINDOW],
                   &parameters[MIRROR], &parameters[FLOOR], &parameters[SKIP], &parameters[OUTSIDE],
                   &plait_unused_parameter, &plait_isolated_parameter},
    .implied = {[OUTSIDE] = "skip_unless_selected", [UNUSED] = "keep", [ISOLATED] = "allow"},
};
