/* What must not show in the output: the device, threads, chunk, memory, range, the order in which
 * ranges are asked for, and the caller's floating-point mode. */
#include "pipeline/fixture.h"

#include <plait/memory.h>

#include <fenv.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static result run_on_cpu(made_up *input, const char *stages, int threads, plait_dtype dtype) {
    plait_device *cpu = NULL;
    assert_ok(plait_device_open("cpu", PLAIT_DEVICE_OPTIONS(.threads = threads), &cpu));
    result whole = run_stages(input, stages, PLAIT_PLAN_OPTIONS(.device = cpu, .dtype = dtype));
    plait_device_release(cpu);
    return whole;
}

static void check_part(result whole, int64_t start, result part) {
    assert_memory_equal(part.bytes, whole.bytes + (size_t)start * whole.frame_size, part.size);
    free(part.bytes);
}

static const char *const any_stage[] = {
    "bandpass:300,6000,order=2",
    "bandstop:400,900,order=1",
    "highpass:60,order=2",
    "highpass:2,order=1",
    "lowpass:2000,order=1",
    "lowpass:900,design=cheby2,attenuation=40",
    "notch:1000",
    "highpass:30,order=1,phase=causal",
    "lowpass:5000,order=2,phase=causal",
    "sos:0.5,0.5,0,1,0,0",
    "decimate:3",
    "decimate:2,order=2,phase=causal",
    "firwin:40,high=3000,edges=odd",
    "firwin:301,low=900,method=fft,edges=reflect",
    "firwin:90,high=200,method=fft,phase=causal,edges=nearest",
    "firband:low=100,high=1000",
    "fir:1,-2,0.5,phase=causal",
    "gaussian:2.5",
    "resample:up=3,down=2",
    "resample:up=2,down=7,edges=odd",
    "shift",
    "clock:0,0.001,1,1.009,digital=merge",
    "clock:0,0,1,0.993,rate=9000,segments=300,0,900,340,digital=merge",
    "median:5",
    "median:65",
    "teager:lag=3",
    "scale:-0.3",
    "offset:-1",
    "clamp:-50,3000",
    "rectify",
    "square",
    "root",
    "log",
    "mute:jump=100",
    "blank:events=0,70,900,3000,after=300",
    "autoblank:level=100,settle=50,share=0.5",
    "subtract:3,-2,1,events=0,1,before=1",
    "car",
    "cmr",
    "car:scope=shank",
    "cmr:radius=40",
    "laplacian",
    "bad_channels:interpolate",
    "bad_channels:remove,channels=0",
    "bad_channels:remove,noise=1e30,dead=0.2",
    "destripe:window_seconds=0.01",
    "select:2,0-2",
    "drop:1",
    "mix:1,-2,0.5,0.25,3,0,channels=0,1",
    "bipolar:1-0,0-2",
    "notch:1000,harmonics=3",
    "envelope:low=300",
    "zscore",
    "dither:16,full_scale=9000",
    "whiten:nearest=4",
    "whiten"};

static void the_random_chains_have_every_stage(void **state) {
    (void)state;
    for (size_t i = 0; plait_stage_get(i); i++) {
        const char *name = plait_stage_get(i)->name;
        int uses = 0;
        for (size_t k = 0; k < sizeof any_stage / sizeof *any_stage; k++)
            uses += strcspn(any_stage[k], ":") == strlen(name) &&
                    strncmp(any_stage[k], name, strlen(name)) == 0;
        if (uses == 0)
            fail_msg("no random chain has %s", name);
    }
}

/* A stage may not suit the rate or the channels that those before it have left. */
static bool is_accepted(made_up *input, const char *chain) {
    plait_device *cpu = NULL;
    plait_plan *plan = NULL;
    assert_ok(plait_device_open("cpu", PLAIT_DEVICE_OPTIONS(.threads = 1), &cpu));
    plait_recording *recording = make_recording(input);
    plait_pipeline *pipeline = make_pipeline(chain);
    plait_status status =
        plait_plan_create(pipeline, recording, PLAIT_PLAN_OPTIONS(.device = cpu), &plan);
    assert_true(status == PLAIT_OK || status == PLAIT_ERROR_ARGUMENT || status == PLAIT_ERROR_DATA);
    plait_plan_release(plan);
    plait_pipeline_release(pipeline);
    plait_recording_release(recording);
    plait_device_release(cpu);
    return status == PLAIT_OK;
}

static void check_random_chain(const test_device *on, uint64_t seed, int most_stages) {
    static const int64_t chunks[] = {97, 256, 1000, 4099, 0};
    print_message("seed %" PRIu64 ": ", seed);
    made_up input = {.channels = 3 + (int)pick(&seed, 16), .frames = 2 + pick(&seed, 12000)};
    input.probe = pick(&seed, 2);
    input.gap = pick(&seed, 3) ? 0 : 1 + pick(&seed, input.frames - 1);
    char chain[512] = "";
    for (int64_t left = 1 + pick(&seed, most_stages); left > 0;) {
        size_t length = strlen(chain);
        snprintf(chain + length, sizeof chain - length, "%s ", PICK(&seed, any_stage));
        if (is_accepted(&input, chain))
            left--;
        else
            chain[length] = '\0';
    }
    int64_t chunk = PICK(&seed, chunks);
    print_message("%son %" PRId64 " x %d, chunk %" PRId64 "\n", chain, input.frames, input.channels,
                  chunk);

    result whole = run_on_cpu(&input, chain, 1, PLAIT_FLOAT32);
    for (size_t i = 0; i < whole.size / sizeof(float); i++)
        assert_true(isfinite(((const float *)whole.bytes)[i]));
    plait_plan *plan =
        make_plan(&input, chain,
                  PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_FLOAT32, .chunk = chunk));
    int64_t frames = plait_description_frames(plait_plan_describe(plan));
    for (int i = 0; i < 4; i++) {
        int64_t start = pick(&seed, frames);
        int64_t length = pick(&seed, 1 + (frames - start < 999 ? frames - start : 999));
        check_part(whole, start, read_range(plan, (plait_range){start, start + length}));
    }
    check_part(whole, 0, read_range(plan, (plait_range){0, frames}));
    plait_plan_release(plan);
    free(whole.bytes);
}

/* Kernels take long to compile, so the long chains, which
 * try the engine more than any one operator, are left to the CPU. */
static void random_chains_chunks_and_ranges(void **state) {
    const test_device *on = *state;
    int most_stages = plait_device_describe(on->device)->target == PLAIT_TARGET_CPU ? 8 : 3;
    for (uint64_t first = first_seed(), seed = first; seed < first + 16; seed++)
        check_random_chain(on, seed, most_stages);
}

static void threads_and_memory(void **state) {
    const test_device *on = *state;
    const char *chain = "bandpass:300,6000,order=1 cmr whiten";
    made_up input = {.channels = 35, .frames = 6000, .probe = true};
    result whole = run_on_cpu(&input, chain, 1, PLAIT_INT16);
    check_part(whole, 0, run_on_cpu(&input, chain, 2, PLAIT_INT16));
    check_part(whole, 0, run_on_cpu(&input, chain, 7, PLAIT_INT16));
    check_part(
        whole, 0,
        run_stages(&input, chain, PLAIT_PLAN_OPTIONS(.device = on->device, .memory = 3 << 20)));
    free(whole.bytes);
}

static uint64_t device_bytes(const test_device *on, plait_memory_figure figure) {
    return plait_device_memory(on->device, PLAIT_ON_DEVICE, figure);
}

static void a_device_with_little_memory(void **state) {
    const test_device *on = *state;
    const char *chain = "bandpass:300,6000,order=1 car";
    made_up input = {.channels = 1540, .frames = 20000};
    plait_range range = {9000, 9100};
    plait_plan *plan = make_plan(&input, chain, PLAIT_PLAN_OPTIONS(.device = on->device));
    result expected = read_range(plan, range);
    plait_plan_release(plan);

    uint64_t used = device_bytes(on, PLAIT_MEMORY_USED);
    plait_device_limit_memory(on->device, used + (64 << 20));
    for (int i = 0; i < 3; i++) {
        plan = make_plan(&input, chain, PLAIT_PLAN_OPTIONS(.device = on->device));
        check_part(expected, 0, read_range(plan, range));
        plait_plan_release(plan);
        assert_int_equal(device_bytes(on, PLAIT_MEMORY_USED), used);
    }
    plait_device_limit_memory(on->device, used + (1 << 20));
    plait_pipeline *pipeline = make_pipeline(chain);
    plait_recording *recording = make_recording(&input);
    plait_status status =
        plait_plan_create(pipeline, recording, PLAIT_PLAN_OPTIONS(.device = on->device), &plan);
    plait_device_limit_memory(on->device, 0);
    assert_fails(status, PLAIT_ERROR_MEMORY, "has 1M of memory left, and this run needs");
    plait_recording_release(recording);
    plait_pipeline_release(pipeline);
    free(expected.bytes);
}

static void a_chunk_of_one_frame(void **state) {
    const test_device *on = *state;
    const char *chain = "highpass:3000,order=1 whiten";
    made_up input = {.channels = 2, .frames = 270};
    result whole = run_on_cpu(&input, chain, 1, PLAIT_INT16);
    check_part(whole, 0,
               run_stages(&input, chain, PLAIT_PLAN_OPTIONS(.device = on->device, .chunk = 1)));
    free(whole.bytes);
}

static void nothing_is_filtered_across_a_gap(void **state) {
    const test_device *on = *state;
    const char *chain = "bandpass:100,6000,order=2";
    made_up both = {.channels = 2, .frames = 3000, .gap = 1001};
    made_up first = {.channels = 2, .frames = 1001};
    made_up second = {.channels = 2, .frames = 1999, .origin = 1001};
    result whole =
        run_stages(&both, chain, PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_FLOAT32));
    check_part(whole, 0, run_on_cpu(&first, chain, 1, PLAIT_FLOAT32));
    check_part(whole, 1001, run_on_cpu(&second, chain, 1, PLAIT_FLOAT32));
    free(whole.bytes);
}

/* Blocks are anchored at frame 0, so a range whole blocks later in the same pattern is the same. */
static void positions_beyond_32_bits(void **state) {
    const test_device *on = *state;
    const int64_t far = INT64_C(1) << 40;
    made_up near_input = {.channels = 2, .frames = 9000};
    made_up far_input = {.channels = 2, .frames = far + 9000, .origin = -far};
    near_input.pattern = far_input.pattern = TIES;
    result whole = run_on_cpu(&near_input, "highpass:300,order=2", 1, PLAIT_FLOAT32);
    plait_plan *plan = make_plan(&far_input, "highpass:300,order=2",
                                 PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_FLOAT32));
    result part = read_range(plan, (plait_range){far + 4000, far + 9000});
    const float *got = (const float *)part.bytes, *expected = (const float *)whole.bytes + 8000;
    for (int i = 0; i < 10000; i++) /* but for rounding, since the anchors differ */
        assert_float_equal(got[i], expected[i], 1e-5);
    plait_plan_release(plan);
    free(part.bytes);
    free(whole.bytes);
}

static void the_callers_rounding_mode(void **state) {
    const test_device *on = *state;
    const char *chain = "bandpass:300,6000 car whiten";
    made_up input = {.channels = 7, .frames = 600, .probe = true};
    result whole = run_on_cpu(&input, chain, 1, PLAIT_INT32);
    assert_int_equal(fesetround(FE_UPWARD), 0);
    result upward =
        run_stages(&input, chain, PLAIT_PLAN_OPTIONS(.device = on->device, .dtype = PLAIT_INT32));
    int after = fegetround();
    fesetround(FE_TONEAREST);
    assert_int_equal(after, FE_UPWARD);
    check_part(whole, 0, upward);
    free(whole.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_random_chains_have_every_stage),
        cmocka_unit_test(random_chains_chunks_and_ranges),
        cmocka_unit_test(threads_and_memory),
        cmocka_unit_test(a_device_with_little_memory),
        cmocka_unit_test(a_chunk_of_one_frame),
        cmocka_unit_test(nothing_is_filtered_across_a_gap),
        cmocka_unit_test(positions_beyond_32_bits),
        cmocka_unit_test(the_callers_rounding_mode),
    };
    return run_on_devices(tests, sizeof tests / sizeof *tests);
}
