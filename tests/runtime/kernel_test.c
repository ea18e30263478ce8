/* Building and launching kernels, on every device. */
#include "support/devices.h"
#include "support/sandbox.h"

#include "base/integer.h"
#include "runtime/kernel.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char source[] =
    "constant int STEP = 1;\n"
    "struct Mix { int whole; float parts[3]; uint bits; };\n"
    "kernel(32) void add(int *out, const short *in, int count) {\n"
    "    int i = global_id(0);\n"
    "    if (i < count) out[i] += in[i] * STEP;\n"
    "}\n"
    "kernel(1) void echo(uint *out, int a, uint b, bool c, float d, Mix mix) {\n"
    "    out[0] = (uint)a; out[1] = b; out[2] = c ? 1u : 0u; out[3] = as_uint(d);\n"
    "    out[4] = (uint)mix.whole; out[8] = mix.bits;\n"
    "    for (int i = 0; i < 3; i++) out[5 + i] = as_uint(mix.parts[i]);\n"
    "}\n"
    "kernel(2, 3, 2) void number(int *out) {\n"
    "    int row = global_id(2) * group_count(1) * 3 + global_id(1);\n"
    "    int at = row * group_count(0) * 2 + global_id(0);\n"
    "    out[at] += at + 1;\n"
    "}\n"
    "kernel(128) void total(int *out, const int *in) {\n"
    "    shared int sums[128];\n"
    "    int i = local_id(0);\n"
    "    sums[i] = subgroup_add(in[global_id(0)]);\n"
    "    barrier();\n"
    "    int sum = 0;\n"
    "    for (int j = 0; j < 128; j += SUBGROUP_SIZE) sum += sums[j + subgroup_lane()];\n"
    "    out[global_id(0)] = sum;\n"
    "}\n"
    "kernel(1) void differ(int *out, const int *a, const int *b) { out[0] = a[0] - b[1]; }\n"
    "kernel(1) void shift(int *x) { store4(x, 1, load4(x, 5)); }\n"
    "kernel(1, 1, 128) void deep(int *out) { out[0] = 1; }\n";

enum {
    COUNT = 300
};

static plait_kernel *build(const test_device *on, const char *name) {
    plait_kernel *kernel = NULL;
    assert_ok(plait_kernel_create(on->device, source, name, NULL, &kernel));
    return kernel;
}

static plait_argument whole(plait_buffer *buffer) {
    return plait_argument_span(plait_buffer_span(buffer));
}

static void expect_ints(const test_device *on, plait_buffer *buffer, const void *expected) {
    int32_t got[1024];
    assert_ok(plait_stream_read(on->stream, got, plait_buffer_span(buffer)));
    assert_memory_equal(got, expected, (size_t)plait_buffer_count(buffer) * sizeof *got);
    plait_buffer_release(buffer);
}

static plait_status launch_add(plait_kernel *kernel, plait_stream *stream, plait_span out,
                               plait_span in) {
    plait_argument arguments[] = {plait_argument_span(out), plait_argument_span(in),
                                  plait_argument_integer(out.count)};
    return plait_kernel_launch(kernel, stream, plait_kernel_cover(kernel, out.count, 1, 1),
                               arguments, PLAIT_COUNT(arguments));
}

/* Runs `add` on part of two buffers, and checks all of its output. */
static void check_add(const test_device *on, plait_kernel *kernel, int step, int out_first,
                      int in_first, int count) {
    int32_t sums[COUNT];
    int16_t terms[COUNT];
    for (int i = 0; i < COUNT; i++) {
        sums[i] = 100000 * i;
        terms[i] = (int16_t)(77 - i);
    }
    plait_buffer *out = upload(on, PLAIT_INT32, sums, COUNT);
    plait_buffer *in = upload(on, PLAIT_INT16, terms, COUNT);
    assert_ok(launch_add(kernel, on->stream, (plait_span){out, out_first, count},
                         (plait_span){in, in_first, count}));
    plait_buffer_release(in);
    for (int i = 0; i < count; i++)
        sums[out_first + i] += terms[in_first + i] * step;
    expect_ints(on, out, sums);
}

static void takes_spans_at_any_offset(void **state) {
    plait_kernel *kernel = build(*state, "add");
    check_add(*state, kernel, 1, 0, 0, COUNT);
    check_add(*state, kernel, 1, 3, 1, 33);
    check_add(*state, kernel, 1, COUNT - 1, COUNT - 1, 1);
    check_add(*state, kernel, 1, COUNT, COUNT, 0);
    plait_kernel_release(kernel);
}

static void takes_spans_of_buffers_in_pieces(void **state) {
    test_device small = open_another(*state);
    bool cpu = small.device->facts.target == PLAIT_TARGET_CPU; /* whose buffers are always whole */
    if (!cpu)
        small.device->facts.max_buffer_bytes = 448; /* so that a piece has 384 */
    plait_kernel *kernel = build(&small, "add");
    check_add(&small, kernel, 1, 100, 200, 90); /* each within a piece */
    check_add(&small, kernel, 1, 51, 151, 96);  /* each across two */
    plait_buffer *out = upload(&small, PLAIT_INT32, (int32_t[COUNT]){0}, COUNT);
    plait_buffer *in = upload(&small, PLAIT_INT16, (int16_t[COUNT]){0}, COUNT);
    assert_fails(
        launch_add(kernel, small.stream, (plait_span){out, 0, 97}, (plait_span){in, 0, 97}),
        cpu ? PLAIT_OK : PLAIT_ERROR_UNSUPPORTED, cpu ? "" : "can reach 384");
    plait_buffer_release(out);
    plait_buffer_release(in);
    plait_kernel_release(kernel);
    close_device(&small);
}

/* Oclgrind, like a GPU, refuses a wide access that is not aligned. */
static void keeps_the_alignment_of_a_span_across_pieces(void **state) {
    test_device small = open_another(*state);
    if (small.device->facts.target != PLAIT_TARGET_CPU)
        small.device->facts.max_buffer_bytes = 448;
    int32_t values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    plait_buffer *buffer = upload(&small, PLAIT_INT32, values, COUNT);
    plait_kernel *kernel = build(&small, "shift");
    plait_argument argument = plait_argument_span((plait_span){buffer, 91, 96});
    assert_ok(plait_kernel_launch(kernel, small.stream, (plait_grid){1, 1, 1}, &argument, 1));
    memcpy(values + 92, values + 96, sizeof(int32_t[4]));
    expect_ints(&small, buffer, values);
    plait_kernel_release(kernel);
    close_device(&small);
}

typedef struct mix {
    int32_t whole;
    float parts[3];
    uint32_t bits;
} mix;

static void passes_values_and_structs(void **state) {
    const test_device *on = *state;
    const struct {
        int32_t a;
        uint32_t b, c;
        float d;
        mix last;
    } expected = {INT32_MIN, UINT32_MAX, 1, 0.1F, {-7, {1.5F, -2.25F, 3e30F}, 0xDEADBEEF}};
    mix passed = expected.last;
    plait_buffer *out = upload(on, PLAIT_UINT32, (uint32_t[9]){0}, 9);
    plait_kernel *kernel = build(on, "echo");
    plait_argument arguments[] = {whole(out),
                                  plait_argument_integer(INT32_MIN),
                                  plait_argument_integer(UINT32_MAX),
                                  plait_argument_integer(1),
                                  plait_argument_float(0.1),
                                  plait_argument_struct(&passed, sizeof passed)};
    assert_ok(plait_kernel_launch(kernel, on->stream, (plait_grid){1, 1, 1}, arguments, 6));
    memset(&passed, 0, sizeof passed); /* it was copied */
    plait_kernel_release(kernel);      /* and the launch still runs */
    expect_ints(on, out, &expected);
}

static void splits_launches_beyond_the_limits(void **state) {
    enum {
        ITEMS = 5 * 4 * 3 * 12
    };
    static const uint32_t limits[][3] = {{5, 4, 3}, {2, 4, 3}, {5, 3, 2}, {1, 1, 1}};
    test_device small = open_another(*state);
    plait_kernel *kernel = build(&small, "number");
    int32_t expected[ITEMS];
    for (int i = 0; i < ITEMS; i++)
        expected[i] = i + 1;
    for (size_t i = 0; i < PLAIT_COUNT(limits); i++) {
        memcpy(small.device->facts.max_groups, limits[i], sizeof limits[i]);
        plait_buffer *out = upload(&small, PLAIT_INT32, (int32_t[ITEMS]){0}, ITEMS);
        plait_argument argument = whole(out);
        assert_ok(plait_kernel_launch(kernel, small.stream, plait_kernel_cover(kernel, 9, 12, 5),
                                      &argument, 1));
        assert_ok(plait_kernel_launch(kernel, small.stream, (plait_grid){5, 0, 3}, &argument, 1));
        expect_ints(&small, out, expected);
    }
    plait_kernel_release(kernel);
    close_device(&small);
}

static void reports_its_subgroup_size_truly(void **state) {
    const test_device *on = *state;
    int32_t values[256], expected[256], sums[2] = {0};
    for (int i = 0; i < 256; i++)
        sums[i / 128] += values[i] = i * i - 1000;
    for (int i = 0; i < 256; i++)
        expected[i] = sums[i / 128];
    plait_buffer *in = upload(on, PLAIT_INT32, values, 256);
    plait_buffer *out = upload(on, PLAIT_INT32, values, 256);
    plait_kernel *kernel = build(on, "total");
    plait_argument arguments[] = {whole(out), whole(in)};
    assert_ok(plait_kernel_launch(kernel, on->stream, (plait_grid){2, 1, 1}, arguments, 2));
    expect_ints(on, out, expected);
    plait_buffer_release(in);
    plait_kernel_release(kernel);
}

typedef struct adder {
    plait_thread thread;
    plait_kernel *kernel;
    plait_buffer *out, *in;
    plait_status status;
} adder;

static void add_often(void *context) {
    adder *self = context;
    plait_stream *stream = NULL;
    self->status = plait_stream_create(plait_buffer_device(self->out), &stream);
    for (int i = 0; i < 50 && self->status == PLAIT_OK; i++)
        self->status = launch_add(self->kernel, stream, plait_buffer_span(self->out),
                                  plait_buffer_span(self->in));
    plait_stream_release(stream);
}

static void is_shared_by_threads(void **state) {
    const test_device *on = *state;
    plait_kernel *kernel = build(on, "add");
    adder adders[4];
    for (int16_t i = 0; i < 4; i++)
        adders[i] = (adder){.kernel = kernel,
                            .out = upload(on, PLAIT_INT32, &(int32_t){0}, 1),
                            .in = upload(on, PLAIT_INT16, &i, 1)};
    for (int i = 0; i < 4; i++)
        assert_ok(plait_thread_start(&adders[i].thread, add_often, &adders[i]));
    for (int i = 0; i < 4; i++)
        plait_thread_join(&adders[i].thread);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(adders[i].status, PLAIT_OK);
        expect_ints(on, adders[i].out, &(int32_t){50 * i});
        plait_buffer_release(adders[i].in);
    }
    plait_kernel_release(kernel);
}

static void refuses_wrong_arguments(void **state) {
    const test_device *on = *state;
    plait_buffer *out = upload(on, PLAIT_UINT32, (uint32_t[9]){0}, 9);
    plait_buffer *floats = upload(on, PLAIT_FLOAT32, (float[9]){0}, 9);
    plait_kernel *kernel = build(on, "echo");
    const plait_argument zero = plait_argument_integer(0);
    const plait_argument right[] = {whole(out),
                                    zero,
                                    zero,
                                    zero,
                                    plait_argument_float(0),
                                    plait_argument_struct(&(mix){0}, sizeof(mix))};
    const struct {
        int index;
        plait_argument argument;
        const char *words;
    } cases[] = {
        {0, zero, "plait_argument_span"},
        {0, whole(floats), "holds float32, not uint32"},
        {0, plait_argument_span((plait_span){out, 5, 5}), "outside"},
        {0, whole(NULL), "no buffer"},
        {1, plait_argument_integer(INT64_C(1) << 31), "'a' (int) of kernel 'echo'"},
        {1, plait_argument_float(1), "plait_argument_integer"},
        {2, plait_argument_integer(-1), "cannot hold -1"},
        {3, plait_argument_integer(2), "cannot hold 2"},
        {4, plait_argument_float(1e39), "cannot hold 1e+39"},
        {4, {0}, "plait_argument_float"},
        {5, plait_argument_struct(&zero, 4), "has 20 bytes"},
        {5, plait_argument_struct(NULL, sizeof(mix)), "NULL"},
    };
    const plait_grid one = {1, 1, 1};
    const plait_status wrong = PLAIT_ERROR_ARGUMENT;
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++) {
        plait_argument arguments[6];
        memcpy(arguments, right, sizeof right);
        arguments[cases[i].index] = cases[i].argument;
        assert_fails(plait_kernel_launch(kernel, on->stream, one, arguments, 6), wrong,
                     cases[i].words);
    }
    assert_fails(plait_kernel_launch(kernel, on->stream, one, right, 5), wrong, "takes 6");
    assert_fails(plait_kernel_launch(kernel, on->stream, (plait_grid){1, -1, 1}, right, 6), wrong,
                 "in y, not -1");
    assert_fails(plait_kernel_launch(kernel, on->stream, (plait_grid){1L << 32, 1, 1}, right, 6),
                 wrong, "in x");
    test_device other = open_another(on);
    assert_fails(plait_kernel_launch(kernel, other.stream, one, right, 6), wrong, "another device");
    close_device(&other);
    plait_kernel_release(kernel);
    plait_buffer_release(floats);
    expect_ints(on, out, (uint32_t[9]){0});
}

static void lets_spans_overlap_only_to_be_read(void **state) {
    const test_device *on = *state;
    plait_buffer *all = upload(on, PLAIT_INT32, (int32_t[]){0, 10, 3}, 3);
    plait_kernel *kernel = build(on, "differ");
    plait_argument read = plait_argument_span((plait_span){all, 1, 2});
    plait_argument arguments[] = {plait_argument_span((plait_span){all, 0, 2}), read, read};
    assert_fails(plait_kernel_launch(kernel, on->stream, (plait_grid){1, 1, 1}, arguments, 3),
                 PLAIT_ERROR_ARGUMENT, "overlaps that of 'out'");
    arguments[0].as.span.count = 1;
    assert_ok(plait_kernel_launch(kernel, on->stream, (plait_grid){1, 1, 1}, arguments, 3));
    expect_ints(on, all, (int32_t[]){7, 10, 3});
    plait_kernel_release(kernel);
}

static void refuses_what_it_cannot_build(void **state) {
    const test_device *on = *state;
    plait_kernel *kernel = NULL;
    assert_fails(plait_kernel_create(on->device, "kernel void f() {\n  oops;\n}", "f",
                                     PLAIT_KERNEL_OPTIONS(.file_name = "my.plk"), &kernel),
                 PLAIT_ERROR_KERNEL, "");
    assert_memory_equal(plait_last_error(), "my.plk:2:3: ", 12);
    assert_fails(plait_kernel_create(on->device, source, "deep", NULL, &kernel),
                 PLAIT_ERROR_UNSUPPORTED, "128 deep");
    test_device small = open_another(on);
    small.device->facts.max_shared_bytes = 100;
    assert_fails(plait_kernel_create(small.device, source, "total", NULL, &kernel),
                 PLAIT_ERROR_UNSUPPORTED, "512 bytes of shared memory");
    small.device->facts.max_group_items = 64;
    assert_fails(plait_kernel_create(small.device, source, "total", NULL, &kernel),
                 PLAIT_ERROR_UNSUPPORTED, "128 work items");
    assert_null(kernel);
    close_device(&small);
}

static void build_and_check(const test_device *on, const char *text, int constant, int step) {
    plait_kernel *kernel = NULL;
    const plait_constant constants[] = {{"STEP", constant}};
    assert_ok(plait_kernel_create(on->device, text, "add",
                                  PLAIT_KERNEL_OPTIONS(.constants = constants, .constant_count = 1),
                                  &kernel));
    check_add(on, kernel, step, 0, 0, 40);
    plait_kernel_release(kernel);
}

static void never_runs_a_stale_kernel(void **state) {
    char edited[sizeof source];
    memcpy(edited, source, sizeof source);
    *strstr(edited, "+= in") = '-';
    build_and_check(*state, source, 1, 1);
    build_and_check(*state, source, 2, 2);
    build_and_check(*state, edited, 2, -2);
    build_and_check(*state, source, 1, 1);
    bool caches = ((const test_device *)*state)->device->backend->compile;
    assert_int_equal(sandbox_find("*.kernel", NULL), caches ? 3 : 0);
}

static ino_t identity(const char *path) {
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return facts.st_ino;
}

static void mends_a_damaged_cache(void **state) {
    build_and_check(*state, source, 1, 1);
    sandbox_path entry;
    if (!sandbox_find("*.kernel", &entry))
        skip(); /* a back end that caches nothing */
    ino_t first = identity(entry.text);
    build_and_check(*state, source, 1, 1);
    assert_int_equal(identity(entry.text), first);
    assert_int_equal(truncate(entry.text, 100), 0);
    build_and_check(*state, source, 1, 1);
    assert_int_not_equal(identity(entry.text), first);
}

static void opens_only_the_cpu_after_a_fork(void **state) {
    const plait_device_info *info = plait_device_describe(((test_device *)*state)->device);
    pid_t child = fork();
    if (child == 0) {
        plait_device *device = NULL;
        plait_status opened = plait_device_open(info->id, NULL, &device);
        bool refused = opened == PLAIT_ERROR_UNAVAILABLE && strstr(plait_last_error(), "fork");
        _exit(info->target == PLAIT_TARGET_CPU ? opened != PLAIT_OK : !refused);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
}

static void uses_only_the_cpu_after_a_fork(void **state) {
    plait_device *device = ((test_device *)*state)->device;
    plait_stream *stream = NULL;
    plait_buffer *buffer = NULL;
    assert_ok(plait_stream_create(device, &stream));
    assert_ok(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_INT32, 1, &buffer));
    pid_t child = fork();
    if (child == 0) {
        int32_t given = 7, got = 0;
        plait_stream_write(stream, plait_buffer_span(buffer), &given);
        plait_stream_read(stream, &got, plait_buffer_span(buffer));
        plait_status status = plait_stream_wait(stream);
        bool refused = status == PLAIT_ERROR_UNAVAILABLE && strstr(plait_last_error(), "fork");
        plait_buffer_release(buffer);
        plait_stream_release(stream);
        _exit(plait_device_describe(device)->target == PLAIT_TARGET_CPU ? got != given : !refused);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    plait_buffer_release(buffer);
    plait_stream_release(stream);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(takes_spans_at_any_offset),
        cmocka_unit_test(takes_spans_of_buffers_in_pieces),
        cmocka_unit_test(keeps_the_alignment_of_a_span_across_pieces),
        cmocka_unit_test(passes_values_and_structs),
        cmocka_unit_test(splits_launches_beyond_the_limits),
        cmocka_unit_test(reports_its_subgroup_size_truly),
        cmocka_unit_test(is_shared_by_threads),
        cmocka_unit_test(refuses_wrong_arguments),
        cmocka_unit_test(lets_spans_overlap_only_to_be_read),
        cmocka_unit_test(refuses_what_it_cannot_build),
        cmocka_unit_test(opens_only_the_cpu_after_a_fork),
        cmocka_unit_test(uses_only_the_cpu_after_a_fork),
        sandboxed_test(never_runs_a_stale_kernel),
        sandboxed_test(mends_a_damaged_cache),
    };
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
