/* Every stage, and a part of an output, far beyond 2^32 frames. */
#include "formats/scratch.h"
#include "pipeline/fixture.h"

#include "base/file.h"
#include "base/integer.h"

#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHANNELS = 17,
    WINDOW = 240,
    LEAD = 3 << 18, /* so long that no filter reaches from the window to the start */
    FRAMES = LEAD + WINDOW / 2
};

/* A multiple of each example's step and blocks, with which the window lies across a multiple of
 * 2^32. */
static const int64_t far = (INT64_C(3) << 32) - LEAD;

static result read_window(plait_plan *plan, int64_t origin) {
    plait_range range = {origin + FRAMES - WINDOW, origin + FRAMES};
    assert_ok(plait_plan_map_range(plan, range, &range));
    return read_range(plan, range);
}

/* The results may differ by rounding, since a filter's blocks are counted from the start. */
static void expect_close(result got, result expected, const char *stage) {
    assert_int_equal(got.size, expected.size);
    const float *ours = (const float *)got.bytes, *theirs = (const float *)expected.bytes;
    float largest = 0, error = 0;
    for (size_t i = 0; i < got.size / sizeof *ours; i++) {
        largest = fmaxf(largest, fabsf(theirs[i]));
        error = fmaxf(error, fabsf(ours[i] - theirs[i]));
    }
    if (!(error < 1e-4f * largest))
        fail_msg("%s is off by %g, of %g", stage, (double)error, (double)largest);
}

/* The same samples end a short recording and a long one. */
static void check_stage(plait_device *device, const char *stage) {
    const plait_plan_options *options =
        PLAIT_PLAN_OPTIONS(.device = device, .dtype = PLAIT_FLOAT32);
    made_up near_input = {.channels = CHANNELS, .frames = FRAMES, .pattern = NOISE};
    made_up far_input = {
        .channels = CHANNELS, .frames = far + FRAMES, .pattern = NOISE, .origin = -far};
    plait_plan *near_plan = make_plan(&near_input, stage, options), *far_plan = NULL;
    plait_pipeline *fitted = NULL;
    assert_ok(plait_plan_get_pipeline(near_plan, &fitted));
    plait_recording *recording = make_recording(&far_input);
    assert_ok(plait_plan_create(fitted, recording, options, &far_plan));
    result expected = read_window(near_plan, 0), got = read_window(far_plan, far);
    expect_close(got, expected, stage);
    free(got.bytes);
    free(expected.bytes);
    plait_plan_release(far_plan);
    plait_recording_release(recording);
    plait_pipeline_release(fitted);
    plait_plan_release(near_plan);
}

/* The channels here have no names, and the examples of `mute` and `autoblank` would silence all of
 * them. A clock that drifts gives other samples far from the start. */
static const char *choose_example(const plait_stage *stage) {
    if (strcmp(stage->name, "autoblank") == 0)
        return "autoblank:level=2250,settle=2250,before=1,after=1";
    return strcmp(stage->name, "select") == 0    ? "select:8-15,0"
           : strcmp(stage->name, "bipolar") == 0 ? "bipolar:0-1"
           : strcmp(stage->name, "mute") == 0    ? "mute:level=2250"
           : strcmp(stage->name, "clock") == 0   ? "clock:0,0,1,1"
                                                 : stage->example;
}

/* Other devices take long to compile, so unless the test is
 * thorough they get only the stages that change the rate. */
static void each_stage_gives_what_it_does_near_the_start(void **state) {
    plait_device *device = ((const test_device *)*state)->device;
    bool all =
        plait_device_describe(device)->target == PLAIT_TARGET_CPU || getenv("PLAIT_TEST_THOROUGH");
    for (size_t i = 0; plait_stage_get(i); i++) {
        const plait_stage *stage = plait_stage_get(i);
        if (all || strstr("decimate resample", stage->name))
            check_stage(device, choose_example(stage));
    }
}

/* The parts before it are holes in the file. */
static void the_last_part_is_written_in_its_place(void **state) {
    made_up input = {.channels = 2, .frames = far + FRAMES, .pattern = NOISE};
    plait_plan *plan = make_plan(
        &input, "decimate:2", PLAIT_PLAN_OPTIONS(.device = ((const test_device *)*state)->device));
    plait_range all = {0, input.frames / 2};
    plait_assembly *assembly = NULL;
    char *assignment = NULL, *receipt = NULL;
    assert_ok(plait_assembly_create(plan, all, "a.dat", PLAIT_ASSEMBLY_OPTIONS(.part_bytes = 1),
                                    &assembly));
    assert_ok(plait_assembly_get_assignment(assembly, plait_assembly_part_count(assembly) - 1,
                                            &assignment));
    assert_ok(plait_plan_write_part(plan, assignment, &receipt));

    int16_t written[2 * 50];
    result expected = read_range(plan, (plait_range){all.stop - 50, all.stop});
    json_t *json = json_loads(assignment, 0, NULL);
    plait_file *file = NULL;
    assert_ok(plait_file_open(json_string_value(json_object_get(json, "draft")), &file));
    assert_int_equal(plait_file_size(file), 4 * all.stop);
    assert_ok(plait_file_read(file, 4 * (all.stop - 50), written, sizeof written));
    assert_memory_equal(written, expected.bytes, sizeof written);
    plait_file_close(file);
    json_decref(json);
    free(expected.bytes);
    plait_json_release(receipt);
    plait_json_release(assignment);
    plait_assembly_release(assembly);
    plait_plan_release(plan);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stage_gives_what_it_does_near_the_start),
        scratch_test(the_last_part_is_written_in_its_place),
    };
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
