#include "support/check.h"

#include "base/error.h"
#include "base/isolate.h"

#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

static plait_status succeed(void *context) {
    *(int *)context = 1;
    return PLAIT_OK;
}

static plait_status refuse(void *context) {
    (void)context;
    return PLAIT_FAIL(PLAIT_ERROR_IO, "its own words");
}

static plait_status crash(void *context) {
    raise(*(const int *)context);
    return PLAIT_OK;
}

static plait_status loop(void *context) {
    while (*(volatile int *)context == 0)
        continue;
    return PLAIT_OK;
}

static plait_status sleep_on(void *context) {
    pause();
    return refuse(context);
}

static plait_status try_task(plait_status (*task)(void *context), int *number) {
    return plait_run_isolated((plait_isolated_task){.run = task,
                                                    .context = number,
                                                    .work_seconds = 0.2,
                                                    .wait_seconds = 600,
                                                    .failure = "it crashed or hung"});
}

static void gives_the_tasks_result_and_none_of_its_effects(void **state) {
    (void)state;
    int touched = 0;
    assert_ok(try_task(succeed, &touched));
    assert_int_equal(touched, 0);
    assert_fails(try_task(refuse, NULL), PLAIT_ERROR_IO, "its own words");
}

static void outlives_a_crash_and_a_loop(void **state) {
    (void)state;
    assert_fails(try_task(crash, &(int){SIGSEGV}), PLAIT_ERROR_DATA, "crashed or hung");
    assert_fails(try_task(crash, &(int){SIGABRT}), PLAIT_ERROR_DATA, "crashed or hung");
    assert_fails(try_task(loop, &(int){0}), PLAIT_ERROR_DATA, "crashed or hung");
}

static void takes_neither_a_wait_nor_an_interrupt_for_a_fault(void **state) {
    (void)state;
    assert_ok(plait_run_isolated((plait_isolated_task){
        .run = sleep_on, .work_seconds = 600, .wait_seconds = 0.05, .failure = ""}));
    assert_ok(try_task(crash, &(int){SIGINT}));
}

static void needs_no_exit_status(void **state) {
    signal(SIGCHLD, SIG_IGN);
    gives_the_tasks_result_and_none_of_its_effects(state);
    outlives_a_crash_and_a_loop(state);
    signal(SIGCHLD, SIG_DFL);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gives_the_tasks_result_and_none_of_its_effects),
        cmocka_unit_test(outlives_a_crash_and_a_loop),
        cmocka_unit_test(takes_neither_a_wait_nor_an_interrupt_for_a_fault),
        cmocka_unit_test(needs_no_exit_status),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
