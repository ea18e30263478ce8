#include "pipeline/stages.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/text.h"
#include "dsp/iir/stages.h"
#include "dsp/reference/reference.h"
#include "dsp/whiten/whiten.h"

static const char *const phases[] = {
    [PLAIT_PHASE_ZERO] = "zero", [PLAIT_PHASE_CAUSAL] = "causal", NULL};

static const plait_stage_parameter cutoff = {"cutoff", PLAIT_TAKES_NUMBER, .required = true,
                                             .help = "the corner, in Hz"};
static const plait_stage_parameter low = {"low", PLAIT_TAKES_NUMBER, .required = true,
                                          .help = "the lower corner, in Hz"};
static const plait_stage_parameter high = {"high", PLAIT_TAKES_NUMBER, .required = true,
                                           .help = "the upper corner, in Hz"};
static const plait_stage_parameter order = {"order", PLAIT_TAKES_COUNT, .default_value = "5",
                                            .help = "of one pass, up to 16"};
static const plait_stage_parameter phase = {
    "phase", PLAIT_TAKES_CHOICE, .default_value = "zero", .choices = phases,
    .help = "zero (forward and back) or causal (forward, from rest)"};
static const plait_stage_parameter frequency = {"frequency", PLAIT_TAKES_NUMBER, .required = true,
                                                .help = "the centre, in Hz"};
static const plait_stage_parameter quality = {"q", PLAIT_TAKES_NUMBER, .default_value = "30",
                                              .help = "the centre divided by the width"};
static const plait_stage_parameter matrix = {
    "matrix", PLAIT_TAKES_MATRIX,
    .help = "a .npy or text file with W, for frames x W, in place of a fitted one"};

static const plait_stage_row rows[] = {
    {{"lowpass", "Butterworth low-pass filter", "lowpass:300", 1},
     plait_lowpass_create,
     {&cutoff, &order, &phase}},
    {{"highpass", "Butterworth high-pass filter", "highpass:300,phase=causal", 1},
     plait_highpass_create,
     {&cutoff, &order, &phase}},
    {{"bandpass", "Butterworth band-pass filter", "bandpass:300,6000,order=3", 1},
     plait_bandpass_create,
     {&low, &high, &order, &phase}},
    {{"bandstop", "Butterworth band-stop filter", "bandstop:45,55", 1},
     plait_bandstop_create,
     {&low, &high, &order, &phase}},
    {{"notch", "Second-order notch filter", "notch:50,q=30", 1},
     plait_notch_create,
     {&frequency, &quality, &phase}},
    {{"car", "Subtract each frame's mean over the channels", "car", 1}, plait_car_create, {NULL}},
    {{"cmr", "Subtract each frame's median over the channels", "cmr", 1}, plait_cmr_create, {NULL}},
    {{"whiten", "Decorrelate the channels and give each unit variance (ZCA)", "whiten", 1},
     plait_whiten_create,
     {&matrix}},
};

const plait_stage *plait_stage_get(size_t index) {
    return index < PLAIT_COUNT(rows) ? &rows[index].stage : NULL;
}

const plait_stage_parameter *plait_stage_get_parameter(const plait_stage *stage, size_t index) {
    const plait_stage_row *row = (const plait_stage_row *)stage;
    return row && index < PLAIT_MAX_PARAMETERS ? row->parameters[index] : NULL;
}

int plait_stage_count_parameters(const plait_stage_row *row) {
    int count = 0;
    while (plait_stage_get_parameter(&row->stage, (size_t)count))
        count++;
    return count;
}

static plait_status find_name(const char *what, const char *name, const char *const *names,
                              int count, int *index) {
    plait_suggestion suggestion = {.word = name};
    for (*index = 0; *index < count; ++*index) {
        if (plait_equal_ignoring_case(name, names[*index]))
            return PLAIT_OK;
        plait_suggestion_offer(&suggestion, names[*index]);
    }
    if (suggestion.best)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "unknown %s '%s': did you mean '%s'?", what, name,
                          suggestion.best);
    plait_text list = {0};
    for (int i = 0; i < count; i++)
        plait_text_format(&list, "%s%s", i ? ", " : "use one of ", names[i]);
    plait_fail(PLAIT_ERROR_ARGUMENT, "unknown %s '%s': %s", what, name,
               count ? plait_text_string(&list) : "there are none");
    plait_text_release(&list);
    return PLAIT_ERROR_ARGUMENT;
}

plait_status plait_stage_find(const char *name, const plait_stage_row **row) {
    const char *names[PLAIT_COUNT(rows)];
    for (size_t i = 0; i < PLAIT_COUNT(rows); i++)
        names[i] = rows[i].stage.name;
    int index = 0;
    PLAIT_TRY(find_name("stage", name, names, PLAIT_COUNT(rows), &index));
    *row = &rows[index];
    return PLAIT_OK;
}

plait_status plait_stage_find_parameter(const plait_stage_row *row, const char *name, int *index) {
    const char *names[PLAIT_MAX_PARAMETERS] = {0};
    int count = plait_stage_count_parameters(row);
    for (int i = 0; i < count; i++)
        names[i] = row->parameters[i]->name;
    return find_name("option", name, names, count, index);
}
