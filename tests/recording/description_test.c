#include "recording/description_json.h"
#include "support/check.h"

#include <math.h>
#include <string.h>

static plait_description *create(int channels, int64_t frames) {
    plait_description *description = NULL;
    assert_ok(plait_description_create(channels, frames, (plait_fraction){60000, 26}, PLAIT_INT16,
                                       &description));
    return description;
}

static void expect_segment(const plait_description *description, int64_t index, plait_range frames,
                           int64_t first_sample) {
    const plait_segment *segment = plait_description_segment(description, index);
    assert_int_equal(segment->frames.start, frames.start);
    assert_int_equal(segment->frames.stop, frames.stop);
    assert_int_equal(segment->first_sample, first_sample);
}

static void a_new_description_has_the_defaults(void **state) {
    (void)state;
    plait_description *description = create(12, 100);
    const plait_channel *channel = plait_description_channel(description, 11);
    assert_string_equal(channel->name, "11");
    assert_true(channel->kind == PLAIT_CHANNEL_SIGNAL && channel->gain == 1 && channel->used);
    assert_true(isnan(channel->x) && isnan(channel->y));
    assert_null(plait_description_channel(description, 12));
    assert_string_equal(plait_description_format(description), "memory");
    assert_int_equal(plait_description_rate(description).denominator, 13);
    assert_int_equal(plait_description_segment_count(description), 1);
    expect_segment(description, 0, (plait_range){0, 100}, 0);
    plait_description_release(description);
}

static void nonsense_is_refused_and_changes_nothing(void **state) {
    (void)state;
    plait_description *description = NULL;
    plait_fraction rate = {1, 1};
    assert_fails(plait_description_create(65537, 1, rate, PLAIT_INT8, &description),
                 PLAIT_ERROR_ARGUMENT, "65536");
    assert_fails(plait_description_create(2, INT64_MAX / 2, rate, PLAIT_INT8, &description),
                 PLAIT_ERROR_ARGUMENT, "frames");
    assert_fails(plait_description_create(1, 1, (plait_fraction){1, 0}, PLAIT_INT8, &description),
                 PLAIT_ERROR_ARGUMENT, "rate");
    assert_fails(plait_description_create(1, 1, rate, PLAIT_DTYPE_NONE, &description),
                 PLAIT_ERROR_ARGUMENT, "type");
    description = create(2, 10);
    plait_channel channel = *plait_description_channel(description, 0);
    channel.gain = 0;
    assert_fails(plait_description_set_channel(description, 1, &channel), PLAIT_ERROR_ARGUMENT,
                 "channel 1: its gain");
    assert_fails(plait_description_slice(description, (plait_range){5, 11}), PLAIT_ERROR_ARGUMENT,
                 "has 10");
    assert_fails(plait_description_remap(description, (int[]){0, 2}, 2), PLAIT_ERROR_ARGUMENT,
                 "no channel 2");
    assert_string_equal(plait_description_channel(description, 1)->name, "1");
    assert_int_equal(plait_description_frames(description), 10);
    plait_description_release(description);
}

static void slices_keep_segments_right(void **state) {
    (void)state;
    plait_description *whole = create(1, 100), *part = NULL;
    assert_ok(plait_description_start_segment(whole, 70, 9000));
    assert_ok(plait_description_start_segment(whole, 30, 500));
    assert_ok(plait_description_start_segment(whole, 0, 7));
    assert_fails(plait_description_start_segment(whole, 100, 0), PLAIT_ERROR_ARGUMENT, "100");
    assert_fails(plait_description_start_segment(whole, 0, INT64_MAX), PLAIT_ERROR_ARGUMENT,
                 "too late");
    assert_fails(plait_description_start_segment(whole, 0, INT64_MIN), PLAIT_ERROR_ARGUMENT,
                 "too early");
    assert_ok(plait_description_copy(whole, &part));

    assert_ok(plait_description_slice(part, (plait_range){10, 71}));
    assert_int_equal(plait_description_segment_count(part), 3);
    expect_segment(part, 0, (plait_range){0, 20}, 17);
    expect_segment(part, 1, (plait_range){20, 60}, 500);
    expect_segment(part, 2, (plait_range){60, 61}, 9000);
    assert_ok(plait_description_slice(part, (plait_range){20, 60}));
    assert_int_equal(plait_description_segment_count(part), 1);
    expect_segment(part, 0, (plait_range){0, 40}, 500);
    assert_ok(plait_description_slice(part, (plait_range){40, 40}));
    expect_segment(part, 0, (plait_range){0, 0}, 540);

    expect_segment(whole, 2, (plait_range){70, 100}, 9000);
    plait_description_release(whole);
    plait_description_release(part);
}

static void json_holds_everything_and_any_name(void **state) {
    (void)state;
    plait_description *description = create(2, 100), *again = NULL;
    plait_channel channel = {.name = "a\"\\\n\xFF\xC2\xB5",
                             .kind = PLAIT_CHANNEL_AUX,
                             .gain = 0.195,
                             .offset = -3,
                             .unit = "mV",
                             .shift = 1.0 / 13,
                             .x = 27,
                             .y = 1e20,
                             .shank = 3,
                             .used = false};
    assert_ok(plait_description_set_channel(description, 1, &channel));
    assert_ok(plait_description_start_segment(description, 40, 77));
    char *text = NULL, *text_again = NULL;
    assert_ok(plait_description_to_json(description, &text));
    assert_non_null(strstr(text, "{\"name\": \"a\\\"\\\\??\xC2\xB5\", \"kind\": \"aux\", \"gain\": "
                                 "0.195, \"offset\": -3, \"unit\": \"mV\""));
    assert_non_null(strstr(text, "\"exact_rate\": \"30000/13\""));

    json_t *json = json_loads(text, 0, NULL);
    assert_true(json_number_value(json_object_get(json, "rate")) == 30000.0 / 13);
    assert_ok(plait_description_from_json(json, &again));
    assert_true(plait_description_channel(again, 1)->shift == 1.0 / 13);
    assert_ok(plait_description_to_json(again, &text_again));
    assert_string_equal(text, text_again);
    json_decref(json);
    plait_json_release(text);
    plait_json_release(text_again);
    plait_description_release(description);
    plait_description_release(again);
}

static void takes_only_the_types_of_samples(void **state) {
    (void)state;
    for (plait_dtype dtype = PLAIT_INT8; dtype <= PLAIT_UINT128; dtype++) {
        const char *name = plait_dtype_name(dtype);
        plait_status status = dtype <= PLAIT_FLOAT64 ? PLAIT_OK : PLAIT_ERROR_ARGUMENT;
        const char *words = status == PLAIT_OK ? "" : name;
        plait_description *made = NULL;
        assert_fails(plait_description_create(1, 1, (plait_fraction){1, 1}, dtype, &made), status,
                     words);
        assert_fails(plait_dtype_parse_sample(name, &(plait_dtype){0}), status, words);
        plait_description_release(made);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_only_the_types_of_samples),
        cmocka_unit_test(a_new_description_has_the_defaults),
        cmocka_unit_test(nonsense_is_refused_and_changes_nothing),
        cmocka_unit_test(slices_keep_segments_right),
        cmocka_unit_test(json_holds_everything_and_any_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
