/* From source to a loaded kernel, by way of the cache. */
#include "runtime/kernel.h"

#include "base/cache.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "runtime/stream.h"

enum {
    MOST_GROUP_DEPTH = 64 /* GPUs allow no more, so no device does */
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
    while (plait_allocator_relieve(device, status));
    return status;
}

/* A cached binary that the driver refuses is a miss like any other. */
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
    if (!kernel || kernel->kept)
        return;
    plait_device *device = kernel->device;
    if (kernel->loaded)
        plait_device_drain(device);
    plait_kernel_destroy(kernel);
    plait_device_release(device);
}

/* A negative count stays negative, for the launch to refuse. */
static int64_t cover(int64_t items, int group_size) {
    return items < 0 ? items : plait_divide_up(items, group_size);
}

plait_grid plait_kernel_cover(const plait_kernel *kernel, int64_t x, int64_t y, int64_t z) {
    const int *size = kernel->signature->group_size;
    return (plait_grid){cover(x, size[0]), cover(y, size[1]), cover(z, size[2])};
}
