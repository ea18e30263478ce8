#include "dsp/stage.h"

#include <plait/events.h>

#include <math.h>
#include <string.h>

static const char *const phases[] = {
    [PLAIT_PHASE_ZERO] = "zero", [PLAIT_PHASE_CAUSAL] = "causal", NULL};

const plait_stage_parameter plait_phase_parameter = {
    .name = "phase",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "zero",
    .choices = phases,
    .help = "zero (no delay) or causal (never looking ahead)"};

const plait_stage_parameter plait_event_unit_parameter = {
    .name = "unit",
    .type = PLAIT_TAKES_CHOICE,
    .choices = (const char *const[]){"samples", "seconds", "either", NULL},
    .help =
        "of the events: samples, unless their file says seconds; either is seconds if they fit"};

double plait_setting_count_samples(const plait_setting *duration, const plait_signal *signal) {
    double scale = duration->in_seconds ? plait_fraction_to_double(signal->rate) : 1;
    return round(duration->number * scale);
}

plait_status plait_setting_to_samples(const plait_setting *events, const plait_setting *unit,
                                      const plait_signal *input, double *samples) {
    int64_t count = events->rows * events->columns;
    plait_event_unit chosen =
        unit->present ? (plait_event_unit)unit->number : PLAIT_EVENTS_IN_SAMPLES;
    bool in_seconds = chosen != PLAIT_EVENTS_IN_SAMPLES;
    plait_events *timing = NULL;
    plait_status status = plait_events_create(input->description, &timing);
    for (int64_t i = 0; i < count && in_seconds && status == PLAIT_OK; i++) {
        plait_marker marker = {.seconds = events->values[i]};
        status = plait_events_locate(timing, &marker);
        samples[i] = (double)marker.sample;
        in_seconds = chosen == PLAIT_EVENTS_IN_SECONDS || marker.sample < input->frames;
    }
    plait_events_release(timing);
    if (!in_seconds)
        memcpy(samples, events->values, (size_t)count * sizeof *samples);
    return status;
}
