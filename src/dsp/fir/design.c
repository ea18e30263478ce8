/* FIR design by the window method: SciPy's firwin, and MNE's band filters. */
#include "dsp/fir/filter.h"

#include "base/elementary.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/options.h"
#include "dsp/signal.h"

#include <plait/fir.h>

#include <inttypes.h>
#include <math.h>
#include <string.h>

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

enum {
    MOST_BETA = 100
};

static plait_status check_band(double rate, double low, double high) {
    if (!(rate > 0 && isfinite(rate) && low >= 0 && high >= 0))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the rate and the frequencies must be above zero");
    if (low == high)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "give low=HZ for a high-pass filter, high=HZ for a low-pass one, or two "
                          "that differ for a band");
    return plait_hertz_to_cycles(fmax(low, high), rate, &(double){0});
}

static bool passes_nyquist(double low, double high) {
    return high == 0 || low > high;
}

static plait_status check_window(plait_fir_window window, double beta) {
    if ((unsigned)window > PLAIT_FIR_KAISER)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "there is no window %d", (int)window);
    if (window != PLAIT_FIR_KAISER && beta != 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "beta goes with window=kaiser alone");
    if (window == PLAIT_FIR_KAISER && !(beta > 0 && beta <= MOST_BETA))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the Kaiser window needs a beta above 0 and at most %d, such as beta=8",
                          MOST_BETA);
    return PLAIT_OK;
}

/* Checks the arguments of plait_firwin_design, and samples its windowed sinc. A symmetric filter of
 * even length has no gain at the Nyquist frequency, so a band that includes it needs an odd
 * length. */
static plait_status design_window(double rate, const plait_firwin_options *options, double *taps,
                                  int64_t length) {
    PLAIT_TRY(check_band(rate, options->low, options->high));
    PLAIT_TRY(check_window(options->window, options->beta));
    if (!taps || length < 1 || length > PLAIT_MAX_TAPS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a filter needs room for 1 to %d taps",
                          PLAIT_MAX_TAPS);
    if (length % 2 == 0 && passes_nyquist(options->low, options->high))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a high-pass or band-stop filter needs an odd length, not %" PRId64,
                          length);
    plait_sinc sinc = {.low = options->low / (rate / 2),
                       .high = options->high == 0 ? 1 : options->high / (rate / 2),
                       .window = options->window,
                       .beta = options->beta};
    return plait_sinc_centre(sinc, taps, length);
}

plait_status plait_firwin_design(double rate, const plait_firwin_options *options, double *taps,
                                 int64_t length) {
    plait_firwin_options known = {.size = sizeof known};
    PLAIT_TRY(plait_options_read(&known, sizeof known, options));
    plait_float_mode mode = plait_float_mode_set(plait_float_mode_strict());
    plait_status status = design_window(rate, &known, taps, length);
    plait_float_mode_set(mode);
    return status;
}

/* The low-pass filter that makes one side of a band. Frequencies are in Hz. */
typedef struct slope {
    double from, to; /* both 0 if the band has no such side */
    double sign;
    double length; /* before it is rounded */
} slope;

/* A transition of w cycles per sample takes this many taps, divided by w. */
static const double length_factors[] = {
    [PLAIT_FIR_HAMMING] = 3.3, [PLAIT_FIR_HANN] = 3.1, [PLAIT_FIR_BLACKMAN] = 5};

static double automatic_transition(double edge, double room) {
    return fmin(fmax(edge / 4, 2), room);
}

/* `sign` is -1 for the side below `edge`, and 1 for the side above it. */
static plait_status find_slope(double rate, plait_fir_window window, double edge, double width,
                               double sign, slope *found) {
    const char *name = sign < 0 ? "low" : "high";
    double room = sign < 0 ? edge : rate / 2 - edge;
    *found = (slope){0};
    if (edge == 0 && width != 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s_transition needs %s=HZ", name, name);
    if (edge == 0)
        return PLAIT_OK;
    if (!(width >= 0 && width <= room))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s_transition has room for at most %s Hz", name,
                          plait_format_double(room).text);
    width = width == 0 ? automatic_transition(edge, room) : width;
    *found = (slope){.from = edge,
                     .to = edge + sign * width,
                     .sign = sign,
                     .length = length_factors[window] / width * rate};
    if (found->length > PLAIT_MAX_TAPS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a transition of %s Hz takes more than %d taps: lower the rate first, "
                          "or use a recursive filter",
                          plait_format_double(width).text, PLAIT_MAX_TAPS);
    return PLAIT_OK;
}

static plait_status find_slopes(double rate, const plait_firband_options *band, slope slopes[2]) {
    PLAIT_TRY(check_band(rate, band->low, band->high));
    if ((unsigned)band->window > PLAIT_FIR_BLACKMAN)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the window must be hamming, hann or blackman");
    PLAIT_TRY(find_slope(rate, band->window, band->high, band->high_transition, 1, &slopes[0]));
    PLAIT_TRY(find_slope(rate, band->window, band->low, band->low_transition, -1, &slopes[1]));
    if (band->high > 0 && band->low > band->high && slopes[0].to > slopes[1].to)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the transitions overlap in the stop band from %s to %s Hz: give a "
                          "narrower low_transition and high_transition",
                          plait_format_double(band->high).text,
                          plait_format_double(band->low).text);
    return PLAIT_OK;
}

/* Adds or subtracts one side's low-pass filter, centred in `taps`. Its cutoff is the middle of the
 * transition, and it has only as many taps as that transition's width needs. */
static plait_status add_slope(double rate, plait_fir_window window, slope side, double *taps,
                              int64_t length) {
    /* The width is found from its ends, as MNE does, so that a tie is rounded the same way. */
    double from = side.from / (rate / 2), to = side.to / (rate / 2);
    double needed = rint(length_factors[window] / (fabs(to - from) / 2));
    int64_t count = (int64_t)fmin(needed, (double)length) | 1;
    double *lowpass = plait_allocate((size_t)count, sizeof *lowpass);
    if (!lowpass)
        return PLAIT_ERROR_MEMORY;
    plait_sinc sinc = {.high = (from + to) / 2, .window = window};
    plait_status status = plait_sinc_centre(sinc, lowpass, count);
    for (int64_t i = 0; i < count; i++)
        taps[(length - count) / 2 + i] += side.sign * lowpass[i];
    plait_free(lowpass);
    return status;
}

/* Designs a band filter as MNE does: a unit impulse if the Nyquist frequency passes, plus the
 * low-pass filter of the high edge, minus that of the low edge. If `taps` is NULL, it only finds
 * the length. */
static plait_status design_band(double rate, const plait_firband_options *band, double *taps,
                                int64_t capacity, int64_t *length) {
    slope slopes[2];
    PLAIT_TRY(find_slopes(rate, band, slopes));
    if (!length)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the place for the length is NULL");
    *length = (int64_t)ceil(fmax(slopes[0].length, slopes[1].length)) | 1;
    if (!taps)
        return PLAIT_OK;
    if (*length > capacity)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the filter has %" PRId64 " taps, and there is room for %" PRId64,
                          *length, capacity);
    memset(taps, 0, (size_t)*length * sizeof *taps);
    taps[*length / 2] = passes_nyquist(band->low, band->high);
    for (int i = 0; i < 2; i++)
        if (slopes[i].from != 0)
            PLAIT_TRY(add_slope(rate, band->window, slopes[i], taps, *length));
    return PLAIT_OK;
}

plait_status plait_firband_design(double rate, const plait_firband_options *options, double *taps,
                                  int64_t capacity, int64_t *length) {
    plait_firband_options known = {.size = sizeof known};
    PLAIT_TRY(plait_options_read(&known, sizeof known, options));
    plait_float_mode mode = plait_float_mode_set(plait_float_mode_strict());
    plait_status status = design_band(rate, &known, taps, capacity, length);
    plait_float_mode_set(mode);
    return status;
}
