#include "pipeline/fixture.h"

#include <stdlib.h>
#include <string.h>

static void check_apply(const test_device *on, plait_placement placement) {
    const char *chain = "highpass:100,order=2 cmr";
    made_up planned = {.channels = 5, .frames = 7001, .probe = true};
    made_up applied = {.channels = 5, .frames = 7001, .probe = true, .origin = 99999};
    const plait_plan_options *options = PLAIT_PLAN_OPTIONS(.device = on->device, .chunk = 999);
    result samples = run_stages(&applied, "", NULL),
           expected = run_stages(&applied, chain, options);
    plait_plan *plan = make_plan(&planned, chain, options);
    result before = read_range(plan, (plait_range){6000, 7001});

    int64_t count = planned.frames * planned.channels;
    plait_span input = {.first = 1, .count = count}, output = input;
    assert_ok(plait_buffer_create(on->device, placement, PLAIT_INT16, count + 1, &input.buffer));
    assert_ok(plait_buffer_create(on->device, placement, PLAIT_INT16, count + 1, &output.buffer));
    assert_ok(plait_stream_write(on->stream, input, samples.bytes));
    assert_ok(plait_plan_apply(plan, output, input));
    assert_ok(plait_stream_read(on->stream, samples.bytes, output));
    assert_memory_equal(samples.bytes, expected.bytes, expected.size);

    /* No filter state from the substitute input is left in the plan. */
    result after = read_range(plan, (plait_range){6000, 7001});
    assert_memory_equal(after.bytes, before.bytes, before.size);

    assert_fails(plait_plan_apply(plan, input, input), PLAIT_ERROR_ARGUMENT, "overlaps");
    output.count--;
    assert_fails(plait_plan_apply(plan, output, input), PLAIT_ERROR_ARGUMENT,
                 "the output must be 35005 values of int16");
    plait_buffer_release(input.buffer);
    plait_buffer_release(output.buffer);
    plait_plan_release(plan);
    free(samples.bytes);
    free(expected.bytes);
    free(before.bytes);
    free(after.bytes);
}

static void applies_between_buffers(void **state) {
    check_apply(*state, PLAIT_ON_DEVICE);
    check_apply(*state, PLAIT_ON_HOST);
}

static void names_a_sample_that_is_not_finite_and_carries_on(void **state) {
    const test_device *on = *state;
    made_up clean = {.channels = 3, .frames = 9000, .dtype = PLAIT_FLOAT32};
    made_up poisoned = {.channels = 3, .frames = 9000, .dtype = PLAIT_FLOAT32, .poisoned = 7000};
    const plait_plan_options *options = PLAIT_PLAN_OPTIONS(.device = on->device, .chunk = 512);
    result expected = run_stages(&clean, "highpass:3000 cmr", options);
    plait_plan *plan = make_plan(&poisoned, "highpass:3000 cmr", options);
    void *space = malloc(expected.size);
    assert_fails(plait_plan_read(plan, (plait_range){0, 9000}, space), PLAIT_ERROR_DATA,
                 "channel 1 is not finite (NaN) at sample 7000");
    result early = read_range(plan, (plait_range){0, 6000});
    assert_memory_equal(early.bytes, expected.bytes, early.size);
    plait_plan_release(plan);
    free(space);
    free(early.bytes);
    free(expected.bytes);
}

typedef struct watcher {
    int calls, cancel_at, solving;
    plait_progress last;
} watcher;

static bool watch(void *context, const plait_progress *progress) {
    watcher *self = context;
    self->last = *progress;
    self->solving += strcmp(progress->activity, "finding eigenvectors") == 0;
    return ++self->calls != self->cancel_at;
}

static void can_be_cancelled_at_any_point_and_resumed(void **state) {
    const test_device *on = *state;
    const char *chain = "highpass:100,order=1 whiten";
    made_up input = {.channels = 2, .frames = 1500};
    result expected = run_stages(&input, chain, PLAIT_PLAN_OPTIONS(.device = on->device));
    void *space = malloc(expected.size);
    watcher seen = {0};
    plait_plan *plan = make_plan(
        &input, chain,
        PLAIT_PLAN_OPTIONS(.device = on->device, .chunk = 256, .observer = {watch, NULL, &seen}));
    plait_status status = PLAIT_ERROR_CANCELLED;
    for (seen.cancel_at = 1; status == PLAIT_ERROR_CANCELLED; seen.cancel_at++) {
        seen.calls = 0;
        status = plait_plan_read(plan, (plait_range){0, 1500}, space);
    }
    assert_ok(status);
    assert_true(seen.cancel_at > 6 && seen.solving > 0);
    assert_string_equal(seen.last.activity, "running");
    assert_int_equal(seen.last.done, 1500);
    assert_int_equal(seen.last.total, 1500);
    assert_memory_equal(space, expected.bytes, expected.size);
    plait_plan_release(plan);
    free(space);
    free(expected.bytes);
}

static double count_reads(const test_device *on, const char *chain, plait_range range) {
    made_up input = {.channels = 1, .frames = 60000};
    plait_plan *plan =
        make_plan(&input, chain,
                  PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_INT16, .chunk = 2048));
    free(read_range(plan, range).bytes);
    plait_plan_release(plan);
    return (double)input.frames_read / (double)input.frames;
}

/* If the ring buffer of block states were too small, the bytes would be the same, but the pre-pass
 * would be repeated. */
static void each_slow_filter_reads_the_input_about_once_more(void **state) {
    const char *one = "highpass:10,order=1", *three = "highpass:10,order=1 notch:500 notch:300";
    assert_true(count_reads(*state, one, (plait_range){0, 60000}) < 2.1);
    assert_true(count_reads(*state, three, (plait_range){0, 60000}) < 4.2);
    assert_true(count_reads(*state, one, (plait_range){30000, 30001}) < 0.35);
}

/* The CPU works on the caller's memory itself, unless that is not aligned. */
static void reads_memory_into_memory_at_any_address(void **state) {
    const test_device *on = *state;
    made_up input = {.channels = 19, .frames = 900, .pattern = NOISE};
    const plait_plan_options *options = PLAIT_PLAN_OPTIONS(.device = on->device, .chunk = 256);
    result expected = run_stages(&input, "cmr", options);
    plait_recording *source = make_recording(&input);
    plait_pipeline *pipeline = make_pipeline("cmr");
    char *from = malloc(expected.size + 1), *to = malloc(expected.size + 1);
    for (int skew = 0; skew < 2; skew++) {
        plait_block block = {
            .data = from, .dtype = PLAIT_INT16, .frames = input.frames, .channels = input.channels};
        plait_recording *borrowed = NULL;
        plait_plan *plan = NULL;
        assert_ok(plait_recording_read(source, (plait_range){0, input.frames}, from));
        assert_ok(plait_recording_from_memory(plait_recording_describe(source), block, &borrowed));
        assert_ok(plait_plan_create(pipeline, borrowed, options, &plan));
        size_t skipped = 100 * expected.frame_size;
        memset(to, 0x55, expected.size + 1);
        assert_ok(plait_plan_read(plan, (plait_range){100, input.frames}, to + skew));
        assert_memory_equal(to + skew, expected.bytes + skipped, expected.size - skipped);
        assert_int_equal(to[(size_t)skew + expected.size - skipped], 0x55);
        plait_plan_release(plan);
        plait_recording_release(borrowed);
    }
    free(from);
    free(to);
    free(expected.bytes);
    plait_pipeline_release(pipeline);
    plait_recording_release(source);
}

static void takes_a_matrix_from_memory(void **state) {
    const test_device *on = *state;
    made_up input = {.channels = 2, .frames = 50, .dtype = PLAIT_FLOAT32};
    plait_recording *recording = make_recording(&input);
    plait_pipeline *pipeline = make_pipeline("whiten");
    assert_ok(plait_pipeline_set_array(pipeline, "matrix", (double[]){0, 1, -2, 0}, 2, 2));
    plait_plan *plan = NULL;
    assert_ok(
        plait_plan_create(pipeline, recording, PLAIT_PLAN_OPTIONS(.device = on->device), &plan));
    plait_pipeline_release(pipeline);
    float before[50][2], after[50][2];
    assert_ok(plait_recording_read(recording, (plait_range){0, 50}, before));
    assert_ok(plait_plan_read(plan, (plait_range){0, 50}, after));
    for (int i = 0; i < 50; i++)
        assert_true(after[i][0] == -2 * before[i][1] && after[i][1] == before[i][0]);
    assert_fails(plait_plan_read(plan, (plait_range){0, 51}, after), PLAIT_ERROR_ARGUMENT,
                 "which has 50");
    plait_plan_release(plan);
    plait_recording_release(recording);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(applies_between_buffers),
        cmocka_unit_test(names_a_sample_that_is_not_finite_and_carries_on),
        cmocka_unit_test(can_be_cancelled_at_any_point_and_resumed),
        cmocka_unit_test(each_slow_filter_reads_the_input_about_once_more),
        cmocka_unit_test(reads_memory_into_memory_at_any_address),
        cmocka_unit_test(takes_a_matrix_from_memory),
    };
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
