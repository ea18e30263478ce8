#include "write.h"

#include "print.h"

#include <stdio.h>

static plait_status read_options(const arguments *parsed, plait_synth_options *options) {
    int64_t channels = 0, seed = 0;
    plait_status status =
        arguments_integer(parsed, OPTION_CHANNELS, 1, PLAIT_MAX_CHANNELS - 1, &channels);
    if (status == PLAIT_OK)
        status = arguments_integer(parsed, OPTION_SEED, 0, INT64_MAX, &seed);
    if (status != PLAIT_OK)
        return status;
    const char *given = parsed->options[OPTION_SECONDS];
    if (given && plait_fraction_parse(given, &options->seconds) != PLAIT_OK)
        return plait_fail(PLAIT_ERROR_ARGUMENT, "--seconds: %s", plait_last_error());
    options->channels = (int)channels;
    options->seed = (uint64_t)seed;
    return PLAIT_OK;
}

plait_status synthesize(const arguments *parsed, plait_fraction seconds,
                        plait_recording **recording) {
    plait_synth_options *options = PLAIT_SYNTH_OPTIONS(.seconds = seconds);
    plait_status status = read_options(parsed, options);
    return status == PLAIT_OK ? plait_recording_synthesize(options, recording) : status;
}

/* --session: writes a synthetic run folder of two probes and an NI card. With --json, it prints the
 * ground truth of their clocks and stimuli. */
static plait_status write_session(const arguments *parsed) {
    if (parsed->options[OPTION_FORCE])
        return plait_fail(PLAIT_ERROR_ARGUMENT,
                          "--force does not replace a session's folder: give a new name");
    progress shown = {0};
    char *truth = NULL;
    plait_synth_options *options = PLAIT_SYNTH_OPTIONS(.observer = progress_observer(&shown));
    plait_status status = read_options(parsed, options);
    progress_start(&shown, !parsed->options[OPTION_QUIET], 0);
    progress_catch_signals();
    if (status == PLAIT_OK)
        status = plait_session_synthesize(parsed->operands[0], options, &truth);
    progress_erase(&shown);
    if (status == PLAIT_OK && parsed->options[OPTION_JSON])
        puts(truth);
    else if (status == PLAIT_OK && !parsed->options[OPTION_QUIET])
        fprintf(stderr,
                "Wrote imec0, imec1 and nidq to %s; its truth.json has the clocks and stimuli\n",
                say_printable(parsed->operands[0]));
    plait_json_release(truth);
    return status;
}

/* Writes a synthetic recording through an empty pipeline, so that it takes the same path to disk as
 * any other output. */
static plait_status run(const arguments *parsed) {
    if (parsed->options[OPTION_SESSION])
        return write_session(parsed);
    progress shown = {0};
    plait_recording *recording = NULL;
    plait_pipeline *nothing = NULL;
    plait_plan *plan = NULL;
    plait_status status = synthesize(parsed, (plait_fraction){0}, &recording);
    if (status == PLAIT_OK)
        status = plait_pipeline_create(&nothing);
    if (status == PLAIT_OK)
        status = plait_plan_create(
            nothing, recording, PLAIT_PLAN_OPTIONS(.observer = progress_observer(&shown)), &plan);
    if (status == PLAIT_OK) {
        plait_range whole = {0, plait_description_frames(plait_plan_describe(plan))};
        status = write_outputs(
            parsed,
            &(outputs){.count = 1, .plans = {plan}, .paths = {parsed->operands[0]}, .input = whole},
            &shown);
    }
    plait_plan_release(plan);
    plait_pipeline_release(nothing);
    plait_recording_release(recording);
    return status;
}

static const option options[] = {
    ELECTRODES_OPTION,
    {OPTION_SECONDS, "S", "the length, at 30 kHz (default: 10)"},
    {OPTION_SEED, "N", "the same seed gives the same bytes (default: 0)"},
    {OPTION_SESSION, NULL,
     "make OUT a run folder: two probes and an NI card on drifting clocks,\n"
     "with a sync wave, stimuli and gaps, which its truth.json lists"},
    FORCE_OPTION,
    QUIET_OPTION,
    JSON_OPTION,
    {0},
};

const command synth_command = {
    .name = "synth",
    .operands = "OUT",
    .help = "Make a SpikeGLX recording with spikes, drift, hum and bad channels",
    .example = "plait synth short.ap.bin --channels 32 --seconds 2\n"
               "plait synth short_g0 --session --channels 32 --seconds 2",
    .least_operands = 1,
    .most_operands = 1,
    .options = options,
    .run = run,
};
