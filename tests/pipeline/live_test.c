/* The live form against a plan on the same samples. */
#include "pipeline/fixture.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

/* The linker sends the library's allocations, and the threads that it starts, through here. */
static atomic_long requests;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define COUNT_CALLS(type, name, parameters, arguments)                                             \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters {                                                                \
        requests++;                                                                                \
        return __real_##name arguments;                                                            \
    }
COUNT_CALLS(void *, malloc, (size_t size), (size))
COUNT_CALLS(void *, calloc, (size_t count, size_t size), (count, size))
COUNT_CALLS(void *, realloc, (void *old, size_t size), (old, size))
COUNT_CALLS(int, posix_memalign, (void **made, size_t to, size_t size), (made, to, size))
COUNT_CALLS(int, pthread_create, (void *a, void *b, void *c, void *d), (a, b, c, d))
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static plait_status make_live(made_up *input, const plait_pipeline *pipeline,
                              const plait_plan_options *options, plait_live **live) {
    plait_recording *recording = make_recording(input);
    plait_status status =
        plait_live_create(pipeline, plait_recording_describe(recording), options, live);
    plait_recording_release(recording);
    return status;
}

/* Pushes `range` of the samples in blocks of 0 to `longest` frames. Returns the output's end. */
static unsigned char *push_blocks(plait_live *live, result samples, plait_range range,
                                  int64_t longest, unsigned char *output, size_t frame_size) {
    uint64_t seed = (uint64_t)longest;
    for (int64_t at = range.start, count; at < range.stop; at += count) {
        count = (int64_t)(random_bits(&seed) % (uint64_t)(longest + 1));
        count = count < range.stop - at ? count : range.stop - at;
        size_t due = (size_t)plait_live_count(live, count);
        assert_ok(
            plait_live_push(live, samples.bytes + (size_t)at * samples.frame_size, count, output));
        output += due * frame_size;
    }
    return output;
}

/* The live pipeline is the plan's, with its fitted values. The input has two segments. */
static void check_chain(const test_device *on, const char *stages, int64_t chunk, int64_t longest) {
    print_message("%s\n", stages);
    made_up input = {.channels = 19, .frames = 5000, .probe = true, .gap = 4700};
    const plait_plan_options *options =
        PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_FLOAT32, .chunk = chunk);
    result samples = run_stages(&input, "", NULL);
    plait_plan *plan =
        make_plan(&input, stages, PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_FLOAT32));
    result offline = read_all(plan);
    plait_pipeline *fitted = NULL;
    plait_live *live = NULL;
    assert_ok(plait_plan_get_pipeline(plan, &fitted));
    long before = requests;
    assert_ok(make_live(&input, fitted, options, &live));
    assert_true(requests > before);

    unsigned char *got = calloc(offline.size, 1);
    before = requests;
    unsigned char *end =
        push_blocks(live, samples, (plait_range){0, input.gap}, longest, got, offline.frame_size);
    assert_int_equal(plait_live_summary(live)->frames, (size_t)(end - got) / offline.frame_size);
    plait_live_restart(live);
    end = push_blocks(live, samples, (plait_range){input.gap, input.frames}, longest, end,
                      offline.frame_size);
    if (plait_device_describe(on->device)->target == PLAIT_TARGET_CPU)
        assert_int_equal(requests, before);
    assert_int_equal(end - got, offline.size);
    assert_memory_equal(got, offline.bytes, offline.size);

    plait_live_release(live);
    plait_pipeline_release(fitted);
    plait_plan_release(plan);
    free(got);
    free(offline.bytes);
    free(samples.bytes);
}

static void blocks_of_any_size_give_the_offline_bytes(void **state) {
    check_chain(*state, "bandpass:300,6000,order=2,phase=causal cmr whiten", 0, 90);
    check_chain(*state, "firwin:70,high=3000,phase=causal,edges=nearest fir:1,-1,phase=causal", 0,
                90);
    check_chain(*state, "rectify decimate:7,order=2,phase=causal log", 0, 90);
    check_chain(*state,
                "highpass:5,order=1,phase=causal drop:3 lowpass:3000,order=2,phase=causal "
                "notch:50,phase=causal",
                100, 700);
}

/* Any five of these stages can be chained. */
static void random_causal_chains(void **state) {
    static const char *const stages[] = {"highpass:2,order=2,phase=causal",
                                         "lowpass:60,order=1,phase=causal",
                                         "sos:1,-1,0,1,-0.5,0,phase=causal",
                                         "decimate:2,phase=causal",
                                         "decimate:3,order=2,phase=causal",
                                         "firwin:400,high=50,phase=causal,edges=nearest",
                                         "fir:1,-2,phase=causal",
                                         "square",
                                         "offset:-9",
                                         "root",
                                         "cmr:radius=40",
                                         "laplacian",
                                         "whiten:nearest=3",
                                         "bad_channels:interpolate",
                                         "select:0,0-1,0,1,0,1,0",
                                         "drop:1"};
    const test_device *on = *state;
    if (plait_device_describe(on->device)->target != PLAIT_TARGET_CPU)
        skip(); /* these test the engine, which is the same on every device */
    for (uint64_t first = first_seed(), i = 0; i < 6; i++) {
        uint64_t seed = first + i;
        char chain[512] = "";
        for (int length = 0, left = 5; left > 0; left--)
            length +=
                snprintf(chain + length, sizeof chain - (size_t)length, "%s ", PICK(&seed, stages));
        check_chain(on, chain, pick(&seed, 2) ? 0 : 1 + pick(&seed, 300), 30 + pick(&seed, 2000));
    }
}

static void stages_that_cannot_run_live_are_named(void **state) {
    const test_device *on = *state;
    const char *cases[][2] = {{"car lowpass:3000,order=2", "lowpass needs later samples"},
                              {"whiten", "whiten is fitted"},
                              {"", "needs a stage"}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        made_up input = {.channels = 19, .frames = 1};
        plait_pipeline *pipeline = make_pipeline(cases[i][0]);
        plait_live *live = NULL;
        assert_fails(make_live(&input, pipeline, PLAIT_PLAN_OPTIONS(.device = on->device), &live),
                     PLAIT_ERROR_ARGUMENT, cases[i][1]);
        assert_null(live);
        plait_pipeline_release(pipeline);
    }
}

static void a_bad_sample_stops_it_until_a_restart(void **state) {
    const test_device *on = *state;
    made_up input = {.channels = 2, .frames = 1, .dtype = PLAIT_FLOAT32};
    plait_pipeline *pipeline = make_pipeline("car");
    plait_live *live = NULL;
    assert_ok(make_live(&input, pipeline, PLAIT_PLAN_OPTIONS(.device = on->device), &live));
    float good[] = {1, 5}, bad[] = {0, NAN}, output[2] = {0};
    assert_ok(plait_live_push(live, good, 1, output));
    assert_fails(plait_live_push(live, bad, 1, output), PLAIT_ERROR_DATA, "(NaN) at sample 1");
    assert_fails(plait_live_push(live, good, 1, output), PLAIT_ERROR_ARGUMENT, "restart");
    plait_live_restart(live);
    assert_fails(plait_live_push(live, good, -1, output), PLAIT_ERROR_ARGUMENT, "-1 frames");
    assert_ok(plait_live_push(live, good, 1, output));
    assert_true(output[0] == -2 && output[1] == 2);
    plait_live_release(live);
    plait_pipeline_release(pipeline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(blocks_of_any_size_give_the_offline_bytes),
        cmocka_unit_test(random_causal_chains),
        cmocka_unit_test(stages_that_cannot_run_live_are_named),
        cmocka_unit_test(a_bad_sample_stops_it_until_a_restart),
    };
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
