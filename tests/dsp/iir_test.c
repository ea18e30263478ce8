/* The public designs and responses, against what defines each family. The tests in Python compare
 * the stages that are made from them with SciPy. */
#include <plait/iir.h>
#include <plait/response.h>

#include "support/check.h"

#include <complex.h>
#include <math.h>

enum {
    RATE = 30000,
    POINTS = 3001
};

static const double corners[2] = {2000, 6000};

/* The prototype's frequency that the band and the bilinear transform take to this one. */
static double to_prototype(plait_iir_band band, double hertz) {
    double at = tan(M_PI * hertz / RATE), low = tan(M_PI * corners[0] / RATE);
    double high = tan(M_PI * corners[1] / RATE);
    double passing = band <= PLAIT_IIR_HIGHPASS ? at / low : (at - low * high / at) / (high - low);
    return band == PLAIT_IIR_LOWPASS || band == PLAIT_IIR_BANDPASS ? passing : -1 / passing;
}

static double chebyshev(int order, double x) {
    return fabs(x) <= 1 ? cos(order * acos(fabs(x))) : cosh(order * acosh(fabs(x)));
}

static double bessel_gain(int order, double x) {
    double terms[17] = {0};
    for (int k = 0; k <= order; k++)
        terms[k] =
            tgamma(2 * order - k + 1) / ldexp(tgamma(k + 1) * tgamma(order - k + 1), order - k);
    double complex sum = 0;
    for (int k = order; k >= 0; k--)
        sum = sum * I * x * pow(terms[0], 1.0 / order) + terms[k];
    return terms[0] / cabs(sum);
}

static double defined_gain(const plait_iir_options *options, int order, double x) {
    if (options->family == PLAIT_IIR_BESSEL)
        return bessel_gain(order, x);
    double loss = pow(x, order);
    if (options->family == PLAIT_IIR_CHEBYSHEV_1)
        loss = sqrt(pow(10, options->ripple / 10) - 1) * chebyshev(order, x);
    if (options->family == PLAIT_IIR_CHEBYSHEV_2)
        loss = sqrt(pow(10, options->attenuation / 10) - 1) / chebyshev(order, 1 / x);
    return 1 / sqrt(1 + loss * loss);
}

static double frequency_at(int point) {
    return (point + 0.5) * RATE / 2 / POINTS;
}

static void find_gains(plait_iir_band band, int order, const plait_iir_options *options,
                       double gains[POINTS]) {
    static double complex response[POINTS];
    double sections[16][6];
    int count = 0;
    assert_ok(plait_iir_design(band, order, corners, RATE, options, *sections, &count));
    assert_int_equal(count, band <= PLAIT_IIR_HIGHPASS ? (order + 1) / 2 : order);
    for (int i = 0; i < POINTS; i++)
        gains[i] = frequency_at(i);
    assert_ok(
        plait_response_of_sections(*sections, count, RATE, gains, POINTS, (double *)response));
    for (int i = 0; i < POINTS; i++)
        gains[i] = cabs(response[i]);
}

static void gains_are_as_defined(void **state) {
    (void)state;
    const plait_iir_options *families[] = {
        PLAIT_IIR_OPTIONS(.family = PLAIT_IIR_BUTTERWORTH),
        PLAIT_IIR_OPTIONS(.family = PLAIT_IIR_CHEBYSHEV_1, .ripple = 0.5),
        PLAIT_IIR_OPTIONS(.family = PLAIT_IIR_CHEBYSHEV_2, .attenuation = 50),
        PLAIT_IIR_OPTIONS(.family = PLAIT_IIR_BESSEL)};
    static double gains[POINTS];
    for (int each = 0; each < 4 * 4 * 16; each++) {
        const plait_iir_options *options = families[each % 4];
        plait_iir_band band = (plait_iir_band)(each / 4 % 4);
        int order = 1 + each / 16;
        find_gains(band, order, options, gains);
        for (int i = 0; i < POINTS; i += 10) {
            double defined = defined_gain(options, order, to_prototype(band, frequency_at(i)));
            if (!(fabs(gains[i] - defined) < 1e-7))
                fail_msg("case %d at %g Hz: %g, not %g", each, frequency_at(i), gains[i], defined);
        }
    }
}

static void elliptic_ripples_touch_their_limits(void **state) {
    (void)state;
    static double gains[POINTS];
    for (int order = 3; order <= 16; order++) {
        find_gains(PLAIT_IIR_LOWPASS, order,
                   PLAIT_IIR_OPTIONS(.family = PLAIT_IIR_ELLIPTIC, .ripple = 1, .attenuation = 60),
                   gains);
        double least = 1, most = 0, leak = 0;
        int i = 0;
        for (; frequency_at(i) < corners[0]; i++) {
            least = fmin(least, gains[i]);
            most = fmax(most, gains[i]);
        }
        while (i < POINTS && gains[i] > 0.001)
            i++;
        for (; i < POINTS; i++)
            leak = fmax(leak, gains[i]);
        assert_true(fabs(20 * log10(least) + 1) < 0.001);
        assert_true(fabs(20 * log10(most)) < 0.001);
        assert_true(fabs(20 * log10(leak) + 60) < 0.001);
    }
}

static void responses_have_the_phase_of_a_delay(void **state) {
    (void)state;
    const double taps[] = {0, 0, 0, 2}, section[] = {0, 3, 0, 2, -1, 0},
                 hertz[] = {0, 1234, -40000};
    double complex of_taps[3], of_section[3];
    assert_ok(plait_response_of_taps(taps, 4, RATE, hertz, 3, (double *)of_taps));
    assert_ok(plait_response_of_sections(section, 1, RATE, hertz, 3, (double *)of_section));
    for (int i = 0; i < 3; i++) {
        double complex delay = cexp(-2 * M_PI * I * hertz[i] / RATE);
        assert_true(cabs(of_taps[i] - 2 * delay * delay * delay) < 1e-13);
        assert_true(cabs(of_section[i] - 3 * delay / (2 - delay)) < 1e-13);
    }
}

static void a_notch_removes_its_frequency(void **state) {
    (void)state;
    const double hertz[] = {0, 50, RATE / 2.0};
    double section[6];
    double complex response[3];
    assert_ok(plait_iir_design_notch(50, 30, RATE, section));
    assert_ok(plait_response_of_sections(section, 1, RATE, hertz, 3, (double *)response));
    assert_true(cabs(response[0] - 1) + cabs(response[1]) + cabs(response[2] - 1) < 1e-9);
}

static void wrong_requests_are_refused(void **state) {
    (void)state;
    const plait_status wrong = PLAIT_ERROR_ARGUMENT;
    double out[16 * 6];
    int count = 0;
    assert_fails(plait_iir_design(PLAIT_IIR_LOWPASS, 0, corners, RATE, NULL, out, &count), wrong,
                 "at least 1");
    assert_fails(plait_iir_design(PLAIT_IIR_LOWPASS, 2, corners, NAN, NULL, out, &count), wrong,
                 "above 0");
    assert_fails(plait_iir_design(PLAIT_IIR_BANDPASS, 2, corners, 12000, NULL, out, &count), wrong,
                 "Nyquist");
    assert_fails(plait_iir_design(PLAIT_IIR_LOWPASS, 2, &(double){1e-9}, RATE, NULL, out, &count),
                 wrong, "rings");
    assert_fails(plait_iir_design(PLAIT_IIR_LOWPASS, 2, NULL, RATE, NULL, out, &count), wrong,
                 "missing");
    assert_fails(plait_iir_design_notch(50, -1, RATE, out), wrong, "raise q");
    assert_fails(plait_response_of_taps(corners, 0, RATE, corners, 1, out), wrong, "empty");
    assert_fails(plait_response_of_taps(corners, 2, 0, corners, 1, out), wrong, "rate");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gains_are_as_defined),
        cmocka_unit_test(elliptic_ripples_touch_their_limits),
        cmocka_unit_test(responses_have_the_phase_of_a_delay),
        cmocka_unit_test(a_notch_removes_its_frequency),
        cmocka_unit_test(wrong_requests_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
