/* Tests of the CUDA and HIP back end that need the mock driver: failures, and which libraries are
 * loaded. */
#include "support/devices.h"
#include "support/sandbox.h"

#include "backend/cuda/driver.h"
#include "backend/mock/mock.h"
#include "base/cache.h"
#include "base/error.h"
#include "base/integer.h"
#include "runtime/stream.h"

#include <dlfcn.h>
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    OPENED = 16,
    DRIVER_LOADED = 32,
    COMPILER_LOADED = 64
};

static void *loaded(const char *variable) {
    const char *path = getenv(variable);
    return path ? dlopen(path, RTLD_NOW | RTLD_NOLOAD) : NULL;
}

static mock_controls_type *controls(void) {
    return dlsym(loaded("PLAIT_CUDA_LIBRARY"), "mock_controls");
}

static const char *id_of(void **state) {
    return plait_device_describe(((test_device *)*state)->device)->id;
}

static int open_and_tell(const char *id) {
    plait_device *device = NULL;
    int told = plait_device_open(id, NULL, &device) == PLAIT_OK ? OPENED : 0;
    plait_device_release(device);
    return told | (loaded("PLAIT_CUDA_LIBRARY") ? DRIVER_LOADED : 0) |
           (loaded("PLAIT_NVRTC_LIBRARY") ? COMPILER_LOADED : 0);
}

static int open_in_new_process(const char *id) {
    char *arguments[] = {"driver_test", (char *)id, NULL};
    pid_t child = 0;
    int status = 0;
    assert_int_equal(posix_spawn(&child, "/proc/self/exe", NULL, NULL, arguments, environ), 0);
    assert_int_equal(waitpid(child, &status, 0), child);
    return WEXITSTATUS(status);
}

static void loads_no_more_than_it_needs(void **state) {
    assert_int_equal(open_in_new_process("cpu"), OPENED);
    assert_int_equal(open_in_new_process(id_of(state)), OPENED | DRIVER_LOADED | COMPILER_LOADED);
    assert_int_equal(open_in_new_process(id_of(state)), OPENED | DRIVER_LOADED);
    sandbox_path verdict;
    assert_int_equal(sandbox_find("*.probe", &verdict), 1);
    unlink(verdict.text); /* so that the probe runs again, from its cached kernel */
    assert_int_equal(open_in_new_process(id_of(state)), OPENED | DRIVER_LOADED);
}

static void recompiles_what_the_driver_refuses(void **state) {
    assert_true(open_in_new_process(id_of(state)) & OPENED);
    sandbox_path entry;
    assert_int_equal(sandbox_find("*.probe", &entry), 1);
    unlink(entry.text);
    assert_int_equal(sandbox_find("*.kernel", &entry), 1);
    plait_digest key;
    const char *name = strrchr(entry.text, '/') + 1;
    for (size_t i = 0; i < sizeof key.bytes; i++)
        key.bytes[i] = (unsigned char)strtoul((char[]){name[2 * i], name[2 * i + 1], 0}, NULL, 16);
    plait_cache_store("kernel", key, "not machine code", 16);
    assert_int_equal(open_in_new_process(id_of(state)), OPENED | DRIVER_LOADED | COMPILER_LOADED);
}

static plait_target best_target(void) {
    plait_device *device = NULL;
    assert_ok(plait_device_open("auto", NULL, &device));
    plait_target target = plait_device_describe(device)->target;
    plait_device_release(device);
    return target;
}

static void probes_the_arithmetic(void **state) {
    assert_true(plait_device_describe(((test_device *)*state)->device)->same_bytes);
    assert_int_equal(best_target(), PLAIT_TARGET_CUDA);
    static const char *const cases[][2] = {{"-DUNFUSED", "does not fuse fma"},
                                           {"-ffp-contract=fast", "written apart"},
                                           {"-ffast-math", "reorders additions"}};
    for (size_t i = 0; i < PLAIT_COUNT(cases); i++) {
        setenv("PLAIT_CACHE_DIR", sandbox_file(cases[i][0]).text, 1);
        setenv("PLAIT_MOCK_FLAGS", cases[i][0], 1);
        test_device faulty = open_another(*state);
        const plait_device_info *info = plait_device_describe(faulty.device);
        assert_true(info->usable && !info->same_bytes);
        assert_non_null(strstr(info->reason, cases[i][1]));
        close_device(&faulty);
    }
    plait_target best = best_target();
    unsetenv("PLAIT_MOCK_FLAGS");
    assert_true(best != PLAIT_TARGET_CUDA && best != PLAIT_TARGET_HIP);
}

static void is_unusable_without_its_compiler(void **state) {
    bool cuda = strstr(id_of(state), "cuda");
    const char *variable = cuda ? "PLAIT_NVRTC_LIBRARY" : "PLAIT_HIPRTC_LIBRARY";
    const char *usual = getenv(cuda ? "PLAIT_HIPRTC_LIBRARY" : "PLAIT_NVRTC_LIBRARY");
    setenv(variable, sandbox_file("absent.so").text, 1);
    plait_device *device = NULL;
    assert_fails(plait_device_open(id_of(state), NULL, &device), PLAIT_ERROR_UNAVAILABLE, variable);
    assert_int_equal(best_target(), cuda ? PLAIT_TARGET_HIP : PLAIT_TARGET_CUDA);
    setenv(variable, usual ? usual : "", 1);
}

static void leaves_the_callers_context_alone(void **state) {
    const test_device *on = *state;
    const plait_cuda_driver *driver =
        plait_cuda_driver_of(plait_device_describe(on->device)->target);
    int theirs = 0;
    void *current = NULL;
    driver->context_set(&theirs);
    plait_buffer_release(upload(on, PLAIT_INT32, &theirs, 1));
    driver->context_get(&current);
    driver->context_set(NULL);
    assert_ptr_equal(current, &theirs);
}

static void leaves_no_error_in_hip_for_the_caller(void **state) {
    plait_device *device = ((test_device *)*state)->device;
    int (*take_error)(void) = NULL;
    void *address = dlsym(loaded("PLAIT_HIP_LIBRARY"), "hipGetLastError");
    memcpy(&take_error, &address, sizeof address);
    plait_memory memory;
    assert_fails(device->backend->allocate(device->context, PLAIT_ON_DEVICE,
                                           (size_t)2 * MOCK_MEMORY_BYTES, &memory),
                 PLAIT_ERROR_MEMORY, "out of memory");
    assert_int_equal(take_error() == 0, device->facts.target == PLAIT_TARGET_HIP);
    assert_ok(device->backend->allocate(device->context, PLAIT_ON_DEVICE, 64, &memory));
    controls()->device_error = 700;
    device->backend->deallocate(device->context, memory);
    controls()->device_error = 0;
    assert_int_equal(take_error() == 0, device->facts.target == PLAIT_TARGET_HIP);
}

typedef struct job {
    plait_device *device;
    plait_stream *streams[2];
    plait_event *event;
    plait_kernel *kernel;
    plait_buffer *host, *work;
} job;

static plait_status prepare(job *all, const char *id) {
    PLAIT_TRY(plait_device_open(id, NULL, &all->device));
    PLAIT_TRY(plait_stream_create(all->device, &all->streams[0]));
    PLAIT_TRY(plait_stream_create(all->device, &all->streams[1]));
    PLAIT_TRY(plait_event_create(all->device, &all->event));
    PLAIT_TRY(plait_kernel_create(all->device, "kernel(1) void twice(int *x) { x[0] *= 2; }",
                                  "twice", NULL, &all->kernel));
    PLAIT_TRY(plait_buffer_create(all->device, PLAIT_ON_HOST, PLAIT_INT32, 1, &all->host));
    return plait_buffer_create(all->device, PLAIT_ON_DEVICE, PLAIT_INT32, 1, &all->work);
}

/* Sends 21 up on one stream, and doubles it and reads it on the other. */
static plait_status compute(job *all, bool follow, int32_t *answer) {
    plait_span host = plait_buffer_span(all->host), work = plait_buffer_span(all->work);
    plait_argument argument = plait_argument_span(work);
    *(int32_t *)plait_span_data(host) = 21;
    PLAIT_TRY(plait_stream_copy(all->streams[0], work, host));
    PLAIT_TRY(plait_event_record(all->event, all->streams[0]));
    if (follow)
        PLAIT_TRY(plait_stream_follow(all->streams[1], all->event));
    PLAIT_TRY(
        plait_kernel_launch(all->kernel, all->streams[1], (plait_grid){1, 1, 1}, &argument, 1));
    return plait_stream_read(all->streams[1], answer, work);
}

static void clean_up(job *all) {
    plait_device_release(all->device);
    plait_kernel_release(all->kernel);
    plait_buffer_release(all->host);
    plait_buffer_release(all->work);
    plait_event_release(all->event);
    plait_stream_release(all->streams[0]);
    plait_stream_release(all->streams[1]);
}

static plait_status run_job(const char *id, bool follow, int32_t *answer) {
    job all = {0};
    plait_status status = prepare(&all, id);
    if (status == PLAIT_OK)
        status = compute(&all, follow, answer);
    clean_up(&all);
    return status;
}

/* The upload goes straight to the driver, so nothing but the event can order it. */
static void shows_up_a_missing_wait(void **state) {
    for (int i = 0; i < 8; i++) {
        job all = {0};
        int32_t answer = 0;
        assert_ok(prepare(&all, id_of(state)));
        plait_span work = plait_buffer_span(all.work);
        plait_region source = {{NULL, (char *)&(int32_t){21}}, 0, sizeof answer};
        assert_ok(all.device->backend->copy(all.device->context, all.streams[0]->queue,
                                            plait_span_region(work, 0), source));
        assert_ok(plait_event_record(all.event, all.streams[0]));
        if (i % 2)
            assert_ok(plait_stream_follow(all.streams[1], all.event));
        assert_ok(plait_stream_read(all.streams[1], &answer, work));
        assert_int_equal(answer == 21, i % 2);
        plait_device_drain(all.device);
        clean_up(&all);
    }
}

static void fail_each_call(void **state, bool follow) {
    int live = controls()->live_objects, failures = 0;
    for (int nth = 1; controls()->calls_until_failure == 0; nth++) {
        int32_t answer = 0;
        controls()->calls_until_failure = nth;
        plait_status status = run_job(id_of(state), follow, &answer);
        if (status == PLAIT_OK)
            assert_int_equal(answer, 42);
        else /* the first call opens the device */
            assert_fails(status, nth == 1 ? PLAIT_ERROR_UNAVAILABLE : PLAIT_ERROR_DEVICE,
                         "(error 999)");
        failures += status != PLAIT_OK;
        assert_int_equal(controls()->live_objects, live);
    }
    controls()->calls_until_failure = 0;
    assert_true(failures >= 10);
}

static void survives_the_failure_of_any_call(void **state) {
    fail_each_call(state, true);
    fail_each_call(state, false);
}

static void keeps_the_failure_of_a_stream(void **state) {
    job all = {0};
    int32_t answer = 0;
    assert_ok(prepare(&all, id_of(state)));
    controls()->device_error = 700;
    assert_fails(compute(&all, true, &answer), PLAIT_ERROR_DEVICE, "cannot copy: illegal address");
    controls()->device_error = 0;
    assert_ok(plait_stream_wait(all.streams[1]));
    assert_fails(plait_stream_wait(all.streams[0]), PLAIT_ERROR_DEVICE, "cannot copy");
    assert_fails(plait_event_record(all.event, all.streams[0]), PLAIT_ERROR_DEVICE, "cannot copy");
    assert_fails(plait_event_wait(all.event), PLAIT_ERROR_DEVICE, "cannot copy");
    assert_fails(plait_stream_follow(all.streams[1], all.event), PLAIT_ERROR_DEVICE, "cannot copy");
    assert_fails(plait_stream_wait(all.streams[1]), PLAIT_ERROR_DEVICE, "cannot copy");
    controls()->device_error = 700;
    clean_up(&all);
    controls()->device_error = 0;
    assert_non_null(strstr(plait_last_error(), "cannot copy"));
}

static void hands_out_nothing_from_a_lost_device(void **state) {
    test_device on = open_another(*state);
    plait_buffer *from = upload(&on, PLAIT_INT32, &(int32_t){1}, 1), *to = NULL;
    assert_ok(plait_buffer_create(on.device, PLAIT_ON_HOST, PLAIT_INT32, 1, &to));
    assert_ok(plait_stream_copy(on.stream, plait_buffer_span(to), plait_buffer_span(from)));
    controls()->device_error = 700;
    plait_device_drain(on.device); /* as releasing a kernel does */
    plait_status status = plait_span_export(plait_buffer_span(to), 0);
    controls()->device_error = 0;
    assert_fails(status, PLAIT_ERROR_DEVICE, "illegal address");
    plait_buffer_release(from);
    plait_buffer_release(to);
    close_device(&on);
}

int main(int count, char **arguments) {
    if (count > 1)
        return open_and_tell(arguments[1]);
    const struct CMUnitTest tests[] = {
        sandboxed_test(loads_no_more_than_it_needs),
        sandboxed_test(recompiles_what_the_driver_refuses),
        sandboxed_test(probes_the_arithmetic),
        sandboxed_test(is_unusable_without_its_compiler),
        cmocka_unit_test(leaves_the_callers_context_alone),
        cmocka_unit_test(leaves_no_error_in_hip_for_the_caller),
        cmocka_unit_test(shows_up_a_missing_wait),
        cmocka_unit_test(survives_the_failure_of_any_call),
        cmocka_unit_test(keeps_the_failure_of_a_stream),
        cmocka_unit_test(hands_out_nothing_from_a_lost_device),
    };
    return run_on_devices(tests, PLAIT_COUNT(tests));
}
