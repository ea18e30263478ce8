/* The kernels, and other code, that a device keeps. They hold no reference to it, and end when it
 * does.
 *
 * plait_device_kernel is the usual way in. The functions here serve a caller that would have to
 * generate the source first, and has a cheaper key that determines it. They are thread-safe. */
#ifndef PLAIT_RUNTIME_MEMO_H
#define PLAIT_RUNTIME_MEMO_H

#include <plait/kernel.h>

#include "base/hash.h"

typedef struct plait_keepsake plait_keepsake;

/* All zero is an empty one. Each chain only grows at its head, so readers need no lock. */
typedef struct plait_memo {
    _Atomic(plait_keepsake *) chains[256];
} plait_memo;

/* NULL if nothing is kept under `key`. */
void *plait_memo_find(plait_device *device, plait_digest key);

/* Takes over `*thing`. If another thread has kept one meanwhile, that replaces it. */
plait_status plait_memo_keep(plait_device *device, plait_digest key, void **thing,
                             void (*destroy)(void *thing));

/* plait_kernel_create, for a kernel that the device then keeps under `key`. */
plait_status plait_memo_build(plait_device *device, plait_digest key, const char *source,
                              const char *name, const plait_kernel_options *options,
                              plait_kernel **kernel);

void plait_memo_clear(plait_memo *memo);

#endif
