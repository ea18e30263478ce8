#include "dsp/iir/filter.h"

#include "base/error.h"
#include "dsp/iir/design.h"

#include <inttypes.h>

static plait_status create_filter(const plait_design *design, plait_filter_mode mode,
                                  const plait_signal *input, plait_operator **created) {
    PLAIT_TRY(plait_filter_create(design, mode, input, created));
    return plait_operator_mark_filtered(*created);
}

enum {
    INITIAL_STEADY,
    INITIAL_REST
};

static plait_filter_mode read_mode(const plait_setting *phase, const plait_setting *initial) {
    if (phase->number != PLAIT_PHASE_CAUSAL)
        return PLAIT_FILTER_ZERO_PHASE;
    return initial->number == INITIAL_REST ? PLAIT_FILTER_FROM_REST : PLAIT_FILTER_FROM_STEADY;
}

static plait_status create_band(plait_iir_band band, const plait_setting *settings,
                                const plait_signal *input, plait_operator **created) {
    const double corners[2] = {settings[0].number, settings[1].number};
    const plait_setting *rest = settings + plait_band_corners(band);
    plait_iir_options options = {.family = (plait_iir_family)rest[2].number,
                                 .ripple = rest[3].number,
                                 .attenuation = rest[4].number};
    plait_design design = {0};
    PLAIT_TRY(plait_design_request(band, rest[0].number, corners,
                                   plait_fraction_to_double(input->rate), &options, &design));
    return create_filter(&design, read_mode(&rest[1], &rest[5]), input, created);
}

static plait_status create_lowpass(const plait_setting *settings, const plait_signal *input,
                                   plait_operator **created) {
    return create_band(PLAIT_IIR_LOWPASS, settings, input, created);
}

static plait_status create_highpass(const plait_setting *settings, const plait_signal *input,
                                    plait_operator **created) {
    return create_band(PLAIT_IIR_HIGHPASS, settings, input, created);
}

static plait_status create_bandpass(const plait_setting *settings, const plait_signal *input,
                                    plait_operator **created) {
    return create_band(PLAIT_IIR_BANDPASS, settings, input, created);
}

static plait_status create_bandstop(const plait_setting *settings, const plait_signal *input,
                                    plait_operator **created) {
    return create_band(PLAIT_IIR_BANDSTOP, settings, input, created);
}

static plait_status create_notch(const plait_setting *settings, const plait_signal *input,
                                 plait_operator **created) {
    double frequency = settings[0].number, quality = settings[1].number;
    double rate = plait_fraction_to_double(input->rate);
    plait_design design = {0}, harmonic = {0};
    PLAIT_TRY(plait_design_request_notch(frequency, quality, rate, &design));
    /* Q grows with the frequency, so that every notch is as wide as the first. */
    for (int k = 2; k <= settings[4].number && k * frequency < rate / 2; k++) {
        if (k > PLAIT_MAX_SECTIONS)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "more than %d harmonics lie below the Nyquist frequency: ask for "
                              "fewer",
                              PLAIT_MAX_SECTIONS);
        PLAIT_TRY(plait_design_request_notch(k * frequency, k * quality, rate, &harmonic));
        design.sections[design.count++] = harmonic.sections[0];
    }
    return create_filter(&design, read_mode(&settings[2], &settings[3]), input, created);
}

/* Creates a filter from the user's second-order sections, after checking that their peak gain
 * cannot overflow float32. A zero-phase filter runs twice, so its gain is squared. */
static plait_status create_sos(const plait_setting *settings, const plait_signal *input,
                               plait_operator **created) {
    const plait_setting *given = &settings[0];
    int64_t values = given->rows * given->columns;
    bool flat = given->rows == 1 || given->columns == 1;
    if (flat ? values % PLAIT_SECTION_VALUES != 0 : given->columns != PLAIT_SECTION_VALUES)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the sections are %" PRId64 " x %" PRId64
                          ", and each section needs six: b0, b1, b2, a0, a1, a2",
                          given->rows, given->columns);
    plait_design design = {0};
    PLAIT_TRY(plait_design_request_sections(given->values, values / PLAIT_SECTION_VALUES, &design));
    bool causal = settings[1].number == PLAIT_PHASE_CAUSAL;
    double peak = plait_design_peak(&design);
    plait_signal grown = *input;
    PLAIT_TRY(plait_signal_grow(&grown, causal ? peak : peak * peak));
    return create_filter(&design, read_mode(&settings[1], &settings[2]), &grown, created);
}

static const plait_stage_parameter cutoff = {
    .name = "cutoff", .type = PLAIT_TAKES_POSITIVE, .required = true, .help = "the corner, in Hz"};
static const plait_stage_parameter low = {.name = "low",
                                          .type = PLAIT_TAKES_POSITIVE,
                                          .required = true,
                                          .help = "the lower corner, in Hz"};
static const plait_stage_parameter high = {.name = "high",
                                           .type = PLAIT_TAKES_POSITIVE,
                                           .required = true,
                                           .help = "the upper corner, in Hz"};
static const plait_stage_parameter order = {.name = "order",
                                            .type = PLAIT_TAKES_COUNT,
                                            .default_value = "5",
                                            .help = "of one pass, up to 16"};
static const plait_stage_parameter design = {.name = "design",
                                             .type = PLAIT_TAKES_CHOICE,
                                             .default_value = "butter",
                                             .choices = plait_iir_family_names,
                                             .help = "butter, cheby1, cheby2, ellip or bessel"};
static const plait_stage_parameter ripple = {.name = "ripple",
                                             .type = PLAIT_TAKES_POSITIVE,
                                             .help = "in the pass band, in dB: cheby1 and ellip"};
static const plait_stage_parameter attenuation = {.name = "attenuation",
                                                  .type = PLAIT_TAKES_POSITIVE,
                                                  .help =
                                                      "in the stop band, in dB: cheby2 and ellip"};
static const plait_stage_parameter sections = {
    .name = "sections",
    .type = PLAIT_TAKES_ARRAY,
    .required = true,
    .help = "b0, b1, b2, a0, a1 and a2 of each of up to 16 sections"};
static const plait_stage_parameter frequency = {.name = "frequency",
                                                .type = PLAIT_TAKES_POSITIVE,
                                                .required = true,
                                                .help = "the centre, in Hz"};
static const plait_stage_parameter quality = {.name = "q",
                                              .type = PLAIT_TAKES_POSITIVE,
                                              .default_value = "30",
                                              .help = "the centre divided by the width"};
static const plait_stage_parameter harmonics = {
    .name = "harmonics",
    .type = PLAIT_TAKES_COUNT,
    .default_value = "1",
    .help = "remove this many multiples of the frequency, itself included"};
static const char *const initial_names[] = {
    [INITIAL_STEADY] = "steady", [INITIAL_REST] = "rest", NULL};
static const plait_stage_parameter initial = {
    .name = "initial",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "steady",
    .choices = initial_names,
    .help = "how a causal filter starts: steady (settled on the first sample) or rest"};

const plait_stage_row plait_lowpass_stage = {
    .stage = {.name = "lowpass",
              .help = "Recursive low-pass filter",
              .example = "lowpass:300",
              .arithmetic = 1},
    .create = create_lowpass,
    .parameters = {&cutoff, &order, &plait_phase_parameter, &design, &ripple, &attenuation,
                   &initial},
    .implied = {[6] = "rest"},
};

const plait_stage_row plait_highpass_stage = {
    .stage = {.name = "highpass",
              .help = "Recursive high-pass filter",
              .example = "highpass:300,phase=causal",
              .arithmetic = 1},
    .create = create_highpass,
    .parameters = {&cutoff, &order, &plait_phase_parameter, &design, &ripple, &attenuation,
                   &initial},
    .implied = {[6] = "rest"},
};

const plait_stage_row plait_bandpass_stage = {
    .stage = {.name = "bandpass",
              .help = "Recursive band-pass filter",
              .example = "bandpass:300,6000,order=3",
              .arithmetic = 1},
    .create = create_bandpass,
    .parameters = {&low, &high, &order, &plait_phase_parameter, &design, &ripple, &attenuation,
                   &initial},
    .implied = {[7] = "rest"},
};

const plait_stage_row plait_bandstop_stage = {
    .stage = {.name = "bandstop",
              .help = "Recursive band-stop filter",
              .example = "bandstop:45,55",
              .arithmetic = 1},
    .create = create_bandstop,
    .parameters = {&low, &high, &order, &plait_phase_parameter, &design, &ripple, &attenuation,
                   &initial},
    .implied = {[7] = "rest"},
};

const plait_stage_row plait_notch_stage = {
    .stage = {.name = "notch",
              .help = "Second-order notch filter, for a frequency and its harmonics",
              .example = "notch:50,q=30",
              .arithmetic = 1},
    .create = create_notch,
    .parameters = {&frequency, &quality, &plait_phase_parameter, &initial, &harmonics},
    .implied = {[3] = "rest"},
};

const plait_stage_row plait_sos_stage = {
    .stage = {.name = "sos",
              .help = "Recursive filter from given second-order sections",
              .example = "sos:0.1,0,0,1,-0.9,0",
              .arithmetic = 1},
    .create = create_sos,
    .parameters = {&sections, &plait_phase_parameter, &initial},
    .implied = {[2] = "rest"},
};
