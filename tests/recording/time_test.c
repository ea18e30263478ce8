/* The expected values of the long cases are from Python's fractions module. */
#include "base/integer.h"
#include "support/check.h"

#include <plait/time.h>

#include <stdlib.h>

static plait_fraction parse(const char *text) {
    plait_fraction fraction;
    assert_ok(plait_fraction_parse(text, &fraction));
    return fraction;
}

static void fractions_are_read_and_written_exactly(void **state) {
    (void)state;
    static const struct {
        const char *text, *canonical;
        plait_fraction value;
    } cases[] = {
        {"30000.12", "30000.12", {750003, 25}},
        {"3e4", "30000", {30000, 1}},
        {"+25.E-2", "0.25", {1, 4}},
        {"-.5", "-0.5", {-1, 2}},
        {"60000/26", "30000/13", {30000, 13}},
        {"0e999999", "0", {0, 1}},
        {"0001.500000000000000000000000000000000000000000000", "1.5", {3, 2}},
        {"2500.0325532900833", "2500.0325532900833", {25000325532900833, 10000000000000}},
        {"9223372036854775807", "9223372036854775807", {INT64_MAX, 1}},
        {"1/4611686018427387904", "1/4611686018427387904", {1, INT64_C(1) << 62}},
    };
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++) {
        plait_fraction got = parse(cases[i].text);
        assert_int_equal(got.numerator, cases[i].value.numerator);
        assert_int_equal(got.denominator, cases[i].value.denominator);
        plait_fraction_text text = plait_fraction_format(got);
        assert_string_equal(text.text, cases[i].canonical);
    }
}

static void other_text_is_refused(void **state) {
    (void)state;
    plait_fraction got;
    const char *malformed[] = {"", ".", "-", "1,5", "1 ", "nan", "1e", "1/0", "1/-2", "0x10"};
    for (size_t i = 0; i < PLAIT_COUNT(malformed); i++)
        assert_fails(plait_fraction_parse(malformed[i], &got), PLAIT_ERROR_ARGUMENT,
                     "not a number");
    const char *too_long[] = {"9223372036854775808", "1e19", "1e-19", "1e9223372036854775807",
                              "1.0000000000000000000000000000000000000000001"};
    for (size_t i = 0; i < PLAIT_COUNT(too_long); i++)
        assert_fails(plait_fraction_parse(too_long[i], &got), PLAIT_ERROR_ARGUMENT, "digits");
}

static void the_double_is_the_one_that_strtod_gives(void **state) {
    (void)state;
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++) {
        plait_fraction fraction = {(int64_t)(random_bits(&seed) >> 1), 10000000000000};
        plait_fraction_text text = plait_fraction_format(fraction);
        assert_true(plait_fraction_to_double(fraction) == strtod(text.text, NULL));
    }
}

static int64_t to_frame(plait_time time, plait_fraction rate, plait_rounding rounding) {
    int64_t frame = 0;
    assert_ok(plait_time_to_frame(time, rate, rounding, &frame));
    return frame;
}

static void late_frames_have_exact_times(void **state) {
    (void)state;
    plait_fraction rate = parse("2500.0325532900833");
    int64_t frame = INT64_C(1) << 40;
    plait_time time;
    assert_ok(plait_time_from_frame(frame, rate, &time));
    assert_int_equal(time.seconds, 439798924);
    assert_int_equal(time.fraction.numerator, 8740487047896308);
    assert_int_equal(time.fraction.denominator, 25000325532900833);
    assert_int_equal(to_frame(time, rate, PLAIT_ROUND_DOWN), frame);
    assert_int_equal(to_frame(time, rate, PLAIT_ROUND_UP), frame);
    time.fraction.numerator--;
    assert_int_equal(to_frame(time, rate, PLAIT_ROUND_DOWN), frame - 1);
    assert_int_equal(to_frame(time, rate, PLAIT_ROUND_NEAREST), frame);
    time.fraction.numerator += 2;
    assert_int_equal(to_frame(time, rate, PLAIT_ROUND_UP), frame + 1);

    assert_fails(plait_time_from_frame(-1, rate, &time), PLAIT_ERROR_ARGUMENT, "-1");
    assert_fails(plait_time_from_frame(1, parse("0"), &time), PLAIT_ERROR_ARGUMENT, "positive");
    assert_fails(plait_time_to_frame((plait_time){.seconds = INT64_MAX}, rate, 0, &frame),
                 PLAIT_ERROR_ARGUMENT, "too late");
}

static void a_time_range_has_the_frames_within_it(void **state) {
    (void)state;
    plait_time_range times = {{0, {1, 4}}, {2, {0, 1}}};
    plait_range frames;
    assert_ok(plait_time_range_to_frames(times, parse("10"), &frames));
    assert_int_equal(frames.start, 3);
    assert_int_equal(frames.stop, 20);
    assert_fails(plait_time_range_to_frames((plait_time_range){times.stop, times.start},
                                            parse("10"), &frames),
                 PLAIT_ERROR_ARGUMENT, "before");
}

static void positions_are_frames_or_seconds(void **state) {
    (void)state;
    static const struct {
        const char *text, *rate;
        int64_t frame;
    } cases[] = {{"45000", "1", 45000},      {"1.5s", "30000", 45000}, {"1.5s", "30000.12", 45000},
                 {"5s", "30000.12", 150001}, {"0.5s", "3", 2},         {"0.49s", "3", 1},
                 {"1/3s", "30000", 10000}};
    int64_t frame = 0;
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++) {
        assert_ok(plait_position_parse(cases[i].text, parse(cases[i].rate), &frame));
        assert_int_equal(frame, cases[i].frame);
    }
    const char *wrong[] = {"", "s", "1.5", "-1", "-1s", "5ms", "1,5s"};
    for (size_t i = 0; i < PLAIT_COUNT(wrong); i++)
        assert_fails(plait_position_parse(wrong[i], parse("1"), &frame), PLAIT_ERROR_ARGUMENT,
                     "1.5s");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fractions_are_read_and_written_exactly),
        cmocka_unit_test(other_text_is_refused),
        cmocka_unit_test(the_double_is_the_one_that_strtod_gives),
        cmocka_unit_test(late_frames_have_exact_times),
        cmocka_unit_test(a_time_range_has_the_frames_within_it),
        cmocka_unit_test(positions_are_frames_or_seconds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
