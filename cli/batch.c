#include "plan.h"
#include "print.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

typedef struct batching {
    arguments given; /* with what the spec adds */
    plait_spec *spec;
    plait_batch *batch;
    int input_count; /* the operands before the first pattern */
    bool has_stages;
    progress shown;
    open_settings open;
    plait_plan_options plan;
    plait_write_options write;
} batching;

static const char *const states[] = {[PLAIT_BATCH_PLANNED] = "planned",
                                     [PLAIT_BATCH_WRITTEN] = "written",
                                     [PLAIT_BATCH_SKIPPED] = "skipped",
                                     [PLAIT_BATCH_FAILED] = "failed"};

/* Appends --preset and the operands from `first_stage` on to one output's pipeline, and adds that
 * output to the batch under its file name pattern. */
static plait_status add_output(batching *self, const plait_spec_output *output, const char *pattern,
                               int first_stage) {
    const arguments *parsed = &self->given;
    const char *preset = parsed->options[OPTION_PRESET];
    if (!pattern || !strchr(pattern, '{'))
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "each output needs a pattern after the inputs, such as "
                          "'out/{run}.{stream}.bin'");
    plait_status status = preset ? plait_pipeline_add_preset(output->pipeline, preset) : PLAIT_OK;
    for (int i = first_stage; i < parsed->operand_count && status == PLAIT_OK; i++)
        status = plait_pipeline_add(output->pipeline, parsed->operands[i]);
    return status == PLAIT_OK
               ? plait_batch_add_output(self->batch, pattern, output->pipeline, output->dtype)
               : status;
}

/* Either the operands have a pattern for every output, or the spec does. */
static plait_status add_outputs(batching *self) {
    char **operands = self->given.operands;
    int count = 0, total = self->given.operand_count;
    while (plait_spec_get_output(self->spec, (size_t)count))
        count++;
    self->input_count = 1;
    while (self->input_count < total && !strchr(operands[self->input_count], '{'))
        self->input_count++;
    plait_status status = plait_batch_create(&self->batch);
    for (int i = 0; i < count && status == PLAIT_OK; i++) {
        const plait_spec_output *output = plait_spec_get_output(self->spec, (size_t)i);
        int at = self->input_count + i;
        const char *pattern = self->input_count == total ? output->path
                              : at < total               ? operands[at]
                                                         : NULL;
        status = add_output(self, output, pattern, self->input_count + count);
    }
    self->has_stages = self->input_count + count < total || self->given.options[OPTION_PRESET] ||
                       self->given.options[OPTION_SPEC] || self->given.options[OPTION_LFP];
    return status;
}

/* Fills in the options for opening, planning and writing, which all inputs share. A device is
 * opened only if there are stages to run or --device names one. */
static plait_status read_options(batching *self) {
    const arguments *parsed = &self->given;
    const char *dtype = parsed->options[OPTION_DTYPE];
    plait_observer observer = progress_observer(&self->shown);
    self->plan = *PLAIT_PLAN_OPTIONS(.fast = parsed->options[OPTION_FAST], .observer = observer);
    plait_status status = dtype ? plait_dtype_parse_sample(dtype, &self->plan.dtype) : PLAIT_OK;
    if (status == PLAIT_OK)
        status = read_limits(parsed, &self->plan.chunk, &self->plan.memory);
    if (status == PLAIT_OK)
        status = read_open_settings(parsed, observer, &self->open);
    if (status == PLAIT_OK)
        status = read_write_options(parsed, &self->write);
    if (status == PLAIT_OK && (self->has_stages || parsed->options[OPTION_DEVICE]))
        status = open_device(parsed, INFINITY, &self->plan.device);
    return status;
}

static plait_status write_inputs(batching *self) {
    const arguments *parsed = &self->given;
    const plait_batch_options *options =
        PLAIT_BATCH_OPTIONS(.open = &self->open.options, .plan = &self->plan, .write = &self->write,
                            .channels = parsed->options[OPTION_CHANNELS],
                            .start = parsed->options[OPTION_START],
                            .stop = parsed->options[OPTION_STOP],
                            .lfp = parsed->options[OPTION_LFP],
                            .dry_run = parsed->options[OPTION_DRY_RUN]);
    bool is_quiet = parsed->options[OPTION_QUIET];
    plait_status status = PLAIT_OK;
    progress_start(&self->shown, !is_quiet, 0);
    progress_catch_signals();
    for (int i = 0; i < self->input_count && status == PLAIT_OK; i++) {
        if (!is_quiet && self->input_count > 1)
            fprintf(stderr, "[%d/%d] %s\n", i + 1, self->input_count,
                    say_printable(parsed->operands[i]));
        status = plait_batch_write(self->batch, parsed->operands[i], options);
        progress_erase(&self->shown);
    }
    return status;
}

static int count_state(const plait_batch *batch, plait_batch_state state) {
    int count = 0;
    for (int i = 0; i < plait_batch_count(batch); i++)
        count += plait_batch_get(batch, i)->state == state;
    return count;
}

static json_t *describe_text(const char *text) {
    return *text ? json_string(say_printable(text)) : json_null();
}

static json_t *describe_result(const plait_batch_result *result) {
    return json_pack("{s:o, s:o, s:o, s:o, s:o, s:s, s:o, s:i, s:i, s:I, s:f}", "input",
                     describe_text(result->input), "run", describe_text(result->run), "stream",
                     describe_text(result->stream), "shank",
                     result->shank < 0 ? json_null() : json_integer(result->shank), "path",
                     describe_text(result->path), "state", states[result->state], "error",
                     describe_text(with_flags(result->error).text), "files", result->files,
                     "channels", result->channels, "samples", (json_int_t)result->frames,
                     "duration", result->duration);
}

static plait_status print_as_json(const plait_batch *batch) {
    json_t *list = json_array();
    for (int i = 0; i < plait_batch_count(batch); i++)
        list = append_json(list, describe_result(plait_batch_get(batch, i)));
    json_t *all = set_json(json_object(), "outputs", list);
    for (plait_batch_state state = PLAIT_BATCH_WRITTEN; state <= PLAIT_BATCH_FAILED; state++)
        all = set_json(all, states[state], json_integer(count_state(batch, state)));
    return print_exact_json(add_warnings(all));
}

static void print_row(const plait_batch_result *result) {
    printf("%-7s  %5d  ", states[result->state], result->files);
    if (result->channels > 0)
        printf("%8d  %12s  ", result->channels, say_duration(result->duration).text);
    else
        printf("%8s  %12s  ", "", "");
    fputs(say_printable(*result->path ? result->path : result->input), stdout);
    if (!*result->path && *result->stream)
        printf(" (%s)", say_printable(result->stream));
    printf("%s%s\n", *result->error ? ": " : "", with_flags(result->error).text);
}

static void print_table(const plait_batch *batch, bool only_failures) {
    if (!only_failures)
        printf("%-7s  %5s  %8s  %12s  %s\n", "state", "files", "channels", "duration", "output");
    for (int i = 0; i < plait_batch_count(batch); i++)
        if (!only_failures || plait_batch_get(batch, i)->state == PLAIT_BATCH_FAILED)
            print_row(plait_batch_get(batch, i));
}

static plait_status print_results(const batching *self) {
    plait_status status = PLAIT_OK;
    if (self->given.options[OPTION_JSON])
        status = print_as_json(self->batch);
    else
        print_table(self->batch, self->given.options[OPTION_QUIET]);
    int failed = count_state(self->batch, PLAIT_BATCH_FAILED);
    if (status != PLAIT_OK || failed == 0)
        return status;
    fflush(stdout);
    return plait_fail(PLAIT_ERROR_DATA, "%d of %d failed", failed, plait_batch_count(self->batch));
}

static plait_status run(const arguments *parsed) {
    batching self = {.given = *parsed};
    plait_status status = load_spec(&self.given, &self.spec);
    if (status == PLAIT_OK)
        status = add_outputs(&self);
    if (status == PLAIT_OK)
        status = read_options(&self);
    if (status == PLAIT_OK)
        status = write_inputs(&self);
    if (status == PLAIT_OK)
        status = print_results(&self);
    plait_batch_release(self.batch);
    plait_device_release(self.plan.device);
    release_open_settings(&self.open);
    plait_spec_release(self.spec);
    return status;
}

static const option options[] = {
    SPEC_OPTION,
    PRESET_OPTION,
    {OPTION_LFP, NULL, "also write each probe's LFP: its LF band, or its wide band at 2.5 kHz"},
    DEVICE_OPTION,
    RAW_OPTION,
    {OPTION_STREAM, "NAME",
     "the streams with these words in their names, such as imec1 or nidq\n"
     "(default: each probe's AP band)"},
    PROBE_OPTION,
    CORRECTION_OPTIONS,
    {OPTION_CONTIGUOUS, NULL, "join a run's files end to end, and filter across the joins"},
    GAP_OPTIONS,
    CHANNELS_OPTION,
    RANGE_OPTIONS,
    {OPTION_DTYPE, "TYPE", "of the outputs, such as int16 or float32"},
    {OPTION_CODEC, "blosc|wavpack", "of a .zarr (default: blosc)"},
    TUNING_OPTIONS,
    {OPTION_DRY_RUN, NULL, "list the outputs, and write nothing"},
    {OPTION_FORCE, NULL, "replace existing outputs; with --resume, only those that do not match"},
    {OPTION_RESUME, NULL, "continue the outputs that were interrupted"},
    {OPTION_QUIET, NULL, "no progress, and only the failures in the table"},
    JSON_OPTION,
    {0},
};

const command batch_command = {
    .name = "batch",
    .operands = "IN... PATTERN [STAGE...]",
    .help = "Process every probe of one or more sessions",
    .details =
        "Each IN is a folder or a file. The files of a run are joined by their sample numbers. "
        "PATTERN names the outputs from {session}, {run}, {gate}, {stream}, {probe} and "
        "{shank}, and its folders are made. With {shank}, each shank goes through the stages "
        "alone. An output that is already there and matches is skipped, and a failure does "
        "not stop the others. A table of the outputs comes at the end.",
    .example = "# The spike band of each shank of each probe, and the LFP, in one read\n"
               "plait batch raw 'out/sh{shank}/{run}.{stream}.bin' highpass:300 shift cmr --lfp",
    .least_operands = 1,
    .most_operands = INT_MAX,
    .options = options,
    .run = run,
};
