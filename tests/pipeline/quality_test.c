/* What a plan reports of its bad channels. The tests in Python compare the measures with peers'. */
#include "base/hash.h"
#include "pipeline/fixture.h"

#include <math.h>
#include <stdlib.h>

enum {
    ELECTRODES = 18,
    FRAMES = 150
};

static plait_plan *plan_for_synth(const plait_pipeline *pipeline, const test_device *on,
                                  int64_t chunk) {
    plait_recording *recording = NULL;
    assert_ok(plait_recording_synthesize(
        PLAIT_SYNTH_OPTIONS(.channels = ELECTRODES, .seconds = {FRAMES, 30000}), &recording));
    plait_plan *plan = NULL;
    assert_ok(plait_plan_create(pipeline, recording,
                                PLAIT_PLAN_OPTIONS(.device = on->device, .chunk = chunk), &plan));
    plait_recording_release(recording);
    return plan;
}

static plait_plan *plan_stages(const char *stages, const test_device *on, int64_t chunk) {
    plait_pipeline *pipeline = make_pipeline(stages);
    plait_plan *plan = plan_for_synth(pipeline, on, chunk);
    plait_pipeline_release(pipeline);
    return plan;
}

static const plait_quality *quality_at(plait_plan *plan, size_t index) {
    const plait_quality *quality = NULL;
    assert_ok(plait_plan_get_quality(plan, index, &quality));
    return quality;
}

static void check_report(plait_plan *plan) {
    char labels[ELECTRODES + 1] = "";
    float measures[ELECTRODES][4];
    for (size_t i = 0; i < ELECTRODES; i++) {
        const plait_quality *each = quality_at(plan, i);
        labels[i] = *plait_label_name(each->label);
        measures[i][0] = (float)each->similarity;
        measures[i][1] = (float)each->trend;
        measures[i][2] = (float)each->noise;
        measures[i][3] = (float)each->rms;
    }
    assert_null(quality_at(plan, ELECTRODES));
    assert_string_equal(labels, "gggggdgggggggngggg");
    assert_string_equal(plait_digest_format(plait_hash(measures, sizeof measures)).text,
                        "bce5cd9a96506f7d650897e6be4527ca");
}

static void measures_depend_on_neither_device_nor_chunk(void **state) {
    for (int64_t chunk = 0; chunk <= 61; chunk += 61) {
        plait_plan *plan = plan_stages("bad_channels:keep", *state, chunk);
        check_report(plan);
        plait_plan_release(plan);
    }
}

static void check_given_back(const char *stages, const test_device *on) {
    plait_plan *fitted = plan_stages(stages, on, 0);
    plait_pipeline *pipeline = NULL;
    assert_ok(plait_plan_get_pipeline(fitted, &pipeline));
    plait_plan *given = plan_for_synth(pipeline, on, 0);
    check_report(given);
    result first = read_range(fitted, (plait_range){0, FRAMES});
    result second = read_range(given, (plait_range){0, FRAMES});
    assert_int_equal(first.size, second.size);
    assert_memory_equal(first.bytes, second.bytes, first.size);
    free(first.bytes);
    free(second.bytes);
    plait_plan_release(given);
    plait_plan_release(fitted);
    plait_pipeline_release(pipeline);
}

static void fitted_values_can_be_given_back(void **state) {
    check_given_back("bad_channels:interpolate whiten:nearest=5", *state);
    check_given_back("bad_channels:remove", *state);
}

static void each_stage_reports_in_turn(void **state) {
    plait_plan *plan =
        plan_stages("bad_channels:remove,channels=0-14 bad_channels:keep,labels=0,3,0", *state, 0);
    const plait_quality *listed = quality_at(plan, 14), *given = quality_at(plan, ELECTRODES + 1);
    assert_int_equal(listed->label, PLAIT_LABEL_LISTED);
    assert_int_equal(listed->stage, 0);
    assert_true(isnan(listed->rms));
    assert_int_equal(given->label, PLAIT_LABEL_OUTSIDE);
    assert_int_equal(given->stage, 1);
    assert_int_equal(given->index, 16);
    assert_string_equal(given->channel->name, "AP16");
    assert_null(quality_at(plan, ELECTRODES + 3));
    assert_int_equal(plait_plan_get_quality(plan, 0, NULL), PLAIT_ERROR_ARGUMENT);
    plait_plan_release(plan);
}

/* Measuring the noise reserves memory from the plan, which rebuilds its operators. */
static void items_last_as_long_as_the_plan(void **state) {
    const test_device *on = *state;
    made_up input = {.channels = ELECTRODES, .frames = 40000};
    plait_plan *plan = make_plan(&input, "drop:0 bad_channels:keep,channels=1",
                                 PLAIT_PLAN_OPTIONS(.device = on->device, .memory = 4 << 20));
    const plait_quality *item = quality_at(plan, 1);
    double noise[ELECTRODES];
    assert_ok(
        plait_plan_measure(plan, (plait_range){0, input.frames}, PLAIT_MEASURES(.noise = noise)));
    assert_ptr_equal(quality_at(plan, 1), item);
    assert_int_equal(item->label, PLAIT_LABEL_LISTED);
    assert_string_equal(item->channel->name, "2");
    plait_plan_release(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(measures_depend_on_neither_device_nor_chunk),
        cmocka_unit_test(fitted_values_can_be_given_back),
        cmocka_unit_test(each_stage_reports_in_turn),
        cmocka_unit_test(items_last_as_long_as_the_plan),
    };
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
