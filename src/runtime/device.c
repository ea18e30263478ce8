#include "runtime/device.h"

#include "base/integer.h"
#include "base/memory.h"
#include "runtime/fork.h"
#include "runtime/stream.h"
#include "runtime/winners.h"

#include <stdio.h>
#include <string.h>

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
    device->backend = plait_fork_guard(device->facts.target);
    return device->backend->open(&device->facts, &device->context);
}

void plait_device_disconnect(plait_device *device) {
    plait_stream_close(device->stream);
    device->stream = NULL;
    plait_memo_clear(&device->memo);
    plait_device_trim_memory(device);
    plait_lanes_release(device);
    if (device->context)
        device->backend->close(device->context);
    device->context = NULL;
}

plait_digest plait_device_key(const plait_device *device, const char *text) {
    const plait_device_facts *facts = &device->facts;
    const char *parts[] = {plait_target_name(facts->target), facts->name, facts->driver,
                           facts->compiler, text};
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
    plait_winners_release(device->winners);
    plait_monitor_destroy(&device->monitor);
    plait_free(device);
}
