#include "faults/inject.h"

#include "backend/mock/mock.h"
#include "base/library.h"
#include "faults/drivers.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <jansson.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static fault latest;
static atomic_bool armed, hurried;
static atomic_llong milliseconds;
static atomic_long allocations, threads;
static void *stack[24];
static int stack_depth;
static mock_controls_type *driver;

/* Kept in shared memory, so that calls in child processes, such as the one that checks an NWB file,
 * are counted. */
static struct counters {
    atomic_int calls;
    atomic_bool struck, tidying, inquiring;
} * counters;

/* Within one parse of JSON, either all allocations fail or none does. */
static _Thread_local enum {
    NOT_PARSING,
    PARSING,
    PARSING_IN_VAIN
} parser;

bool inject_strikes(fault_kind kind) {
    if (!armed || latest.kind != kind || latest.number == 0)
        return false;
    int since = ++counters->calls - latest.number;
    if (since == 0) {
        stack_depth = backtrace(stack, sizeof stack / sizeof *stack);
        counters->struck = true;
    }
    return since == 0 || (since > 0 && latest.persistent && (kind != FAULT_INTERRUPT || since % 2));
}

bool inject_persists(void) {
    return latest.persistent;
}

static bool refuses(fault_kind kind, int number) {
    bool refused = inject_strikes(kind);
    if (refused)
        errno = number;
    return refused;
}

static bool refuses_io(void) {
    return refuses(FAULT_IO, EIO);
}

static bool refuses_noting(atomic_bool *sort) {
    bool refused = refuses_io();
    if (refused)
        *sort = true;
    return refused;
}

static bool refuses_transfer(size_t *count) {
    if (*count > 1 && inject_strikes(FAULT_SHORT))
        *count /= 2;
    return refuses_io() || refuses(FAULT_INTERRUPT, EINTR);
}

static bool refuses_memory(void) {
    if (parser == PARSING_IN_VAIN)
        errno = ENOMEM;
    return parser == NOT_PARSING ? refuses(FAULT_ALLOCATION, ENOMEM) : parser == PARSING_IN_VAIN;
}

static void *counted(void *memory) {
    allocations += memory != NULL;
    return memory;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses):
 * the linker's names, and parts of declarations */

/* CMakeLists.txt wraps the name in each line that starts with one of these. */
#define WRAP(name, type, parameters)                                                               \
    type __real_##name parameters;                                                                 \
    type __wrap_##name parameters;                                                                 \
    type __wrap_##name parameters
#define WRAP_PLAIN(name, type, parameters, arguments, refused, failure)                            \
    WRAP(name, type, parameters) {                                                                 \
        return refused ? failure : __real_##name arguments;                                        \
    }

/* clang-format off */

WRAP(malloc, void *, (size_t size)) {
    return refuses_memory() ? NULL : counted(__real_malloc(size));
}

WRAP(calloc, void *, (size_t count, size_t size)) {
    return refuses_memory() ? NULL : counted(__real_calloc(count, size));
}

WRAP(realloc, void *, (void *old, size_t size)) {
    void *memory = refuses_memory() ? NULL : __real_realloc(old, size);
    return old ? memory : counted(memory);
}

WRAP(posix_memalign, int, (void **memory, size_t alignment, size_t size)) {
    int error = refuses_memory() ? ENOMEM : __real_posix_memalign(memory, alignment, size);
    allocations += error == 0;
    return error;
}

WRAP(free, void, (void *memory)) {
    allocations -= memory != NULL;
    __real_free(memory);
}

/* Jansson's lexer drops a byte if its buffer cannot grow, and goes on. No caller can tell, so a
 * parse counts as one allocation. */
WRAP(json_loadb, json_t *, (const char *text, size_t bytes, size_t flags, json_error_t *error)) {
    parser = inject_strikes(FAULT_ALLOCATION) ? PARSING_IN_VAIN : PARSING;
    json_t *json = __real_json_loadb(text, bytes, flags, error);
    parser = NOT_PARSING;
    return json;
}

WRAP(json_loads, json_t *, (const char *text, size_t flags, json_error_t *error)) {
    return text ? __wrap_json_loadb(text, strlen(text), flags, error) : NULL;
}

WRAP(plait_library_load, plait_status, (const plait_library_search *search, const char *const *names, void *functions)) {
    PLAIT_TRY(__real_plait_library_load(search, names, functions));
    drivers_interpose(names, functions);
    return PLAIT_OK;
}

/* The number of calls does not depend on the machine. */
WRAP(plait_machine_threads, int, (void)) {
    return 2;
}

WRAP(plait_clock_seconds, double, (void)) {
    return 1e-3 * (double)atomic_fetch_add(&milliseconds, hurried ? 2000 : 1);
}

WRAP(pthread_create, int, (void *thread, void *attributes, void *(*run)(void *), void *argument)) {
    int error = inject_strikes(FAULT_THREAD) ? EAGAIN
                                             : __real_pthread_create(thread, attributes, run, argument);
    threads += error == 0;
    return error;
}

WRAP(pthread_join, int, (pthread_t thread, void **result)) {
    int error = __real_pthread_join(thread, result);
    threads -= error == 0;
    return error;
}

WRAP(pthread_detach, int, (pthread_t thread)) {
    threads--;
    return __real_pthread_detach(thread);
}

static mode_t mode_of(int flags, va_list rest) {
    return flags & O_CREAT ? va_arg(rest, mode_t) : 0;
}

WRAP(openat64, int, (int folder, const char *path, int flags, ...)) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = mode_of(flags, rest);
    va_end(rest);
    return refuses_io() ? -1 : __real_openat64(folder, path, flags, mode);
}

WRAP(open64, int, (const char *path, int flags, ...)) {
    va_list rest;
    va_start(rest, flags);
    mode_t mode = mode_of(flags, rest);
    va_end(rest);
    return __wrap_openat64(AT_FDCWD, path, flags, mode);
}

/* As on Linux, the descriptor goes whatever the result. */
WRAP(close, int, (int file)) {
    return __real_close(file) != 0 || refuses_io() ? -1 : 0;
}

/* Waiting for the disk would take most of the test's time. */
WRAP(fsync, int, (int file)) {
    (void)file;
    return refuses_io() ? -1 : 0;
}

WRAP_PLAIN(read, ssize_t, (int f, void *b, size_t n), (f, b, n), refuses_transfer(&n), -1)
WRAP_PLAIN(write, ssize_t, (int f, void *b, size_t n), (f, b, n), refuses_transfer(&n), -1)
WRAP_PLAIN(pread64, ssize_t, (int f, void *b, size_t n, off_t o), (f, b, n, o), refuses_transfer(&n), -1)
WRAP_PLAIN(pwrite64, ssize_t, (int f, void *b, size_t n, off_t o), (f, b, n, o), refuses_transfer(&n), -1)
WRAP_PLAIN(stat64, int, (char *a, void *b), (a, b), refuses_noting(&counters->inquiring), -1)
WRAP_PLAIN(lstat64, int, (char *a, void *b), (a, b), refuses_noting(&counters->inquiring), -1)
WRAP_PLAIN(fstat64, int, (int a, void *b), (a, b), refuses_io(), -1)
WRAP_PLAIN(realpath, char *, (char *a, char *b), (a, b), refuses_noting(&counters->inquiring), NULL)
WRAP_PLAIN(opendir, DIR *, (char *a), (a), refuses_io(), NULL)
WRAP_PLAIN(readdir64, void *, (DIR *a), (a), refuses_io(), NULL)
WRAP_PLAIN(mkdir, int, (char *a, mode_t b), (a, b), refuses_io(), -1)
WRAP_PLAIN(mkdirat, int, (int a, char *b, mode_t c), (a, b, c), refuses_io(), -1)
WRAP_PLAIN(mkdtemp, char *, (char *a), (a), refuses_io(), NULL)
WRAP_PLAIN(chmod, int, (char *a, mode_t b), (a, b), refuses_io(), -1)
WRAP_PLAIN(flock, int, (int a, int b), (a, b), refuses_io(), -1)
WRAP_PLAIN(statvfs64, int, (char *a, void *b), (a, b), refuses_io(), -1)
WRAP_PLAIN(link, int, (char *a, char *b), (a, b), refuses_io(), -1)
WRAP_PLAIN(pipe2, int, (int *a, int b), (a, b), refuses_io(), -1)
WRAP_PLAIN(posix_spawnp, int, (void *a, char *b, void *c, void *d, void *e, void *f), (a, b, c, d, e, f), inject_strikes(FAULT_THREAD), EAGAIN)
WRAP_PLAIN(rename, int, (char *a, char *b), (a, b), refuses_noting(&counters->tidying), -1)
WRAP_PLAIN(renameat2, int, (int a, char *b, int c, char *d, unsigned e), (a, b, c, d, e), refuses_noting(&counters->tidying), -1)
WRAP_PLAIN(nftw64, int, (char *a, void (*b)(void), int c, int d), (a, b, c, d), refuses_noting(&counters->tidying), -1)
WRAP_PLAIN(remove, int, (char *a), (a), refuses_noting(&counters->tidying), -1)
WRAP_PLAIN(unlink, int, (char *a), (a), refuses_noting(&counters->tidying), -1)
WRAP_PLAIN(unlinkat, int, (int a, char *b, int c), (a, b, c), refuses_noting(&counters->tidying), -1)
WRAP_PLAIN(rmdir, int, (char *a), (a), refuses_noting(&counters->tidying), -1)

/* clang-format on */

void inject_start(void) {
    counters =
        mmap(NULL, sizeof *counters, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (counters == MAP_FAILED)
        abort();
    json_set_alloc_funcs(__wrap_malloc, __wrap_free);
    const char *library = getenv("PLAIT_CUDA_LIBRARY");
    void *loaded = library ? dlopen(library, RTLD_NOW) : NULL;
    driver = loaded ? dlsym(loaded, "mock_controls") : NULL;
    backtrace(stack, 1); /* the first call loads a library */
}

census take_census(void) {
    census now = {.allocations = allocations,
                  .descriptors = 0,
                  .threads = threads,
                  .driver_objects = driver ? driver->live_objects : drivers_live_objects()};
    DIR *open = __real_opendir("/proc/self/fd");
    while (__real_readdir64(open))
        now.descriptors++;
    closedir(open);
    return now;
}

/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,bugprone-macro-parentheses) */

static bool is_for_driver(void) {
    return driver && latest.kind == FAULT_DRIVER && latest.number > 0;
}

void inject(fault planned) {
    latest = planned;
    stack_depth = 0;
    *counters = (struct counters){0};
    if (is_for_driver()) {
        driver->calls_until_failure = planned.persistent ? 0 : planned.number;
        driver->calls_until_loss = planned.persistent ? planned.number : 0;
    }
    armed = true;
}

void inject_haste(void) {
    hurried = true;
}

damage inject_stop(void) {
    hurried = false;
    if (atomic_exchange(&armed, false) && is_for_driver()) {
        counters->struck = driver->calls_until_failure == 0 && driver->calls_until_loss == 0;
        driver->calls_until_loss = driver->calls_until_failure = 0;
    }
    bool followed = counters->calls != latest.number;
    return (damage){.struck = counters->struck,
                    .followed = followed,
                    .tidying = counters->tidying,
                    .inquiring = counters->inquiring};
}

void inject_report(void) {
    static const char *const names[] = {"allocation",  "thread start",   "I/O call",
                                        "driver call", "short transfer", "interruption"};
    dprintf(STDERR_FILENO, "  at %s %d%s\n", names[latest.kind], latest.number,
            latest.persistent ? " and all later ones" : "");
    backtrace_symbols_fd(stack, stack_depth, STDERR_FILENO);
}
