/* Random work on many streams, with no events to order it, must equal the same work done
 * serially. */
#include "support/arrays.h"

#include "base/integer.h"
#include "base/thread.h"
#include "runtime/timeline.h"

#include <string.h>

enum {
    BUFFERS = 3, /* of which the last is on the host */
    VALUES = 96,
    MOST_STREAMS = PLAIT_CLOCKED_TIMELINES + 4,
    STEPS = 500,
    THREADS = 3,
    ITERATIONS = 40
};

typedef struct world {
    plait_device *device;
    uint64_t seed;
    int stream_count;
    plait_stream *streams[MOST_STREAMS];
    plait_event *event;
    plait_buffer *buffers[BUFFERS];
    uint32_t model[BUFFERS][VALUES];
} world;

static int pick(world *self, int choices) {
    return (int)(random_bits(&self->seed) % (unsigned)choices);
}

static plait_buffer *make_buffer(const world *self, int index) {
    plait_buffer *buffer = NULL;
    assert_ok(plait_buffer_create(self->device,
                                  index == BUFFERS - 1 ? PLAIT_ON_HOST : PLAIT_ON_DEVICE,
                                  PLAIT_UINT32, VALUES, &buffer));
    return buffer;
}

static void check_range(const world *self, plait_stream *stream, int index, int first, int count) {
    uint32_t got[VALUES];
    assert_ok(plait_stream_read(stream, got, (plait_span){self->buffers[index], first, count}));
    assert_memory_equal(got, self->model[index] + first, (size_t)count * sizeof *got);
}

/* The old memory goes to the cache with its copy still queued, and may soon be handed out again. */
static void replace_buffer(world *self, plait_stream *stream, int index) {
    plait_buffer *old = self->buffers[index];
    self->buffers[index] = make_buffer(self, index);
    assert_ok(
        plait_stream_copy(stream, plait_buffer_span(self->buffers[index]), plait_buffer_span(old)));
    plait_buffer_release(old);
}

static void take_rare_step(world *self, plait_stream **stream) {
    int kind = pick(self, 8);
    if (kind < 2) {
        assert_ok(plait_event_record(self->event, *stream));
    } else if (kind < 4) {
        assert_ok(plait_stream_follow(*stream, self->event));
    } else if (kind == 4) {
        assert_ok(plait_event_wait(self->event));
    } else if (kind == 5) {
        plait_stream_release(*stream);
        assert_ok(plait_stream_create(self->device, stream));
    } else {
        replace_buffer(self, *stream, pick(self, BUFFERS));
    }
}

static void take_step(world *self) {
    plait_stream **stream = &self->streams[pick(self, self->stream_count)];
    int kind = pick(self, 40), count = 1 + pick(self, 6), to = pick(self, BUFFERS);
    int first = pick(self, VALUES - count + 1);
    plait_span target = {self->buffers[to], first, count};
    if (kind == 0) {
        check_range(self, *stream, to, first, count);
    } else if (kind < 4) {
        take_rare_step(self, stream);
    } else if (kind < 22 && to != BUFFERS - 1) {
        assert_ok(stir(*stream, target, kind));
        for (int i = first; i < first + count; i++)
            self->model[to][i] = 3 * self->model[to][i] + (uint32_t)kind;
    } else {
        int from = (to + 1 + pick(self, BUFFERS - 1)) % BUFFERS,
            at = pick(self, VALUES - count + 1);
        assert_ok(plait_stream_copy(*stream, target, (plait_span){self->buffers[from], at, count}));
        memcpy(self->model[to] + first, self->model[from] + at, (size_t)count * sizeof(uint32_t));
    }
}

static void check_random_work(plait_device *device, int stream_count) {
    world self = {.device = device, .seed = (uint64_t)stream_count, .stream_count = stream_count};
    assert_ok(plait_event_create(device, &self.event));
    for (int i = 0; i < stream_count; i++)
        assert_ok(plait_stream_create(device, &self.streams[i]));
    for (int i = 0; i < BUFFERS; i++) {
        self.buffers[i] = make_buffer(&self, i);
        for (int at = 0; at < VALUES; at++)
            self.model[i][at] = (uint32_t)random_bits(&self.seed);
        assert_ok(
            plait_stream_write(self.streams[0], plait_buffer_span(self.buffers[i]), self.model[i]));
    }
    for (int step = 0; step < STEPS; step++)
        take_step(&self);
    for (int i = 0; i < BUFFERS; i++) {
        check_range(&self, plait_device_stream(device), i, 0, VALUES);
        plait_buffer_release(self.buffers[i]);
    }
    for (int i = 0; i < stream_count; i++)
        plait_stream_release(self.streams[i]);
    plait_event_release(self.event);
}

static void orders_random_work(void **state) {
    const test_device *on = *state;
    static const int stream_counts[] = {2, 3, 5, MOST_STREAMS};
    for (size_t i = 0; i < PLAIT_COUNT(stream_counts); i++)
        check_random_work(on->device, stream_counts[i]);
}

/* More scattered uses of a buffer than its hazard tracker keeps separate entries for. */
static void remembers_the_oldest_of_many_uses(void **state) {
    const test_device *on = *state;
    for (int32_t iteration = 0; iteration < 4; iteration++) {
        plait_array *array = make_ramp(on->device, PLAIT_SHAPE(40)), *oldest = NULL;
        for (int at = 0; at < 40; at += 2)
            assert_ok(stir(on->stream, (plait_span){plait_array_span(array).buffer, at, 1},
                           iteration + 1));
        assert_ok(plait_array_index(array, 0, &oldest));
        assert_true(holds_ramp(oldest, iteration + 1));
        plait_array_release(oldest);
        plait_array_release(array);
    }
}

static void check_reuse(const test_device *on, plait_placement placement) {
    plait_array *copy = make_ramp(on->device, PLAIT_SHAPE(1));
    plait_device_trim_memory(on->device);
    for (int32_t owner = 1; owner <= 2; owner++) {
        plait_buffer *buffer = NULL;
        assert_ok(plait_buffer_create(on->device, placement, PLAIT_INT32, 1, &buffer));
        plait_span span = plait_buffer_span(buffer);
        if (placement == PLAIT_ON_HOST)
            *(int32_t *)plait_span_data(span) = owner;
        else
            assert_ok(plait_stream_write(plait_device_stream(on->device), span, &owner));
        if (owner == 1)
            assert_ok(plait_stream_copy(on->stream, plait_array_span(copy), span));
        plait_buffer_release(buffer);
    }
    assert_true(holds_ramp(copy, 1));
    plait_array_release(copy);
}

static void orders_memorys_next_owner_after_its_last(void **state) {
    for (int iteration = 0; iteration < 8; iteration++)
        check_reuse(*state, iteration % 2 ? PLAIT_ON_HOST : PLAIT_ON_DEVICE);
}

typedef struct worker {
    plait_thread thread;
    const plait_array *original;
    int right;
} worker;

/* Each iteration uses the default stream, a private stream, and memory that other threads have just
 * freed. */
static void work(void *context) {
    worker *self = context;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        plait_array *clone = NULL;
        plait_stream *stream = NULL;
        int32_t got[2] = {0};
        self->right +=
            plait_stream_create(plait_array_device(self->original), &stream) == PLAIT_OK &&
            plait_array_clone(self->original, &clone) == PLAIT_OK &&
            stir(stream, plait_array_span(clone), iteration) == PLAIT_OK &&
            plait_array_read(clone, got, sizeof got) == PLAIT_OK && got[0] == iteration &&
            got[1] == 3 + iteration;
        plait_array_release(clone);
        plait_stream_release(stream);
    }
}

static void lets_threads_share_arrays_and_the_default_stream(void **state) {
    test_device fresh = open_another(*state);
    plait_array *original = make_ramp(fresh.device, PLAIT_SHAPE(2));
    worker workers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        workers[i] = (worker){.original = original};
        assert_ok(plait_thread_start(&workers[i].thread, work, &workers[i]));
    }
    for (int i = 0; i < THREADS; i++)
        plait_thread_join(&workers[i].thread);
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(workers[i].right, ITERATIONS);
    plait_array_release(original);
    close_device(&fresh);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(orders_random_work),
        cmocka_unit_test(remembers_the_oldest_of_many_uses),
        cmocka_unit_test(orders_memorys_next_owner_after_its_last),
        cmocka_unit_test(lets_threads_share_arrays_and_the_default_stream),
    };
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
