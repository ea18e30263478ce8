#include "runtime/memo.h"

#include "base/integer.h"
#include "runtime/kernel.h"

#include <string.h>

static plait_kernel *find_in(plait_kernel *chain, plait_digest key) {
    while (chain && memcmp(&chain->key, &key, sizeof key) != 0)
        chain = chain->next;
    return chain;
}

plait_kernel *plait_memo_find(plait_device *device, plait_digest key) {
    return find_in(device->memo.chains[key.bytes[0]], key);
}

/* Returns `made`, or what another thread has kept under its key meanwhile. */
static plait_kernel *keep(plait_memo *memo, plait_kernel *made) {
    _Atomic(plait_kernel *) *chain = &memo->chains[made->key.bytes[0]];
    plait_kernel *head = *chain;
    do {
        plait_kernel *rival = find_in(head, made->key);
        if (rival) {
            plait_kernel_destroy(made);
            return rival;
        }
        made->next = head;
    } while (!atomic_compare_exchange_weak(chain, &head, made));
    return made;
}

plait_status plait_memo_build(plait_device *device, plait_digest key, const char *source,
                              const char *name, const plait_kernel_options *options,
                              plait_kernel **kernel) {
    PLAIT_TRY(plait_kernel_create(device, source, name, options, kernel));
    (*kernel)->kept = true;
    (*kernel)->key = key;
    plait_device_release(device); /* the kernel's reference; the caller has another */
    *kernel = keep(&device->memo, *kernel);
    return PLAIT_OK;
}

void plait_memo_clear(plait_memo *memo) {
    for (size_t i = 0; i < PLAIT_COUNT(memo->chains); i++)
        for (plait_kernel *kernel; (kernel = memo->chains[i]);) {
            memo->chains[i] = kernel->next;
            plait_kernel_destroy(kernel);
        }
}

static plait_digest extend(plait_digest key, const char *name, double value) {
    const struct {
        plait_digest key, name;
        double value;
    } parts = {key, plait_hash(name, strlen(name)), value};
    return plait_hash(&parts, sizeof parts);
}

plait_status plait_device_kernel(plait_device *device, const char *source, const char *name,
                                 const plait_kernel_options *options, plait_kernel **kernel) {
    PLAIT_REQUIRE(kernel);
    *kernel = NULL;
    PLAIT_REQUIRE(device && source && name);
    plait_kernel_options chosen;
    PLAIT_TRY(plait_kernel_read_options(&chosen, options));
    plait_digest key = extend(plait_hash(source, strlen(source)), name, 0);
    for (size_t i = 0; i < chosen.constant_count; i++)
        key = extend(key, chosen.constants[i].name, chosen.constants[i].value);
    *kernel = plait_memo_find(device, key);
    return *kernel ? PLAIT_OK : plait_memo_build(device, key, source, name, options, kernel);
}
