#include "command.h"

#include <limits.h>

typedef struct run_state {
    progress shown;
    plait_plan_options options;
    plait_pipeline *pipeline;
    plait_recording *input;
    plait_range range;
    plait_plan *plan;
} run_state;

typedef plait_status step(const arguments *parsed, run_state *self);

static plait_status read_stages(const arguments *parsed, run_state *self) {
    plait_status status = plait_pipeline_create(&self->pipeline);
    for (int i = 2; i < parsed->operand_count && status == PLAIT_OK; i++)
        status = plait_pipeline_add(self->pipeline, parsed->operands[i]);
    return status;
}

static plait_status read_options(const arguments *parsed, run_state *self) {
    const char *dtype = parsed->options[OPTION_DTYPE];
    plait_plan_options *options = &self->options;
    *options = *PLAIT_PLAN_OPTIONS(.fast = parsed->options[OPTION_FAST],
                                   .observer = progress_observer(&self->shown));
    plait_status status = dtype ? plait_dtype_parse(dtype, &options->dtype) : PLAIT_OK;
    if (status == PLAIT_OK)
        status = arguments_integer(parsed, OPTION_CHUNK, 1, INT64_MAX, &options->chunk);
    if (status == PLAIT_OK)
        status = arguments_bytes(parsed, OPTION_MEMORY, &options->memory);
    return status;
}

static plait_status open_recording(const arguments *parsed, run_state *self) {
    return open_input(parsed, self->options.observer, &self->input);
}

static plait_status read_position(const arguments *parsed, option_name name, plait_fraction rate,
                                  int64_t *frame) {
    const char *text = parsed->options[name];
    plait_status status = text ? plait_position_parse(text, rate, frame) : PLAIT_OK;
    return status == PLAIT_OK ? status
                              : plait_fail(status, "%s: %s", option_word(name), plait_last_error());
}

static plait_status read_range(const arguments *parsed, run_state *self) {
    const plait_description *input = plait_recording_describe(self->input);
    plait_fraction rate = plait_description_rate(input);
    self->range = (plait_range){0, plait_description_frames(input)};
    plait_status status = read_position(parsed, OPTION_START, rate, &self->range.start);
    return status == PLAIT_OK ? read_position(parsed, OPTION_STOP, rate, &self->range.stop)
                              : status;
}

/* Converting needs no device, but one that was asked for must still exist. */
static plait_status choose_device(const arguments *parsed, run_state *self) {
    bool asked = parsed->options[OPTION_DEVICE] || parsed->options[OPTION_THREADS];
    return asked || parsed->operand_count > 2 ? open_device(parsed, &self->options.device)
                                              : PLAIT_OK;
}

static plait_status make_plan(const arguments *parsed, run_state *self) {
    (void)parsed;
    return plait_plan_create(self->pipeline, self->input, &self->options, &self->plan);
}

static plait_status write_file(const arguments *parsed, run_state *self) {
    return write_output(parsed, self->plan, self->range, parsed->operands[1], &self->shown);
}

static plait_status run(const arguments *parsed) {
    static step *const steps[] = {read_stages,   read_options, open_recording, read_range,
                                  choose_device, make_plan,    write_file};
    run_state self = {0};
    plait_status status = PLAIT_OK;
    for (size_t i = 0; i < sizeof steps / sizeof *steps && status == PLAIT_OK; i++)
        status = steps[i](parsed, &self);
    plait_plan_release(self.plan);
    plait_device_release(self.options.device);
    plait_recording_release(self.input);
    plait_pipeline_release(self.pipeline);
    return status;
}

static const option options[] = {
    DEVICE_OPTION,
    RAW_OPTION,
    STREAM_OPTION,
    PROBE_OPTION,
    THEN_OPTION,
    CONTIGUOUS_OPTION,
    CHANNELS_OPTION,
    {OPTION_START, "AT", "write from this sample, or time such as 1.5s"},
    {OPTION_STOP, "AT", "write up to this sample or time"},
    {OPTION_DTYPE, "TYPE",
     "of the output, such as int16 or float32 (default: the input's);\n"
     "floats hold physical values"},
    THREADS_OPTION,
    {OPTION_CHUNK, "SAMPLES", "the most samples to process at a time"},
    {OPTION_MEMORY, "SIZE", "the most memory for buffers, such as 512M"},
    {OPTION_FAST, NULL, "choose by speed, even where that changes the last bits"},
    FORCE_OPTION,
    QUIET_OPTION,
    JSON_OPTION,
    {0},
};

const command run_command = {
    .name = "run",
    .operands = "IN OUT [STAGE...]",
    .help = "Stream a recording through stages into a new file",
    .example = "plait run rec.ap.bin clean.ap.bin bandpass:300,6000 cmr whiten",
    .least_operands = 2,
    .most_operands = INT_MAX,
    .options = options,
    .run = run,
};
