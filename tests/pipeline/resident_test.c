/* Arrays on a device, against the same samples as an ordinary recording. */
#include "pipeline/fixture.h"

#include <stdlib.h>
#include <string.h>

static plait_array *upload_samples(const test_device *on, made_up *input, plait_shape shape) {
    result samples = run_stages(input, "", NULL);
    plait_array *array = NULL;
    assert_ok(plait_array_create_from(on->device, input->dtype, shape, samples.bytes, &array));
    free(samples.bytes);
    return array;
}

static void check_array(const test_device *on, plait_array *array, result expected) {
    assert_ptr_equal(plait_array_device(array), on->device);
    unsigned char *got = malloc(expected.size);
    assert_ok(plait_array_read(array, got, expected.size));
    assert_memory_equal(got, expected.bytes, expected.size);
    plait_array_release(array);
    free(got);
    free(expected.bytes);
}

typedef struct analyses {
    double deviation[19], noise[19], power[33][19];
    int64_t peaks, places; /* the second is a sum over the first */
} analyses;

static plait_status count_peaks(void *context, const plait_detection *found, int64_t count) {
    analyses *of = context;
    of->peaks += count;
    for (int64_t i = 0; i < count; i++)
        of->places += found[i].frame * 19 + found[i].channel;
    return PLAIT_OK;
}

static analyses analyse(plait_plan *plan, plait_range range) {
    analyses of = {0};
    assert_ok(plait_plan_measure(plan, range,
                                 PLAIT_MEASURES(.deviation = of.deviation, .noise = of.noise)));
    assert_ok(plait_plan_welch(plan, range, PLAIT_WELCH_OPTIONS(.length = 64), *of.power));
    assert_ok(plait_plan_detect(plan, range,
                                PLAIT_DETECT_OPTIONS(.sign = PLAIT_SIGN_BOTH, .threshold = 1),
                                count_peaks, &of));
    assert_true(of.peaks > 0);
    return of;
}

static void check_plan(const test_device *on, plait_dtype dtype, const char *stages) {
    made_up input = {.channels = 19, .frames = 900, .dtype = dtype, .probe = true, .gap = 500};
    plait_array *array = upload_samples(on, &input, PLAIT_SHAPE(900, 19)), *output = NULL;
    plait_recording *ordinary = make_recording(&input), *resident = NULL;
    assert_ok(plait_recording_from_array(plait_recording_describe(ordinary), array, &resident));
    plait_array_release(array);
    plait_pipeline *pipeline = make_pipeline(stages);
    plait_plan *plan = NULL,
               *usual = make_plan(&input, stages, PLAIT_PLAN_OPTIONS(.device = on->device));
    assert_ok(plait_plan_create(pipeline, resident, PLAIT_PLAN_OPTIONS(.chunk = 300), &plan));
    assert_ok(plait_plan_read_array(plan, (plait_range){111, 888}, &output));
    check_array(on, output, read_range(usual, (plait_range){111, 888}));
    if (plait_device_describe(on->device)->target == PLAIT_TARGET_CPU) {
        analyses got = analyse(plan, (plait_range){111, 888});
        analyses expected = analyse(usual, (plait_range){111, 888});
        assert_memory_equal(&got, &expected, sizeof got);
    }
    plait_plan_release(plan);
    plait_plan_release(usual);
    plait_pipeline_release(pipeline);
    plait_recording_release(resident);
    plait_recording_release(ordinary);
}

static void a_plan_reads_and_makes_arrays(void **state) {
    check_plan(*state, PLAIT_INT16, "bandpass:300,6000,order=2 drop:2 whiten");
    check_plan(*state, PLAIT_INT16, "resample:up=3,down=2 drop:2");
    check_plan(*state, PLAIT_INT32, "drop:2");
    check_plan(*state, PLAIT_INT16, "");
}

static void check_applied_on_host(const test_device *on, plait_plan *plan, made_up *input,
                                  result expected) {
    result samples = run_stages(input, "", NULL);
    plait_buffer *from = NULL, *to = NULL;
    assert_ok(plait_buffer_create(on->device, PLAIT_ON_HOST, input->dtype, input->frames, &from));
    assert_ok(plait_buffer_create(on->device, PLAIT_ON_HOST, input->dtype, input->frames, &to));
    memcpy(plait_span_data(plait_buffer_span(from)), samples.bytes, samples.size);
    assert_ok(plait_plan_apply(plan, plait_buffer_span(to), plait_buffer_span(from)));
    assert_memory_equal(plait_span_data(plait_buffer_span(to)), expected.bytes, expected.size);
    plait_buffer_release(from);
    plait_buffer_release(to);
    free(samples.bytes);
}

/* On a GPU the recording is several chunks for a job that crosses the bus, and one for the other.
 */
static void a_plan_serves_jobs_on_either_side_of_the_bus(void **state) {
    const test_device *on = *state;
    const char *stage = "bandpass:300,6000,order=2";
    made_up input = {.channels = 1,
                     .frames = plait_device_describe(on->device)->gpu ? 1100000 : 700,
                     .dtype = PLAIT_INT16};
    plait_device *cpu = NULL;
    assert_ok(plait_device_open("cpu", NULL, &cpu));
    result expected = run_stages(&input, stage, PLAIT_PLAN_OPTIONS(.device = cpu));
    plait_array *array = upload_samples(on, &input, PLAIT_SHAPE(input.frames)), *output = NULL;
    plait_recording *ordinary = make_recording(&input), *resident = NULL;
    assert_ok(plait_recording_from_array(plait_recording_describe(ordinary), array, &resident));
    plait_pipeline *pipeline = make_pipeline(stage);
    plait_plan *plan = NULL;
    assert_ok(plait_plan_create(pipeline, resident, NULL, &plan));
    check_applied_on_host(on, plan, &input, expected);
    assert_ok(plait_plan_read_array(plan, (plait_range){0, input.frames}, &output));
    check_array(on, output, expected);
    plait_plan_release(plan);
    plait_pipeline_release(pipeline);
    plait_recording_release(resident);
    plait_recording_release(ordinary);
    plait_array_release(array);
    plait_device_release(cpu);
}

static void a_pipeline_applies_to_one_channel(void **state) {
    const test_device *on = *state;
    const char *stage = "bandpass:300,6000,order=2";
    made_up input = {.channels = 1, .frames = 700, .dtype = PLAIT_FLOAT32};
    plait_array *array = upload_samples(on, &input, PLAIT_SHAPE(700)), *cube = NULL, *output = NULL;
    plait_pipeline *pipeline = make_pipeline(stage);
    assert_ok(plait_pipeline_apply(pipeline, array, (plait_fraction){30000, 1}, &output));
    assert_true(plait_shape_equal(plait_array_shape(output), PLAIT_SHAPE(700)));
    check_array(on, output, run_stages(&input, stage, PLAIT_PLAN_OPTIONS(.device = on->device)));

    assert_ok(plait_array_reshape(array, PLAIT_SHAPE(7, 10, 10), &cube));
    assert_fails(plait_pipeline_apply(pipeline, cube, (plait_fraction){30000, 1}, &output),
                 PLAIT_ERROR_ARGUMENT, "(7, 10, 10) is not frames by channels");
    input.frames = 699;
    plait_recording *shorter = make_recording(&input), *resident = NULL;
    assert_fails(plait_recording_from_array(plait_recording_describe(shorter), array, &resident),
                 PLAIT_ERROR_ARGUMENT, "the description (699, 1)");
    plait_recording_release(shorter);
    plait_pipeline_release(pipeline);
    plait_array_release(cube);
    plait_array_release(array);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_plan_reads_and_makes_arrays),
        cmocka_unit_test(a_plan_serves_jobs_on_either_side_of_the_bus),
        cmocka_unit_test(a_pipeline_applies_to_one_channel)};
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
