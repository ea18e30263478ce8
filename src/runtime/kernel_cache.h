/* The kernel cache: a device's loaded kernels and other generated code, in a hash table. Entries
 * hold no reference to the device, and are destroyed with it.
 *
 * plait_device_kernel is the usual way in. The functions here are for a caller that generates its
 * source, and has a key that is cheaper to compute than the source. They are thread-safe. */
#ifndef PLAIT_RUNTIME_KERNEL_CACHE_H
#define PLAIT_RUNTIME_KERNEL_CACHE_H

#include <plait/kernel.h>

#include "base/hash.h"

typedef struct plait_kernel_cache_entry plait_kernel_cache_entry;

/* All zero is empty. Each bucket only grows at its head, so readers need no lock. */
typedef struct plait_kernel_cache {
    _Atomic(plait_kernel_cache_entry *) buckets[256];
} plait_kernel_cache;

/* Returns the value cached under `key`, or NULL. */
void *plait_kernel_cache_find(plait_device *device, plait_digest key);

/* Caches `*value` and takes ownership of it. If another thread has cached the same key meanwhile,
 * `*value` is destroyed and replaced by that thread's. */
plait_status plait_kernel_cache_insert(plait_device *device, plait_digest key, void **value,
                                       void (*destroy)(void *value));

/* plait_kernel_create, for a kernel that the device then caches under `key`. */
plait_status plait_kernel_cache_build(plait_device *device, plait_digest key, const char *source,
                                      const char *name, const plait_kernel_options *options,
                                      plait_kernel **kernel);

void plait_kernel_cache_clear(plait_kernel_cache *kernel_cache);

#endif
