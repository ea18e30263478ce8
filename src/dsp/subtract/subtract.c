#include "dsp/subtract/subtract.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "dsp/geometry.h"
#include "dsp/routine.h"
#include "dsp/stage.h"
#include "dsp/subtract/template.h"

#include "dsp/subtract/subtract.plk.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

enum {
    TEMPLATE,
    EVENTS,
    AMPLITUDES,
    BEFORE,
    UNIT,
    AFTER,
    OFFSETS
};

enum {
    OFFSETS_REMOVE,
    OFFSETS_KEEP
};

/* In ascending order of sample, and then of amplitude. */
typedef struct event_list {
    plait_template_event *at;
    int64_t count;
    double weight; /* the sum of the amplitudes' magnitudes */
} event_list;

static int compare(const void *left, const void *right) {
    const plait_template_event *a = left, *b = right;
    if (a->sample != b->sample)
        return a->sample < b->sample ? -1 : 1;
    return (a->amplitude > b->amplitude) - (a->amplitude < b->amplitude);
}

/* Checks the samples against a signal of `frames`. Amplitudes that are not present are 1. The
 * caller frees `events->at`, also after a failure. */
static plait_status read_events(const plait_setting *samples, const plait_setting *amplitudes,
                                int64_t frames, event_list *events) {
    int64_t count = samples->rows * samples->columns;
    if (samples->rows > 1 && samples->columns > 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the events must be one row or one column");
    if (amplitudes->present && amplitudes->rows * amplitudes->columns != count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "there are %" PRId64 " events but %" PRId64 " amplitudes", count,
                          amplitudes->rows * amplitudes->columns);
    *events = (event_list){plait_allocate((size_t)count, sizeof *events->at), count, 0};
    if (!events->at)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++) {
        double sample = samples->values[i];
        double amplitude = amplitudes->present ? amplitudes->values[i] : 1;
        if (sample < 0 || sample >= (double)frames || sample != floor(sample))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "event %" PRId64 " is %s, which is not a sample from 0 to %" PRId64,
                              i, plait_format_double(sample).text, frames - 1);
        events->at[i] = (plait_template_event){.sample = (int64_t)sample,
                                               .amplitude = plait_signal_confine(amplitude)};
        events->weight += fabs(amplitude);
    }
    qsort(events->at, (size_t)count, sizeof *events->at, compare);
    return PLAIT_OK;
}

/* The number of events before a sample, by binary search. */
static int64_t count_events_before(const event_list *events, int64_t sample) {
    int64_t first = 0, stop = events->count;
    while (first < stop) {
        int64_t middle = first + (stop - first) / 2;
        if (events->at[middle].sample < sample)
            first = middle + 1;
        else
            stop = middle;
    }
    return first;
}

typedef struct subtract {
    plait_operator base;
    event_list events;
    float *values;                  /* of the template, with the signal's width */
    int64_t rows, lead;             /* `lead` of them come before an event */
    plait_template_learner learner; /* unused if the template is given */
    plait_routine routine;
    plait_buffer *waveform, *samples, *amplitudes;
} subtract;

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const subtract *self = (const subtract *)base;
    int64_t values = self->rows * base->input.columns.width + 2 * self->events.count;
    demand.bytes += values * (int64_t)sizeof(float) + plait_template_bytes(&self->learner);
    return plait_operator_demand(base, demand);
}

/* Uploads the events' samples and amplitudes. Samples are truncated to 32 bits, which is enough
 * because the routine uses only their differences from a step's origin. */
static plait_status upload_events(subtract *self, plait_stream *stream) {
    int64_t count = self->events.count;
    uint32_t *samples = plait_allocate((size_t)count, sizeof *samples);
    float *amplitudes = plait_allocate((size_t)count, sizeof *amplitudes);
    plait_status status = samples && amplitudes ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; status == PLAIT_OK && i < count; i++) {
        samples[i] = (uint32_t)self->events.at[i].sample;
        amplitudes[i] = self->events.at[i].amplitude;
    }
    if (status == PLAIT_OK)
        status = plait_upload(stream, PLAIT_UINT32, samples, count, &self->samples);
    if (status == PLAIT_OK)
        status = plait_upload(stream, PLAIT_FLOAT32, amplitudes, count, &self->amplitudes);
    plait_free(samples);
    plait_free(amplitudes);
    return status;
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    subtract *self = (subtract *)base;
    plait_device *device = plait_stream_device(stream);
    plait_routine_source source = {
        .task = PLAIT_VECTOR_PICK(plait_subtract_events, plait_routine_isa(device)),
        .text = subtract_source,
        .file_name = "subtract.plk",
        .kernel_name = "subtract_events"};
    PLAIT_TRY(plait_routine_make(&self->routine, device, &source));
    PLAIT_TRY(plait_upload(stream, PLAIT_FLOAT32, self->values,
                           self->rows * base->input.columns.width, &self->waveform));
    return upload_events(self, stream);
}

/* How many events lie before a frame of the segment being run, or before its nearest end. */
static int64_t count_before(const subtract *self, int64_t frame) {
    return count_events_before(&self->events,
                               self->base.origin + plait_clamp(frame, 0, self->base.length));
}

/* Subtracts the template, in place, at each event of this segment whose template overlaps the
 * frames. `origin` includes the lead, so an event's sample minus it is the row at which its
 * template starts. */
static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    (void)step;
    const subtract *self = (const subtract *)base;
    int64_t first = count_before(self, frames->range.start + self->lead + 1 - self->rows);
    int64_t events = count_before(self, frames->range.stop + self->lead) - first;
    if (events == 0)
        return PLAIT_OK;
    int64_t count = plait_frames_count(*frames);
    plait_subtract_params params = {
        .frames = (int32_t)count,
        .width = frames->columns.width,
        .pitch = frames->columns.pitch,
        .rows = (int32_t)self->rows,
        .events = (int32_t)events,
        .origin = (uint32_t)(base->origin + frames->range.start + self->lead),
    };
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames),
                  plait_buffer_span(self->waveform),
                  {self->samples, first, events},
                  {self->amplitudes, first, events}},
        .params = &params,
        .params_size = sizeof params,
        .items = count * (params.width / 4),
        .tasks = plait_divide_up(count, PLAIT_SUBTRACT_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static void release(plait_operator *base) {
    subtract *self = (subtract *)base;
    plait_buffer_release(self->waveform);
    plait_buffer_release(self->samples);
    plait_buffer_release(self->amplitudes);
    plait_free(self->events.at);
    plait_free(self->values);
    plait_template_release(&self->learner);
}

static plait_status locate_events(subtract *self, const plait_setting *given,
                                  const plait_setting *unit, const plait_setting *amplitudes) {
    plait_setting samples = *given;
    samples.values = plait_allocate((size_t)(given->rows * given->columns), sizeof *samples.values);
    plait_status status =
        samples.values ? plait_setting_to_samples(given, unit, &self->base.input, samples.values)
                       : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = read_events(&samples, amplitudes, self->base.input.frames, &self->events);
    plait_free(samples.values);
    return status;
}

static plait_status allocate_template(subtract *self) {
    int64_t width = self->base.input.columns.width;
    if (self->rows > INT32_MAX / width)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the template is too long for so many channels");
    self->values = plait_allocate((size_t)(self->rows * width), sizeof(float));
    return self->values ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static plait_status set_value(subtract *self, int64_t row, int column, double value) {
    if (fmax(self->events.weight, 1) * fmax(fabs(value), 1) >= PLAIT_SIGNAL_CEILING)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the template or the amplitudes are too large for float32");
    self->values[row * self->base.input.columns.width + column] = plait_signal_round(value);
    return PLAIT_OK;
}

/* Copies a given template into the frames' column order. It has a column for each channel, or for
 * each spatial column, or is one waveform (a row or a column) for all the spatial columns. */
static plait_status read_template(subtract *self, const plait_setting *given) {
    const plait_signal *input = &self->base.input;
    int channels = plait_description_channels(input->description);
    int64_t columns = given->rows == 1 ? 1 : given->columns;
    self->rows = given->rows * given->columns / columns;
    if (columns != 1 && columns != channels && columns != input->columns.spatial)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the template has %" PRId64 " columns: give it one for each of the %d "
                          "channels, or for each of the %d signal channels in use, or just one",
                          columns, channels, input->columns.spatial);
    PLAIT_TRY(allocate_template(self));
    int filled = columns == channels ? input->columns.analogue : input->columns.spatial;
    for (int64_t row = 0; row < self->rows; row++) {
        for (int column = 0; column < filled; column++) {
            int64_t from = columns == channels ? input->channels[column] : column % columns;
            PLAIT_TRY(set_value(self, row, column, given->values[row * columns + from]));
        }
    }
    return PLAIT_OK;
}

static plait_status observe(plait_operator *base, plait_stream *stream, plait_frames frames) {
    return plait_template_observe(&((subtract *)base)->learner, stream, frames, base->origin);
}

/* There is nothing to reset, since each fit overwrites every window. */
static void forget(plait_operator *base) {
    (void)base;
}

static plait_status fit(plait_operator *base, plait_stream *stream, plait_observer observer) {
    (void)observer;
    subtract *self = (subtract *)base;
    int columns = base->input.columns.spatial;
    plait_template_finish(&self->learner);
    for (int64_t i = 0; i < self->rows * columns; i++)
        PLAIT_TRY(set_value(self, i / columns, (int)(i % columns), self->learner.median[i]));
    return plait_stream_write(stream, plait_buffer_span(self->waveform), self->values);
}

/* Arranges for the template to be fitted before the run, as the median of windows around isolated
 * events. By default each window's offset is removed, unless the signal is already free of
 * offsets. */
static plait_status start_learning(subtract *self, const plait_setting *settings, double lead) {
    plait_operator *base = &self->base;
    double after = plait_setting_count_samples(&settings[AFTER], &base->input);
    if (after < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the template is missing: give one, or learn it with a length of at "
                          "least a sample, such as after=3ms");
    PLAIT_TRY(plait_geometry_require_columns(&base->input));
    self->rows = (int64_t)fmin(lead + 1 + after, INT32_MAX);
    PLAIT_TRY(allocate_template(self));
    self->lead = (int64_t)lead;
    bool removes_offsets = settings[OFFSETS].present
                               ? settings[OFFSETS].number == OFFSETS_REMOVE
                               : base->input.centred != PLAIT_CENTRED_ANALOGUE;
    self->learner = (plait_template_learner){
        .rows = self->rows, .lead = self->lead, .removes_offsets = removes_offsets};
    PLAIT_TRY(
        plait_template_choose(&self->learner, &base->input, self->events.at, self->events.count));
    base->unfitted = true;
    base->windows = self->learner.count;
    base->chosen_windows = self->learner.windows;
    base->coefficients = (plait_coefficients){.name = "template",
                                              .values = self->learner.median,
                                              .rows = self->rows,
                                              .columns = base->input.columns.spatial};
    return PLAIT_OK;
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
    if (!settings[EVENTS].present)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the list of events is missing: give events=FILE, or their samples");
    subtract *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->base.needs_units = true;
    PLAIT_TRY(locate_events(self, &settings[EVENTS], &settings[UNIT], &settings[AMPLITUDES]));
    double lead = plait_setting_count_samples(&settings[BEFORE], input);
    if (!settings[TEMPLATE].present)
        return start_learning(self, settings, lead);
    PLAIT_TRY(read_template(self, &settings[TEMPLATE]));
    if (lead >= (double)self->rows)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'before' must be a row of the template, from 0 to %" PRId64,
                          self->rows - 1);
    self->lead = (int64_t)lead;
    return PLAIT_OK;
}

static const plait_stage_parameter waveform = {
    .name = "template",
    .type = PLAIT_TAKES_ARRAY,
    .positional = true,
    .help = "frames x channels in their units, or one waveform for all; if not given, the events' "
            "median"};
static const plait_stage_parameter events = {
    .name = "events",
    .type = PLAIT_TAKES_ARRAY,
    .positional = true,
    .help = "their samples in any order, or a file of events; always needed"};
static const plait_stage_parameter amplitudes = {.name = "amplitudes",
                                                 .type = PLAIT_TAKES_ARRAY,
                                                 .help = "a factor for each event, in place of 1"};
static const plait_stage_parameter before = {
    .name = "before",
    .type = PLAIT_TAKES_DURATION,
    .default_value = "0",
    .help = "how much of the template comes before each event, in samples or as a time"};
static const plait_stage_parameter after = {
    .name = "after",
    .type = PLAIT_TAKES_DURATION,
    .help = "to learn the template: how much of it comes after each event"};
static const plait_stage_parameter offsets = {
    .name = "offsets",
    .type = PLAIT_TAKES_CHOICE,
    .choices = (const char *const[]){[OFFSETS_REMOVE] = "remove", [OFFSETS_KEEP] = "keep", NULL},
    .help = "remove them from a learnt template, or keep them; if not given, keep only after a "
            "high-pass"};

const plait_stage_row plait_subtract_stage = {
    .stage = {.name = "subtract",
              .help = "Subtract a template at given events, or their median",
              .example = "subtract:template=40,20,10,events=5,90",
              .arithmetic = 1},
    .create = create,
    .parameters = {[TEMPLATE] = &waveform,
                   [EVENTS] = &events,
                   [AMPLITUDES] = &amplitudes,
                   [BEFORE] = &before,
                   [UNIT] = &plait_event_unit_parameter,
                   [AFTER] = &after,
                   [OFFSETS] = &offsets},
};
