/* Tests of the WebGPU back end: split bindings, staging buffers, and wgpu's ways of failing. */
#include "support/devices.h"

#include "backend/webgpu/webgpu.h"
#include "base/integer.h"
#include "runtime/kernel.h"

#include <stdlib.h>
#include <string.h>

static const char source[] =
    "kernel(8) void spread(int *words, short *halves, const uchar *bytes, int step) {\n"
    "    int at = global_id(0) * step;\n"
    "    halves[at] -= atomic_add(words, at, 1) + bytes[at];\n"
    "    words[at] *= 2;\n"
    "}\n"
    "kernel(1) void first(int *out) { out[0] = 1; }\n";

static plait_webgpu *context(const test_device *on) {
    return on->device->context;
}

static plait_span make(const test_device *on, plait_placement placement, plait_dtype dtype,
                       int64_t count) {
    plait_buffer *buffer = NULL;
    assert_ok(plait_buffer_create(on->device, placement, dtype, count, &buffer));
    return plait_buffer_span(buffer);
}

static plait_span part(plait_span whole, int64_t first, int64_t count) {
    return (plait_span){whole.buffer, whole.first + first, count};
}

/* Runs `spread` on every step-th value of spans that start at odd places. */
static void check_spread(const test_device *on, plait_kernel *kernel, int items, int64_t step) {
    const plait_dtype dtypes[] = {PLAIT_INT32, PLAIT_INT16, PLAIT_UINT8};
    int64_t count = (items - 1) * step + 1;
    plait_span spans[3];
    plait_argument arguments[4] = {[3] = plait_argument_integer(step)};
    for (int k = 0; k < 3; k++) {
        spans[k] = part(make(on, PLAIT_ON_DEVICE, dtypes[k], count + 301), 301, count);
        arguments[k] = plait_argument_span(spans[k]);
    }
    for (int i = 0; i < items; i++) {
        assert_ok(plait_stream_write(on->stream, part(spans[0], i * step, 1), &(int32_t){10 * i}));
        assert_ok(plait_stream_write(on->stream, part(spans[1], i * step, 1), &(int16_t){7}));
        assert_ok(
            plait_stream_write(on->stream, part(spans[2], i * step, 1), &(uint8_t){(uint8_t)i}));
    }
    assert_ok(plait_kernel_launch(kernel, on->stream, (plait_grid){items / 8, 1, 1}, arguments, 4));
    for (int i = 0; i < items; i++) {
        int32_t word = 0;
        int16_t half = 0;
        assert_ok(plait_stream_read(on->stream, &word, part(spans[0], i * step, 1)));
        assert_ok(plait_stream_read(on->stream, &half, part(spans[1], i * step, 1)));
        assert_int_equal(word, 20 * i + 2);
        assert_int_equal(half, 7 - 11 * i);
    }
    for (int k = 0; k < 3; k++)
        plait_buffer_release(spans[k].buffer);
}

static plait_kernel *build(const test_device *on, const char *name) {
    plait_kernel *kernel = NULL;
    assert_ok(plait_kernel_create(on->device, source, name, NULL, &kernel));
    return kernel;
}

static void reaches_beyond_one_binding(void **state) {
    const test_device *on = *state;
    plait_kernel *kernel = build(on, "spread");
    check_spread(on, kernel, 8, context(on)->window_bytes / 12); /* 2.3 windows of words */
    check_spread(on, kernel, 8, 1);
    plait_kernel_release(kernel);
}

static void crosses_from_window_to_window(void **state) {
    test_device small = open_another(*state);
    context(&small)->window_bytes = 256;
    plait_kernel *kernel = build(&small, "spread");
    check_spread(&small, kernel, 256, 1);
    plait_kernel_release(kernel);
    close_device(&small);
}

static void copies_more_than_its_staging_buffers_hold(void **state) {
    const test_device *on = *state;
    const int64_t count = (int64_t)PLAIT_WEBGPU_STAGING_COUNT * PLAIT_WEBGPU_STAGING_BYTES + 1001;
    plait_span host = make(on, PLAIT_ON_HOST, PLAIT_UINT8, count);
    plait_span device = make(on, PLAIT_ON_DEVICE, PLAIT_UINT8, count + 4);
    uint8_t *bytes = plait_span_data(host);
    for (int64_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(i % 251);
    assert_ok(plait_stream_copy(on->stream, part(device, 4, count), host));
    assert_ok(plait_stream_copy(on->stream, part(host, 0, count - 3), part(device, 7, count - 3)));
    assert_ok(plait_stream_wait(on->stream));
    int64_t right = 0;
    for (int64_t i = 0; i < count - 3; i++)
        right += bytes[i] == (i + 3) % 251;
    assert_int_equal(right, count - 3);
    plait_buffer_release(host.buffer);
    plait_buffer_release(device.buffer);
}

static void moves_odd_bytes_in_several_launches(void **state) {
    const test_device *on = *state;
    const int64_t count = (32 << 20) + 7;
    uint8_t *bytes = calloc(2, (size_t)count);
    assert_non_null(bytes);
    for (int64_t i = 0; i < count; i++)
        bytes[i] = (uint8_t)(i % 251);
    plait_span both = plait_buffer_span(upload(on, PLAIT_UINT8, bytes, 2 * count));
    assert_ok(plait_stream_copy(on->stream, part(both, count, count), part(both, 0, count)));
    assert_ok(plait_stream_read(on->stream, bytes + count, part(both, count, count)));
    assert_true(memcmp(bytes, bytes + count, (size_t)count) == 0);
    plait_buffer_release(both.buffer);
    free(bytes);
}

static void uploads_what_is_still_being_downloaded(void **state) {
    const test_device *on = *state;
    plait_span from = plait_buffer_span(upload(on, PLAIT_UINT8, "fresh", 6));
    plait_span host = make(on, PLAIT_ON_HOST, PLAIT_UINT8, 6);
    plait_span to = make(on, PLAIT_ON_DEVICE, PLAIT_UINT8, 6);
    memcpy(plait_span_data(host), "stale", 6);
    assert_ok(plait_stream_copy(on->stream, host, from));
    assert_ok(plait_stream_copy(on->stream, to, host));
    char got[6];
    assert_ok(plait_stream_read(on->stream, got, to));
    assert_string_equal(got, "fresh");
    plait_buffer_release(from.buffer);
    plait_buffer_release(host.buffer);
    plait_buffer_release(to.buffer);
}

static void survives_what_wgpu_refuses(void **state) {
    test_device other = open_another(*state);
    const plait_backend *backend = other.device->backend;
    plait_kernel *kernel = build(&other, "first");
    void *loaded = NULL;
    plait_text text = {0};
    plait_text_append(&text, "fn nonsense");
    assert_fails(backend->load(context(&other), kernel->program, &text, &loaded),
                 PLAIT_ERROR_KERNEL, "nonsense");
    assert_null(strchr(plait_last_error(), '\n'));
    plait_text_release(&text);

    plait_span span = make(&other, PLAIT_ON_DEVICE, PLAIT_INT32, 1);
    plait_argument argument = plait_argument_span(span);
    plait_grid beyond = {++other.device->facts.max_groups[0], 1, 1};
    assert_fails(plait_kernel_launch(kernel, other.stream, beyond, &argument, 1),
                 PLAIT_ERROR_DEVICE, "WebGPU failed");
    plait_stream_release(other.stream);
    assert_ok(plait_stream_create(other.device, &other.stream));
    int32_t got = 0;
    assert_ok(plait_kernel_launch(kernel, other.stream, (plait_grid){1, 1, 1}, &argument, 1));
    assert_ok(plait_stream_read(other.stream, &got, span));
    assert_int_equal(got, 1);
    plait_buffer_release(span.buffer);
    plait_kernel_release(kernel);
    close_device(&other);
}

/* wgpu does not say how much memory a card has, so the runtime cannot refuse this itself. */
static void survives_a_full_card(void **state) {
    const test_device *on = *state;
    if (!plait_device_describe(on->device)->gpu)
        skip(); /* lavapipe promises any amount */
    plait_buffer *buffer = NULL;
    assert_fails(
        plait_buffer_create(on->device, PLAIT_ON_DEVICE, PLAIT_UINT8, INT64_C(1) << 39, &buffer),
        PLAIT_ERROR_MEMORY, "out of memory");
    copies_more_than_its_staging_buffers_hold(state);
}

/* A lost device is never released, which a leak checker accepts if something points to it. */
static volatile plait_webgpu abandoned[4];

static void lose(const test_device *on, int place) {
    void (*destroy)(void *device) = NULL;
    const plait_library_search search = {.variable = "PLAIT_WGPU_LIBRARY",
                                         .files = (const char *[]){"libwgpu_native.so", NULL},
                                         .remedy = ""};
    assert_ok(plait_library_load(&search, (const char *[]){"wgpuDeviceDestroy", NULL}, &destroy));
    abandoned[place] = *context(on);
    destroy(context(on)->device);
}

static void survives_losing_the_device(void **state) {
    for (int first = 0; first < 3; first++) {
        test_device lost = open_another(*state);
        plait_kernel *kernel = build(&lost, "first");
        plait_span span = plait_buffer_span(upload(&lost, PLAIT_INT32, &first, 1));
        plait_argument argument = plait_argument_span(span);
        assert_ok(plait_kernel_launch(kernel, lost.stream, (plait_grid){1, 1, 1}, &argument, 1));
        lose(&lost, first);
        int32_t value = 0;
        assert_fails(first == 0   ? plait_stream_read(lost.stream, &value, span)
                     : first == 1 ? plait_stream_write(lost.stream, span, &value)
                                  : plait_kernel_launch(kernel, lost.stream, (plait_grid){1, 1, 1},
                                                        &argument, 1),
                     PLAIT_ERROR_DEVICE, "has lost");
        plait_buffer *buffer = NULL;
        assert_fails(plait_buffer_create(lost.device, PLAIT_ON_DEVICE, PLAIT_INT32, 1, &buffer),
                     PLAIT_ERROR_DEVICE, "has lost");
        plait_buffer_release(span.buffer);
        plait_kernel_release(kernel);
        close_device(&lost);
    }
}

static void survives_a_loss_during_a_download(void **state) {
    test_device lost = open_another(*state);
    plait_span from = plait_buffer_span(upload(&lost, PLAIT_INT32, &(int32_t){1}, 1));
    plait_span to = make(&lost, PLAIT_ON_HOST, PLAIT_INT32, 1);
    assert_ok(plait_stream_copy(lost.stream, to, from));
    lose(&lost, 3);
    assert_fails(plait_stream_wait(lost.stream), PLAIT_ERROR_DEVICE, "has lost");
    plait_buffer_release(from.buffer);
    plait_buffer_release(to.buffer);
    close_device(&lost);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(reaches_beyond_one_binding),
        cmocka_unit_test(crosses_from_window_to_window),
        cmocka_unit_test(copies_more_than_its_staging_buffers_hold),
        cmocka_unit_test(moves_odd_bytes_in_several_launches),
        cmocka_unit_test(uploads_what_is_still_being_downloaded),
        cmocka_unit_test(survives_what_wgpu_refuses),
        cmocka_unit_test(survives_a_full_card),
        cmocka_unit_test(survives_losing_the_device),
        cmocka_unit_test(survives_a_loss_during_a_download),
    };
    setenv("PLAIT_TEST_TARGETS", "webgpu", 1);
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
