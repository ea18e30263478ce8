/* The table of targets, the runtime lock, and the life of a device. */
#include "runtime/device.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/thread.h"
#include "runtime/stream.h"

#include <stdio.h>
#include <string.h>

static const struct {
    const char *name, *alias;
    const plait_backend *backend;
} targets[PLAIT_TARGET_COUNT] = {
    [PLAIT_TARGET_CPU] = {"cpu", NULL, &plait_cpu_backend},
    [PLAIT_TARGET_CUDA] = {"cuda", NULL, &plait_cuda_backend},
    [PLAIT_TARGET_HIP] = {"hip", NULL, &plait_cuda_backend},
    [PLAIT_TARGET_OPENCL] = {"opencl", NULL, &plait_opencl_backend},
    [PLAIT_TARGET_WEBGPU] = {"webgpu", "wgpu", &plait_webgpu_backend},
};

const char *plait_target_name(plait_target target) {
    return (size_t)target < PLAIT_COUNT(targets) ? targets[target].name : NULL;
}

plait_status plait_target_parse(const char *name, plait_target *target) {
    PLAIT_REQUIRE(name && target);
    for (size_t i = 0; i < PLAIT_COUNT(targets); i++)
        if (plait_equal_ignoring_case(name, targets[i].name) ||
            (targets[i].alias && plait_equal_ignoring_case(name, targets[i].alias))) {
            *target = (plait_target)i;
            return PLAIT_OK;
        }
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "unknown target '%s': the targets are cpu, cuda, hip, opencl and webgpu",
                      name);
}

const char *plait_isa_name(plait_isa isa) {
    static const char *const names[] = {
        [PLAIT_ISA_BASELINE] = "baseline",
        [PLAIT_ISA_NEON] = "neon",
        [PLAIT_ISA_AVX2] = "avx2",
        [PLAIT_ISA_AVX512] = "avx512",
    };
    return (size_t)isa < PLAIT_COUNT(names) ? names[isa] : NULL;
}

const plait_backend *plait_target_backend(plait_target target) {
    return targets[target].backend;
}

plait_status plait_target_count_devices(plait_target target, int *count) {
    *count = 0;
    return targets[target].backend->count(target, count);
}

static plait_monitor runtime_lock = PLAIT_MONITOR_INIT;

void plait_runtime_lock(void) {
    plait_monitor_enter(&runtime_lock);
}

void plait_runtime_unlock(void) {
    plait_monitor_leave(&runtime_lock);
}

PLAIT_AT_LOAD static void watch_forks(void) {
    plait_around_fork(plait_runtime_lock, plait_runtime_unlock);
}

plait_status plait_device_create(plait_target target, int index, plait_device **device) {
    plait_device *made = *device = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    made->references = 1;
    made->backend = plait_target_backend(target);
    made->facts.target = target;
    made->facts.index = index;
    plait_monitor_init(&made->monitor);
    if (index < 0 || target == PLAIT_TARGET_CPU)
        snprintf(made->id, sizeof made->id, "%s", plait_target_name(target));
    else
        snprintf(made->id, sizeof made->id, "%s:%d", plait_target_name(target), index);
    made->info = (plait_device_info){.id = made->id,
                                     .target = target,
                                     .name = made->facts.name,
                                     .driver = made->facts.driver,
                                     .reason = made->reason};
    return PLAIT_OK;
}

plait_status plait_device_examine(plait_device *device) {
    plait_device_facts *facts = &device->facts;
    plait_status status = device->backend->describe(facts);
    if (status == PLAIT_OK)
        status = plait_allocator_configure(device);
    plait_make_printable(facts->name);
    plait_make_printable(facts->driver);
    device->info.gpu = facts->gpu;
    device->info.memory_bytes = facts->memory_bytes;
    device->info.max_buffer_bytes = facts->max_buffer_bytes;
    device->info.subgroup_size = facts->subgroup_size;
    device->info.isa = facts->isa;
    device->info.threads = facts->threads;
    return status;
}

plait_status plait_device_connect(plait_device *device) {
    if (device->context)
        return PLAIT_OK;
    device->backend = plait_fork_safe_backend(device->facts.target);
    return device->backend->open(&device->facts, &device->context);
}

void plait_device_disconnect(plait_device *device) {
    plait_stream_close(device->stream);
    device->stream = NULL;
    plait_kernel_cache_clear(&device->kernel_cache);
    plait_device_trim_memory(device);
    plait_timelines_destroy(device);
    if (device->context)
        device->backend->close(device->context);
    device->context = NULL;
}

plait_digest plait_device_key(const plait_device *device, const char *text) {
    const plait_device_facts *facts = &device->facts;
    const char *parts[] = {targets[facts->target].name, facts->name, facts->driver, facts->compiler,
                           text};
    plait_digest digests[PLAIT_COUNT(parts)];
    for (size_t i = 0; i < PLAIT_COUNT(parts); i++)
        digests[i] = plait_hash(parts[i], strlen(parts[i]));
    return plait_hash(digests, sizeof digests);
}

const plait_device_info *plait_device_describe(const plait_device *device) {
    return &device->info;
}

plait_device *plait_device_retain(plait_device *device) {
    if (device)
        device->references++;
    return device;
}

void plait_device_release(plait_device *device) {
    if (!device || --device->references > 0)
        return;
    plait_device_disconnect(device);
    plait_tuning_cache_release(device->tuning_cache);
    plait_monitor_destroy(&device->monitor);
    plait_free(device);
}
