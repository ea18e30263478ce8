#include "plan.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

/* Enough to reach a whole chunk on any device. */
enum {
    TUNING_VALUES = 16 << 20
};

static const char *const default_stages[] = {"bandpass:300,6000", "cmr", "whiten", NULL};

/* Runs the start of the plan, which tunes everything that a whole run would. */
static plait_status try_plan(plait_plan *plan) {
    const plait_description *output = plait_plan_describe(plan);
    int channels = plait_description_channels(output);
    plait_range range = {0, TUNING_VALUES / channels};
    if (range.stop > plait_description_frames(output))
        range.stop = plait_description_frames(output);
    void *frames = calloc(TUNING_VALUES, plait_dtype_size(plait_description_dtype(output)));
    plait_status status = frames ? plait_plan_read(plan, range, frames)
                                 : plait_fail(PLAIT_ERROR_MEMORY, "out of memory");
    free(frames);
    if (status == PLAIT_OK)
        fprintf(stderr, "Tuned %s for %d channels\n", plait_plan_summary(plan)->device, channels);
    return status;
}

static plait_status run(const arguments *parsed) {
    planning self = {.first_stage = 1, .usual = default_stages, .fast = true};
    plait_status status = planning_make(parsed, &self);
    if (status == PLAIT_OK)
        status = try_plan(self.plan);
    planning_release(&self);
    return status;
}

static const option options[] = {SPEC_OPTION,        PRESET_OPTION,   DEVICE_OPTION,
                                 THREADS_OPTION,     RAW_OPTION,      STREAM_OPTION,
                                 CORRECTION_OPTIONS, CHANNELS_OPTION, {0}};

const command tune_command = {
    .name = "tune",
    .operands = "[IN [STAGE...]]",
    .help = "Run the autotuner now, so that the first --fast run does not pause for it",
    .details = "It times the candidates for these stages on this shape of recording, and keeps the "
               "fastest in the cache. Without IN it tunes bandpass, cmr and whiten for a "
               "Neuropixels probe.",
    .example = "plait tune raw/rec.ap.bin bandpass:300,6000 cmr whiten\n"
               "plait run raw/rec.ap.bin out/fast.ap.bin bandpass:300,6000 cmr whiten --fast",
    .most_operands = INT_MAX,
    .options = options,
    .run = run,
};
