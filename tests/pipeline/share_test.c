/* Several plans on one reading, and replays, from C. */
#include "fixture.h"

#include "formats/scratch.h"

#include <stdlib.h>
#include <unistd.h>

enum {
    FRAMES = 120000,
    COUNT = 3
};

static const char *const paths[COUNT] = {"spikes.dat", "slow.dat", "copy.dat"};

static void make_plans(plait_recording *input, plait_plan *plans[COUNT]) {
    static const char *const stages[COUNT] = {"bandpass:300,6000 cmr whiten",
                                              "highpass:20 lowpass:50 resample:up=1,down=12", ""};
    plait_device *cpu = NULL;
    assert_ok(plait_device_open("cpu", NULL, &cpu));
    for (int i = 0; i < COUNT; i++) {
        plait_pipeline *pipeline = make_pipeline(stages[i]), *fitted = NULL;
        assert_ok(plait_plan_create(
            pipeline, input,
            PLAIT_PLAN_OPTIONS(.device = cpu, .dtype = PLAIT_INT16, .chunk = i == 1 ? 64 : 1000),
            &plans[i]));
        assert_ok(plait_plan_get_pipeline(plans[i], &fitted));
        plait_pipeline_release(fitted);
        plait_pipeline_release(pipeline);
    }
    plait_device_release(cpu);
}

static void assert_holds(const char *path, plait_plan *plan, plait_range range) {
    result expected = read_range(plan, range);
    plait_recording *written = open_file(path, NULL);
    void *got = malloc(expected.size);
    assert_int_equal(frames_of(written), range.stop - range.start);
    assert_ok(plait_recording_read(written, (plait_range){0, frames_of(written)}, got));
    assert_memory_equal(got, expected.bytes, expected.size);
    plait_recording_release(written);
    free(got);
    free(expected.bytes);
}

/* Returns the frames that were read, after the fitting. */
static int64_t write_together(made_up *what, plait_range range, int64_t memory) {
    plait_recording *input = make_recording(what);
    plait_plan *plans[COUNT];
    make_plans(input, plans);
    what->frames_read = 0;
    assert_ok(plait_plans_write(
        plans, paths, COUNT, range,
        PLAIT_WRITE_OPTIONS(.force = true, .memory = memory, .close_gaps = true)));
    int64_t read = what->frames_read;
    for (int i = 0; i < COUNT; i++) {
        plait_range own;
        assert_ok(plait_plan_map_range(plans[i], range, &own));
        assert_int_equal(plait_plan_summary(plans[i])->frames, own.stop - own.start);
        assert_holds(paths[i], plans[i], own);
        plait_plan_release(plans[i]);
    }
    plait_recording_release(input);
    return read;
}

static void the_input_is_read_once(void **state) {
    (void)state;
    made_up whole = {.channels = 6, .frames = FRAMES, .probe = true},
            broken = {6, FRAMES, .gap = 50001};
    assert_int_equal(write_together(&whole, (plait_range){0, FRAMES}, 0), FRAMES);
    assert_int_equal(write_together(&broken, (plait_range){0, FRAMES}, 0), FRAMES);
}

static void less_memory_costs_only_reads(void **state) {
    (void)state;
    made_up what = {.channels = 6, .frames = FRAMES, .gap = 90001};
    for (int64_t memory = 1; memory < 200000; memory *= 50)
        assert_true(write_together(&what, (plait_range){0, FRAMES}, memory) > FRAMES);
    write_together(&what, (plait_range){40007, 100001}, 0);
}

static void the_checksum_costs_no_read(void **state) {
    (void)state;
    made_up what = {.channels = 6, .frames = FRAMES};
    plait_plan *plan =
        make_plan(&what, "cmr", PLAIT_PLAN_OPTIONS(.dtype = PLAIT_INT16, .chunk = 999));
    assert_ok(plait_plan_write(plan, (plait_range){7, FRAMES}, "a.dat", NULL));
    assert_int_equal(what.frames_read, FRAMES - 7);
    plait_plan *other = make_plan(&what, "cmr", NULL);
    assert_fails(
        plait_plans_write((plait_plan *[]){plan, other}, paths, 2, (plait_range){0, 9}, NULL),
        PLAIT_ERROR_ARGUMENT, "the same recording");
    plait_plan_release(other);
    plait_plan_release(plan);
}

static plait_status replay(const plait_replay_options *options) {
    plait_replay *again = NULL;
    bool identical = false;
    plait_status status = plait_replay_create("a.dat", options, &again);
    if (status == PLAIT_OK)
        status = plait_replay_write(again, "b.dat",
                                    PLAIT_WRITE_OPTIONS(.force = true, .threads = 1), &identical);
    assert_int_equal(identical, status == PLAIT_OK);
    plait_replay_release(again);
    return status;
}

/* At the higher rate, the range starts and stops between frames of the input. */
static void write_part(plait_recording *input) {
    plait_pipeline *pipeline = make_pipeline("resample:up=3,down=1 highpass:300 whiten");
    plait_plan *plan = NULL;
    assert_ok(plait_plan_create(pipeline, input, NULL, &plan));
    assert_ok(plait_plan_write(plan, (plait_range){100, 2000}, "a.dat", NULL));
    plait_plan_release(plan);
    plait_pipeline_release(pipeline);
}

static void a_run_on_the_callers_samples_is_replayed_on_them(void **state) {
    (void)state;
    made_up what = {.channels = 4, .frames = 3000}, other = {4, 3000, .origin = 1};
    plait_recording *input = make_recording(&what), *changed = make_recording(&other);
    write_part(input);
    assert_ok(replay(PLAIT_REPLAY_OPTIONS(.recording = input)));
    assert_ok(plait_record_verify("b.dat", NULL));
    assert_fails(replay(NULL), PLAIT_ERROR_ARGUMENT, "no file");
    assert_fails(replay(PLAIT_REPLAY_OPTIONS(.recording = changed)), PLAIT_ERROR_DATA, "changed");
    plait_recording_release(changed);
    plait_recording_release(input);
}

static void views_of_a_file_are_made_again(void **state) {
    (void)state;
    made_up what = {.channels = 6, .frames = 3000};
    plait_recording *views[6] = {make_recording(&what)};
    assert_ok(save(views[0], "in.dat", false));
    views[1] = open_file("in.dat", NULL);
    assert_ok(plait_recording_slice(views[1], (plait_range){10, 2900}, &views[2]));
    assert_ok(plait_recording_remap(views[2], (int[]){5, 3, 1, 0}, 4, &views[3]));
    assert_ok(plait_recording_slice(views[3], (plait_range){200, 2000}, &views[4]));
    assert_ok(plait_recording_remap(views[4], (int[]){2, 0, 1}, 3, &views[5]));
    write_part(views[5]);
    assert_ok(replay(NULL));
    for (int i = 0; i < 6; i++)
        plait_recording_release(views[i]);
}

/* A replay on one thread checks the checksums of both the input and the output. */
static void threads_share_the_reading_and_the_hashing(void **state) {
    (void)state;
    enum {
        CHANNELS = 33,
        LONG = 110000
    };
    size_t bytes = (size_t)CHANNELS * LONG * sizeof(int16_t);
    uint64_t *words = malloc(bytes);
    for (size_t i = 0; i < bytes / sizeof *words; i++)
        words[i] = i * UINT64_C(0x9E3779B97F4A7C15);
    put_bytes("in.dat", words, bytes);
    free(words);
    plait_recording *input = open_file("in.dat", "channels=33,rate=30000,dtype=int16");
    plait_pipeline *pipeline = make_pipeline("");
    plait_plan *plan = NULL;
    assert_ok(plait_plan_create(pipeline, input, NULL, &plan));
    plait_range range = {7, LONG};
    assert_ok(plait_plan_write(plan, range, "a.dat", PLAIT_WRITE_OPTIONS(.threads = 8)));
    assert_holds("a.dat", plan, range);
    assert_ok(replay(NULL));

    assert_int_equal(truncate("in.dat", 1500000), 0);
    assert_fails(plait_plan_write(plan, range, "c.dat", PLAIT_WRITE_OPTIONS(.threads = 8)),
                 PLAIT_ERROR_IO, "the file has become shorter");
    plait_plan_release(plan);
    plait_pipeline_release(pipeline);
    plait_recording_release(input);
}

/* A write may choose another type, which must not reach a caller who sized a buffer for this one.
 */
static void reads_keep_the_type_and_gain_that_were_described(void **state) {
    (void)state;
    made_up input = {.channels = 3, .frames = 3000};
    int16_t frames[10][3];
    plait_plan *plan = make_plan(&input, "scale:100", NULL);
    assert_fails(plait_plan_read(plan, (plait_range){0, 10}, frames), PLAIT_ERROR_ARGUMENT,
                 "float32");
    plait_plan_release(plan);

    input.pattern = TIES;
    plan = make_plan(&input, "scale:10 resample:down=2", NULL);
    result before = read_all(plan);
    assert_ok(plait_plan_write(plan, (plait_range){0, 1500}, "faint.npy", NULL));
    assert_int_equal(plait_description_dtype(plait_plan_summary(plan)->stored), PLAIT_FLOAT32);
    assert_int_equal(plait_description_dtype(plait_plan_describe(plan)), PLAIT_INT16);
    result after = read_all(plan);
    assert_memory_equal(after.bytes, before.bytes, before.size);
    plait_plan_release(plan);
    free(before.bytes);
    free(after.bytes);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_input_is_read_once),
        scratch_test(less_memory_costs_only_reads),
        scratch_test(the_checksum_costs_no_read),
        scratch_test(reads_keep_the_type_and_gain_that_were_described),
        scratch_test(a_run_on_the_callers_samples_is_replayed_on_them),
        scratch_test(views_of_a_file_are_made_again),
        scratch_test(threads_share_the_reading_and_the_hashing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
