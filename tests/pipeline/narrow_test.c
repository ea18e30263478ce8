/* A few channels are packed on the CPU, and their lanes run along time. They must come out as they
 * do among many, whatever the instruction set, the chunk and the range. */
#include "pipeline/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDE = 9, /* the fewest channels that are not packed */
    FRAMES = 10007
};

static void check_columns(result wide, int64_t start, result narrow) {
    for (size_t at = 0; at < narrow.size / narrow.frame_size; at++)
        if (memcmp(narrow.bytes + at * narrow.frame_size,
                   wide.bytes + ((size_t)start + at) * wide.frame_size, narrow.frame_size) != 0)
            fail_msg("frame %zu of the range from %lld differs", at, (long long)start);
    free(narrow.bytes);
}

/* The first channels of `wide`, whole and in odd pieces. */
static void check_plans(const test_device *on, made_up *input, const char *stages, result wide) {
    static const int64_t chunks[] = {0, 5003};
    int64_t frames = (int64_t)(wide.size / wide.frame_size);
    const plait_range ranges[] = {
        {frames / 7, frames - 3}, {0, frames}, {frames / 2, frames / 2 + 5}};
    for (size_t i = 0; i < sizeof chunks / sizeof *chunks; i++) {
        plait_plan *plan = make_plan(
            input, stages,
            PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_FLOAT32, .chunk = chunks[i]));
        for (size_t k = i; k < sizeof ranges / sizeof *ranges; k += 2)
            check_columns(wide, ranges[k].start, read_range(plan, ranges[k]));
        plait_plan_release(plan);
    }
}

static void check_alone(const test_device *on, const char *stages, int64_t frames, int channels) {
    print_message("%s on %d\n", stages, channels);
    made_up input = {.channels = WIDE, .frames = frames, .pattern = LOUD};
    result wide = run_stages(&input, stages,
                             PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_FLOAT32));
    input.channels = channels;
    check_plans(on, &input, stages, wide);
    free(wide.bytes);
}

static void a_channel_alone_is_as_among_many(void **state) {
    static const char *const chains[] = {
        "bandpass:300,6000",
        "bandpass:300,6000,phase=causal",
        "bandpass:500,3000,order=8",
        "lowpass:2000,order=1,phase=causal",
        "decimate:3",
        "gaussian:2.5",
        "firwin:40,high=3000,edges=odd",
        "firwin:9,high=200,phase=causal,edges=nearest",
        "firwin:301,low=900,method=fft,edges=reflect",
        "resample:up=3,down=2",
        "resample:up=2,down=7,edges=odd",
        "resample:up=1,down=12",
        "resample:up=1,down=12,filter=scipy",
        "median:5",
        "teager:lag=3",
        "highpass:300,order=2 shift median:3 offset:1",
    };
    static const int channels[] = {1, 2, 3, 4, 8, 5, 7, 6};
    for (size_t i = 0; i < sizeof chains / sizeof *chains; i++) {
        check_alone(*state, chains[i], FRAMES, channels[i % 2]);
        check_alone(*state, chains[i], FRAMES, channels[2 + i % 6]);
    }
    check_alone(*state, "median:513", FRAMES, 3);
    check_alone(*state, "highpass:20,order=2", 5 * (int64_t)FRAMES, 2);
    check_alone(*state, "bandpass:300,6000 gaussian:3", 10, 1);
}

/* A step shorter than a block continues from saved filter state, which must not be reused after a
 * step backwards. */
static void causal_filters_go_on_from_any_frame(void **state) {
    const test_device *on = *state;
    const char *stages = "bandpass:30,3000,order=6,phase=causal lowpass:900,order=2,phase=causal";
    const plait_plan_options *options =
        PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_FLOAT32, .chunk = 512);
    made_up input = {.channels = WIDE, .frames = FRAMES};
    result wide = run_stages(&input, stages, options);
    uint64_t seed = first_seed();
    for (input.channels = 3; input.channels <= WIDE; input.channels += WIDE - 3) {
        plait_plan *plan = make_plan(&input, stages, options);
        for (int64_t start = 0; start < FRAMES - 700;
             start = llabs(start + pick(&seed, 400) - 100)) {
            plait_range range = {start, start + 1 + pick(&seed, pick(&seed, 4) ? 40 : 700)};
            check_columns(wide, start, read_range(plan, range));
        }
        plait_plan_release(plan);
    }
    free(wide.bytes);
}

static void short_steps_read_little_again(void **state) {
    const test_device *on = *state;
    made_up input = {.channels = 1, .frames = FRAMES};
    plait_plan *plan =
        make_plan(&input, "highpass:0.5,phase=causal",
                  PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_INT16, .chunk = 30));
    free(read_all(plan).bytes);
    assert_in_range(input.frames_read, FRAMES, 3 * FRAMES);
    plait_plan_release(plan);
}

/* Short chunks are padded, and so use the code for wide signals. */
static void references_are_as_in_short_chunks(void **state) {
    const test_device *on = *state;
    for (int i = 0; i < 2 * (WIDE - 2); i++) {
        const char *stage = i % 2 ? "car" : "cmr";
        made_up input = {.channels = 2 + i / 2, .frames = 301, .pattern = i % 3 ? LOUD : TIES};
        char stages[64];
        snprintf(stages, sizeof stages, "scale:0.37 %s", stage);
        result padded = run_stages(
            &input, stages,
            PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_FLOAT32, .chunk = 2));
        check_plans(on, &input, stages, padded);
        free(padded.bytes);
    }
}

/* The two channels that are left have different gains. Only long chunks have frames merged. */
static void each_channel_keeps_its_gain_and_its_clipping(void **state) {
    const test_device *on = *state;
    made_up input = {.channels = 3, .frames = FRAMES, .pattern = LOUD, .probe = true};
    const char *stages = "drop:2 offset:900";
    result apart =
        run_stages(&input, stages,
                   PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_INT16, .chunk = 50));
    result merged =
        run_stages(&input, stages, PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_INT16));
    assert_true(apart.clipped > 0);
    assert_int_equal(merged.clipped, apart.clipped);
    check_columns(apart, 0, merged);
    free(apart.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_channel_alone_is_as_among_many),
        cmocka_unit_test(causal_filters_go_on_from_any_frame),
        cmocka_unit_test(short_steps_read_little_again),
        cmocka_unit_test(references_are_as_in_short_chunks),
        cmocka_unit_test(each_channel_keeps_its_gain_and_its_clipping),
    };
    setenv("PLAIT_TEST_TARGETS", "cpu", 1);
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
