#include "command.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Enough to reach a whole chunk on any device. */
enum {
    TRIAL_VALUES = 16 << 20
};

static const char *const main_job[] = {"bandpass:300,6000", "cmr", "whiten", NULL};

static plait_status read_stages(const arguments *parsed, plait_pipeline **pipeline) {
    plait_status status = plait_pipeline_create(pipeline);
    bool given = parsed->operand_count > 1;
    for (int i = 1; i < parsed->operand_count && status == PLAIT_OK; i++)
        status = plait_pipeline_add(*pipeline, parsed->operands[i]);
    for (int i = 0; !given && main_job[i] && status == PLAIT_OK; i++)
        status = plait_pipeline_add(*pipeline, main_job[i]);
    return status;
}

/* Whatever a run would tune, the start of one does. */
static plait_status try_plan(plait_plan *plan) {
    const plait_description *output = plait_plan_describe(plan);
    int channels = plait_description_channels(output);
    plait_range range = {0, TRIAL_VALUES / channels};
    if (range.stop > plait_description_frames(output))
        range.stop = plait_description_frames(output);
    void *frames = calloc(TRIAL_VALUES, plait_dtype_size(plait_description_dtype(output)));
    plait_status status = frames ? plait_plan_read(plan, range, frames)
                                 : plait_fail(PLAIT_ERROR_MEMORY, "out of memory");
    free(frames);
    if (status == PLAIT_OK)
        fprintf(stderr, "Tuned %s for %d channels\n", plait_plan_summary(plan)->device, channels);
    return status;
}

static plait_status run(const arguments *parsed) {
    progress shown = {0};
    plait_plan_options options = *PLAIT_PLAN_OPTIONS(.fast = true);
    plait_pipeline *pipeline = NULL;
    plait_recording *input = NULL;
    plait_plan *plan = NULL;
    plait_status status = read_stages(parsed, &pipeline);
    if (status == PLAIT_OK)
        status = parsed->operand_count > 0 ? open_input(parsed, progress_observer(&shown), &input)
                                           : plait_recording_synthesize(NULL, &input);
    if (status == PLAIT_OK)
        status = open_device(parsed, &options.device);
    if (status == PLAIT_OK)
        status = plait_plan_create(pipeline, input, &options, &plan);
    if (status == PLAIT_OK)
        status = try_plan(plan);
    plait_plan_release(plan);
    plait_device_release(options.device);
    plait_recording_release(input);
    plait_pipeline_release(pipeline);
    return status;
}

static const option options[] = {DEVICE_OPTION, THREADS_OPTION,  RAW_OPTION,
                                 STREAM_OPTION, CHANNELS_OPTION, {0}};

const command tune_command = {
    .name = "tune",
    .operands = "[IN [STAGE...]]",
    .help = "Make now the choices that the first run with --fast would stop to make",
    .example = "plait tune rec.ap.bin bandpass:300,6000 cmr whiten",
    .most_operands = INT_MAX,
    .options = options,
    .run = run,
};
