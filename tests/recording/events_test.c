#include "recording/description.h"
#include "recording/ramp.h"

#include <plait/events.h>
#include <plait/join.h>

#include <math.h>

/* 100 frames, a gap of 50, and 100 more. */
static plait_description *describe_with_gap(void) {
    plait_description *description = NULL;
    assert_ok(
        plait_description_create(1, 200, (plait_fraction){100, 1}, PLAIT_INT32, &description));
    assert_ok(plait_description_start_segment(description, 0, 7000));
    assert_ok(plait_description_start_segment(description, 100, 7150));
    return description;
}

static plait_events *list_at(const plait_description *description, const double *seconds,
                             int count) {
    plait_events *events = NULL;
    assert_ok(plait_events_create(description, &events));
    for (int i = 0; i < count; i++) {
        plait_marker marker = {.seconds = seconds[i], .value = i};
        assert_ok(plait_events_locate(events, &marker));
        assert_ok(plait_events_add(events, &marker));
    }
    plait_events_sort(events);
    return events;
}

static void expect(const plait_events *events, int64_t index, int64_t sample, double seconds) {
    const plait_marker *marker = plait_events_get(events, index);
    assert_non_null(marker);
    assert_int_equal(marker->sample, sample);
    assert_true(fabs(marker->seconds - seconds) < 1e-12);
}

static void an_event_has_the_nearest_frame_at_any_rate(void **state) {
    (void)state;
    plait_description *description = describe_with_gap();
    const double seconds[] = {-0.5, 0.126, 1.1, 1.4, 1.5, 2.49, 3};
    const int64_t samples[] = {-50, 13, 99, 100, 100, 199, 250};
    const int64_t at_a_third[] = {-17, 4, 33, 34, 34, 67, 84};
    plait_events *events = list_at(description, seconds, 7), *slower = NULL;
    assert_ok(plait_description_resample(description, (plait_fraction){1, 3}));
    assert_ok(plait_events_resample(events, description, &slower));
    for (int i = 0; i < 7; i++) {
        expect(events, i, samples[i], seconds[i]);
        expect(slower, i, at_a_third[i], seconds[i]);
    }
    plait_events_release(slower);
    plait_events_release(events);
    plait_description_release(description);
}

static void events_follow_slices_and_joins(void **state) {
    (void)state;
    ramp source = {0};
    plait_recording *plain = ramp_open(&source, describe_with_gap()), *whole = NULL;
    plait_recording *parts[2] = {0}, *joined = NULL;
    plait_events *events =
        list_at(plait_recording_describe(plain), (double[]){2.001, 0.05, 0.304, 1.6}, 4);
    assert_ok(plait_recording_with_events(plain, events, &whole));
    plait_events_release(events);
    assert_ok(plait_recording_slice(whole, (plait_range){20, 40}, &parts[0]));
    assert_ok(plait_recording_slice(whole, (plait_range){140, 200}, &parts[1]));
    assert_ok(plait_recording_join(parts, 2, NULL, &joined));
    assert_ok(plait_recording_events(joined, &events));
    assert_int_equal(plait_events_count(events), 2);
    expect(events, 0, 10, 0.104);
    expect(events, 1, 30, 1.801);
    plait_events_release(events);
    plait_recording *all[] = {joined, parts[0], parts[1], whole, plain};
    for (int i = 0; i < 5; i++)
        plait_recording_release(all[i]);
}

static void a_list_owns_its_text_and_refuses_what_is_no_time(void **state) {
    (void)state;
    plait_description *description = describe_with_gap();
    plait_events *events = list_at(description, NULL, 0);
    char text[] = "caf\xE9";
    assert_ok(plait_events_add(events, &(plait_marker){.text = text}));
    text[0] = '\0';
    assert_string_equal(plait_events_get(events, 0)->text, "caf\u00E9");
    assert_string_equal(plait_events_get(events, 0)->line, "");
    assert_fails(plait_events_add(events, &(plait_marker){.duration = -1}), PLAIT_ERROR_DATA,
                 "cannot last");
    assert_fails(plait_events_locate(events, &(plait_marker){.seconds = NAN}), PLAIT_ERROR_DATA,
                 "cannot be at");
    assert_null(plait_events_get(events, 1));
    plait_events_release(events);
    plait_description_release(description);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_event_has_the_nearest_frame_at_any_rate),
        cmocka_unit_test(events_follow_slices_and_joins),
        cmocka_unit_test(a_list_owns_its_text_and_refuses_what_is_no_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
