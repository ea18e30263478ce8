#include "runtime/memo.h"

#include "base/integer.h"
#include "base/memory.h"
#include "runtime/kernel.h"

#include <string.h>

struct plait_keepsake {
    plait_digest key;
    void *thing;
    void (*destroy)(void *thing);
    plait_keepsake *next;
};

static void *find_in(const plait_keepsake *chain, plait_digest key) {
    while (chain && memcmp(&chain->key, &key, sizeof key) != 0)
        chain = chain->next;
    return chain ? chain->thing : NULL;
}

void *plait_memo_find(plait_device *device, plait_digest key) {
    return find_in(device->memo.chains[key.bytes[0]], key);
}

plait_status plait_memo_keep(plait_device *device, plait_digest key, void **thing,
                             void (*destroy)(void *thing)) {
    _Atomic(plait_keepsake *) *chain = &device->memo.chains[key.bytes[0]];
    plait_keepsake *made = plait_allocate(1, sizeof *made), *head = *chain;
    void *rival = NULL;
    while (made && !(rival = find_in(head, key))) {
        *made = (plait_keepsake){key, *thing, destroy, head};
        if (atomic_compare_exchange_weak(chain, &head, made))
            return PLAIT_OK;
    }
    plait_free(made);
    destroy(*thing);
    *thing = rival;
    return rival ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static void destroy_kernel(void *kernel) {
    plait_kernel_destroy(kernel);
}

plait_status plait_memo_build(plait_device *device, plait_digest key, const char *source,
                              const char *name, const plait_kernel_options *options,
                              plait_kernel **kernel) {
    PLAIT_TRY(plait_kernel_create(device, source, name, options, kernel));
    (*kernel)->kept = true;
    plait_device_release(device); /* the kernel's reference; the caller has another */
    void *kept = *kernel;
    plait_status status = plait_memo_keep(device, key, &kept, destroy_kernel);
    *kernel = kept;
    return status;
}

void plait_memo_clear(plait_memo *memo) {
    for (size_t i = 0; i < PLAIT_COUNT(memo->chains); i++)
        for (plait_keepsake *first; (first = memo->chains[i]);) {
            memo->chains[i] = first->next;
            first->destroy(first->thing);
            plait_free(first);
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
