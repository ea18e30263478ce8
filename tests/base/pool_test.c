#include "support/check.h"

#include "base/float_mode.h"
#include "base/integer.h"
#include "base/pool.h"
#include "base/thread.h"

#include <fenv.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MOST = 5000
};

static void tally(void *context, int64_t index) {
    ((int *)context)[index]++;
}

static bool visits_each_once(plait_pool *pool, int count) {
    int visits[MOST + 1] = {0};
    plait_pool_run(pool, count, tally, visits);
    for (int i = 0; i <= MOST; i++)
        if (visits[i] != (i < count))
            return false;
    return true;
}

static plait_pool *make(int threads) {
    plait_pool *pool = NULL;
    assert_ok(plait_pool_create(threads, &pool));
    return pool;
}

static void runs_each_index_once(void **state) {
    (void)state;
    const int threads[] = {1, 2, 7}, counts[] = {0, 1, 2, 7, 255, 256, 257, MOST - 1, MOST};
    for (size_t i = 0; i < PLAIT_COUNT(threads); i++) {
        plait_pool *pool = make(threads[i]);
        for (size_t j = 0; j < PLAIT_COUNT(counts); j++)
            assert_true(visits_each_once(pool, counts[j]));
        plait_pool_release(pool);
    }
}

typedef struct meeting {
    atomic_int present;
    float tiny[3], third[3];
} meeting;

/* No task ends before all three have begun, so each has a thread of its own. */
static void meet(void *context, int64_t index) {
    meeting *all = context;
    for (all->present++; all->present < 3;)
        sched_yield();
    volatile float least_normal = 0x1p-126F, one = 1;
    all->tiny[index] = least_normal / 2;
    all->third[index] = one / 3;
}

static void uses_every_thread_in_the_callers_mode(void **state) {
    (void)state;
    plait_pool *pool = make(3);
    meeting down = {0}, strict = {0};
    fesetround(FE_DOWNWARD);
    plait_pool_run(pool, 3, meet, &down);
    usleep(2000); /* the workers fall asleep */
    plait_float_mode previous = plait_float_mode_set(plait_float_mode_strict());
    plait_pool_run(pool, 3, meet, &strict);
    plait_float_mode_set(previous);
    fesetround(FE_TONEAREST);
    for (int i = 0; i < 3; i++) {
        assert_true(down.tiny[i] == 0x1p-127F && down.third[i] == 0x1.555554p-2F);
        assert_true(strict.tiny[i] == 0 && strict.third[i] == 0x1.555556p-2F);
    }
    plait_pool_release(pool);
}

typedef struct crowd {
    plait_pool *pool;
    atomic_int successes;
} crowd;

static void run_inner_loop(void *context, int64_t index) {
    crowd *all = context;
    all->successes += visits_each_once(all->pool, (int)index * 50);
}

static void run_outer_loops(void *context) {
    for (int i = 0; i < 100; i++)
        plait_pool_run(((crowd *)context)->pool, 4, run_inner_loop, context);
}

static void serves_many_callers_and_nested_loops(void **state) {
    (void)state;
    crowd all = {.pool = make(2)};
    plait_thread callers[12];
    for (size_t i = 0; i < PLAIT_COUNT(callers); i++)
        assert_ok(plait_thread_start(&callers[i], run_outer_loops, &all));
    for (size_t i = 0; i < PLAIT_COUNT(callers); i++)
        plait_thread_join(&callers[i]);
    assert_int_equal(all.successes, 12 * 100 * 4);
    plait_pool_release(all.pool);
}

static void works_in_a_forked_child(void **state) {
    (void)state;
    plait_pool *pool = make(4);
    assert_true(visits_each_once(pool, MOST));
    pid_t child = fork();
    if (child == 0) {
        bool right = visits_each_once(pool, MOST);
        plait_pool_release(pool);
        _exit(!right);
    }
    int status = -1;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    plait_pool_release(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(runs_each_index_once),
        cmocka_unit_test(uses_every_thread_in_the_callers_mode),
        cmocka_unit_test(serves_many_callers_and_nested_loops),
        cmocka_unit_test(works_in_a_forked_child),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
