/* Building a kernel from source, through two caches: binaries on disk, and each device's loaded
 * kernels in memory. */
#include "runtime/kernel.h"

#include "base/cache.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "runtime/kernel_cache.h"
#include "runtime/stream.h"

#include <string.h>

enum {
    MOST_GROUP_DEPTH = 64 /* the limit of GPUs, applied to every device */
};

static const char cache_kind[] = "kernel";

static plait_status check_limits(const plait_signature *signature, const plait_device *device) {
    const int *size = signature->group_size;
    int items = size[0] * size[1] * size[2];
    if (items > device->facts.max_group_items)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its groups have %d work items: the limit is %d",
                          items, device->facts.max_group_items);
    if (size[2] > MOST_GROUP_DEPTH)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "its groups are %d deep in z: the limit is %d",
                          size[2], MOST_GROUP_DEPTH);
    if (signature->shared_bytes > device->facts.max_shared_bytes)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "it needs %zu bytes of shared memory: the limit is %zu",
                          signature->shared_bytes, device->facts.max_shared_bytes);
    return PLAIT_OK;
}

static plait_status load(plait_kernel *kernel, const plait_text *binary) {
    plait_device *device = kernel->device;
    plait_status status = PLAIT_OK;
    do
        status = device->backend->load(device->context, kernel->program, binary, &kernel->loaded);
    while (plait_allocator_reclaim(device, status));
    return status;
}

/* Loads the binary from the disk cache, or compiles and caches it. A cached binary that the driver
 * rejects counts as a miss. */
static plait_status load_or_compile(plait_kernel *kernel, const plait_text *text,
                                    plait_text *binary) {
    const plait_device *device = kernel->device;
    if (!device->backend->compile)
        return load(kernel, text);
    plait_digest key = plait_device_key(device, plait_text_string(text));
    if (plait_cache_load(cache_kind, key, binary) && load(kernel, binary) == PLAIT_OK)
        return PLAIT_OK;
    plait_text_release(binary);
    PLAIT_TRY(device->backend->compile(device->context, text, binary));
    PLAIT_TRY(load(kernel, binary));
    plait_cache_store(cache_kind, key, binary->data, binary->length);
    return PLAIT_OK;
}

/* Parses the source, checks the kernel against the device's limits, emits it in the device's
 * dialect, and loads it. The caller releases the kernel after a failure. */
static plait_status build(plait_kernel *kernel, const plait_program_request *request) {
    const plait_device *device = kernel->device;
    PLAIT_TRY(plait_program_create(request, &kernel->program));
    kernel->signature = plait_program_signature(kernel->program);
    plait_text text = {0}, binary = {0};
    plait_status status = check_limits(kernel->signature, device);
    if (status == PLAIT_OK)
        status = plait_program_emit(kernel->program, device->facts.dialect, &text);
    if (status == PLAIT_OK)
        status = load_or_compile(kernel, &text, &binary);
    plait_text_release(&text);
    plait_text_release(&binary);
    if (status != PLAIT_OK)
        return PLAIT_FAIL(status, "cannot build kernel '%s' for %s: %s", request->kernel_name,
                          device->id, plait_last_error());
    return PLAIT_OK;
}

plait_status plait_kernel_read_options(plait_kernel_options *options,
                                       const plait_kernel_options *given) {
    *options = *PLAIT_KERNEL_OPTIONS();
    PLAIT_TRY(plait_options_read(options, sizeof *options, given));
    for (size_t i = 0; i < options->constant_count; i++)
        if (!options->constants || !options->constants[i].name)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a kernel was given NULL for constant %zu", i);
    return PLAIT_OK;
}

plait_status plait_kernel_create(plait_device *device, const char *source, const char *name,
                                 const plait_kernel_options *options, plait_kernel **kernel) {
    PLAIT_REQUIRE(kernel);
    *kernel = NULL;
    PLAIT_REQUIRE(device && source && name);
    plait_kernel_options chosen;
    PLAIT_TRY(plait_kernel_read_options(&chosen, options));
    plait_kernel *made = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    made->device = plait_device_retain(device);
    plait_program_request request = {.source = source,
                                     .file_name = chosen.file_name ? chosen.file_name : "kernel",
                                     .kernel_name = name,
                                     .constants = chosen.constants,
                                     .constant_count = chosen.constant_count,
                                     .subgroup_size = device->facts.subgroup_size};
    plait_status status = build(made, &request);
    if (status == PLAIT_OK)
        *kernel = made;
    else
        plait_kernel_release(made);
    return status;
}

void plait_kernel_destroy(plait_kernel *kernel) {
    const plait_device *device = kernel->device;
    if (kernel->loaded)
        device->backend->unload(device->context, kernel->loaded);
    plait_program_release(kernel->program);
    plait_free(kernel);
}

void plait_kernel_release(plait_kernel *kernel) {
    if (!kernel || kernel->cached)
        return;
    plait_device *device = kernel->device;
    if (kernel->loaded)
        plait_device_drain(device);
    plait_kernel_destroy(kernel);
    plait_device_release(device);
}

/* The groups needed for `items`. A negative count stays negative, so that the launch rejects it. */
static int64_t cover(int64_t items, int group_size) {
    return items < 0 ? items : plait_divide_up(items, group_size);
}

plait_grid plait_kernel_cover(const plait_kernel *kernel, int64_t x, int64_t y, int64_t z) {
    const int *size = kernel->signature->group_size;
    return (plait_grid){cover(x, size[0]), cover(y, size[1]), cover(z, size[2])};
}

/* The device's kernel cache */

struct plait_kernel_cache_entry {
    plait_digest key;
    void *value;
    void (*destroy)(void *value);
    plait_kernel_cache_entry *next;
};

static void *find_in(const plait_kernel_cache_entry *bucket, plait_digest key) {
    while (bucket && memcmp(&bucket->key, &key, sizeof key) != 0)
        bucket = bucket->next;
    return bucket ? bucket->value : NULL;
}

void *plait_kernel_cache_find(plait_device *device, plait_digest key) {
    return find_in(device->kernel_cache.buckets[key.bytes[0]], key);
}

plait_status plait_kernel_cache_insert(plait_device *device, plait_digest key, void **value,
                                       void (*destroy)(void *value)) {
    _Atomic(plait_kernel_cache_entry *) *bucket = &device->kernel_cache.buckets[key.bytes[0]];
    plait_kernel_cache_entry *made = plait_allocate(1, sizeof *made), *head = *bucket;
    void *existing = NULL;
    while (made && !(existing = find_in(head, key))) {
        *made = (plait_kernel_cache_entry){
            .key = key, .value = *value, .destroy = destroy, .next = head};
        if (atomic_compare_exchange_weak(bucket, &head, made))
            return PLAIT_OK;
    }
    plait_free(made);
    destroy(*value);
    *value = existing;
    return existing ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static void destroy_kernel(void *kernel) {
    plait_kernel_destroy(kernel);
}

plait_status plait_kernel_cache_build(plait_device *device, plait_digest key, const char *source,
                                      const char *name, const plait_kernel_options *options,
                                      plait_kernel **kernel) {
    PLAIT_TRY(plait_kernel_create(device, source, name, options, kernel));
    (*kernel)->cached = true;
    plait_device_release(device); /* drop the kernel's reference; the caller has its own */
    void *cached = *kernel;
    plait_status status = plait_kernel_cache_insert(device, key, &cached, destroy_kernel);
    *kernel = cached;
    return status;
}

void plait_kernel_cache_clear(plait_kernel_cache *kernel_cache) {
    for (size_t i = 0; i < PLAIT_COUNT(kernel_cache->buckets); i++)
        for (plait_kernel_cache_entry *first; (first = kernel_cache->buckets[i]);) {
            kernel_cache->buckets[i] = first->next;
            first->destroy(first->value);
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
    *kernel = plait_kernel_cache_find(device, key);
    return *kernel ? PLAIT_OK
                   : plait_kernel_cache_build(device, key, source, name, options, kernel);
}
