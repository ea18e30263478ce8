#include "dsp/iir/stages.h"

#include "base/error.h"
#include "base/number.h"
#include "dsp/iir/filter.h"

static plait_status to_cycles_per_sample(double hertz, const plait_signal *input, double *cycles) {
    double rate = plait_fraction_to_double(input->rate);
    *cycles = hertz / rate;
    if (*cycles >= 0.5)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "%s Hz is not below the Nyquist frequency, %s Hz (half the sample rate)",
                          plait_format_double(hertz).text, plait_format_double(rate / 2).text);
    return PLAIT_OK;
}

static plait_status create_butterworth(plait_band band, const plait_setting *settings,
                                       const plait_signal *input, plait_operator **created) {
    int edges = band == PLAIT_LOWPASS || band == PLAIT_HIGHPASS ? 1 : 2;
    double cycles[2] = {0}, order = settings[edges].number, phase = settings[edges + 1].number;
    for (int i = 0; i < edges; i++)
        PLAIT_TRY(to_cycles_per_sample(settings[i].number, input, &cycles[i]));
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

plait_status plait_lowpass_create(const plait_setting *settings, const plait_signal *input,
                                  plait_operator **created) {
    return create_butterworth(PLAIT_LOWPASS, settings, input, created);
}

plait_status plait_highpass_create(const plait_setting *settings, const plait_signal *input,
                                   plait_operator **created) {
    return create_butterworth(PLAIT_HIGHPASS, settings, input, created);
}

plait_status plait_bandpass_create(const plait_setting *settings, const plait_signal *input,
                                   plait_operator **created) {
    return create_butterworth(PLAIT_BANDPASS, settings, input, created);
}

plait_status plait_bandstop_create(const plait_setting *settings, const plait_signal *input,
                                   plait_operator **created) {
    return create_butterworth(PLAIT_BANDSTOP, settings, input, created);
}

plait_status plait_notch_create(const plait_setting *settings, const plait_signal *input,
                                plait_operator **created) {
    double cycles = 0, quality = settings[1].number, phase = settings[2].number;
    PLAIT_TRY(to_cycles_per_sample(settings[0].number, input, &cycles));
    if (cycles / quality >= 0.5)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "with q=%s the notch is wider than the Nyquist frequency: raise q",
                          plait_format_double(quality).text);
    plait_design design = plait_design_notch(cycles, quality);
    return plait_filter_create(&design, phase == PLAIT_PHASE_CAUSAL, input, created);
}
