/* The internal definition of plait_device, and the steps of opening one: create, examine, probe and
 * connect. */
#ifndef PLAIT_RUNTIME_DEVICE_H
#define PLAIT_RUNTIME_DEVICE_H

#include "backend/backend.h"
#include "base/error.h"
#include "base/hash.h"
#include "base/thread.h"
#include "runtime/allocator.h"
#include "runtime/kernel_cache.h"

#include <stdatomic.h>

enum {
    PLAIT_TARGET_COUNT = PLAIT_TARGET_WEBGPU + 1
};

const plait_backend *plait_target_backend(plait_target target);

/* Loads the target's driver. Having no device is PLAIT_ERROR_UNAVAILABLE. */
plait_status plait_target_count_devices(plait_target target, int *count);

struct plait_device {
    atomic_int references;
    const plait_backend *backend;
    void *context; /* NULL until the device is connected */
    plait_device_facts facts;
    plait_device_info info;
    char id[24];
    char reason[PLAIT_MESSAGE_BYTES];
    plait_stream *stream; /* the default stream; NULL until the device is opened */
    plait_kernel_cache kernel_cache;
    plait_timeline *timelines;        /* newest first; guarded by the runtime lock */
    plait_memory_account accounts[2]; /* indexed by plait_placement */
    plait_monitor monitor;            /* guards the tuning cache */
    struct plait_tuning_entry *tuning_cache;
};

static inline bool plait_device_is_cpu(const plait_device *device) {
    return device->facts.target == PLAIT_TARGET_CPU;
}

/* Whether a memory handle on this device is an address, so that offsets can be added to it. */
static inline bool plait_device_has_addresses(const plait_device *device) {
    return device->facts.target <= PLAIT_TARGET_HIP;
}

/* Makes a device that has an id, but no facts or context yet. A negative index makes the
 * placeholder that lists a target with no device. */
plait_status plait_device_create(plait_target target, int index, plait_device **device);

/* Splits "TARGET" or "TARGET:INDEX"; the index is -1 without one. In a failure's message, `origin`
 * follows the id. */
plait_status plait_device_parse_id(const char *id, const char *origin, plait_target *target,
                                   int64_t *index);

/* A search for a real GPU tries the targets from CUDA up to this one. */
plait_target plait_last_gpu_target(void);

/* Asks the back end for the device's facts, without creating a context. On failure, the message
 * says why the device is not usable. */
plait_status plait_device_examine(plait_device *device);

/* Makes the back end's context, unless there is one. */
plait_status plait_device_connect(plait_device *device);

/* Closes the context, if there is one, with the default stream and the cached kernels and memory.
 * The device must have no other buffer, stream, event or kernel. */
void plait_device_disconnect(plait_device *device);

/* The disk cache's key for anything derived from `text` on this device, driver and compiler. */
plait_digest plait_device_key(const plait_device *device, const char *text);

/* Frees the list of the tuner's results. */
void plait_tuning_cache_release(struct plait_tuning_entry *list);

/* The runtime lock guards the timelines, the hazard trackers and the allocators' accounts. It is
 * never held during a call to a driver. One lock serves every device, so that it can be held across
 * a fork, and the child finds all of them consistent. */
void plait_runtime_lock(void);
void plait_runtime_unlock(void);

/* Sets `usable`, `same_bytes` and `reason` of a device that has been examined, by running a test
 * kernel. It connects the device only if the result is not in the disk cache. On failure, the
 * message says why the device is not usable. */
plait_status plait_device_probe(plait_device *device);

/* Returns the back end's table for a device that is being connected. In a forked child, the table
 * of every GPU target in use is replaced by one that refuses all work and releases nothing. */
const plait_backend *plait_fork_safe_backend(plait_target target);

/* Whether this process is a forked child whose parent had connected a GPU. */
bool plait_fork_lost_driver(void);

#endif
