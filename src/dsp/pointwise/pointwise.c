#include "dsp/pointwise/pointwise.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/text.h"
#include "dsp/narrow/narrow.h"
#include "dsp/routine.h"

#include "dsp/pointwise/pointwise.plk.h"

#include <float.h>
#include <math.h>
#include <string.h>

const plait_stage_parameter plait_small_parameter = {
    .name = "small",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "keep",
    .choices =
        (const char *const[]){[PLAIT_SMALL_KEEP] = "keep", [PLAIT_SMALL_ZERO] = "zero", NULL},
    .help = "keep results below 2^-56 (1.4e-17), or zero them"};

enum {
    MOST_ACTIONS = 16
};

typedef struct pointwise {
    plait_operator base;
    int count;
    plait_action actions[MOST_ACTIONS];
    plait_buffer *table;
    plait_routine routine;
} pointwise;

static bool absorb(plait_operator *base, const plait_operator *next) {
    pointwise *self = (pointwise *)base;
    const pointwise *other = (const pointwise *)next;
    if (next->type != base->type || self->count + other->count > MOST_ACTIONS)
        return false;
    for (int i = 0; i < other->count; i++)
        self->actions[self->count++] = other->actions[i];
    return true;
}

plait_status plait_pointwise_routine_make(plait_routine *routine, plait_device *device,
                                          plait_task *task, const char *name) {
    plait_routine_source source = {
        .task = task, .text = pointwise_source, .file_name = "pointwise.plk", .kernel_name = name};
    return plait_routine_make(routine, device, &source);
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    pointwise *self = (pointwise *)base;
    plait_device *device = plait_stream_device(stream);
    PLAIT_TRY(plait_pointwise_routine_make(
        &self->routine, device, PLAIT_VECTOR_PICK(plait_act, plait_routine_isa(device)), "act"));
    int64_t values = self->count * (int64_t)(sizeof(plait_action) / sizeof(float));
    return plait_upload(stream, PLAIT_FLOAT32, self->actions, values, &self->table);
}

static plait_status run_wide(plait_operator *base, plait_stream *stream, const plait_step *step,
                             plait_frames *frames) {
    (void)step;
    const pointwise *self = (const pointwise *)base;
    int64_t count = plait_frames_count(*frames);
    plait_pointwise_params params = {.frames = (int32_t)count,
                                     .columns = frames->columns.analogue,
                                     .pitch = frames->columns.pitch,
                                     .actions = self->count};
    plait_routine_call call = {
        .spans = {plait_frames_span(*frames), plait_buffer_span(self->table)},
        .params = &params,
        .params_size = sizeof params,
        .items = count * plait_divide_up(params.columns, 4),
        .tasks = plait_divide_up(count, PLAIT_POINTWISE_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    return plait_run_interleaved(base, stream, step, frames, PLAIT_EDGES_ZERO, run_wide);
}

static void release(plait_operator *base) {
    pointwise *self = (pointwise *)base;
    plait_buffer_release(self->table);
}

/* The greatest float below the ceiling. */
static float find_limit(int exponent) {
    return ldexpf(PLAIT_SIGNAL_CEILING * 0x1.fffffep-1F, exponent);
}

plait_status plait_pointwise_create(plait_action action, int exponent, const plait_signal *input,
                                    plait_operator **created) {
    static const plait_operator_type type = {
        .absorb = absorb, .prepare = prepare, .run = run, .release = release};
    pointwise *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->base.takes_narrow = self->base.alters = true;
    self->base.per_channel = true;
    self->base.output.exponent = exponent;
    self->base.output.growth = exponent > 0 ? 1 : input->growth;
    action.input_limit = action.input_limit > 0 ? action.input_limit : find_limit(input->exponent);
    action.output_limit = action.output_limit > 0 ? action.output_limit : find_limit(exponent);
    action.floor = action.floor > 0 ? action.floor : PLAIT_SIGNAL_FLOOR;
    self->actions[self->count++] = action;
    return PLAIT_OK;
}

plait_status plait_rescaler_create(int exponent, bool last, const plait_signal *input,
                                   plait_operator **created) {
    plait_action action = {.code = PLAIT_ACTION_AFFINE,
                           .a = ldexpf(1, exponent - input->exponent),
                           .input_limit = FLT_MAX,
                           .output_limit = FLT_MAX,
                           .floor = last ? plait_signal_least(input) : PLAIT_SIGNAL_FLOOR};
    return plait_pointwise_create(action, exponent, input, created);
}

#define LOG_GAIN (1.0 / 512)

static void name_unit(const char *unit, plait_unit_change change, plait_text *name) {
    if (!*unit)
        return;
    if (change == PLAIT_UNIT_SQUARE)
        plait_text_format(name, "%s^2", unit);
    else if (change == PLAIT_UNIT_ROOT && plait_ends_with_ignoring_case(unit, "^2"))
        plait_text_append_bytes(name, unit, strlen(unit) - 2);
    else
        plait_text_format(name, "%s(%s)", change == PLAIT_UNIT_ROOT ? "sqrt" : "log", unit);
}

/* Updates a channel's unit, and the gain with which it is stored, for a square, root or logarithm
 * of its values. Audio in units of full scale (FS) is left as it is, except by a logarithm. */
static plait_status change_channel(plait_description *description, int index,
                                   plait_unit_change change) {
    plait_channel channel = *plait_description_channel(description, index);
    if (change != PLAIT_UNIT_LOG && strcmp(channel.unit, "FS") == 0)
        return PLAIT_OK;
    plait_text name = {0};
    name_unit(channel.unit, change, &name);
    channel.unit = plait_text_string(&name);
    channel.offset = 0;
    if (change == PLAIT_UNIT_SQUARE)
        channel.gain *= channel.gain;
    else
        channel.gain = change == PLAIT_UNIT_ROOT ? sqrt(fabs(channel.gain)) : LOG_GAIN;
    plait_status status = plait_text_status(&name);
    if (status == PLAIT_OK)
        status = plait_description_set_channel(description, index, &channel);
    plait_text_release(&name);
    return status;
}

plait_status plait_operator_change_units(plait_operator *self, plait_unit_change change) {
    PLAIT_TRY(plait_operator_edit(self));
    for (int column = 0; column < self->output.columns.analogue; column++)
        PLAIT_TRY(change_channel(self->description, self->output.channels[column], change));
    self->output.centred = PLAIT_CENTRED_ANALOGUE;
    return PLAIT_OK;
}
