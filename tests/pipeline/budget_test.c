/* The bytes that the library allocates, against the limit that it was given. */
#include "fixture.h"

#include "formats/scratch.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum {
    CHANNELS = 192,
    FRAMES = 12000,
    RECORD_BYTES = 1024 * CHANNELS, /* the text of their descriptions is not counted */
    SMALL_BYTES = 64 << 10          /* descriptions, text and the like are no buffers */
};

static pthread_mutex_t counting = PTHREAD_MUTEX_INITIALIZER;
static atomic_llong held, peak;
static struct {
    void *memory;
    long long bytes;
} buffers[256];

/* Updates the count of allocated bytes when `memory` replaces `old`. Either may be NULL. */
static void replace(void *old, void *memory, size_t bytes) {
    pthread_mutex_lock(&counting);
    size_t i = 0;
    while (buffers[i].memory != old && i + 1 < sizeof buffers / sizeof *buffers)
        i++;
    if (buffers[i].memory == old) {
        held += (long long)bytes - buffers[i].bytes;
        peak = held > peak ? held : peak;
        buffers[i].memory = memory;
        buffers[i].bytes = (long long)bytes;
    }
    pthread_mutex_unlock(&counting);
}

static void *count(void *memory, size_t bytes) {
    if (memory && bytes >= SMALL_BYTES)
        replace(NULL, memory, bytes);
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(realloc) __real_realloc, __wrap_realloc;
__typeof__(posix_memalign) __real_posix_memalign, __wrap_posix_memalign;
__typeof__(free) __real_free, __wrap_free;

void *__wrap_calloc(size_t items, size_t size) {
    return count(__real_calloc(items, size), items * size);
}

void *__wrap_realloc(void *old, size_t size) {
    replace(old, NULL, 0);
    return count(__real_realloc(old, size), size);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size) {
    int code = __real_posix_memalign(memory, alignment, size);
    count(code == 0 ? *memory : NULL, size);
    return code;
}

void __wrap_free(void *memory) {
    replace(memory, NULL, 0);
    __real_free(memory);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

typedef plait_status work(plait_plan *plan, plait_range all, const char *path);

static plait_status try_within(int64_t memory, const char *stages, work *job, const char *path) {
    plait_recording *input = open_file("in.ap.bin", NULL);
    plait_pipeline *pipeline = make_pipeline(stages);
    plait_plan_options *options = PLAIT_PLAN_OPTIONS(.memory = memory);
    plait_plan *plan = NULL;
    assert_ok(plait_device_open("cpu", NULL, &options->device));
    long long before = held;
    peak = before;
    plait_status status = plait_plan_create(pipeline, input, options, &plan);
    if (status == PLAIT_OK)
        status =
            job(plan, (plait_range){0, plait_description_frames(plait_plan_describe(plan))}, path);
    if (status == PLAIT_OK && peak - before > memory + RECORD_BYTES)
        fail_msg("'%s' to %s took %lld bytes of %lld", stages, path, peak - before,
                 (long long)memory);
    assert_true(status != PLAIT_OK || peak > before);
    plait_plan_release(plan);
    plait_device_release(options->device);
    plait_pipeline_release(pipeline);
    plait_recording_release(input);
    return status;
}

/* Takes the minimum from the errors, first the plan's and then its writer's or analysis's, and
 * checks that the work stays within it. */
static void expect_within_minimum(const char *stages, work *job, const char *path) {
    int64_t memory = 1 << 20;
    for (int refusals = 0; try_within(memory, stages, job, path) != PLAIT_OK; refusals++) {
        const char *words = strstr(plait_last_error(), "this run needs ");
        if (!words || refusals == 2)
            fail_msg("'%s': %s", stages, plait_last_error());
        else
            memory = strtoll(words + strlen("this run needs "), NULL, 10) << 20;
    }
}

static plait_status write_all(plait_plan *plan, plait_range all, const char *path) {
    return plait_plan_write(plan, all, path, PLAIT_WRITE_OPTIONS(.force = true, .threads = 8));
}

static int make_input(void **state) {
    plait_recording *input = NULL;
    int code = enter_scratch(state);
    assert_ok(plait_recording_synthesize(
        PLAIT_SYNTH_OPTIONS(.channels = CHANNELS, .seconds = {FRAMES, 30000}), &input));
    assert_ok(save(input, "in.ap.bin", false));
    plait_recording_release(input);
    return code;
}

static void each_stage_keeps_to_its_minimum(void **state) {
    (void)state;
    for (size_t i = 0; plait_stage_get(i); i++) {
        plait_pipeline *pipeline = make_pipeline("");
        const char *example = plait_stage_get(i)->example;
        /* A few examples name a file. */
        if (plait_pipeline_add(pipeline, example) != PLAIT_ERROR_NOT_FOUND)
            expect_within_minimum(example, write_all, "out.dat");
        plait_pipeline_release(pipeline);
    }
}

static void each_writer_keeps_to_its_minimum(void **state) {
    (void)state;
    const char *paths[] = {"out.ap.bin", "out.npy", "out.si", "out.zarr/", "out.wav", "out.cbin"};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        expect_within_minimum("", write_all, paths[i]);
        expect_within_minimum("car", write_all, paths[i]);
    }
    assert_ok(try_within(24 << 20, "car", write_all, "out.zarr"));
}

static double results[(CHANNELS + 1) * (CHANNELS + 1)];

static plait_status measure_noise(plait_plan *plan, plait_range all, const char *path) {
    (void)path;
    return plait_plan_measure(plan, all, PLAIT_MEASURES(.noise = results));
}

static plait_status measure_covariance(plait_plan *plan, plait_range all, const char *path) {
    (void)path;
    return plait_plan_measure(plan, all, PLAIT_MEASURES(.covariance = results));
}

static plait_status find_spectra(plait_plan *plan, plait_range all, const char *path) {
    (void)path;
    return plait_plan_welch(plan, all, PLAIT_WELCH_OPTIONS(.length = 250), results);
}

static plait_status detect(plait_plan *plan, plait_range all, const char *path) {
    return plait_plan_write_detections(plan, all, PLAIT_DETECT_OPTIONS(.radius = 50), path,
                                       PLAIT_WRITE_OPTIONS(.force = true), NULL);
}

static void each_analysis_keeps_to_its_minimum(void **state) {
    (void)state;
    work *jobs[] = {measure_noise, measure_covariance, find_spectra, detect};
    for (size_t i = 0; i < sizeof jobs / sizeof *jobs; i++) {
        expect_within_minimum("", jobs[i], "out.csv");
        assert_ok(try_within(32 << 20, "highpass:300", jobs[i], "out.csv"));
    }
}

static long long megabytes_refused(plait_plan *plan, const plait_measures *measures) {
    assert_int_equal(plait_plan_measure(plan, (plait_range){0, 8}, measures), PLAIT_ERROR_ARGUMENT);
    const char *words = strstr(plait_last_error(), "this run needs ");
    assert_non_null(words);
    return strtoll(words + strlen("this run needs "), NULL, 10);
}

/* The solver's matrix dominates only with so many channels that solving would take too long, so
 * this compares the minimums that the errors state. */
static void components_count_the_solvers_matrix(void **state) {
    (void)state;
    made_up input = {.channels = 4096, .frames = 8};
    plait_plan_options *options = PLAIT_PLAN_OPTIONS(.memory = 64 << 20);
    assert_ok(plait_device_open("cpu", NULL, &options->device));
    plait_plan *plan = make_plan(&input, "", options);
    long long covariance = megabytes_refused(plan, PLAIT_MEASURES(.covariance = results));
    assert_int_equal(
        megabytes_refused(plan, PLAIT_MEASURES(.variances = results, .component_count = 1)),
        covariance + 128);
    plait_plan_release(plan);
    plait_device_release(options->device);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_stage_keeps_to_its_minimum),
        cmocka_unit_test(each_writer_keeps_to_its_minimum),
        cmocka_unit_test(each_analysis_keeps_to_its_minimum),
        cmocka_unit_test(components_count_the_solvers_matrix),
    };
    return cmocka_run_group_tests(tests, make_input, leave_scratch);
}
