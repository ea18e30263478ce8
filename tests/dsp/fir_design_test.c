/* The contracts of the public designs. The tests in Python compare their taps with the peers'. */
#include <plait/fir.h>

#include "support/check.h"

#include <fenv.h>
#include <math.h>

static void three_taps_by_hand(void **state) {
    (void)state;
    double taps[3], side = 2 / acos(-1);
    assert_ok(plait_firwin_design(4, PLAIT_FIRWIN_OPTIONS(.high = 1, .window = PLAIT_FIR_BOXCAR),
                                  taps, 3));
    assert_true(fabs(taps[0] - side / (1 + 2 * side)) < 1e-15);
    assert_true(fabs(taps[1] - 1 / (1 + 2 * side)) < 1e-15);
    assert_true(taps[2] == taps[0]);
}

static void a_band_tells_its_length_first(void **state) {
    (void)state;
    const plait_firband_options *band = PLAIT_FIRBAND_OPTIONS(.low = 0.1, .high = 40);
    int64_t length = 0;
    assert_ok(plait_firband_design(1000, band, NULL, 0, &length));
    assert_int_equal(length, 33001);
    double tap = 7;
    assert_int_equal(plait_firband_design(1000, band, &tap, 1, &length), PLAIT_ERROR_ARGUMENT);
    assert_true(tap == 7);
}

static void the_callers_rounding_mode_does_not_show(void **state) {
    (void)state;
    const plait_firband_options *band = PLAIT_FIRBAND_OPTIONS(.high = 40);
    double usual[83], upward[83];
    int64_t length = 0;
    assert_ok(plait_firband_design(250, band, usual, 83, &length));
    assert_int_equal(fesetround(FE_UPWARD), 0);
    plait_status status = plait_firband_design(250, band, upward, 83, &length);
    fesetround(FE_TONEAREST);
    assert_ok(status);
    assert_int_equal(length, 83);
    assert_memory_equal(usual, upward, sizeof usual);
}

static void bad_arguments_are_refused(void **state) {
    (void)state;
    const plait_firwin_options *lowpass = PLAIT_FIRWIN_OPTIONS(.high = 1);
    double taps[9];
    plait_status refusals[] = {
        plait_firwin_design(10, NULL, taps, 9),
        plait_firwin_design(10, lowpass, NULL, 9),
        plait_firwin_design(10, lowpass, taps, 0),
        plait_firwin_design(NAN, lowpass, taps, 9),
        plait_firwin_design(10, PLAIT_FIRWIN_OPTIONS(.low = NAN), taps, 9),
        plait_firband_design(10, PLAIT_FIRBAND_OPTIONS(.high = 1), NULL, 0, NULL),
        plait_firband_design(10, PLAIT_FIRBAND_OPTIONS(.high = 1, .window = PLAIT_FIR_KAISER), NULL,
                             0, &(int64_t){0}),
    };
    for (size_t i = 0; i < sizeof refusals / sizeof *refusals; i++)
        assert_int_equal(refusals[i], PLAIT_ERROR_ARGUMENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(three_taps_by_hand),
        cmocka_unit_test(a_band_tells_its_length_first),
        cmocka_unit_test(the_callers_rounding_mode_does_not_show),
        cmocka_unit_test(bad_arguments_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
