/* Buffers, copies and events, on every device. */
#include "support/devices.h"

#include "base/integer.h"
#include "base/thread.h"
#include "runtime/device.h"

#include <stdlib.h>
#include <string.h>

enum {
    POISON = 0xA5,
    LARGE = 1 << 20
};

static plait_buffer *make(const test_device *on, plait_placement placement, plait_dtype dtype,
                          int64_t count) {
    plait_buffer *buffer = NULL;
    assert_ok(plait_buffer_create(on->device, placement, dtype, count, &buffer));
    return buffer;
}

static void fill_randomly(void *bytes, size_t count, uint64_t seed) {
    for (size_t i = 0; i < count; i++)
        ((unsigned char *)bytes)[i] = (unsigned char)random_bits(&seed);
}

static void describes_its_buffers(void **state) {
    const test_device *on = *state;
    plait_buffer *host = make(on, PLAIT_ON_HOST, PLAIT_INT24, 10);
    plait_buffer *device = make(on, PLAIT_ON_DEVICE, PLAIT_FLOAT32, 7);
    assert_ptr_equal(plait_buffer_device(host), on->device);
    assert_int_equal(plait_buffer_dtype(host), PLAIT_INT24);
    assert_int_equal(plait_buffer_count(host), 10);
    char *start = plait_span_data(plait_buffer_span(host));
    assert_int_equal((uintptr_t)start % 64, 0);
    assert_ptr_equal(plait_span_data((plait_span){host, 3, 2}), start + 9);
    assert_null(plait_span_data((plait_span){host, 9, 2}));
    assert_int_equal(plait_span_data(plait_buffer_span(device)) != NULL,
                     plait_device_describe(on->device)->target == PLAIT_TARGET_CPU);
    plait_buffer_release(host);
    plait_buffer_release(device);
}

/* Copies between two buffers of TOTAL bytes, and checks every byte of the destination. */
static void check_copies(const test_device *on, plait_dtype dtype, plait_placement to_place,
                         plait_placement from_place) {
    enum {
        TOTAL = 3000
    };
    static const int64_t cases[][3] = {{0, 0, 0},  {0, 0, 1},   {1, 0, 1},     {0, 3, 2},
                                       {5, 2, 63}, {4, 8, 256}, {131, 7, 601}, {750, 750, 0}};
    size_t size = plait_dtype_size(dtype);
    unsigned char source[TOTAL], expected[TOTAL], got[TOTAL];
    fill_randomly(source, TOTAL, 1);
    plait_span to = plait_buffer_span(make(on, to_place, dtype, TOTAL / (int64_t)size));
    plait_span from = plait_buffer_span(make(on, from_place, dtype, TOTAL / (int64_t)size));
    assert_ok(plait_stream_write(on->stream, from, source));
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++) {
        plait_span part = {to.buffer, cases[i][0], cases[i][2]};
        plait_span origin = {from.buffer, cases[i][1], cases[i][2]};
        size_t bytes = (size_t)part.count * size;
        memset(expected, POISON, TOTAL);
        assert_ok(plait_stream_write(on->stream, to, expected));
        assert_ok(plait_stream_copy(on->stream, part, origin));
        memcpy(expected + (size_t)part.first * size, source + (size_t)origin.first * size, bytes);
        assert_ok(plait_stream_read(on->stream, got, to));
        assert_memory_equal(got, expected, TOTAL);

        /* The same again, through the caller's memory at an odd address. */
        assert_ok(plait_stream_write(on->stream, part, source + 1));
        memset(got, POISON, TOTAL);
        assert_ok(plait_stream_read(on->stream, got + 1, part));
        assert_memory_equal(got + 1, source + 1, bytes);
        assert_true(got[0] == POISON && got[1 + bytes] == POISON);
    }
    plait_buffer_release(to.buffer);
    plait_buffer_release(from.buffer);
}

static void copies_at_any_offset_and_count(void **state) {
    const plait_dtype dtypes[] = {PLAIT_UINT8, PLAIT_INT16, PLAIT_INT24, PLAIT_FLOAT32};
    for (size_t i = 0; i < PLAIT_COUNT(dtypes); i++)
        for (int places = 0; places < 4; places++)
            check_copies(*state, dtypes[i], (plait_placement)(places / 2),
                         (plait_placement)(places % 2));
}

static void copies_buffers_that_are_in_pieces(void **state) {
    test_device small = open_another(*state);
    if (small.device->facts.target != PLAIT_TARGET_CPU) /* whose buffers are always whole */
        small.device->facts.max_buffer_bytes = 464;
    void *other = &small;
    copies_at_any_offset_and_count(&other);
    close_device(&small);
}

static void copies_within_one_buffer(void **state) {
    const test_device *on = *state;
    int16_t values[] = {1, 2, 3, 4, 5, 6, 7}, expected[] = {1, 2, 3, 1, 2, 3, 7};
    plait_buffer *buffer = upload(on, PLAIT_INT16, values, 7);
    assert_ok(
        plait_stream_copy(on->stream, (plait_span){buffer, 3, 3}, (plait_span){buffer, 0, 3}));
    assert_ok(plait_stream_read(on->stream, values, plait_buffer_span(buffer)));
    assert_memory_equal(values, expected, sizeof values);
    plait_buffer_release(buffer);
}

static void takes_empty_buffers(void **state) {
    const test_device *on = *state;
    plait_span host = plait_buffer_span(make(on, PLAIT_ON_HOST, PLAIT_INT32, 0));
    plait_span device = plait_buffer_span(make(on, PLAIT_ON_DEVICE, PLAIT_INT32, 0));
    assert_ok(plait_stream_copy(on->stream, device, host));
    assert_ok(plait_stream_write(on->stream, device, NULL));
    assert_ok(plait_stream_read(on->stream, NULL, device));
    assert_non_null(plait_span_data(host));
    plait_buffer_release(host.buffer);
    plait_buffer_release(device.buffer);
}

/* Bytes on their way from the host, through two buffers on the device, and back. */
typedef struct journey {
    plait_span stops[4];
    unsigned char *sent;
} journey;

static journey plan_journey(const test_device *on) {
    journey trip = {.sent = calloc(LARGE, 1)};
    for (int i = 0; i < 4; i++) {
        plait_placement placement = i % 3 ? PLAIT_ON_DEVICE : PLAIT_ON_HOST;
        trip.stops[i] = plait_buffer_span(make(on, placement, PLAIT_UINT8, LARGE));
        assert_ok(plait_stream_write(on->stream, trip.stops[i], trip.sent));
    }
    fill_randomly(trip.sent, LARGE, 2);
    memcpy(plait_span_data(trip.stops[0]), trip.sent, LARGE);
    return trip;
}

static void travel(journey *trip, plait_stream *stream, int from, int to) {
    for (int i = from; i < to; i++)
        assert_ok(plait_stream_copy(stream, trip->stops[i + 1], trip->stops[i]));
}

static bool has_arrived(const journey *trip) {
    return memcmp(plait_span_data(trip->stops[3]), trip->sent, LARGE) == 0;
}

static void end_journey(journey *trip) {
    bool arrived = has_arrived(trip);
    for (int i = 0; i < 4; i++)
        plait_buffer_release(trip->stops[i].buffer);
    free(trip->sent);
    assert_true(arrived);
}

static void orders_streams_by_events(void **state) {
    const test_device *on = *state;
    journey trip = plan_journey(on);
    plait_stream *second = NULL;
    plait_event *event = NULL;
    assert_ok(plait_stream_create(on->device, &second));
    assert_ok(plait_event_create(on->device, &event));
    assert_ok(plait_event_wait(event));
    assert_ok(plait_stream_follow(second, event));
    travel(&trip, on->stream, 0, 2);
    assert_ok(plait_event_record(event, on->stream));
    assert_ok(plait_stream_follow(second, event));
    travel(&trip, second, 2, 3);
    assert_ok(plait_event_record(event, second)); /* which must not move the wait above */
    assert_ok(plait_event_wait(event));
    end_journey(&trip);
    plait_stream_release(second);
    assert_ok(plait_event_wait(event));
    plait_event_release(event);
}

typedef struct watcher {
    plait_thread thread;
    plait_event *event;
    const journey *trip;
    bool saw_arrival;
} watcher;

static void watch(void *context) {
    watcher *self = context;
    self->saw_arrival = plait_event_wait(self->event) == PLAIT_OK && has_arrived(self->trip);
}

static void lets_other_threads_wait(void **state) {
    const test_device *on = *state;
    journey trip = plan_journey(on);
    plait_event *event = NULL;
    assert_ok(plait_event_create(on->device, &event));
    travel(&trip, on->stream, 0, 3);
    assert_ok(plait_event_record(event, on->stream));
    watcher watchers[3];
    for (size_t i = 0; i < PLAIT_COUNT(watchers); i++) {
        watchers[i] = (watcher){.event = event, .trip = &trip};
        assert_ok(plait_thread_start(&watchers[i].thread, watch, &watchers[i]));
        travel(&trip, on->stream, 1, 2);
        assert_ok(plait_event_record(event, on->stream));
    }
    for (size_t i = 0; i < PLAIT_COUNT(watchers); i++)
        plait_thread_join(&watchers[i].thread);
    for (size_t i = 0; i < PLAIT_COUNT(watchers); i++)
        assert_true(watchers[i].saw_arrival);
    plait_event_release(event);
    end_journey(&trip);
}

static void keeps_released_buffers_for_queued_work(void **state) {
    const test_device *on = *state;
    for (int released = 0; released < 3; released++) {
        journey trip = plan_journey(on);
        travel(&trip, on->stream, 0, 3);
        plait_buffer_release(trip.stops[released].buffer);
        trip.stops[released].buffer = NULL;
        assert_ok(plait_stream_wait(on->stream));
        end_journey(&trip);
    }
}

static void outlives_its_device_handle(void **state) {
    test_device other = open_another(*state);
    journey trip = plan_journey(&other);
    plait_device_release(other.device);
    travel(&trip, other.stream, 0, 3);
    plait_stream_release(other.stream);
    end_journey(&trip);
}

static void survives_running_out_of_memory(void **state) {
    const test_device *on = *state;
    plait_buffer *buffer = NULL;
    for (int placement = 0; placement < 2; placement++) {
        assert_fails(plait_buffer_create(on->device, (plait_placement)placement, PLAIT_FLOAT64,
                                         INT64_MAX / 2, &buffer),
                     PLAIT_ERROR_MEMORY, "out of memory");
        assert_null(buffer);
    }
    assert_fails(
        plait_buffer_create(on->device, PLAIT_ON_DEVICE, PLAIT_UINT8, INT64_C(1) << 50, &buffer),
        PLAIT_ERROR_MEMORY, "out of memory");
    copies_within_one_buffer(state);
}

/* Host memory is promised lazily, so only a GPU's can be made to run out. */
static void survives_a_full_device(void **state) {
    const test_device *on = *state;
    const plait_device_info *info = plait_device_describe(on->device);
    if (!info->gpu || !info->memory_bytes)
        skip();
    plait_buffer *hoard[6] = {0};
    plait_status status = PLAIT_OK;
    for (size_t i = 0; i < PLAIT_COUNT(hoard) && status == PLAIT_OK; i++)
        status = plait_buffer_create(on->device, PLAIT_ON_DEVICE, PLAIT_UINT8,
                                     (int64_t)(info->memory_bytes / 5 * 3), &hoard[i]);
    for (size_t i = 0; i < PLAIT_COUNT(hoard); i++)
        plait_buffer_release(hoard[i]);
    assert_fails(status, PLAIT_ERROR_MEMORY, "out of memory");
    copies_within_one_buffer(state);
}

static void reaches_past_four_gigabytes(void **state) {
    const test_device *on = *state;
    const int64_t far = (INT64_C(1) << 32) + 5;
    if (plait_device_describe(on->device)->memory_bytes < 2 * (uint64_t)far)
        skip();
    plait_buffer *large = make(on, PLAIT_ON_DEVICE, PLAIT_UINT8, far + 8);
    char got[8];
    assert_ok(plait_stream_write(on->stream, (plait_span){large, far, 8}, "far away"));
    assert_ok(plait_stream_write(on->stream, (plait_span){large, 5, 8}, "close by"));
    assert_ok(plait_stream_copy(on->stream, (plait_span){large, far - 8, 8},
                                (plait_span){large, far, 8}));
    assert_ok(plait_stream_read(on->stream, got, (plait_span){large, far - 8, 8}));
    assert_memory_equal(got, "far away", 8);
    plait_buffer_release(large);
}

static void refuses_wrong_requests(void **state) {
    const test_device *on = *state;
    plait_stream *stream = on->stream;
    plait_buffer *a = NULL;
    const plait_status wrong = PLAIT_ERROR_ARGUMENT;
    assert_fails(plait_buffer_create(on->device, PLAIT_ON_HOST, PLAIT_INT8, -1, &a), wrong, "-1");
    assert_fails(plait_buffer_create(on->device, 2, PLAIT_INT8, 1, &a), wrong, "placement");
    assert_fails(plait_buffer_create(on->device, PLAIT_ON_HOST, 0, 1, &a), wrong, "not a type");
    assert_fails(plait_buffer_create(NULL, PLAIT_ON_HOST, PLAIT_INT8, 1, &a), wrong, "NULL");
    a = make(on, PLAIT_ON_DEVICE, PLAIT_INT32, 8);
    plait_span whole = plait_buffer_span(a);
    plait_span floats = plait_buffer_span(make(on, PLAIT_ON_DEVICE, PLAIT_FLOAT32, 8));
    assert_fails(plait_stream_copy(stream, whole, floats), wrong, "of float32 to 8 of int32");
    assert_fails(plait_stream_copy(stream, (plait_span){a, 0, 2}, (plait_span){a, 4, 3}), wrong,
                 "3 values");
    assert_fails(plait_stream_copy(stream, (plait_span){a, 0, 4}, (plait_span){a, 3, 4}), wrong,
                 "overlap");
    int32_t values[8] = {0};
    const plait_span outside[] = {{a, -1, 1}, {a, 0, -1}, {a, 1, 8}, {a, INT64_MAX, INT64_MAX}};
    for (size_t i = 0; i < PLAIT_COUNT(outside); i++)
        assert_fails(plait_stream_write(stream, outside[i], values), wrong, "outside");
    assert_fails(plait_stream_read(stream, values, (plait_span){0}), wrong, "no buffer");
    assert_fails(plait_stream_read(stream, NULL, whole), wrong, "NULL");

    test_device other = open_another(on);
    plait_event *event = NULL;
    assert_ok(plait_event_create(other.device, &event));
    assert_fails(plait_stream_read(other.stream, values, whole), wrong, "another device");
    assert_fails(plait_event_record(event, stream), wrong, "another device");
    assert_fails(plait_stream_follow(stream, event), wrong, "another device");
    assert_ok(plait_stream_wait(stream)); /* a refusal does not stick */
    plait_event_release(event);
    close_device(&other);
    plait_buffer_release(a);
    plait_buffer_release(floats.buffer);
}

static void halve(void *context, int64_t index) {
    ((float *)context)[index] *= 0.5F;
}

static void runs_tasks_on_the_cpu_alone(void **state) {
    const test_device *on = *state;
    float values[] = {3, 0x1p-126F, 8};
    plait_status status = plait_stream_for_each(on->stream, 2, halve, values);
    if (plait_device_describe(on->device)->target != PLAIT_TARGET_CPU) {
        assert_fails(status, PLAIT_ERROR_UNSUPPORTED, "not C functions");
        return;
    }
    assert_ok(status);
    assert_true(values[0] == 1.5F && values[1] == 0 && values[2] == 8);
    volatile float least_normal = 0x1p-126F;
    assert_true(least_normal * 0.5F > 0); /* the caller's own mode is back */
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(describes_its_buffers),
        cmocka_unit_test(copies_at_any_offset_and_count),
        cmocka_unit_test(copies_buffers_that_are_in_pieces),
        cmocka_unit_test(copies_within_one_buffer),
        cmocka_unit_test(takes_empty_buffers),
        cmocka_unit_test(orders_streams_by_events),
        cmocka_unit_test(lets_other_threads_wait),
        cmocka_unit_test(keeps_released_buffers_for_queued_work),
        cmocka_unit_test(outlives_its_device_handle),
        cmocka_unit_test(survives_running_out_of_memory),
        cmocka_unit_test(survives_a_full_device),
        cmocka_unit_test(reaches_past_four_gigabytes),
        cmocka_unit_test(refuses_wrong_requests),
        cmocka_unit_test(runs_tasks_on_the_cpu_alone),
    };
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
