/* Choosing and opening a device from its id, and listing the devices. */
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/options.h"
#include "runtime/device.h"
#include "runtime/stream.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_THREADS = 4096
};

/* The time that a GPU takes to start and stop. File I/O, which may limit both kinds of device to
 * one speed, is left out of the comparison: choosing a GPU wrongly costs only this much, while
 * choosing the CPU wrongly can cost far more. */
static const double gpu_start_seconds = 0.7;

/* How good a device must be. Each level includes those before it. */
typedef enum requirement {
    USABLE,
    REAL_GPU,
    SAME_BYTES,
} requirement;

static plait_status prepare(plait_device *device, requirement wanted,
                            const plait_device_options *options) {
    PLAIT_TRY(plait_device_examine(device));
    if (wanted >= REAL_GPU && !device->info.gpu)
        return PLAIT_ERROR_UNAVAILABLE;
    if (options->threads && plait_device_is_cpu(device))
        device->info.threads = device->facts.threads = options->threads;
    PLAIT_TRY(plait_device_probe(device));
    if (wanted >= SAME_BYTES && !device->info.same_bytes)
        return PLAIT_ERROR_UNAVAILABLE;
    PLAIT_TRY(plait_device_connect(device));
    plait_device_trim_memory(device); /* free what the probe used */
    return plait_stream_open(device, &device->stream);
}

static plait_status open_index(plait_target target, int index, requirement wanted,
                               const plait_device_options *options, plait_device **device) {
    PLAIT_TRY(plait_device_create(target, index, device));
    plait_status status = prepare(*device, wanted, options);
    if (status != PLAIT_OK) {
        plait_device_release(*device);
        *device = NULL;
    }
    return status;
}

/* Opens the first of a target's devices that is good enough. */
static plait_status open_first(plait_target target, requirement wanted,
                               const plait_device_options *options, plait_device **device) {
    int count = 0;
    PLAIT_TRY(plait_target_count_devices(target, &count));
    plait_error first = {0};
    for (int index = 0; index < count && !*device; index++)
        plait_error_keep(&first, open_index(target, index, wanted, options, device));
    return *device ? PLAIT_OK : plait_error_raise(&first);
}

/* Without a GPU driver in the kernel, OpenCL and WebGPU are skipped: they may load a whole
 * compiler, only to offer the CPU again. */
plait_target plait_last_gpu_target(void) {
    if (plait_fork_lost_driver()) /* another target may use the same dead driver */
        return PLAIT_TARGET_CPU;
    return plait_machine_may_have_gpu() ? PLAIT_TARGET_WEBGPU : PLAIT_TARGET_HIP;
}

static plait_status open_best(const plait_device_options *options, plait_device **device) {
    for (plait_target target = PLAIT_TARGET_CUDA; target <= plait_last_gpu_target(); target++)
        if (open_first(target, SAME_BYTES, options, device) == PLAIT_OK)
            return PLAIT_OK;
    return open_first(PLAIT_TARGET_CPU, USABLE, options, device);
}

/* Opens device `index`. If that is negative, opens the target's first real GPU, or failing that its
 * first usable device. */
static plait_status open_target(plait_target target, int64_t index,
                                const plait_device_options *options, plait_device **device) {
    int count = 0;
    PLAIT_TRY(plait_target_count_devices(target, &count));
    if (index >= count)
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE, "the last device of this target is %s:%d",
                          plait_target_name(target), count - 1);
    if (index >= 0)
        return open_index(target, (int)index, USABLE, options, device);
    if (count > 1 && open_first(target, REAL_GPU, options, device) == PLAIT_OK)
        return PLAIT_OK;
    return open_first(target, USABLE, options, device);
}

plait_status plait_device_parse_id(const char *id, const char *origin, plait_target *target,
                                   int64_t *index) {
    char name[16];
    size_t length = strcspn(id, ":");
    snprintf(name, sizeof name, "%.*s", (int)plait_min((int64_t)length, sizeof name), id);
    *index = -1;
    if (plait_target_parse(name, target) == PLAIT_OK &&
        (!id[length] || (plait_parse_integer(id + length + 1, index) && *index >= 0)))
        return PLAIT_OK;
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "unknown device '%s'%s: give auto, or one of cpu, cuda, hip, opencl and "
                      "webgpu with an optional index, as in cuda:1",
                      id, origin);
}

static bool is_auto(const char *id) {
    id = id ? id : plait_environment("PLAIT_DEVICE");
    return !id || plait_equal_ignoring_case(id, "auto");
}

const char *plait_device_suggest(const char *id, double seconds, int threads) {
    int cores = plait_machine_threads();
    double shared = seconds / (threads > 0 && threads < cores ? threads : cores);
    return is_auto(id) && shared < gpu_start_seconds ? plait_target_name(PLAIT_TARGET_CPU) : id;
}

plait_status plait_device_open(const char *id, const plait_device_options *options,
                               plait_device **device) {
    PLAIT_REQUIRE(device);
    *device = NULL;
    plait_device_options chosen = *PLAIT_DEVICE_OPTIONS();
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    if (chosen.threads < 0 || chosen.threads > MOST_THREADS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "cannot use %d threads: give 1 to %d",
                          chosen.threads, MOST_THREADS);
    if (is_auto(id))
        return open_best(&chosen, device);
    const char *origin = id ? "" : " (from PLAIT_DEVICE)";
    if (!id)
        id = plait_environment("PLAIT_DEVICE");
    plait_target target = PLAIT_TARGET_CPU;
    int64_t index = -1;
    PLAIT_TRY(plait_device_parse_id(id, origin, &target, &index));
    plait_status status = open_target(target, index, &chosen, device);
    if (status == PLAIT_OK)
        return PLAIT_OK;
    if (status != PLAIT_ERROR_ARGUMENT && status != PLAIT_ERROR_MEMORY)
        status = PLAIT_ERROR_UNAVAILABLE;
    return PLAIT_FAIL(status, "cannot use device '%s'%s: %s", id, origin, plait_last_error());
}

/* Listing devices */

struct plait_device_list {
    plait_device **devices;
    size_t count;
};

static plait_status append(plait_device_list *list, plait_target target, int index,
                           plait_device **device) {
    plait_device **devices = plait_reallocate(list->devices, list->count + 1, sizeof(void *));
    if (!devices)
        return PLAIT_ERROR_MEMORY;
    list->devices = devices;
    PLAIT_TRY(plait_device_create(target, index, device));
    devices[list->count++] = *device;
    return PLAIT_OK;
}

static void keep_reason(plait_device *device) {
    snprintf(device->reason, sizeof device->reason, "%s", plait_last_error());
}

/* Lists a target's devices, and probes each. One that is not usable is listed with the reason, and
 * a target whose devices cannot be counted gets one such entry, with index -1. */
static plait_status append_target(plait_device_list *list, plait_target target) {
    int count = 0;
    plait_device *device = NULL;
    if (plait_target_count_devices(target, &count) != PLAIT_OK) {
        PLAIT_TRY(append(list, target, -1, &device));
        keep_reason(device);
        return PLAIT_OK;
    }
    for (int index = 0; index < count; index++) {
        PLAIT_TRY(append(list, target, index, &device));
        if (plait_device_examine(device) != PLAIT_OK || plait_device_probe(device) != PLAIT_OK)
            keep_reason(device);
        plait_device_disconnect(device); /* a context can hold hundreds of megabytes */
    }
    return PLAIT_OK;
}

plait_status plait_device_list_create(plait_device_list **list) {
    PLAIT_REQUIRE(list);
    *list = plait_allocate(1, sizeof **list);
    plait_status status = *list ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int target = 0; target < PLAIT_TARGET_COUNT && status == PLAIT_OK; target++)
        status = append_target(*list, (plait_target)target);
    if (status != PLAIT_OK) {
        plait_device_list_release(*list);
        *list = NULL;
    }
    return status;
}

size_t plait_device_list_count(const plait_device_list *list) {
    return list->count;
}

const plait_device_info *plait_device_list_get(const plait_device_list *list, size_t index) {
    return index < list->count ? &list->devices[index]->info : NULL;
}

void plait_device_list_release(plait_device_list *list) {
    if (!list)
        return;
    for (size_t i = 0; i < list->count; i++)
        plait_device_release(list->devices[i]);
    plait_free(list->devices);
    plait_free(list);
}
