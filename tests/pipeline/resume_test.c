/* Runs that are cancelled at chosen places, and resumed. */
#include "fixture.h"

#include "base/path.h"
#include "formats/scratch.h"
#include "pipeline/resume/journal.h"
#include "pipeline/resume/state.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define STAGES "highpass:300 whiten"

enum {
    FRAMES = 400000, /* as float32, they are three chunks of Zarr and a bit */
    CHUNK = 2048
};

static bool hurried;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
double __real_plait_clock_seconds(void);
double __wrap_plait_clock_seconds(void);

/* When the test speeds up the clock, a checkpoint is always due. */
double __wrap_plait_clock_seconds(void) {
    return __real_plait_clock_seconds() * (hurried ? 1e9 : 1);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

typedef struct attempt {
    const char *paths[2];
    const char *stages; /* of the first output; NULL: STAGES */
    plait_dtype dtype;
    bool resume;
    bool fitted;        /* whether the run fitted a stage; `summary` is the first output's */
    bool stop_checking; /* cancel while the saved samples are checked */
    const char *codec;
    int64_t stop_after; /* frames of progress; 0: never */
    plait_summary summary;
} attempt;

static bool watch(void *context, const plait_progress *progress) {
    attempt *self = context;
    self->fitted |= strstr(progress->activity, "fitting") != NULL;
    if (self->stop_checking && strstr(progress->activity, "checking"))
        return false;
    return strcmp(progress->activity, "running") != 0 || self->stop_after == 0 ||
           progress->done < self->stop_after;
}

static plait_status run(attempt *self) {
    plait_recording *input = open_file("in.dat", NULL);
    plait_plan *plans[2] = {0};
    int count = self->paths[1] ? 2 : 1;
    for (int i = 0; i < count; i++) {
        plait_pipeline *pipeline = make_pipeline(i              ? "decimate:3"
                                                 : self->stages ? self->stages
                                                                : STAGES);
        plait_plan_options *options = PLAIT_PLAN_OPTIONS(.dtype = self->dtype, .chunk = CHUNK,
                                                         .observer = {watch, NULL, self});
        assert_ok(plait_device_open("cpu", NULL, &options->device));
        assert_ok(plait_plan_create(pipeline, input, options, &plans[i]));
        plait_device_release(options->device);
        plait_pipeline_release(pipeline);
    }
    plait_status status =
        plait_plans_write(plans, self->paths, count, (plait_range){1001, FRAMES},
                          PLAIT_WRITE_OPTIONS(.resume = self->resume, .force = true, .threads = 1,
                                              .codec = self->codec));
    self->summary = *plait_plan_summary(plans[0]);
    for (int i = 0; i < count; i++)
        plait_plan_release(plans[i]);
    plait_recording_release(input);
    return status;
}

static void make_input(void) {
    made_up what = {.channels = 9, .frames = FRAMES, .pattern = LOUD, .gap = 150001};
    plait_recording *input = make_recording(&what);
    assert_ok(save(input, "in.dat", true));
    plait_recording_release(input);
}

/* The record has the checksums of the samples, of the input and of a folder's other files. */
static void expect_same_output(const char *path, const char *expected) {
    char name[64];
    assert_ok(plait_record_verify(path, NULL));
    snprintf(name, sizeof name, "%s.plait.json", expected);
    char *record = strdup(contents(name));
    snprintf(name, sizeof name, "%s.plait.json", path);
    assert_string_equal(contents(name), record);
    free(record);
    snprintf(name, sizeof name, "%s.partial", path);
    assert_int_not_equal(access(name, F_OK), 0);
}

static void interrupt(attempt settings, int64_t frames) {
    settings.stop_after = frames;
    settings.resume = true;
    assert_fails(run(&settings), PLAIT_ERROR_CANCELLED, "option `resume`");
    assert_int_not_equal(access(settings.paths[0], F_OK), 0);
}

static void try_resuming(attempt whole, attempt broken) {
    assert_ok(run(&whole));
    interrupt(broken, FRAMES / 2);
    interrupt(broken, FRAMES / 3);
    broken.resume = true;
    assert_ok(run(&broken));
    assert_false(broken.fitted);
    assert_in_range(broken.summary.resumed, FRAMES / 2, FRAMES - 1);
    assert_int_equal(broken.summary.clipped, whole.summary.clipped);
    for (int i = 0; i < 2 && whole.paths[i]; i++)
        expect_same_output(broken.paths[i], whole.paths[i]);
}

static void each_format_resumes_to_the_same_record(void **state) {
    (void)state;
    static const attempt cases[] = {
        {{".dat"}, .dtype = PLAIT_INT8},       {{".npy"}, .dtype = PLAIT_FLOAT32},
        {{".zarr"}, .dtype = PLAIT_FLOAT32},   {{".si"}, "highpass:300", .dtype = PLAIT_INT16},
        {{".wav"}, "", .dtype = PLAIT_UINT8},  {{"2.wav"}, "", .dtype = PLAIT_FLOAT32},
        {{".rf64"}, "", .dtype = PLAIT_INT24}, {{".cbin"}, .dtype = PLAIT_INT16},
        {{".edf"}, .dtype = PLAIT_INT16},      {{".bdf"}, .dtype = PLAIT_INT24}};
    make_input();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char one[32], other[32];
        snprintf(one, sizeof one, "whole%s", cases[i].paths[0]);
        snprintf(other, sizeof other, "broken%s", cases[i].paths[0]);
        try_resuming(
            (attempt){.paths = {one}, .stages = cases[i].stages, .dtype = cases[i].dtype},
            (attempt){.paths = {other}, .stages = cases[i].stages, .dtype = cases[i].dtype});
    }
}

/* Its header names its samples, so the records of two outputs differ. */
static void brainvision_resumes(void **state) {
    (void)state;
    make_input();
    attempt settings = {.paths = {"a.vhdr"}, .dtype = PLAIT_FLOAT32, .resume = true};
    interrupt(settings, FRAMES / 2);
    assert_ok(run(&settings));
    assert_in_range(settings.summary.resumed, FRAMES / 3, FRAMES - 1);
    assert_ok(plait_record_verify("a.vhdr", NULL));
}

static void a_cancelled_check_can_be_resumed(void **state) {
    (void)state;
    make_input();
    attempt once = {.paths = {"a.dat"}, .dtype = PLAIT_FLOAT32, .resume = true}, twice = once;
    twice.paths[0] = "b.dat";
    interrupt(twice, FRAMES / 2);
    char *saved = strdup(contents("b.dat.partial/plait-state"));
    interrupt((attempt){.paths = {"b.dat"}, .dtype = PLAIT_FLOAT32, .stop_checking = true}, 0);
    assert_string_equal(contents("b.dat.partial/plait-state"), saved);
    free(saved);
    assert_ok(run(&once));
    assert_ok(run(&twice));
    assert_in_range(twice.summary.resumed, FRAMES / 3, FRAMES - 1);
    expect_same_output("b.dat", "a.dat");
}

static void several_outputs_resume_together(void **state) {
    (void)state;
    make_input();
    try_resuming((attempt){.paths = {"a.dat", "b.zarr"}}, (attempt){.paths = {"c.dat", "d.zarr"}});
}

static void a_run_resumes_only_with_its_codec(void **state) {
    (void)state;
    make_input();
    attempt settings = {{"e.zarr"}, "", .dtype = PLAIT_FLOAT32, .codec = "wavpack", .resume = true};
    assert_ok(run(&settings));
    settings.paths[0] = "f.zarr";
    interrupt(settings, FRAMES / 2);
    assert_fails(run(&(attempt){{"f.zarr"}, "", .dtype = PLAIT_FLOAT32, .resume = true}),
                 PLAIT_ERROR_DATA, "another codec");
    assert_ok(run(&settings));
    assert_in_range(settings.summary.resumed, FRAMES / 3, FRAMES - 1);
    expect_same_output("f.zarr", "e.zarr");
}

/* Zeroes 4 KiB of each file that matches, at that share of its length. */
static void damage(const char *files, double share) {
    static const char zeros[4096];
    glob_t found;
    assert_int_equal(glob(files, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat facts;
        assert_int_equal(stat(found.gl_pathv[i], &facts), 0);
        FILE *file = fopen(found.gl_pathv[i], "r+b");
        assert_non_null(file);
        fseek(file, (long)(share * (double)(facts.st_size - (off_t)sizeof zeros)), SEEK_SET);
        assert_int_equal(fwrite(zeros, sizeof zeros, 1, file), 1);
        fclose(file);
    }
    globfree(&found);
}

static void each_format_computes_damaged_samples_again(void **state) {
    (void)state;
    static const char *const cases[][3] = {
        {"whole.npy", "out.npy", "out.npy.partial/*.partial"},
        {"whole.wav", "out.wav", "out.wav.partial/*.partial"},
        {"whole.cbin", "out.cbin", "out.cbin.partial/*.partial"},
        {"whole.si", "out.si", "out.si.partial/*.partial/traces*"},
        {"whole.zarr", "out.zarr", "out.zarr.partial/*.partial/traces_seg0/0.0"}};
    make_input();
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        attempt settings = {
            .paths = {cases[i][0], "a.dat"}, .stages = "highpass:300", .dtype = PLAIT_FLOAT32};
        assert_ok(run(&settings));
        settings.paths[0] = cases[i][1];
        settings.paths[1] = "b.dat";
        for (int halves = 0; halves <= 2; halves++) {
            plait_path_remove_tree(settings.paths[0]);
            plait_path_remove_tree(settings.paths[1]);
            interrupt(settings, FRAMES - FRAMES / 8);
            damage(cases[i][2], halves / 2.0);
            damage("b.dat.partial/*.partial", halves / 2.0);
            settings.resume = true;
            assert_ok(run(&settings));
            assert_true(settings.summary.resumed > FRAMES / 2);
            expect_same_output(cases[i][1], cases[i][0]);
            expect_same_output("b.dat", "a.dat");
        }
    }
}

/* Other runs here are too short for the checkpointer's thread, which ThreadSanitizer should see. */
static void checkpoints_are_made_beside_the_run(void **state) {
    make_input();
    hurried = true;
    interrupt((attempt){.paths = {"out.dat"}}, FRAMES / 8);
    int lines = 0;
    for (const char *at = contents("out.dat.partial/plait-state"); *at; at++)
        lines += *at == '\n';
    assert_true(lines > 2); /* the head, and the checkpoint that cancelling makes */
    several_outputs_resume_together(state);
    hurried = false;
}

/* A crash leaves the end of the journal cut off, or full of zeros. */
static void a_spoilt_checkpoint_gives_way_to_the_one_before(void **state) {
    (void)state;
    const char *journal = "out.dat.partial/plait-state";
    attempt broken = {.paths = {"out.dat"}, .stages = "highpass:300", .resume = true};
    make_input();
    assert_ok(run(&(attempt){.paths = {"whole.dat"}, .stages = broken.stages}));
    for (int zeros = 0; zeros < 2; zeros++) {
        interrupt(broken, FRAMES / 4);
        interrupt(broken, FRAMES / 2);
        char *bytes = strdup(contents(journal));
        size_t size = strlen(bytes);
        memset(bytes + size - 40, 0, 30);
        put_bytes(journal, bytes, zeros ? size : size - 40);
        free(bytes);
        interrupt(broken, FRAMES / 8);
        assert_ok(run(&broken));
        assert_true(broken.summary.resumed > FRAMES / 8);
        expect_same_output("out.dat", "whole.dat");
        assert_int_equal(remove("out.dat"), 0);
    }
}

/* The entry's digest is valid, so it is not the result of a crash. */
static void a_checkpoint_that_contradicts_itself_is_refused(void **state) {
    (void)state;
    attempt broken = {.paths = {"out.si"}, .stages = "", .resume = true};
    make_input();
    interrupt(broken, FRAMES / 2);
    plait_journal journal = {0};
    json_t *entry = NULL;
    assert_ok(plait_journal_locate(&journal, "out.si"));
    do {
        json_decref(entry);
        assert_ok(plait_journal_read(&journal, &entry));
    } while (entry);
    plait_checkpoint wrong = {"", {{{FRAMES / 2 + FRAMES / 4, 0, 1 << 30}, .digests = ""}}};
    assert_ok(plait_journal_append(&journal, plait_checkpoint_to_json(&wrong, 1)));
    plait_journal_release(&journal);
    assert_fails(run(&broken), PLAIT_ERROR_DATA, "its state is damaged");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(each_format_resumes_to_the_same_record),
        scratch_test(several_outputs_resume_together),
        scratch_test(brainvision_resumes),
        scratch_test(a_cancelled_check_can_be_resumed),
        scratch_test(a_run_resumes_only_with_its_codec),
        scratch_test(each_format_computes_damaged_samples_again),
        scratch_test(checkpoints_are_made_beside_the_run),
        scratch_test(a_spoilt_checkpoint_gives_way_to_the_one_before),
        scratch_test(a_checkpoint_that_contradicts_itself_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
