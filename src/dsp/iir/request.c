#include "dsp/iir/request.h"

#include "base/error.h"
#include "base/number.h"
#include "dsp/iir/balance.h"
#include "dsp/signal.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>

const char *const plait_iir_family_names[] = {
    [PLAIT_IIR_BUTTERWORTH] = "butter", [PLAIT_IIR_CHEBYSHEV_1] = "cheby1",
    [PLAIT_IIR_CHEBYSHEV_2] = "cheby2", [PLAIT_IIR_ELLIPTIC] = "ellip",
    [PLAIT_IIR_BESSEL] = "bessel",      NULL};

static plait_status check_frequency(double hertz, double rate, double *cycles) {
    if (!(hertz > 0 && rate > 0 && isfinite(rate)))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "frequencies and the rate must be above 0");
    return plait_hertz_to_cycles(hertz, rate, cycles);
}

static plait_status check_decibels(const char *name, double value, bool needed,
                                   plait_iir_family family) {
    if (!needed && value != 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "design=%s takes no %s",
                          plait_iir_family_names[family], name);
    if (needed && !(value >= 1e-6 && value <= 300))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "design=%s needs %s=, from 0.000001 to 300 dB",
                          plait_iir_family_names[family], name);
    return PLAIT_OK;
}

static plait_status check_options(const plait_iir_options *options) {
    plait_iir_family family = options->family;
    if ((unsigned)family > PLAIT_IIR_BESSEL)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "there is no filter family %d", (int)family);
    bool elliptic = family == PLAIT_IIR_ELLIPTIC;
    PLAIT_TRY(check_decibels("ripple", options->ripple, elliptic || family == PLAIT_IIR_CHEBYSHEV_1,
                             family));
    PLAIT_TRY(check_decibels("attenuation", options->attenuation,
                             elliptic || family == PLAIT_IIR_CHEBYSHEV_2, family));
    if (elliptic && options->attenuation <= options->ripple)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the attenuation must be above the ripple");
    return PLAIT_OK;
}

static plait_status check_designed(const plait_design *design) {
    for (int i = 0; i < design->count; i++)
        if (!plait_biquad_is_stable(design->sections[i]))
            return PLAIT_FAIL(
                PLAIT_ERROR_ARGUMENT,
                "the filter rings for more than double precision can tell: " PLAIT_RING_ADVICE);
    return PLAIT_OK;
}

plait_status plait_design_request(plait_iir_band band, double order, const double *corners,
                                  double rate, const plait_iir_options *options,
                                  plait_design *design) {
    if ((unsigned)band > PLAIT_IIR_BANDSTOP)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "there is no kind of band %d", (int)band);
    double cycles[2] = {0};
    for (int i = 0; i < plait_band_corners(band); i++)
        PLAIT_TRY(check_frequency(corners[i], rate, &cycles[i]));
    if (plait_band_corners(band) == 2 && cycles[0] >= cycles[1])
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT, "the low cutoff, %s Hz, must be below the high cutoff, %s Hz",
            plait_format_double(corners[0]).text, plait_format_double(corners[1]).text);
    if (order < 1 || order > PLAIT_MAX_ORDER)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the order is %.0f, and may be at %s %d", order,
                          order < 1 ? "least" : "most", order < 1 ? 1 : PLAIT_MAX_ORDER);
    PLAIT_TRY(check_options(options));
    plait_prototype prototype = plait_prototype_make((int)order, options);
    *design = plait_design_band(band, &prototype, cycles[0], cycles[1]);
    PLAIT_TRY(check_designed(design));
    /* Butterworth's sections are mild enough to stay as they come. */
    if (options->family != PLAIT_IIR_BUTTERWORTH)
        plait_design_balance(design);
    return PLAIT_OK;
}

plait_status plait_design_request_notch(double frequency, double quality, double rate,
                                        plait_design *design) {
    double cycles = 0;
    PLAIT_TRY(check_frequency(frequency, rate, &cycles));
    if (!(quality > 2 * cycles))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "with q=%s the notch is wider than the Nyquist frequency: raise q",
                          plait_format_double(quality).text);
    *design = plait_design_notch(cycles, quality);
    return check_designed(design);
}

plait_status plait_design_request_sections(const double *rows, int64_t count,
                                           plait_design *design) {
    if (count > PLAIT_MAX_SECTIONS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "there are %" PRId64 " sections, and a stage takes at most %d", count,
                          PLAIT_MAX_SECTIONS);
    design->count = (int)count;
    for (int i = 0; i < design->count; i++, rows += PLAIT_SECTION_VALUES) {
        double a0 = rows[3];
        if (a0 == 0)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "section %d has 0 for a0, its fourth value", i);
        design->sections[i] =
            (plait_biquad){rows[0] / a0, rows[1] / a0, rows[2] / a0, rows[4] / a0, rows[5] / a0};
        if (!plait_biquad_is_stable(design->sections[i]))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "section %d is unstable: its poles must lie inside the unit circle",
                              i);
    }
    plait_design_balance(design);
    for (const plait_biquad *each = design->sections; each < design->sections + count; each++)
        if (!(fabs(each->b0) + fabs(each->b1) + fabs(each->b2) < FLT_MAX))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the sections' gain would overflow float32");
    return PLAIT_OK;
}
