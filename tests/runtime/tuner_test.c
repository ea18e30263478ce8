#include <plait/pin.h>
#include <plait/tuner.h>

#include "base/thread.h"
#include "support/check.h"

#include <dirent.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

/* Candidates that only sleep, and differ too much for a busy machine to mix them up. */
static const plait_candidate candidates[] = {
    {"slow", false}, {"quicker", false}, {"quickest", true}, {"wrong", false}, {"broken", false},
};
enum {
    SLOW,
    QUICKER,
    QUICKEST,
    WRONG,
    BROKEN,
    CANDIDATES
};

typedef struct fixture {
    char folder[32];
    plait_device *device;
    int races, finishes;
    size_t wrong;
    bool full; /* no memory is left for the quickest */
} fixture;

static plait_status prepare(void *context, plait_stream *stream) {
    (void)stream;
    ((fixture *)context)->races++;
    return PLAIT_OK;
}

static plait_status run(void *context, plait_stream *stream, size_t candidate) {
    (void)stream;
    if (candidate == QUICKEST && ((fixture *)context)->full)
        return plait_fail(PLAIT_ERROR_MEMORY, "no room");
    if (candidate <= QUICKER)
        nanosleep(&(struct timespec){.tv_nsec = candidate == SLOW ? 70000000 : 500000}, NULL);
    return candidate == BROKEN ? plait_fail(PLAIT_ERROR_UNSUPPORTED, "not here") : PLAIT_OK;
}

static plait_status check(void *context, plait_stream *stream, size_t candidate, bool *right) {
    (void)stream;
    *right = candidate != ((fixture *)context)->wrong;
    return PLAIT_OK;
}

static void finish(void *context) {
    ((fixture *)context)->finishes++;
}

static plait_tuning make_tuning(fixture *self) {
    return *PLAIT_TUNING(.operation = "sleep", .source = "1", .sizes = {1000},
                         .candidates = candidates, .candidate_count = CANDIDATES,
                         .prepare = prepare, .run = run, .check = check, .finish = finish,
                         .context = self);
}

static void expect(fixture *self, const plait_tuning *tuning, size_t expected, int races) {
    size_t winner = CANDIDATES;
    assert_ok(plait_tune(self->device, tuning, &winner));
    assert_int_equal(winner, expected);
    assert_int_equal(self->races, races);
    assert_int_equal(self->finishes, races);
}

static void reopen(fixture *self) {
    plait_device_release(self->device);
    assert_ok(plait_device_open("cpu", NULL, &self->device));
}

/* Empties each of the cache's files, or removes it. */
static void spoil_cache(const fixture *self, bool remove_them) {
    DIR *folder = opendir(self->folder);
    assert_non_null(folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        char path[512];
        snprintf(path, sizeof path, "%s/%s", self->folder, entry->d_name);
        if (entry->d_name[0] != '.')
            assert_int_equal(remove_them ? unlink(path) : truncate(path, 3), 0);
    }
    closedir(folder);
}

static int set_up(void **state) {
    static fixture self;
    self = (fixture){.folder = "/tmp/plait-tuner-XXXXXX", .wrong = WRONG};
    *state = &self;
    if (!mkdtemp(self.folder) || setenv("PLAIT_CACHE_DIR", self.folder, 1) != 0)
        return 1;
    reopen(&self);
    return 0;
}

static int tear_down(void **state) {
    fixture *self = *state;
    plait_device_release(self->device);
    spoil_cache(self, true);
    return rmdir(self->folder);
}

static void remembers_the_quickest_that_is_right(void **state) {
    fixture *self = *state;
    plait_tuning tuning = make_tuning(self);
    expect(self, &tuning, QUICKEST, 1);
    tuning.sizes[0] = 513;
    expect(self, &tuning, QUICKEST, 1);
    reopen(self);
    expect(self, &tuning, QUICKEST, 1);
}

static plait_status find_no_room(void *context, plait_stream *stream) {
    prepare(context, stream);
    return plait_fail(PLAIT_ERROR_MEMORY, "no room");
}

static void a_want_of_memory_neither_fails_nor_lasts(void **state) {
    fixture *self = *state;
    plait_tuning tuning = make_tuning(self);
    tuning.prepare = find_no_room;
    expect(self, &tuning, SLOW, 1);
    expect(self, &tuning, SLOW, 1);
    reopen(self);
    tuning.prepare = prepare;
    self->full = true;
    expect(self, &tuning, QUICKER, 2);
    reopen(self);
    self->full = false;
    expect(self, &tuning, QUICKEST, 3);
}

static void starts_again_for_another_question(void **state) {
    fixture *self = *state;
    plait_tuning tuning = make_tuning(self);
    expect(self, &tuning, QUICKEST, 1);
    tuning.sizes[0] = 1024;
    expect(self, &tuning, QUICKEST, 2);
    tuning.source = "2";
    expect(self, &tuning, QUICKEST, 3);
    tuning.candidate_count = QUICKEST; /* the old winner does not suit this call */
    expect(self, &tuning, QUICKER, 4);
}

static void a_spoilt_cache_costs_only_time(void **state) {
    fixture *self = *state;
    plait_tuning tuning = make_tuning(self);
    expect(self, &tuning, QUICKEST, 1);
    spoil_cache(self, false);
    reopen(self);
    expect(self, &tuning, QUICKEST, 2);
    setenv("PLAIT_CACHE_DIR", "/dev/null/unwritable", 1);
    reopen(self);
    expect(self, &tuning, QUICKEST, 3);
    expect(self, &tuning, QUICKEST, 3);
}

static void a_pin_rules_out_other_bytes(void **state) {
    fixture *self = *state;
    plait_tuning tuning = make_tuning(self);
    expect(self, &tuning, QUICKEST, 1);
    plait_pin_take();
    expect(self, &tuning, QUICKER, 2);
    tuning.candidates = &candidates[QUICKER];
    tuning.candidate_count = 2;
    expect(self, &tuning, 0, 2); /* nothing is left to try */
    assert_ok(plait_pin_drop());
}

static void refuses_what_it_cannot_trust(void **state) {
    fixture *self = *state;
    plait_tuning tuning = make_tuning(self);
    size_t winner = 0;
    self->wrong = SLOW;
    assert_fails(plait_tune(self->device, &tuning, &winner), PLAIT_ERROR_DEVICE,
                 "'slow' of sleep gives a wrong answer");
    assert_int_equal(self->finishes, 1);
    tuning.candidates = (plait_candidate[]){{"a", false}, {"a", false}};
    tuning.candidate_count = 2;
    assert_fails(plait_tune(self->device, &tuning, &winner), PLAIT_ERROR_ARGUMENT, "of its own");
    tuning.candidates = &candidates[QUICKEST];
    assert_fails(plait_tune(self->device, &tuning, &winner), PLAIT_ERROR_ARGUMENT, "first");
}

static plait_status fail_if_pinned(void *context) {
    (void)context;
    return plait_pin_is_held() ? plait_fail(PLAIT_ERROR_DATA, "pinned") : PLAIT_OK;
}

static void pins_nest(void **state) {
    (void)state;
    plait_pin_take();
    plait_pin_take();
    assert_ok(plait_pin_drop());
    assert_true(plait_pin_is_held());
    assert_ok(plait_pin_drop());
    assert_fails(plait_pin_drop(), PLAIT_ERROR_ARGUMENT, "no pin");
    assert_fails(plait_pin_run(fail_if_pinned, NULL), PLAIT_ERROR_DATA, "pinned");
    assert_false(plait_pin_is_held());
}

enum {
    THREADS = 3
};

typedef struct census {
    atomic_int arrived, pinned;
} census;

/* No task ends until each has a thread of its own. */
static void count_pins(void *context, int64_t index) {
    (void)index;
    census *seen = context;
    seen->pinned += plait_pin_is_held();
    for (seen->arrived++; seen->arrived < THREADS;)
        usleep(100);
}

static void count_pin(void *context) {
    ((census *)context)->pinned += plait_pin_is_held();
}

static void *count_stranger(void *context) {
    count_pin(context);
    return NULL;
}

static void workers_keep_their_callers_setting(void **state) {
    (void)state;
    plait_device *cpu = NULL;
    plait_stream *stream = NULL;
    plait_pin_take();
    assert_ok(plait_device_open("cpu", PLAIT_DEVICE_OPTIONS(.threads = THREADS), &cpu));
    assert_ok(plait_stream_create(cpu, &stream));
    census pinned = {0}, unpinned = {0};
    assert_ok(plait_stream_for_each(stream, THREADS, count_pins, &pinned));
    plait_thread ours = {0};
    pthread_t stranger;
    assert_ok(plait_thread_start(&ours, count_pin, &pinned));
    assert_int_equal(pthread_create(&stranger, NULL, count_stranger, &unpinned), 0);
    plait_thread_join(&ours);
    pthread_join(stranger, NULL);
    assert_ok(plait_pin_drop());
    assert_ok(plait_stream_for_each(stream, THREADS, count_pins, &unpinned));
    assert_int_equal(pinned.pinned, THREADS + 1);
    assert_int_equal(unpinned.pinned, 0);
    plait_stream_release(stream);
    plait_device_release(cpu);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(remembers_the_quickest_that_is_right, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_want_of_memory_neither_fails_nor_lasts, set_up,
                                        tear_down),
        cmocka_unit_test_setup_teardown(starts_again_for_another_question, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_spoilt_cache_costs_only_time, set_up, tear_down),
        cmocka_unit_test_setup_teardown(a_pin_rules_out_other_bytes, set_up, tear_down),
        cmocka_unit_test_setup_teardown(refuses_what_it_cannot_trust, set_up, tear_down),
        cmocka_unit_test(pins_nest),
        cmocka_unit_test(workers_keep_their_callers_setting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
