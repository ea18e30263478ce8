#include "plan.h"

typedef plait_status step(const arguments *parsed, planning *self);

static plait_status read_stages(const arguments *parsed, planning *self) {
    plait_status status = plait_pipeline_create(&self->pipeline);
    bool given = parsed->operand_count > self->first_stage;
    for (int i = self->first_stage; i < parsed->operand_count && status == PLAIT_OK; i++)
        status = plait_pipeline_add(self->pipeline, parsed->operands[i]);
    for (int i = 0; !given && self->usual && self->usual[i] && status == PLAIT_OK; i++)
        status = plait_pipeline_add(self->pipeline, self->usual[i]);
    self->needs_device |= given || self->usual;
    return status;
}

static plait_status read_options(const arguments *parsed, planning *self) {
    const char *dtype = parsed->options[OPTION_DTYPE];
    plait_plan_options *options = &self->options;
    *options = *PLAIT_PLAN_OPTIONS(.fast = self->fast || parsed->options[OPTION_FAST],
                                   .observer = progress_observer(&self->shown));
    plait_status status = dtype ? plait_dtype_parse_sample(dtype, &options->dtype) : PLAIT_OK;
    if (status == PLAIT_OK)
        status = arguments_integer(parsed, OPTION_CHUNK, 1, INT64_MAX, &options->chunk);
    if (status == PLAIT_OK)
        status = arguments_bytes(parsed, OPTION_MEMORY, &options->memory);
    return status;
}

static plait_status open_recording(const arguments *parsed, planning *self) {
    return parsed->operand_count > 0 ? open_input(parsed, self->options.observer, &self->input)
                                     : plait_recording_synthesize(NULL, &self->input);
}

static plait_status read_position(const arguments *parsed, option_name name, plait_fraction rate,
                                  int64_t *frame) {
    const char *text = parsed->options[name];
    plait_status status = text ? plait_position_parse(text, rate, frame) : PLAIT_OK;
    return status == PLAIT_OK ? status
                              : plait_fail(status, "%s: %s", option_word(name), plait_last_error());
}

static plait_status read_range(const arguments *parsed, planning *self) {
    const plait_description *input = plait_recording_describe(self->input);
    plait_fraction rate = plait_description_rate(input);
    self->range = (plait_range){0, plait_description_frames(input)};
    plait_status status = read_position(parsed, OPTION_START, rate, &self->range.start);
    return status == PLAIT_OK ? read_position(parsed, OPTION_STOP, rate, &self->range.stop)
                              : status;
}

/* Converting needs no device, but one that was asked for must still exist. */
static plait_status choose_device(const arguments *parsed, planning *self) {
    bool asked = parsed->options[OPTION_DEVICE] || parsed->options[OPTION_THREADS];
    return asked || self->needs_device ? open_device(parsed, &self->options.device) : PLAIT_OK;
}

static plait_status make_plan(const arguments *parsed, planning *self) {
    (void)parsed;
    plait_status status =
        plait_plan_create(self->pipeline, self->input, &self->options, &self->plan);
    return status == PLAIT_OK ? plait_plan_map_range(self->plan, self->range, &self->range)
                              : status;
}

plait_status planning_make(const arguments *parsed, planning *self) {
    static step *const steps[] = {read_stages, read_options,  open_recording,
                                  read_range,  choose_device, make_plan};
    plait_status status = PLAIT_OK;
    for (size_t i = 0; i < sizeof steps / sizeof *steps && status == PLAIT_OK; i++)
        status = steps[i](parsed, self);
    return status;
}

void planning_release(planning *self) {
    plait_plan_release(self->plan);
    plait_device_release(self->options.device);
    plait_recording_release(self->input);
    plait_pipeline_release(self->pipeline);
}
