/* The default device of each target, and the queries of plait/target.h that use it. */
#include <plait/target.h>

#include "base/machine.h"
#include "base/number.h"
#include "runtime/pool/pool.h"
#include "runtime/stream.h"

#include <inttypes.h>
#include <stdio.h>

/* Each default device has its own lock, so that a slow driver does not block other targets. */
static struct {
    const char *variable;
    plait_monitor monitor;
    plait_device *device;
} defaults[PLAIT_TARGET_COUNT] = {
    [PLAIT_TARGET_CPU] = {"PLAIT_CPU_DEVICE", PLAIT_MONITOR_INIT, NULL},
    [PLAIT_TARGET_CUDA] = {"PLAIT_CUDA_DEVICE", PLAIT_MONITOR_INIT, NULL},
    [PLAIT_TARGET_HIP] = {"PLAIT_HIP_DEVICE", PLAIT_MONITOR_INIT, NULL},
    [PLAIT_TARGET_OPENCL] = {"PLAIT_OPENCL_DEVICE", PLAIT_MONITOR_INIT, NULL},
    [PLAIT_TARGET_WEBGPU] = {"PLAIT_WEBGPU_DEVICE", PLAIT_MONITOR_INIT, NULL},
};

static void unlock_defaults(void) {
    for (int target = 0; target < PLAIT_TARGET_COUNT; target++)
        plait_monitor_init(&defaults[target].monitor);
}

PLAIT_AT_LOAD static void watch_forks(void) {
    plait_after_fork(unlock_defaults);
}

typedef enum rank {
    SAME_BYTES_GPU,
    OTHER_GPU,
    CPU,
    SOFTWARE_GPU,
    UNUSABLE,
} rank;

int plait_target_count(void) {
    return PLAIT_TARGET_COUNT;
}

bool plait_target_is_compiled(plait_target target) {
    return plait_target_name(target) && plait_target_backend(target);
}

/* Opens a target's default device: the index in its own variable, such as PLAIT_CUDA_DEVICE; or
 * else PLAIT_DEVICE, if that names this target; or else the one that the target's bare name
 * opens. */
static plait_status open_default(plait_target target, plait_device **device) {
    const char *variable = defaults[target].variable, *value = plait_environment(variable);
    const char *general = plait_environment("PLAIT_DEVICE"), *name = plait_target_name(target);
    int64_t index = -1;
    if (!value) {
        plait_target named = target;
        bool applies = general && plait_device_parse_id(general, "", &named, &index) == PLAIT_OK &&
                       named == target;
        return plait_device_open(applies ? NULL : name, NULL, device);
    }
    if (!plait_parse_integer(value, &index) || index < 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s is '%s': give a device's index, such as 0",
                          variable, value);
    char id[32];
    snprintf(id, sizeof id, "%s:%" PRId64, name, index);
    plait_status status = plait_device_open(id, NULL, device);
    return status == PLAIT_OK
               ? PLAIT_OK
               : PLAIT_FAIL(status, "%s is %s: %s", variable, value, plait_last_error());
}

/* Gives a reference to the default device, opening it if needed. A newly opened one is remembered
 * only if `keep`. */
static plait_status find_default(plait_target target, bool keep, plait_device **device) {
    if (!plait_target_name(target))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%d is not a target", (int)target);
    plait_monitor_enter(&defaults[target].monitor);
    *device = plait_device_retain(defaults[target].device);
    plait_status status = *device ? PLAIT_OK : open_default(target, device);
    if (keep && !defaults[target].device)
        defaults[target].device = plait_device_retain(*device);
    plait_monitor_leave(&defaults[target].monitor);
    return status;
}

plait_status plait_target_default_device(plait_target target, plait_device **device) {
    PLAIT_REQUIRE(device);
    *device = NULL;
    return find_default(target, true, device);
}

static plait_status find_rank(plait_target target, rank *found) {
    plait_device *device = NULL;
    *found = UNUSABLE;
    PLAIT_TRY(find_default(target, false, &device));
    if (device->info.gpu)
        *found = device->info.same_bytes ? SAME_BYTES_GPU : OTHER_GPU;
    else
        *found = target == PLAIT_TARGET_CPU ? CPU : SOFTWARE_GPU;
    plait_device_release(device);
    return PLAIT_OK;
}

plait_status plait_target_check(plait_target target) {
    rank found = UNUSABLE;
    return find_rank(target, &found);
}

plait_status plait_target_list_usable(plait_target *targets, size_t capacity, size_t *count) {
    PLAIT_REQUIRE(count && (targets || capacity == 0));
    *count = 0;
    rank ranks[PLAIT_TARGET_COUNT];
    for (int target = 0; target < PLAIT_TARGET_COUNT; target++) {
        plait_status status = find_rank((plait_target)target, &ranks[target]);
        if (status != PLAIT_OK && status != PLAIT_ERROR_UNAVAILABLE)
            return status;
    }
    for (rank wanted = SAME_BYTES_GPU; wanted < UNUSABLE; wanted++)
        for (int target = 0; target < PLAIT_TARGET_COUNT && *count < capacity; target++)
            if (ranks[target] == wanted)
                targets[(*count)++] = (plait_target)target;
    return PLAIT_OK;
}

/* The value of PLAIT_DEVICE, or NULL if it is unset or "auto". */
static const char *named_device(void) {
    const char *id = plait_environment("PLAIT_DEVICE");
    return id && !plait_equal_ignoring_case(id, "auto") ? id : NULL;
}

plait_status plait_target_from_environment(plait_target *target) {
    PLAIT_REQUIRE(target);
    const char *id = named_device();
    int64_t index = -1;
    if (id)
        return plait_device_parse_id(id, " (from PLAIT_DEVICE)", target, &index);
    plait_device *best = NULL;
    PLAIT_TRY(plait_device_open("auto", NULL, &best));
    *target = best->facts.target;
    plait_device_release(best);
    return PLAIT_OK;
}

plait_status plait_target_default_gpu(plait_device **device) {
    PLAIT_REQUIRE(device);
    *device = NULL;
    plait_target target = PLAIT_TARGET_CUDA;
    if (named_device()) {
        PLAIT_TRY(plait_target_from_environment(&target));
        return find_default(target, true, device);
    }
    for (; target <= plait_last_gpu_target(); target++) {
        plait_status status = find_default(target, true, device);
        if (status == PLAIT_OK ? (*device)->info.gpu : status != PLAIT_ERROR_UNAVAILABLE)
            return status;
        plait_device_release(*device);
        *device = NULL;
    }
    return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE, "no GPU is usable: `plait devices` says why, and "
                                               "PLAIT_DEVICE can name another device in its place");
}

plait_status plait_target_run(plait_target target,
                              plait_status (*task)(void *context, plait_stream *stream),
                              void *context) {
    PLAIT_REQUIRE(task);
    plait_device *device = NULL;
    plait_stream *stream = NULL;
    PLAIT_TRY(plait_target_default_device(target, &device));
    plait_status status = plait_stream_create(device, &stream);
    if (status == PLAIT_OK)
        status = task(context, stream);
    if (status == PLAIT_OK)
        status = plait_stream_wait(stream);
    plait_stream_release(stream);
    plait_device_release(device);
    return status;
}

void plait_shutdown(void) {
    plait_await_abandoned_pools();
    for (int target = 0; target < PLAIT_TARGET_COUNT; target++) {
        plait_monitor_enter(&defaults[target].monitor);
        plait_device *device = defaults[target].device;
        defaults[target].device = NULL;
        plait_monitor_leave(&defaults[target].monitor);
        if (device)
            plait_device_drain(device);
        plait_device_release(device);
    }
}
