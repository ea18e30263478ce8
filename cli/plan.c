#include "plan.h"

#include "align.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef plait_status step(const arguments *parsed, planning *self);

static void take_default(arguments *given, option_name name, const char *value) {
    if (!given->options[name])
        given->options[name] = value;
}

plait_status load_spec(arguments *given, plait_spec **spec) {
    const char *path = given->options[OPTION_SPEC];
    plait_status status =
        path ? plait_spec_load(path, spec) : plait_spec_parse("{\"version\": 1}", spec);
    if (status != PLAIT_OK)
        return status;
    const plait_spec_input *input = plait_spec_get_input(*spec);
    take_default(given, OPTION_RAW, input->raw);
    take_default(given, OPTION_STREAM, input->stream);
    take_default(given, OPTION_PROBE, input->probe);
    take_default(given, OPTION_UNIT, input->unit);
    take_default(given, OPTION_KIND, input->kind);
    take_default(given, OPTION_BAD, input->bad);
    take_default(given, OPTION_CHANNELS, input->channels);
    take_default(given, OPTION_START, input->start);
    take_default(given, OPTION_STOP, input->stop);
    return PLAIT_OK;
}

static plait_status read_spec(const arguments *parsed, planning *self) {
    (void)parsed;
    plait_status status = load_spec(&self->given, &self->spec);
    if (status != PLAIT_OK)
        return status;
    while (plait_spec_get_output(self->spec, (size_t)self->all.count))
        self->all.count++;
    if (self->all.count > 1 && !self->writes)
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "the spec has %d outputs, and only plait run takes more than one",
                          self->all.count);
    return PLAIT_OK;
}

static bool is_stage(const char *word) {
    size_t length = strcspn(word, ":,");
    const plait_stage *stage = NULL;
    for (size_t i = 0; (stage = plait_stage_get(i)); i++)
        if (strncmp(stage->name, word, length) == 0 && stage->name[length] == '\0')
            return true;
    return false;
}

/* Either the operands name every output, or the spec does. */
static plait_status name_outputs(const arguments *parsed, planning *self) {
    int count = self->writes ? self->all.count : 0,
        left = parsed->operand_count - self->first_stage;
    if (left > 0 && plait_spec_get_output(self->spec, 0)->path &&
        is_stage(parsed->operands[self->first_stage]))
        left = 0;
    for (int i = 0; i < count; i++) {
        self->all.paths[i] = left >= count ? parsed->operands[self->first_stage++]
                             : left == 0   ? plait_spec_get_output(self->spec, (size_t)i)->path
                                           : NULL;
        if (!self->all.paths[i] && count == 1)
            return plait_fail(PLAIT_ERROR_ARGUMENT, "too few arguments: use plait run %s",
                              run_command.operands);
        if (!self->all.paths[i])
            return plait_fail(PLAIT_ERROR_ARGUMENT,
                              "the spec has %d outputs: name all of them after IN, or give each a "
                              "path in the spec",
                              count);
    }
    return PLAIT_OK;
}

static plait_status add_stages(const arguments *parsed, planning *self, plait_pipeline *pipeline) {
    const char *preset = parsed->options[OPTION_PRESET];
    bool given =
        parsed->operand_count > self->first_stage || parsed->options[OPTION_SPEC] || preset;
    plait_status status = preset ? plait_pipeline_add_preset(pipeline, preset) : PLAIT_OK;
    for (int i = self->first_stage; i < parsed->operand_count && status == PLAIT_OK; i++)
        status = plait_pipeline_add(pipeline, parsed->operands[i]);
    for (int i = 0; !given && self->usual && self->usual[i] && status == PLAIT_OK; i++)
        status = plait_pipeline_add(pipeline, self->usual[i]);
    self->needs_device |= given || self->usual;
    return status;
}

static plait_status read_stages(const arguments *parsed, planning *self) {
    plait_status status = PLAIT_OK;
    for (int i = 0; i < self->all.count && status == PLAIT_OK; i++)
        status = add_stages(parsed, self, plait_spec_get_output(self->spec, (size_t)i)->pipeline);
    return status;
}

plait_status read_limits(const arguments *parsed, int64_t *chunk, int64_t *memory) {
    plait_status status = arguments_integer(parsed, OPTION_CHUNK, 1, INT64_MAX, chunk);
    return status == PLAIT_OK ? arguments_bytes(parsed, OPTION_MEMORY, memory) : status;
}

/* Divides --memory equally among the outputs and their shared input. */
static void share_memory(planning *self) {
    self->options.memory = (self->options.memory - 1) / (self->all.count + 1) + 1;
    snprintf(self->memory, sizeof self->memory, "%" PRId64, self->options.memory);
    self->given.options[OPTION_MEMORY] = self->memory;
}

static plait_status read_options(const arguments *parsed, planning *self) {
    const char *dtype = parsed->options[OPTION_DTYPE];
    plait_plan_options *options = &self->options;
    *options = *PLAIT_PLAN_OPTIONS(.fast = self->fast || parsed->options[OPTION_FAST],
                                   .observer = progress_observer(&self->shown));
    plait_status status = dtype ? plait_dtype_parse_sample(dtype, &options->dtype) : PLAIT_OK;
    if (status == PLAIT_OK)
        status = read_limits(parsed, &options->chunk, &options->memory);
    if (options->memory > 0 && self->all.count > 1)
        share_memory(self);
    return status;
}

static plait_status open_recording(const arguments *parsed, planning *self) {
    return parsed->operand_count > 0 ? open_input(parsed, self->options.observer, &self->input)
                                     : plait_recording_synthesize(NULL, &self->input);
}

static plait_status read_position(const arguments *parsed, option_name name,
                                  const plait_description *input, int64_t *frame) {
    const char *text = parsed->options[name];
    plait_status status = text ? plait_description_parse_position(input, text, frame) : PLAIT_OK;
    return status == PLAIT_OK ? status
                              : plait_fail(status, "%s: %s", option_word(name), plait_last_error());
}

plait_status read_range(const arguments *parsed, const plait_recording *input, plait_range *range) {
    const plait_description *description = plait_recording_describe(input);
    *range = (plait_range){0, plait_description_frames(description)};
    plait_status status = read_position(parsed, OPTION_START, description, &range->start);
    return status == PLAIT_OK ? read_position(parsed, OPTION_STOP, description, &range->stop)
                              : status;
}

static plait_status choose_range(const arguments *parsed, planning *self) {
    return read_range(parsed, self->input, &self->all.input);
}

/* The stage comes last, so that the others work on the stream's own samples and times. */
static plait_status add_clock(const arguments *parsed, planning *self) {
    static const option_name dependents[] = {OPTION_TO_STREAM, OPTION_SYNC, OPTION_TO_SYNC,
                                             OPTION_OFFSET};
    const char *to = parsed->options[OPTION_CLOCK];
    for (size_t i = 0; !to && i < sizeof dependents / sizeof *dependents; i++)
        if (parsed->options[dependents[i]])
            return plait_fail(PLAIT_ERROR_ARGUMENT, "%s goes with --clock",
                              option_word(dependents[i]));
    if (!to)
        return PLAIT_OK;
    plait_alignment *alignment = NULL;
    plait_status status = align_input(parsed, to, &self->shown, &alignment);
    for (int i = 0; i < self->all.count && status == PLAIT_OK; i++)
        status = plait_pipeline_add_clock(plait_spec_get_output(self->spec, (size_t)i)->pipeline,
                                          alignment);
    plait_alignment_release(alignment);
    self->needs_device = true;
    return status == PLAIT_OK ? status : plait_fail(status, "--clock: %s", plait_last_error());
}

/* Estimates the work on one CPU thread. `plait tune` counts as unlimited work, so that it tunes the
 * device that a long run would use. */
static double estimate_seconds(const planning *self) {
    plait_range range = self->all.input;
    int64_t frames = range.stop == PLAIT_UNKNOWN_FRAMES ? range.stop : range.stop - range.start;
    double seconds = self->fast ? INFINITY : 0;
    for (int i = 0; i < self->all.count && self->needs_device; i++)
        seconds += plait_pipeline_estimate(plait_spec_get_output(self->spec, (size_t)i)->pipeline,
                                           plait_recording_describe(self->input), frames);
    return seconds;
}

/* Converting needs no device, but one that was asked for must still exist. */
static plait_status choose_device(const arguments *parsed, planning *self) {
    bool asked = parsed->options[OPTION_DEVICE] || parsed->options[OPTION_THREADS];
    return asked || self->needs_device
               ? open_device(parsed, estimate_seconds(self), &self->options.device)
               : PLAIT_OK;
}

static plait_status make_plan(planning *self, int index) {
    const plait_spec_output *output = plait_spec_get_output(self->spec, (size_t)index);
    plait_plan_options options = self->options;
    options.dtype = options.dtype ? options.dtype : output->dtype;
    plait_status status =
        plait_plan_create(output->pipeline, self->input, &options, &self->all.plans[index]);
    if (status == PLAIT_OK || self->all.count == 1)
        return status;
    if (options.memory > 0)
        return plait_fail(status, "output %d, which has 1/%d of --memory: %s", index + 1,
                          self->all.count + 1, plait_last_error());
    return plait_fail(status, "output %d: %s", index + 1, plait_last_error());
}

static plait_status make_plans(const arguments *parsed, planning *self) {
    (void)parsed;
    plait_status status = PLAIT_OK;
    for (int i = 0; i < self->all.count && status == PLAIT_OK; i++)
        status = make_plan(self, i);
    self->plan = self->all.plans[0];
    return status == PLAIT_OK ? plait_plan_map_range(self->plan, self->all.input, &self->range)
                              : status;
}

plait_status planning_make(const arguments *parsed, planning *self) {
    static step *const steps[] = {read_spec,    name_outputs,   read_stages,
                                  read_options, open_recording, choose_range,
                                  add_clock,    choose_device,  make_plans};
    plait_status status = PLAIT_OK;
    self->given = *parsed;
    for (size_t i = 0; i < sizeof steps / sizeof *steps && status == PLAIT_OK; i++)
        status = steps[i](&self->given, self);
    return status;
}

void planning_release(planning *self) {
    for (int i = 0; i < self->all.count; i++)
        plait_plan_release(self->all.plans[i]);
    plait_device_release(self->options.device);
    plait_recording_release(self->input);
    plait_spec_release(self->spec);
}

plait_status planning_analyse(const arguments *parsed, int first_stage,
                              plait_status work(const arguments *parsed, planning *made)) {
    planning self = {.first_stage = first_stage, .needs_device = true};
    plait_status status = planning_make(parsed, &self);
    if (status == PLAIT_OK) {
        progress_start(&self.shown, !parsed->options[OPTION_QUIET], 0);
        progress_catch_signals();
        status = work(parsed, &self);
        progress_erase(&self.shown);
    }
    planning_release(&self);
    return status;
}
