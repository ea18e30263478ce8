/* The stage `shift`: a fractional delay of each column by the time that its ADC sampled it late. */
#include "dsp/fir/shift.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "dsp/fir/filter.h"
#include "dsp/fir/shift.plk.h"
#include "dsp/fir/stages.h"
#include "dsp/routine.h"

#include <inttypes.h>
#include <math.h>

/* This sinc is within 3e-5 of a true delay up to 0.8 of the Nyquist frequency. */
enum {
    SINC_TAPS = 32,
    BETA = 10,
    MOST_SHIFT = (PLAIT_SHIFT_MOST_TAPS - SINC_TAPS) / 2
};

enum {
    SHIFTS,
    AGAIN,
    MISSING
};

enum {
    MISSING_ERROR,
    MISSING_SKIP
};

typedef struct shifter {
    plait_operator base;
    double *shifts; /* of each analogue column */
    bool unknown;   /* the recording gives no shifts, so the output is not marked as shifted */
    float *taps;
    int64_t tap_count;
    plait_buffer *table;
    plait_routine routine;
} shifter;

static int64_t table_size(const shifter *self) {
    return self->tap_count * self->base.input.columns.width;
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    demand.bytes += table_size((const shifter *)base) * (int64_t)sizeof(float);
    return plait_operator_demand(base, demand);
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    shifter *self = (shifter *)base;
    plait_device *device = plait_stream_device(stream);
    plait_routine_source source = {
        .task = PLAIT_VECTOR_PICK(plait_shift_columns, plait_routine_isa(device)),
        .text = shift_source,
        .file_name = "shift.plk",
        .kernel_name = "shift",
    };
    PLAIT_TRY(plait_routine_make(&self->routine, device, &source));
    return plait_upload(stream, PLAIT_FLOAT32, self->taps, table_size(self), &self->table);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    shifter *self = (shifter *)base;
    plait_frames input = plait_operator_swap_buffers(base, step, frames);
    plait_shift_params params = {
        .frames = (int32_t)plait_frames_count(*frames),
        .input_frames = (int32_t)plait_frames_count(input),
        .width = input.columns.width,
        .pitch = input.columns.pitch,
        .taps = (int32_t)self->tap_count,
        .origin = (int32_t)(step->output.start - base->before - step->input.start),
    };
    plait_routine_call call = {
        .spans = {[PLAIT_SHIFT_OUTPUT] = plait_frames_span(*frames),
                  [PLAIT_SHIFT_INPUT] = plait_frames_span(input),
                  [PLAIT_SHIFT_TAPS] = plait_buffer_span(self->table)},
        .params = &params,
        .params_size = sizeof params,
        .items = plait_divide_up(params.frames, PLAIT_SHIFT_ITEM_FRAMES) * params.width,
        .tasks = plait_divide_up(params.frames, PLAIT_SHIFT_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static void release(plait_operator *base) {
    shifter *self = (shifter *)base;
    plait_buffer_release(self->table);
    plait_free(self->taps);
    plait_free(self->shifts);
}

static plait_status check_given(const plait_setting *given, const plait_signal *input) {
    int channels = plait_description_channels(input->description);
    if (given->rows * given->columns != channels || (given->rows != 1 && given->columns != 1))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the shifts are %" PRId64 " x %" PRId64
                          ", but must be a row or a column of %d: one for each channel",
                          given->rows, given->columns, channels);
    return PLAIT_OK;
}

/* Sets each column's shift from the setting, or else from the recording. If the recording is marked
 * as shifted already, they stay zero unless again=yes. If it is not, and no shifts are known,
 * `missing` chooses between an error and a warning. */
static plait_status find_shifts(shifter *self, const plait_setting *settings) {
    const plait_signal *input = &self->base.input;
    const plait_setting *given = &settings[SHIFTS];
    bool applied = plait_description_may_be_shifted(input->description);
    bool skipped = applied && settings[AGAIN].number == 0, any = false;
    if (skipped && given->present)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the recording's ADC shifts were applied already: add again=yes to "
                          "apply these as well");
    for (int column = 0; !skipped && column < input->columns.analogue; column++) {
        const plait_channel *channel = plait_signal_channel(input, column);
        double shift = given->present ? given->values[input->channels[column]] : channel->shift;
        if (fabs(shift) > MOST_SHIFT)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "channel '%s' has a shift of %s samples, and the limit is %d",
                              channel->name, plait_format_double(shift).text, MOST_SHIFT);
        self->shifts[column] = shift;
        any = any || shift != 0;
    }
    self->unknown = !applied && !any && !given->present;
    if (applied && !any)
        self->base.warning = "the ADC shifts were applied already, so nothing changes";
    else if (self->unknown && settings[MISSING].number == MISSING_SKIP)
        self->base.warning = "the recording gives no ADC shifts, so none are applied";
    else if (self->unknown)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the recording does not tell when each channel was sampled: give "
                          "shift:shifts=FILE, with each channel's lateness in samples");
    return PLAIT_OK;
}

/* Makes the table of taps. A windowed sinc delays each column by the fractional part of its shift,
 * and the sinc's position in the table by the whole part. */
static plait_status design(shifter *self) {
    static const plait_sinc sinc = {
        .high = 1, .window = PLAIT_FIR_KAISER, .beta = BETA, .reach = SINC_TAPS / 2.0};
    plait_columns columns = self->base.input.columns;
    int64_t least = 0, most = 0;
    for (int column = 0; column < columns.analogue; column++) {
        least = plait_min(least, (int64_t)floor(self->shifts[column]));
        most = plait_max(most, (int64_t)floor(self->shifts[column]));
    }
    self->base.before = SINC_TAPS / 2 + most;
    self->base.after = SINC_TAPS / 2 - 1 - least;
    self->tap_count = plait_round_up(SINC_TAPS + most - least, PLAIT_SHIFT_TAP_STEP);
    self->base.cost = self->tap_count;
    self->taps = plait_allocate((size_t)table_size(self), sizeof *self->taps);
    if (!self->taps)
        return PLAIT_ERROR_MEMORY;
    for (int column = 0; column < columns.analogue; column++) {
        double whole = floor(self->shifts[column]), taps[SINC_TAPS];
        PLAIT_TRY(
            plait_sinc_sample(&sinc, self->shifts[column] - whole - sinc.reach, taps, SINC_TAPS));
        for (int64_t i = 0; i < SINC_TAPS; i++)
            self->taps[(most - (int64_t)whole + i) * columns.width + column] =
                plait_tap_round(taps[i]);
    }
    return PLAIT_OK;
}

static plait_status mark_shifted(plait_operator *base) {
    PLAIT_TRY(plait_operator_edit(base));
    plait_description_set_may_be_shifted(base->description, true);
    for (int column = 0; column < base->input.columns.analogue; column++) {
        plait_channel channel = *plait_signal_channel(&base->input, column);
        channel.shift = 0;
        PLAIT_TRY(plait_description_set_channel(base->description, base->input.channels[column],
                                                &channel));
    }
    return PLAIT_OK;
}

static plait_status create(const plait_setting *settings, const plait_signal *input,
                           plait_operator **created) {
    static const plait_operator_type type = {
        .demand = find_demand, .prepare = prepare, .run = run, .release = release};
    if (settings[SHIFTS].present)
        PLAIT_TRY(check_given(&settings[SHIFTS], input));
    shifter *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->base.out_of_place = true;
    self->base.per_channel = true;
    self->shifts = plait_allocate((size_t)input->columns.analogue, sizeof *self->shifts);
    if (!self->shifts)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(find_shifts(self, settings));
    PLAIT_TRY(design(self));
    return self->unknown ? PLAIT_OK : mark_shifted(&self->base);
}

static const plait_stage_parameter shifts = {
    .name = "shifts",
    .type = PLAIT_TAKES_ARRAY,
    .help = "how late each channel is sampled, in samples, in place of the recording's own"};

static const plait_stage_parameter again = {
    .name = "again",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "no",
    .choices = (const char *const[]){"no", "yes", NULL},
    .help = "no or yes: whether to shift a recording whose ADC shifts were applied already"};

static const plait_stage_parameter missing = {
    .name = "missing",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "error",
    .choices = (const char *const[]){[MISSING_ERROR] = "error", [MISSING_SKIP] = "skip", NULL},
    .help = "error or skip: what to do if the recording gives no ADC shifts"};

const plait_stage_row plait_shift_stage = {
    .stage = {.name = "shift",
              .help = "Make up for channels that are sampled in turn within a frame",
              .example = "shift",
              .arithmetic = 1},
    .create = create,
    .parameters = {[SHIFTS] = &shifts, [AGAIN] = &again, [MISSING] = &missing},
    .implied = {[AGAIN] = "yes"},
};
