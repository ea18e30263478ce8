/* Pipelines to JSON and back. */
#include "fixture.h"

#include "pipeline/spec/pipeline.h"
#include "support/check.h"

static void assert_same_setting(const plait_setting *one, const plait_setting *other) {
    assert_int_equal(one->present, other->present);
    assert_memory_equal(&one->number, &other->number, sizeof one->number);
    assert_string_equal(one->text ? one->text : "", other->text ? other->text : "");
    assert_int_equal(one->rows, other->rows);
    assert_int_equal(one->columns, other->columns);
    if (one->values)
        assert_memory_equal(one->values, other->values,
                            (size_t)(one->rows * one->columns) * sizeof(double));
}

/* Releases the pipeline. */
static void assert_comes_back(plait_pipeline *pipeline) {
    char *json = NULL;
    plait_pipeline *back = NULL;
    assert_ok(plait_pipeline_to_json(pipeline, &json));
    assert_ok(plait_pipeline_from_json(json, &back));
    assert_int_equal(back->count, pipeline->count);
    for (int i = 0; i < back->count; i++) {
        assert_ptr_equal(back->entries[i].row, pipeline->entries[i].row);
        for (int j = 0; j < PLAIT_MAX_PARAMETERS; j++)
            assert_same_setting(&back->entries[i].settings[j], &pipeline->entries[i].settings[j]);
    }
    plait_json_release(json);
    plait_pipeline_release(back);
    plait_pipeline_release(pipeline);
}

/* Every parameter gets a value, so that one named as a field of the spec's own would be noticed. */
static plait_status fill_awkwardly(plait_entry *entry, void *source, const char *folder) {
    (void)source;
    static const char *const texts[] = {[PLAIT_TAKES_POSITIVE] = "0.30000000000000004",
                                        [PLAIT_TAKES_COUNT] = "4000000000000000000",
                                        [PLAIT_TAKES_ARRAY] = "-0,1e-320,0.1",
                                        [PLAIT_TAKES_REAL] = "-0",
                                        [PLAIT_TAKES_DURATION] = "0.07ms",
                                        [PLAIT_TAKES_CHANNELS] = "0-3,\"SY0\\"};
    for (int i = 0; i < plait_stage_count_parameters(entry->row); i++) {
        const plait_stage_parameter *parameter = entry->row->parameters[i];
        const char *text = parameter->choices ? parameter->choices[1] : texts[parameter->type];
        assert_ok(plait_setting_parse(parameter, text, folder, &entry->settings[i]));
    }
    return PLAIT_OK;
}

static void every_stage_comes_back(void **state) {
    (void)state;
    assert_comes_back(make_pipeline(""));
    for (size_t i = 0; plait_stage_get(i); i++) {
        plait_pipeline *pipeline = make_pipeline("car");
        assert_ok(
            plait_pipeline_append(pipeline, plait_stage_get(i)->name, fill_awkwardly, NULL, ""));
        assert_comes_back(pipeline);
    }
}

static void channels_that_are_not_utf8_come_back(void **state) {
    (void)state;
    assert_comes_back(make_pipeline("drop:3,\xB5V"));
}

static void an_unfinished_stage_is_not_written(void **state) {
    (void)state;
    char *json = NULL;
    plait_pipeline *pipeline = make_pipeline("fir");
    assert_fails(plait_pipeline_to_json(pipeline, &json), PLAIT_ERROR_ARGUMENT, "is missing");
    plait_pipeline_release(pipeline);
}

static void arrays_come_back_to_the_bit(void **state) {
    (void)state;
    double values[3 * 173];
    for (int64_t columns = 170; columns <= 173; columns++) {
        for (int narrow = 0; narrow < 2; narrow++) {
            for (int i = 0; i < 3 * columns; i++)
                values[i] = narrow ? (double)((float)-i / 7) : i * -1e300 / 7;
            plait_pipeline *pipeline = make_pipeline("whiten");
            assert_ok(plait_pipeline_set_array(pipeline, "matrix", values, 3, columns));
            assert_comes_back(pipeline);
        }
    }
}

static void a_pipeline_refuses_what_it_cannot_hold(void **state) {
    (void)state;
    plait_pipeline *pipeline = NULL;
    assert_fails(plait_pipeline_from_json("{\"version\": 1, \"dtype\": \"int16\"}", &pipeline),
                 PLAIT_ERROR_ARGUMENT, "only stages");
    assert_fails(plait_pipeline_from_json("{\"version\": 2}", &pipeline), PLAIT_ERROR_UNSUPPORTED,
                 "version 2");
    assert_null(pipeline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_stage_comes_back),
        cmocka_unit_test(channels_that_are_not_utf8_come_back),
        cmocka_unit_test(an_unfinished_stage_is_not_written),
        cmocka_unit_test(arrays_come_back_to_the_bit),
        cmocka_unit_test(a_pipeline_refuses_what_it_cannot_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
