#include "dsp/pointwise/pointwise.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/number.h"

#include <math.h>

enum {
    MOST_EXPONENT = 48,
    SMALL_FACTOR = -16, /* a factor below 2 to this power raises the exponent */
    SQUARE_LIMIT = 29   /* the square of 2 to this power is beyond the ceiling */
};

/* The output's exponent after scaling. It absorbs the factor's magnitude, so that the stored
 * product neither overflows nor falls below the floor. */
static int choose_exponent(double factor, bool keeps_small, const plait_signal *input) {
    int power = factor != 0 ? ilogb(factor) / 2 * 2 : 0;
    if (power < 0)
        return keeps_small && power < SMALL_FACTOR ? MOST_EXPONENT : input->exponent;
    return (int)plait_max(input->exponent - power, 0);
}

/* Creates the operator for x * factor + addend. Values are stored times 2 to the signal's exponent,
 * so both coefficients are rescaled for the exponent that is chosen for the output. */
static plait_status create_affine(double factor, double addend, bool keeps_small,
                                  const plait_signal *input, plait_operator **created) {
    if (fmax(fabs(factor), fabs(addend)) >= PLAIT_SIGNAL_CEILING)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "its value must be within 2^56 (7e16) of 0");
    if (factor != 0 && plait_signal_round(factor) == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a factor below 2^-56 (1.4e-17) would give zeros");
    int exponent = choose_exponent(factor, keeps_small, input);
    plait_action action = {.code = PLAIT_ACTION_AFFINE,
                           .a = (float)ldexp(factor, exponent - input->exponent),
                           .b = plait_signal_round(ldexp(addend, exponent))};
    PLAIT_TRY(plait_pointwise_create(action, exponent, input, created));
    if (input->peak > 0)
        (*created)->output.peak = keeps_small ? input->peak * fabs(factor) + fabs(addend) : 0;
    /* Values may now be negative, which matters if they are stored in an unsigned type. */
    if (factor < 0 || addend < 0)
        (*created)->output.centred = PLAIT_CENTRED_ANALOGUE;
    return PLAIT_OK;
}

static plait_status create_scale(const plait_setting *settings, const plait_signal *input,
                                 plait_operator **created) {
    return create_affine(settings[0].number, 0, settings[1].number == PLAIT_SMALL_KEEP, input,
                         created);
}

static plait_status create_offset(const plait_setting *settings, const plait_signal *input,
                                  plait_operator **created) {
    return create_affine(1, settings[0].number, true, input, created);
}

static float carry_limit(double limit, int exponent) {
    limit = fmin(fmax(limit, -PLAIT_SIGNAL_CEILING), PLAIT_SIGNAL_CEILING);
    return plait_signal_round(ldexp(limit, exponent));
}

static plait_status create_clamp(const plait_setting *settings, const plait_signal *input,
                                 plait_operator **created) {
    double low = settings[0].number, high = settings[1].number;
    if (low > high)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the low limit, %s, is above the high limit, %s",
                          plait_format_double(low).text, plait_format_double(high).text);
    plait_action action = {.code = PLAIT_ACTION_CLAMP,
                           .a = carry_limit(low, input->exponent),
                           .b = carry_limit(high, input->exponent)};
    PLAIT_TRY(plait_pointwise_create(action, input->exponent, input, created));
    (*created)->output.peak = low > 0 || high < 0 ? 0 : input->peak;
    if (high < 0)
        (*created)->output.centred = PLAIT_CENTRED_ANALOGUE;
    return PLAIT_OK;
}

static plait_status create_rectify(const plait_setting *settings, const plait_signal *input,
                                   plait_operator **created) {
    (void)settings;
    return plait_pointwise_create((plait_action){.code = PLAIT_ACTION_RECTIFY}, input->exponent,
                                  input, created);
}

static plait_status create_square(const plait_setting *settings, const plait_signal *input,
                                  plait_operator **created) {
    int exponent = settings[0].number == PLAIT_SMALL_KEEP ? MOST_EXPONENT : 0;
    plait_action action = {.code = PLAIT_ACTION_SQUARE,
                           .a = ldexpf(1, exponent / 2 - input->exponent),
                           .input_limit = ldexpf(1, SQUARE_LIMIT + input->exponent)};
    PLAIT_TRY(plait_pointwise_create(action, exponent, input, created));
    (*created)->output.peak = exponent > 0 ? input->peak * input->peak : 0;
    return plait_operator_change_units(*created, PLAIT_UNIT_SQUARE);
}

static plait_status create_root(const plait_setting *settings, const plait_signal *input,
                                plait_operator **created) {
    (void)settings;
    plait_action action = {.code = PLAIT_ACTION_ROOT, .a = ldexpf(1, -input->exponent / 2)};
    PLAIT_TRY(plait_pointwise_create(action, 0, input, created));
    (*created)->output.peak = sqrt(input->peak);
    return plait_operator_change_units(*created, PLAIT_UNIT_ROOT);
}

static plait_status create_log(const plait_setting *settings, const plait_signal *input,
                               plait_operator **created) {
    (void)settings;
    plait_action action = {.code = PLAIT_ACTION_LOG, .a = ldexpf(1, -input->exponent)};
    PLAIT_TRY(plait_pointwise_create(action, 0, input, created));
    (*created)->output.peak = 0;
    return plait_operator_change_units(*created, PLAIT_UNIT_LOG);
}

static const plait_stage_parameter factor = {
    .name = "factor", .type = PLAIT_TAKES_REAL, .required = true, .help = "what to multiply by"};
static const plait_stage_parameter addend = {.name = "value",
                                             .type = PLAIT_TAKES_REAL,
                                             .required = true,
                                             .help = "what to add, in each channel's unit"};
static const plait_stage_parameter low = {.name = "low",
                                          .type = PLAIT_TAKES_REAL,
                                          .required = true,
                                          .help = "the least value, in each channel's unit"};
static const plait_stage_parameter high = {.name = "high",
                                           .type = PLAIT_TAKES_REAL,
                                           .required = true,
                                           .help = "the greatest value, in each channel's unit"};

const plait_stage_row plait_scale_stage = {
    .stage = {.name = "scale",
              .help = "Multiply each value by a number",
              .example = "scale:0.5",
              .arithmetic = 1},
    .create = create_scale,
    .parameters = {&factor, &plait_small_parameter},
    .implied = {[1] = "zero"},
};

const plait_stage_row plait_offset_stage = {
    .stage = {.name = "offset",
              .help = "Add a number to each value",
              .example = "offset:-100",
              .arithmetic = 1},
    .create = create_offset,
    .parameters = {&addend},
};

const plait_stage_row plait_clamp_stage = {
    .stage = {.name = "clamp",
              .help = "Keep each value between two limits",
              .example = "clamp:-500,500",
              .arithmetic = 1},
    .create = create_clamp,
    .parameters = {&low, &high},
};

const plait_stage_row plait_rectify_stage = {
    .stage = {.name = "rectify",
              .help = "Take each value's magnitude",
              .example = "rectify",
              .arithmetic = 1},
    .create = create_rectify,
};

const plait_stage_row plait_square_stage = {
    .stage = {.name = "square", .help = "Square each value", .example = "square", .arithmetic = 1},
    .create = create_square,
    .parameters = {&plait_small_parameter},
    .implied = {"zero"},
};

const plait_stage_row plait_root_stage = {
    .stage = {.name = "root",
              .help = "Take each value's square root, or 0 if it is negative",
              .example = "root",
              .arithmetic = 1},
    .create = create_root,
};

const plait_stage_row plait_log_stage = {
    .stage = {.name = "log",
              .help = "Take each value's natural logarithm, or -38.8 if it is not positive",
              .example = "log",
              .arithmetic = 1},
    .create = create_log,
};
