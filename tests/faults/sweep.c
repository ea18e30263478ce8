/* Running a scenario under each fault in turn, and judging how it ends. */
#include "faults/drivers.h"
#include "faults/folder.h"
#include "faults/inject.h"
#include "faults/scenario.h"
#include "support/check.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    WATCHDOG_SECONDS = 120,
    MOST_REPORTS = 3, /* for each kind of fault */
    SAMPLED_STEP = 16
};

static const char stale[] = "no call has failed";

typedef struct trial {
    fault planned;
    damage done;
    plait_error failure;
    bool retried;
    plait_digest observed;
    inventory before, after; /* of out/ */
    char complaint[256];
} trial;

/* The current trial, and the scenario's reference run without a fault. */
static trial now, right;
static census at_rest;

static void complain(const char *words, const char *detail) {
    if (!*now.complaint)
        snprintf(now.complaint, sizeof now.complaint, "%s%.200s", words, detail);
}

void arm(void) {
    take_inventory("out", &now.before);
    plait_fail(PLAIT_ERROR_ARGUMENT, stale);
    inject(now.planned);
}

void observe(const void *bytes, size_t count) {
    plait_digest both[] = {now.observed, plait_hash(bytes, count)};
    now.observed = plait_hash(both, sizeof both);
}

void observe_text(const char *text) {
    observe(text, strlen(text));
}

static void judge_failure(plait_status status) {
    plait_error_keep(&now.failure, status);
    if (now.retried)
        complain("it failed again after the fault: ", plait_last_error());
    else if (strcmp(plait_last_error(), stale) == 0)
        complain("it failed without a message", "");
}

/* Where a question about a path gets no answer, the library assumes the worst, and may refuse for
 * that reason. */
static bool fits_fault(plait_status status) {
    switch (now.planned.kind) {
    case FAULT_ALLOCATION:
        return status == PLAIT_ERROR_MEMORY;
    case FAULT_THREAD: /* or a process */
        return status == PLAIT_ERROR_MEMORY || status == PLAIT_ERROR_IO;
    case FAULT_IO:
        return status == PLAIT_ERROR_IO || now.done.inquiring;
    case FAULT_DRIVER: /* wgpu does not tell its own failure to compile from the kernel's */
        return status == PLAIT_ERROR_DEVICE || status == PLAIT_ERROR_UNAVAILABLE ||
               (status == PLAIT_ERROR_KERNEL && strstr(now.failure.message, "WebGPU failed"));
    default:
        return false;
    }
}

bool may_retry(plait_status status) {
    if (status == PLAIT_OK || now.retried || now.planned.kind == FAULT_DRIVER)
        return false;
    inject_stop();
    judge_failure(status);
    return now.retried = true;
}

/* After a success, out/ must match the reference run; after a failure, it must be unchanged.
 * Temporary files may remain only if a move or a removal failed. Only if that failure was
 * persistent may some outputs be published and others not; even then each is whole, and the older
 * files still exist. */
static void judge_files(bool succeeded) {
    const inventory *due = succeeded ? &right.after : &now.before;
    bool stuck = !succeeded && now.done.tidying && now.planned.persistent;
    /* On a machine so busy that a run lasts until a checkpoint, its files stay too. */
    bool may_stay =
        now.done.tidying || (!succeeded && strstr(now.failure.message, "option `resume`"));
    for (const entry *file = due->entries; file < due->entries + due->count; file++)
        if (!(stuck ? has_contents : has_entry)(&now.after, file))
            complain("a file is missing or wrong: ", file->path);
    for (const entry *file = now.after.entries; file < now.after.entries + now.after.count; file++)
        if (!has_entry(due, file) && !(may_stay && is_unfinished(file)) &&
            !(stuck && has_entry(&right.after, file)))
            complain("a file was left: ", file->path);
}

/* A detached thread may still be tidying up. */
static void judge_leaks(void) {
    census before = at_rest, after = take_census();
    for (int wait = 0; wait < 200 && after.allocations != before.allocations; wait++) {
        usleep(5000);
        after = take_census();
    }
    if (after.allocations != before.allocations)
        complain("it leaks ", "memory");
    if (after.descriptors != before.descriptors)
        complain("it leaks ", "a descriptor");
    if (after.threads != before.threads)
        complain("it leaks ", "a thread");
    if (after.driver_objects != before.driver_objects)
        complain("it leaks ", "an object of the driver");
    at_rest = after;
}

static plait_status run(const scenario *what, fault planned) {
    now.planned = planned;
    now.failure.status = PLAIT_OK;
    now.retried = false;
    now.observed = (plait_digest){0};
    *now.complaint = '\0';
    empty_folder("out");
    alarm(WATCHDOG_SECONDS);
    holdings held = {0};
    plait_status status = what->run(&held, what->subject);
    if (status != PLAIT_OK)
        judge_failure(status);
    release_holdings(&held);
    now.done = inject_stop();
    drivers_recover();
    alarm(0);
    take_inventory("out", &now.after);
    return status;
}

static void try_fault(const scenario *what, fault planned) {
    plait_status status = run(what, planned);
    if (status != PLAIT_OK && !now.done.struck)
        complain("it failed without a fault", "");
    if (now.failure.status && !fits_fault(now.failure.status))
        complain("its status does not fit the fault", "");
    if (status == PLAIT_OK && memcmp(&now.observed, &right.observed, sizeof now.observed) != 0)
        complain("it succeeded with a wrong result", "");
    judge_files(status == PLAIT_OK);
    judge_leaks();
}

static bool report(const scenario *what) {
    if (!*now.complaint)
        return false;
    fprintf(stderr, "%s: %s\n", what->name, now.complaint);
    if (now.failure.status)
        fprintf(stderr, "  status %d: %s\n", now.failure.status, now.failure.message);
    inject_report();
    return true;
}

bool has_real_driver(void) {
    return getenv("PLAIT_DEVICE") && !getenv("PLAIT_CUDA_LIBRARY");
}

/* A sanitizer or a real driver is too slow for every call, so it gets a share that PLAIT_TEST_SEED
 * chooses. */
static int next_step(void) {
    static uint64_t state;
    const char *seed = getenv("PLAIT_TEST_SEED");
    if (!state && seed)
        state = strtoull(seed, NULL, 10);
    bool sampled = (SANITIZED || has_real_driver()) && !getenv("PLAIT_TEST_THOROUGH");
    return 1 + (int)(random_bits(&state) % (sampled ? SAMPLED_STEP : 1));
}

/* Fails call 1, 2, ... until a trial finishes without reaching its fault. The persistent variant is
 * skipped if no call followed the failed one. */
static int sweep_kind(const scenario *what, fault_kind kind, int *trials) {
    int reports = 0;
    for (int number = next_step(); reports < MOST_REPORTS; number += next_step())
        for (int persistent = 0; !persistent || (persistent == 1 && now.done.followed);
             persistent++) {
            try_fault(what, (fault){kind, number, persistent});
            ++*trials;
            reports += report(what);
            if (!now.done.struck)
                return reports;
        }
    return reports;
}

/* On a GPU, the other kinds would have its kernels compiled again and again. */
static bool is_swept(const scenario *what, fault_kind kind) {
    bool gpu = getenv("PLAIT_DEVICE") != NULL;
    return kind == FAULT_DRIVER
               ? gpu
               : !gpu || (what->on_gpu && !has_real_driver() && getenv("PLAIT_TEST_THOROUGH"));
}

int sweep(const scenario *what) {
    static inventory inputs, after;
    take_inventory("in", &inputs);
    assert_ok(run(what, (fault){0}));
    right = now;
    at_rest = take_census();
    int reports = 0, trials = 0;
    for (fault_kind kind = 0; kind < FAULT_KINDS; kind++)
        reports += is_swept(what, kind) ? sweep_kind(what, kind, &trials) : 0;
    take_inventory("in", &after);
    assert_int_equal(after.count, inputs.count);
    for (int i = 0; i < inputs.count; i++)
        assert_true(has_entry(&after, &inputs.entries[i]));
    print_message("%d trials\n", trials);
    return reports;
}
