/* Every scenario under every fault.
 *
 *     faults_sweep_test [PATTERN]    the scenarios whose names match
 *     faults_sweep_test NAME PATH    reading the recording at that absolute path */
#include "faults/folder.h"
#include "faults/inject.h"
#include "faults/scenario.h"
#include "formats/scratch.h"

#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    MOST_SCENARIOS = 256
};

static scenario scenarios[MOST_SCENARIOS];
static struct CMUnitTest tests[MOST_SCENARIOS];
static size_t count;

static void report_hang(int number) {
    (void)number;
    inject_report(); /* NOLINT(bugprone-signal-handler,cert-sig30-c): the process ends here */
    _exit(EXIT_FAILURE);
}

static void survives(void **state) {
    assert_int_equal(sweep(*state), 0);
}

/* cmocka comes here after a crash too. */
static int leave_test(void **state) {
    (void)state;
    if (inject_stop().struck)
        inject_report();
    return 0;
}

/* A real driver builds each kernel again in every trial, so it gets the scenarios that have few. */
static bool is_wanted(scenario what) {
    bool thorough = getenv("PLAIT_TEST_THOROUGH") != NULL;
    if (has_real_driver())
        return what.on_gpu && (thorough || strstr("streams, moves, kernel, one output", what.name));
    return !getenv("PLAIT_DEVICE") || what.on_gpu || (what.run == run_stage && thorough);
}

static void add(scenario what) {
    if (!is_wanted(what))
        return;
    if (count == MOST_SCENARIOS)
        abort();
    scenarios[count] = what;
    tests[count] = (struct CMUnitTest){what.name, survives, NULL, leave_test, &scenarios[count]};
    count++;
}

/* Files in memory cost a fraction of those on a disk, but programs may not run there. So TMPDIR,
 * which a fault can leave untidy, is another folder, and its path comes back. */
static const char *enter_folders(void) {
    static char temporary[PATH_MAX];
    char name[] = "temporary-XXXXXX";
    bool entered = mkdtemp(name) && realpath(name, temporary) &&
                   setenv("TMPDIR", temporary, 1) == 0 &&
                   (access("/dev/shm", W_OK) != 0 || chdir("/dev/shm") == 0) &&
                   enter_scratch(NULL) == 0 && mkdir("out", S_IRWXU) == 0;
    return entered ? temporary : NULL;
}

int main(int argc, char **argv) {
    const scenario *const tables[] = {runtime_scenarios, recording_scenarios, pipeline_scenarios};
    for (size_t i = 0; i < PLAIT_COUNT(tables); i++)
        for (const scenario *each = tables[i]; each->name; each++)
            add(*each);
    for (size_t i = 0; plait_stage_get(i); i++)
        add((scenario){.name = plait_stage_get(i)->name,
                       .run = run_stage,
                       .subject = plait_stage_get(i)->example,
                       .on_gpu = false});
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    if (argc > 2)
        add((scenario){.name = argv[1], .run = read_file, .subject = argv[2], .on_gpu = false});

    inject_start();
    signal(SIGALRM, report_hang);
    const char *temporary = enter_folders();
    if (!temporary)
        return EXIT_FAILURE;
    make_inputs();
    int failures = _cmocka_run_group_tests("faults", tests, count, NULL, NULL);
    empty_folder(temporary);
    empty_folder(".");
    failures += rmdir(temporary) != 0 || leave_scratch(NULL) != 0;
    return failures != 0;
}
