/* A device, as the rest of the runtime sees it. */
#ifndef PLAIT_RUNTIME_DEVICE_H
#define PLAIT_RUNTIME_DEVICE_H

#include "base/error.h"
#include "base/hash.h"
#include "base/thread.h"
#include "runtime/allocator.h"
#include "runtime/memo.h"
#include "runtime/target.h"

#include <stdatomic.h>

struct plait_device {
    atomic_int references;
    const plait_backend *backend;
    void *context; /* NULL until the device is connected */
    plait_device_facts facts;
    plait_device_info info;
    char id[24];
    char reason[PLAIT_MESSAGE_BYTES];
    plait_stream *stream; /* the default one; NULL until the device is opened */
    plait_memo memo;
    plait_lane *lanes;         /* the newest; the books guard it */
    plait_account accounts[2]; /* for each placement */
    plait_monitor monitor;     /* guards the winners */
    struct plait_winner *winners;
};

static inline bool plait_device_is_cpu(const plait_device *device) {
    return device->facts.target == PLAIT_TARGET_CPU;
}

/* Whether the handle of its memory is an address. */
static inline bool plait_device_has_addresses(const plait_device *device) {
    return device->facts.target <= PLAIT_TARGET_HIP;
}

/* Makes a device that is not connected, and so far only named. A negative index stands for a target
 * that has no device. */
plait_status plait_device_create(plait_target target, int index, plait_device **device);

/* Splits "TARGET" or "TARGET:INDEX"; the index is -1 without one. In a failure's message, `origin`
 * follows the id. */
plait_status plait_device_parse_id(const char *id, const char *origin, plait_target *target,
                                   int64_t *index);

/* The targets from CUDA up to this one are worth asking for a real GPU. */
plait_target plait_last_gpu_target(void);

/* Fills in the facts, without connecting. A failure is the reason why the device is not usable. */
plait_status plait_device_examine(plait_device *device);

/* Makes the back end's context, unless there is one. */
plait_status plait_device_connect(plait_device *device);

/* Closes the context, if there is one, and what the device itself keeps in it. The device must
 * have no other buffer, stream, event or kernel. */
void plait_device_disconnect(plait_device *device);

/* The key under which to cache what this device, driver and compiler make of `text`. */
plait_digest plait_device_key(const plait_device *device, const char *text);

#endif
