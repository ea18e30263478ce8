/* Finding and opening OpenCL's devices, which are numbered across all its platforms. */
#include "backend/opencl/opencl.h"
#include "base/memory.h"
#include "base/once.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_PLATFORMS = 16,
    MOST_DEVICES = 64,
    MOST_GROUPS_IN_Y_AND_Z = 65535 /* OpenCL cannot be asked; this is NVIDIA's limit */
};

static struct {
    plait_once once; /* initialises the fields below */
    plait_opencl_functions call;
    void *devices[MOST_DEVICES], *platforms[MOST_DEVICES];
    int count;
} found = {.once = PLAIT_ONCE_INIT};

static void add_devices(void *platform) {
    const uint64_t kinds =
        PLAIT_CL_DEVICE_TYPE_CPU | PLAIT_CL_DEVICE_TYPE_GPU | PLAIT_CL_DEVICE_TYPE_ACCELERATOR;
    unsigned count = 0;
    if (found.call.clGetDeviceIDs(platform, kinds, (unsigned)(MOST_DEVICES - found.count),
                                  found.devices + found.count, &count) != 0)
        return;
    for (; count > 0 && found.count < MOST_DEVICES; count--)
        found.platforms[found.count++] = platform;
}

/* Loads the OpenCL loader, once in a process, and lists the devices of all its platforms in
 * `found`. A platform that fails to list its devices is skipped. */
static plait_status start(void *context) {
    (void)context;
    static const char *const files[] = {"libOpenCL.so.1", "libOpenCL.so", NULL};
    static const char *const symbols[] = {PLAIT_OPENCL_FUNCTIONS(PLAIT_FUNCTION_NAME) NULL};
    const plait_library_search search = {
        .variable = "PLAIT_OPENCL_LIBRARY",
        .files = files,
        .remedy =
            "install an OpenCL loader (Debian: ocl-icd-libopencl1) and your GPU's OpenCL driver"};
    PLAIT_TRY(plait_library_load(&search, symbols, &found.call));
    void *platforms[MOST_PLATFORMS];
    unsigned count = 0;
    if (found.call.clGetPlatformIDs(MOST_PLATFORMS, platforms, &count) == 0)
        for (unsigned i = 0; i < count && i < MOST_PLATFORMS; i++)
            add_devices(platforms[i]);
    if (found.count == 0)
        return PLAIT_FAIL(
            PLAIT_ERROR_UNAVAILABLE,
            "OpenCL finds no device: install your GPU's OpenCL driver, and check that "
            "a file in /etc/OpenCL/vendors or OCL_ICD_VENDORS names it");
    return PLAIT_OK;
}

plait_status plait_opencl_count(plait_target target, int *count) {
    (void)target;
    PLAIT_TRY(plait_once_run(&found.once, start, NULL));
    *count = found.count;
    return PLAIT_OK;
}

/* Queries a device's property of 4 or 8 bytes. If the driver does not answer, the result is 0. */
static uint64_t query_number(void *device, unsigned property) {
    uint64_t number = 0;
    found.call.clGetDeviceInfo(device, property, sizeof number, &number, NULL);
    return number;
}

typedef struct words {
    char text[256];
} words;

static words query_text(int (*ask)(void *, unsigned, size_t, void *, size_t *), void *subject,
                        unsigned property) {
    words answer = {""};
    ask(subject, property, sizeof answer.text - 1, answer.text, NULL);
    return answer;
}

static bool divides_exactly(void *device) {
    return query_number(device, PLAIT_CL_DEVICE_SINGLE_FP_CONFIG) &
           PLAIT_CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT;
}

static const char *build_options(void *device) {
    return divides_exactly(device) ? "-cl-std=CL1.2 -w -cl-fp32-correctly-rounded-divide-sqrt"
                                   : "-cl-std=CL1.2 -w";
}

static plait_status check_usable(void *device, const char *version) {
    if (strcmp(version, "OpenCL 1.2") < 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                          "it offers '%s': update its driver to OpenCL 1.2 or later", version);
    if (!query_number(device, PLAIT_CL_DEVICE_COMPILER_AVAILABLE))
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                          "its driver has no compiler: install the whole driver");
    if (!query_number(device, PLAIT_CL_DEVICE_ENDIAN_LITTLE))
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE, "it is big-endian: choose another device");
    return PLAIT_OK;
}

/* Fills in a device's facts from the driver, without opening the device, and fails if it is not
 * usable. The compiler's identity is the platform's and device's versions and the build options. */
plait_status plait_opencl_describe(plait_device_facts *facts) {
    void *device = found.devices[facts->index];
    words name = query_text(found.call.clGetDeviceInfo, device, PLAIT_CL_DEVICE_NAME);
    words version = query_text(found.call.clGetDeviceInfo, device, PLAIT_CL_DEVICE_VERSION);
    words driver = query_text(found.call.clGetDeviceInfo, device, PLAIT_CL_DRIVER_VERSION);
    words platform = query_text(found.call.clGetPlatformInfo, found.platforms[facts->index],
                                PLAIT_CL_PLATFORM_VERSION);
    snprintf(facts->name, sizeof facts->name, "%s", name.text);
    snprintf(facts->driver, sizeof facts->driver, "%s", driver.text);
    snprintf(facts->compiler, sizeof facts->compiler, "%.200s %.200s %s", platform.text,
             version.text, build_options(device));
    uint64_t kind = query_number(device, PLAIT_CL_DEVICE_TYPE);
    facts->gpu = (kind & PLAIT_CL_DEVICE_TYPE_GPU) && !(kind & PLAIT_CL_DEVICE_TYPE_CPU);
    facts->unified = query_number(device, PLAIT_CL_DEVICE_HOST_UNIFIED_MEMORY);
    facts->memory_bytes = query_number(device, PLAIT_CL_DEVICE_GLOBAL_MEM_SIZE);
    facts->inexact_floats = !divides_exactly(device);
    facts->max_groups[0] = INT32_MAX;
    facts->max_groups[1] = facts->max_groups[2] = MOST_GROUPS_IN_Y_AND_Z;
    facts->max_group_items = (int)query_number(device, PLAIT_CL_DEVICE_MAX_WORK_GROUP_SIZE);
    facts->max_shared_bytes = query_number(device, PLAIT_CL_DEVICE_LOCAL_MEM_SIZE);

    /* NVIDIA's own driver takes PTX, and grants buffers beyond the quarter of memory that it
     * reports as its limit. Elsewhere a subgroup's size is the compiler's choice, so none is used.
     */
    bool nvidia = facts->gpu && strstr(platform.text, " CUDA ");
    facts->dialect = nvidia ? PLAIT_DIALECT_OPENCL_NVIDIA : PLAIT_DIALECT_OPENCL;
    facts->subgroup_size = nvidia ? 32 : 1;
    facts->max_buffer_bytes =
        nvidia ? facts->memory_bytes : query_number(device, PLAIT_CL_DEVICE_MAX_MEM_ALLOC_SIZE);
    if (facts->max_buffer_bytes < 1 << 20)
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE, "it offers no memory: check its driver");
    return check_usable(device, version.text);
}

void plait_opencl_close(void *context) {
    plait_opencl *self = context;
    for (int i = 0; i < self->watched_count; i++)
        self->call->clReleaseEvent(self->watched[i]);
    if (self->utility_queue)
        self->call->clReleaseCommandQueue(self->utility_queue);
    if (self->context)
        self->call->clReleaseContext(self->context);
    plait_monitor_destroy(&self->monitor);
    plait_free(self);
}

/* Creates a context for one device, and a utility queue for work that belongs to no stream, such as
 * mapping a buffer. */
plait_status plait_opencl_open(const plait_device_facts *facts, void **context) {
    plait_opencl *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    plait_monitor_init(&self->monitor);
    self->call = &found.call;
    self->facts = facts;
    self->device = found.devices[facts->index];
    self->build_options = build_options(self->device);
    intptr_t properties[] = {PLAIT_CL_CONTEXT_PLATFORM, (intptr_t)found.platforms[facts->index], 0};
    int result = 0;
    self->context = self->call->clCreateContext(properties, 1, &self->device, NULL, NULL, &result);
    if (result == 0)
        self->utility_queue =
            self->call->clCreateCommandQueue(self->context, self->device, 0, &result);
    if (result == 0)
        *context = self;
    else
        plait_opencl_close(self);
    return plait_opencl_check(result, "open the device");
}
