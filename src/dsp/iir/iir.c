/* Checking a user's filter parameters, and the public functions for IIR design and for frequency
 * responses. */
#include "dsp/iir/design.h"

#include "base/elementary.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "base/number.h"
#include "base/options.h"
#include "dsp/maths/complex.h"
#include "dsp/signal.h"

#include <plait/iir.h>
#include <plait/response.h>

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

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
                "the filter rings for more than double precision can tell: " PLAIT_RINGING_ADVICE);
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
    /* Butterworth sections have low peak gains, and need no balancing. */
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
        design->sections[i] = (plait_biquad){.b0 = rows[0] / a0,
                                             .b1 = rows[1] / a0,
                                             .b2 = rows[2] / a0,
                                             .a1 = rows[4] / a0,
                                             .a2 = rows[5] / a0};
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

static void store_sections(const plait_design *design, double *sections) {
    for (int i = 0; i < design->count; i++, sections += PLAIT_SECTION_VALUES) {
        plait_biquad of = design->sections[i];
        const double row[PLAIT_SECTION_VALUES] = {of.b0, of.b1, of.b2, 1, of.a1, of.a2};
        memcpy(sections, row, sizeof row);
    }
}

plait_status plait_iir_design(plait_iir_band band, int order, const double *corners, double rate,
                              const plait_iir_options *options, double *sections, int *count) {
    if (!corners || !sections || !count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the corners, sections or count are missing");
    plait_iir_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    plait_design design = {0};
    plait_float_mode mode = plait_float_mode_set(plait_float_mode_strict());
    plait_status status = plait_design_request(band, order, corners, rate, &chosen, &design);
    plait_float_mode_set(mode);
    PLAIT_TRY(status);
    store_sections(&design, sections);
    *count = design.count;
    return PLAIT_OK;
}

plait_status plait_iir_design_notch(double frequency, double quality, double rate,
                                    double section[6]) {
    if (!section)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the section is missing");
    plait_design design = {0};
    plait_float_mode mode = plait_float_mode_set(plait_float_mode_strict());
    plait_status status = plait_design_request_notch(frequency, quality, rate, &design);
    plait_float_mode_set(mode);
    PLAIT_TRY(status);
    store_sections(&design, section);
    return PLAIT_OK;
}

/* Evaluates a transfer function at 1/z = `delay`. */
typedef plait_complex transfer_function(const double *values, int64_t count, plait_complex delay);

static plait_complex evaluate_taps(const double *taps, int64_t count, plait_complex delay) {
    plait_complex sum = {0};
    for (int64_t i = count - 1; i >= 0; i--)
        sum = plait_complex_scale(plait_complex_multiply(sum, delay), 1, taps[i]);
    return sum;
}

static plait_complex evaluate_sections(const double *row, int64_t count, plait_complex delay) {
    plait_complex product = {1, 0};
    for (; count > 0; count--, row += PLAIT_SECTION_VALUES)
        product =
            plait_complex_divide(plait_complex_multiply(product, evaluate_taps(row, 3, delay)),
                                 evaluate_taps(row + 3, 3, delay));
    return product;
}

/* Evaluates a transfer function on the unit circle at each frequency, in Hz, and stores pairs of
 * real and imaginary parts in `response`. */
static plait_status evaluate_response(transfer_function *filter, const double *values,
                                      int64_t value_count, double rate, const double *frequencies,
                                      int64_t count, double *response) {
    if (!values || value_count < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the filter is empty");
    if (count < 0 || (count > 0 && (!frequencies || !response)))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the frequencies or the response are missing");
    for (int64_t i = 0; i < count; i++) {
        double angle = 2 * frequencies[i] / rate;
        if (!(rate > 0) || !isfinite(angle))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "the rate must be above 0, and each frequency finite");
        plait_complex value =
            filter(values, value_count, (plait_complex){plait_cos_pi(angle), -plait_sin_pi(angle)});
        response[2 * i] = value.real;
        response[2 * i + 1] = value.imaginary;
    }
    return PLAIT_OK;
}

plait_status plait_response_of_sections(const double *sections, int section_count, double rate,
                                        const double *frequencies, int64_t count,
                                        double *response) {
    return evaluate_response(evaluate_sections, sections, section_count, rate, frequencies, count,
                             response);
}

plait_status plait_response_of_taps(const double *taps, int64_t tap_count, double rate,
                                    const double *frequencies, int64_t count, double *response) {
    return evaluate_response(evaluate_taps, taps, tap_count, rate, frequencies, count, response);
}
