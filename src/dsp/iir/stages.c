#include "dsp/iir/stages.h"

#include "base/error.h"
#include "base/number.h"
#include "dsp/iir/filter.h"

static plait_status create_butterworth(plait_band band, const plait_setting *settings,
                                       const plait_signal *input, plait_operator **created) {
    int edges = band == PLAIT_LOWPASS || band == PLAIT_HIGHPASS ? 1 : 2;
    double cycles[2] = {0}, order = settings[edges].number, phase = settings[edges + 1].number;
    for (int i = 0; i < edges; i++)
        PLAIT_TRY(plait_signal_cycles(input, settings[i].number, &cycles[i]));
    if (edges == 2 && cycles[0] >= cycles[1])
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the low cutoff, %s Hz, must be below the high cutoff, %s Hz",
                          plait_format_double(settings[0].number).text,
                          plait_format_double(settings[1].number).text);
    if (order > PLAIT_MAX_SECTIONS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the order is %.0f, and may be at most %d", order,
                          PLAIT_MAX_SECTIONS);
    plait_design design = plait_design_butterworth(band, (int)order, cycles[0], cycles[1]);
    return plait_filter_create(&design, phase == PLAIT_PHASE_CAUSAL, input, created);
}

static plait_status create_lowpass(const plait_setting *settings, const plait_signal *input,
                                   plait_operator **created) {
    return create_butterworth(PLAIT_LOWPASS, settings, input, created);
}

static plait_status create_highpass(const plait_setting *settings, const plait_signal *input,
                                    plait_operator **created) {
    return create_butterworth(PLAIT_HIGHPASS, settings, input, created);
}

static plait_status create_bandpass(const plait_setting *settings, const plait_signal *input,
                                    plait_operator **created) {
    return create_butterworth(PLAIT_BANDPASS, settings, input, created);
}

static plait_status create_bandstop(const plait_setting *settings, const plait_signal *input,
                                    plait_operator **created) {
    return create_butterworth(PLAIT_BANDSTOP, settings, input, created);
}

static plait_status create_notch(const plait_setting *settings, const plait_signal *input,
                                 plait_operator **created) {
    double cycles = 0, quality = settings[1].number, phase = settings[2].number;
    PLAIT_TRY(plait_signal_cycles(input, settings[0].number, &cycles));
    if (cycles / quality >= 0.5)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "with q=%s the notch is wider than the Nyquist frequency: raise q",
                          plait_format_double(quality).text);
    plait_design design = plait_design_notch(cycles, quality);
    return plait_filter_create(&design, phase == PLAIT_PHASE_CAUSAL, input, created);
}

static const plait_stage_parameter cutoff = {"cutoff", PLAIT_TAKES_NUMBER, .required = true,
                                             .help = "the corner, in Hz"};
static const plait_stage_parameter low = {"low", PLAIT_TAKES_NUMBER, .required = true,
                                          .help = "the lower corner, in Hz"};
static const plait_stage_parameter high = {"high", PLAIT_TAKES_NUMBER, .required = true,
                                           .help = "the upper corner, in Hz"};
static const plait_stage_parameter order = {"order", PLAIT_TAKES_COUNT, .default_value = "5",
                                            .help = "of one pass, up to 16"};
static const plait_stage_parameter frequency = {"frequency", PLAIT_TAKES_NUMBER, .required = true,
                                                .help = "the centre, in Hz"};
static const plait_stage_parameter quality = {"q", PLAIT_TAKES_NUMBER, .default_value = "30",
                                              .help = "the centre divided by the width"};

const plait_stage_row plait_lowpass_stage = {
    {"lowpass", "Butterworth low-pass filter", "lowpass:300", 1},
    create_lowpass,
    {&cutoff, &order, &plait_phase_parameter}};

const plait_stage_row plait_highpass_stage = {
    {"highpass", "Butterworth high-pass filter", "highpass:300,phase=causal", 1},
    create_highpass,
    {&cutoff, &order, &plait_phase_parameter}};

const plait_stage_row plait_bandpass_stage = {
    {"bandpass", "Butterworth band-pass filter", "bandpass:300,6000,order=3", 1},
    create_bandpass,
    {&low, &high, &order, &plait_phase_parameter}};

const plait_stage_row plait_bandstop_stage = {
    {"bandstop", "Butterworth band-stop filter", "bandstop:45,55", 1},
    create_bandstop,
    {&low, &high, &order, &plait_phase_parameter}};

const plait_stage_row plait_notch_stage = {
    {"notch", "Second-order notch filter", "notch:50,q=30", 1},
    create_notch,
    {&frequency, &quality, &plait_phase_parameter}};
