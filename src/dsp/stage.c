#include "dsp/stage.h"

static const char *const phases[] = {
    [PLAIT_PHASE_ZERO] = "zero", [PLAIT_PHASE_CAUSAL] = "causal", NULL};

const plait_stage_parameter plait_phase_parameter = {
    .name = "phase",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "zero",
    .choices = phases,
    .help = "zero (no delay) or causal (never looking ahead)"};
