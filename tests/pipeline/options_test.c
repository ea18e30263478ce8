/* Every struct that starts with its size, as a program with older or newer headers passes it. */
#include "fixture.h"
#include "support/sandbox.h"

#include "base/integer.h"

#include <stdlib.h>
#include <string.h>

enum {
    FRAMES = 512,
    ROOM = 256 /* for the longest struct, and a later release's fields */
};

static const plait_range all = {0, FRAMES};

static struct {
    plait_device *device;
    plait_stream_pool *streams;
    plait_plan *plan;
    plait_recording *recording;
    plait_pipeline *pipeline;
    plait_array *square;
    sandbox_path written, scratch;
    double values[FRAMES], results[2 * FRAMES];
} given;

/* A call that makes an object of that type, at `made`, which is then released. */
#define MAKES(name, type, call)                                                                    \
    static plait_status name(const void *options) {                                                \
        type *made = NULL; /* NOLINT(bugprone-macro-parentheses): it is a type */                  \
        plait_status status = call;                                                                \
        type##_release(made);                                                                      \
        return status;                                                                             \
    }
#define CALLS(name, call)                                                                          \
    static plait_status name(const void *options) {                                                \
        return call;                                                                               \
    }

static const plait_description *described(void) {
    return plait_recording_describe(given.recording);
}

static plait_series series(double *values, int64_t length) {
    return (plait_series){.data = values,
                          .dtype = PLAIT_FLOAT64,
                          .shape = PLAIT_SHAPE(length),
                          .strides = {sizeof *values}};
}

static plait_status multiply(const void *options) {
    plait_matmul *matmul = NULL;
    plait_array *product = NULL;
    assert_ok(plait_matmul_create(given.device, &matmul));
    assert_ok(plait_array_clone(given.square, &product));
    plait_matrix factor = {
        .span = plait_array_span(given.square), .rows = 2, .columns = 2, .pitch = 0};
    plait_status status = plait_matmul_launch(
        matmul, plait_device_stream(given.device),
        (plait_matrix){.span = plait_array_span(product), .rows = 2, .columns = 2, .pitch = 0},
        factor, factor, options);
    plait_array_release(product);
    plait_matmul_release(matmul);
    return status;
}

MAKES(open_device, plait_device, plait_device_open("cpu", options, &made))
MAKES(pool_streams, plait_stream_pool, plait_stream_pool_create(given.device, options, &made))
MAKES(pool_handles, plait_execution_pool,
      plait_execution_pool_create(given.streams, options, &made))
MAKES(compile, plait_kernel, plait_kernel_create(given.device, "wrong", "name", options, &made))
MAKES(multiply_arrays, plait_array,
      plait_array_matmul(NULL, &made, given.square, given.square, options))
MAKES(make_fft, plait_fft, plait_fft_create(given.device, 8, 1, options, &made))
MAKES(synthesize, plait_recording, plait_recording_synthesize(options, &made))
MAKES(open_file, plait_recording, plait_recording_open(given.written.text, options, &made))
MAKES(join, plait_recording, plait_recording_join(&given.recording, 1, options, &made))
MAKES(make_reader, plait_recording, plait_recording_create(described(), options, &made))
MAKES(make_cursor, plait_cursor, plait_cursor_create(given.recording, options, &made))
MAKES(make_writer, plait_writer,
      plait_writer_create(given.scratch.text, described(), options, &made))
MAKES(plan, plait_plan, plait_plan_create(given.pipeline, given.recording, options, &made))
MAKES(go_live, plait_live, plait_live_create(given.pipeline, described(), options, &made))
MAKES(assemble, plait_assembly,
      plait_assembly_create(given.plan, all, given.scratch.text, options, &made))
MAKES(replay, plait_replay, plait_replay_create(given.written.text, options, &made))
CALLS(define, plait_dtype_define_struct("one", &(plait_field){"x", PLAIT_INT8, 0}, 1, options,
                                        &(plait_dtype){0}))
CALLS(tune, plait_tune(given.device, options, &(size_t){0}))
CALLS(write_again, plait_plan_write(given.plan, all, given.written.text, options))
CALLS(verify, plait_record_verify(given.written.text, options))
CALLS(report, plait_plans_report(&given.plan, 1, all, "no page", options))
CALLS(measure, plait_plan_measure(given.plan, all, options))
CALLS(welch, plait_plan_welch(given.plan, all, options, given.results))
CALLS(detect, plait_plan_write_detections(given.plan, all, options, sandbox_file("peaks.csv").text,
                                          PLAIT_WRITE_OPTIONS(.force = true), NULL))
CALLS(design_iir,
      plait_iir_design(PLAIT_IIR_LOWPASS, 2, (double[]){1}, 10, options, given.results, &(int){0}))
CALLS(design_firwin, plait_firwin_design(10, options, given.results, 5))
CALLS(design_firband, plait_firband_design(10, options, NULL, 0, &(int64_t){0}))
CALLS(filter, plait_series_medfilt(plait_device_stream(given.device), series(given.results, FRAMES),
                                   series(given.values, FRAMES), 3, options))

/* Each has the status that its call gives when all the fields are zero. */
#define CASE(type, call, status)                                                                   \
    { #type, sizeof(type), call, status }
static const struct {
    const char *name;
    size_t size;
    plait_status (*call)(const void *options);
    plait_status status;
} cases[] = {
    CASE(plait_device_options, open_device, PLAIT_OK),
    CASE(plait_stream_pool_options, pool_streams, PLAIT_OK),
    CASE(plait_execution_pool_options, pool_handles, PLAIT_OK),
    CASE(plait_kernel_options, compile, PLAIT_ERROR_KERNEL),
    CASE(plait_matmul_options, multiply, PLAIT_OK),
    CASE(plait_array_matmul_options, multiply_arrays, PLAIT_OK),
    CASE(plait_struct_options, define, PLAIT_OK),
    CASE(plait_tuning, tune, PLAIT_ERROR_ARGUMENT),
    CASE(plait_fft_options, make_fft, PLAIT_OK),
    CASE(plait_synth_options, synthesize, PLAIT_OK),
    CASE(plait_open_options, open_file, PLAIT_OK),
    CASE(plait_join_options, join, PLAIT_OK),
    CASE(plait_reader, make_reader, PLAIT_ERROR_ARGUMENT),
    CASE(plait_cursor_options, make_cursor, PLAIT_OK),
    CASE(plait_writer_options, make_writer, PLAIT_OK),
    CASE(plait_plan_options, plan, PLAIT_OK),
    CASE(plait_plan_options, go_live, PLAIT_OK),
    CASE(plait_assembly_options, assemble, PLAIT_OK),
    CASE(plait_replay_options, replay, PLAIT_ERROR_ARGUMENT),
    CASE(plait_write_options, write_again, PLAIT_ERROR_EXISTS),
    CASE(plait_verify_options, verify, PLAIT_OK),
    CASE(plait_report_options, report, PLAIT_ERROR_ARGUMENT),
    CASE(plait_measures, measure, PLAIT_OK),
    CASE(plait_welch_options, welch, PLAIT_OK),
    CASE(plait_detect_options, detect, PLAIT_OK),
    CASE(plait_iir_options, design_iir, PLAIT_OK),
    CASE(plait_firwin_options, design_firwin, PLAIT_ERROR_ARGUMENT),
    CASE(plait_firband_options, design_firband, PLAIT_ERROR_ARGUMENT),
    CASE(plait_series_options, filter, PLAIT_OK),
};

/* The struct is zero up to `zeros`. Beyond that, a pointer would crash and a count be refused. */
static void expect(size_t index, size_t size, size_t zeros, plait_status expected) {
    _Alignas(double) unsigned char bytes[ROOM];
    memset(bytes, 0xA5, sizeof bytes);
    memset(bytes, 0, zeros);
    memcpy(bytes, &size, sizeof size);
    plait_status status = cases[index].call(bytes);
    if (status != expected)
        fail_msg("%s of %zu bytes gives %d, not %d: %s", cases[index].name, size, status, expected,
                 plait_last_error());
}

static void structs_are_read_by_their_size(void **state) {
    (void)state;
    made_up input = {.channels = 2, .frames = FRAMES};
    given.written = sandbox_file("written.dat");
    given.scratch = sandbox_file("scratch.dat");
    given.recording = make_recording(&input);
    given.pipeline = make_pipeline("scale:2");
    assert_ok(plait_device_open("cpu", NULL, &given.device));
    assert_ok(plait_stream_pool_create(given.device, NULL, &given.streams));
    assert_ok(
        plait_array_create_zeroed(given.device, PLAIT_FLOAT32, PLAIT_SHAPE(2, 2), &given.square));
    assert_ok(plait_plan_create(given.pipeline, given.recording, NULL, &given.plan));
    assert_ok(write_again(NULL));
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++) {
        size_t size = cases[i].size, longer = size + 16;
        expect(i, sizeof size, sizeof size, cases[i].status);
        expect(i, size, size, cases[i].status);
        expect(i, longer, longer, cases[i].status);
        expect(i, longer, size, PLAIT_ERROR_UNSUPPORTED);
    }
    plait_plan_release(given.plan);
    plait_array_release(given.square);
    plait_stream_pool_release(given.streams);
    plait_device_release(given.device);
    plait_pipeline_release(given.pipeline);
    plait_recording_release(given.recording);
}

static void a_channel_keeps_the_fields_that_its_caller_lacks(void **state) {
    (void)state;
    plait_description *description = NULL;
    assert_ok(plait_description_create(1, 1, (plait_fraction){1, 1}, PLAIT_INT16, &description));
    struct {
        plait_channel known;
        int64_t later;
    } newer = {*plait_description_channel(description, 0), 0};
    newer.known.shank = 3;
    assert_ok(plait_description_set_channel_sized(description, 0, &newer.known, sizeof newer));
    newer.later = 1;
    assert_fails(plait_description_set_channel_sized(description, 0, &newer.known, sizeof newer),
                 PLAIT_ERROR_UNSUPPORTED, "newer version");
    plait_channel older = {.name = "A", .gain = 2, .unit = "uV", .shank = 9};
    assert_ok(plait_description_set_channel_sized(description, 0, &older,
                                                  offsetof(plait_channel, shank)));
    const plait_channel *channel = plait_description_channel(description, 0);
    assert_true(channel->gain == 2 && channel->shank == 3 && channel->used);
    plait_description_release(description);
}

int main(void) {
    setenv("PLAIT_DEVICE", "cpu", 1); // NOLINT(concurrency-mt-unsafe): there is no other thread yet
    plait_pin_take();                 /* so that no product is tuned */
    const struct CMUnitTest tests[] = {
        sandboxed_test(structs_are_read_by_their_size),
        cmocka_unit_test(a_channel_keeps_the_fields_that_its_caller_lacks),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
