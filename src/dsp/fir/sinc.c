#include "dsp/fir/sinc.h"

#include "base/elementary.h"
#include "base/error.h"

#include <inttypes.h>
#include <math.h>

/* `place` runs from -1 to 1. A Kaiser window is not scaled to 1 in the middle. */
static double window_at(const plait_sinc *sinc, double place) {
    static const double cosines[][4] = {
        [PLAIT_FIR_HAMMING] = {0.54, 0.46},
        [PLAIT_FIR_HANN] = {0.5, 0.5},
        [PLAIT_FIR_BLACKMAN] = {0.42, 0.5, 0.08},
        [PLAIT_FIR_BLACKMANHARRIS] = {0.35875, 0.48829, 0.14128, 0.01168},
        [PLAIT_FIR_BOXCAR] = {1},
    };
    if (sinc->window == PLAIT_FIR_KAISER)
        return plait_bessel_i0(sinc->beta * sqrt(1 - place * place));
    if (sinc->window == PLAIT_FIR_BARTLETT)
        return 1 - fabs(place);
    double sum = 0;
    for (int k = 0; k < 4 && cosines[sinc->window][k] != 0; k++)
        sum += cosines[sinc->window][k] * plait_cos_pi(k * place);
    return sum;
}

static double ideal_lowpass(double cutoff, double time) {
    return time == 0 ? cutoff : plait_sin_pi(cutoff * time) / (PLAIT_PI * time);
}

static double ideal_at(const plait_sinc *sinc, double time) {
    double band = ideal_lowpass(sinc->high, time) - ideal_lowpass(sinc->low, time);
    return sinc->low > sinc->high ? band + ideal_lowpass(1, time) : band;
}

static double frequency_of_unit_gain(const plait_sinc *sinc) {
    if (sinc->low == 0 || sinc->low > sinc->high)
        return 0;
    return sinc->high == 1 ? 1 : (sinc->low + sinc->high) / 2;
}

plait_status plait_sinc_sample(const plait_sinc *sinc, double first, double *taps, int64_t length) {
    double frequency = frequency_of_unit_gain(sinc), gain = 0;
    for (int64_t i = 0; i < length; i++) {
        double time = first + (double)i;
        taps[i] = ideal_at(sinc, time) * window_at(sinc, time == 0 ? 0 : time / sinc->reach);
        gain += taps[i] * plait_cos_pi(frequency * time);
    }
    if (fabs(gain) < 1e-12)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "%" PRId64 " taps pass nothing of this band: use more", length);
    for (int64_t i = 0; i < length; i++)
        taps[i] /= gain;
    return PLAIT_OK;
}

plait_status plait_sinc_centre(plait_sinc sinc, double *taps, int64_t length) {
    sinc.reach = (double)(length - 1) / 2;
    return plait_sinc_sample(&sinc, -sinc.reach, taps, length);
}
