#include "backend/cuda/driver.h"

#include "base/integer.h"
#include "base/library.h"
#include "base/once.h"

#include <stdio.h>

#define CUDA_VALUE(name, cuda_value, hip_value, cuda, hip) cuda_value,
#define HIP_VALUE(name, cuda_value, hip_value, cuda, hip) hip_value,

typedef struct vendor {
    const char *name, *maker, *visibility;
    plait_library_search search;
    const char *const *symbols;
    int attributes[PLAIT_CUDA_ATTRIBUTE_COUNT];
    int major_unit, minor_unit; /* how the driver encodes its version */
    plait_dialect dialect;

    plait_once once; /* initialises the fields below */
    plait_cuda_driver driver;
    struct {
        PLAIT_HIP_EXTRAS(PLAIT_CUDA_FIELD)
    } extras;
    int version, device_count;
} vendor;

static vendor cuda = {
    .name = "CUDA",
    .maker = "NVIDIA",
    .visibility = "CUDA_VISIBLE_DEVICES",
    .search = {.variable = "PLAIT_CUDA_LIBRARY",
               .files = (const char *const[]){"libcuda.so.1", NULL},
               .remedy = "install NVIDIA's driver if this machine has an NVIDIA GPU"},
    .symbols = (const char *const[]){PLAIT_CUDA_DRIVER(PLAIT_CUDA_NAME) NULL},
    .attributes = {PLAIT_CUDA_ATTRIBUTES(CUDA_VALUE)},
    .major_unit = 1000,
    .minor_unit = 10,
    .dialect = PLAIT_DIALECT_CUDA,
    .once = PLAIT_ONCE_INIT,
};

static vendor hip = {
    .name = "HIP",
    .maker = "AMD",
    .visibility = "HIP_VISIBLE_DEVICES",
    .search = {.variable = "PLAIT_HIP_LIBRARY",
               .files = (const char *const[]){"libamdhip64.so.7", "libamdhip64.so.6", NULL},
               .folders = plait_rocm_folders,
               .remedy = "install ROCm 6 or later if this machine has an AMD GPU"},
    .symbols = (const char *const[]){PLAIT_CUDA_DRIVER(PLAIT_HIP_NAME) NULL},
    .attributes = {PLAIT_CUDA_ATTRIBUTES(HIP_VALUE)},
    .major_unit = 10000000,
    .minor_unit = 100000,
    .dialect = PLAIT_DIALECT_HIP,
    .once = PLAIT_ONCE_INIT,
};

static vendor *vendor_of(plait_target target) {
    return target == PLAIT_TARGET_HIP ? &hip : &cuda;
}

const plait_library_search *plait_cuda_driver_search(void) {
    return &cuda.search;
}

const plait_cuda_driver *plait_cuda_driver_of(plait_target target) {
    return &vendor_of(target)->driver;
}

/* Clears HIP's last error for this thread, or the program's next check would mistake it for its
 * own. */
static void clear_error(const vendor *from, int result) {
    if (result != 0 && from->extras.take_error)
        from->extras.take_error();
}

void plait_cuda_ignore(plait_target target, int result) {
    clear_error(vendor_of(target), result);
}

static plait_status check(const vendor *from, int result, const char *action) {
    if (result == 0)
        return PLAIT_OK;
    clear_error(from, result);
    const char *words = NULL;
    from->driver.error_text(result, &words);
    return PLAIT_FAIL(result == PLAIT_CUDA_OUT_OF_MEMORY ? PLAIT_ERROR_MEMORY : PLAIT_ERROR_DEVICE,
                      "%s cannot %s: %s (error %d)", from->name, action,
                      words ? words : "no reason given", result);
}

plait_status plait_cuda_check(plait_target target, int result, const char *action) {
    return check(vendor_of(target), result, action);
}

/* Loads and initialises a vendor's driver, once in a process, and reads its device count and
 * version. A stub library, no GPU and a driver that cannot start each get their own remedy. */
static plait_status start(void *context) {
    static const char *const extra_symbols[] = {PLAIT_HIP_EXTRAS(PLAIT_HIP_NAME) NULL};
    vendor *self = context;
    PLAIT_TRY(plait_library_load(&self->search, self->symbols, &self->driver));
    if (self == &hip)
        PLAIT_TRY(plait_library_load(&self->search, extra_symbols, &self->extras));
    /* Without a GPU, HIP's init gives a misleading error, and its count the right one. */
    int started = self->driver.init(0), counted = self->driver.device_count(&self->device_count);
    clear_error(self, started | counted);
    if (self == &cuda && started == PLAIT_CUDA_STUB_LIBRARY)
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                          "libcuda.so.1 is the toolkit's stub, which is only for linking: take its "
                          "folder 'stubs' out of LD_LIBRARY_PATH");
    if (started == PLAIT_CUDA_NO_DEVICE || counted == PLAIT_CUDA_NO_DEVICE ||
        (counted == 0 && self->device_count == 0))
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                          "%s finds no %s GPU: check that there is one, that this user may open "
                          "it, and that %s does not hide it",
                          self->name, self->maker, self->visibility);
    if (check(self, started ? started : counted, "start") != PLAIT_OK ||
        check(self, self->driver.version(&self->version), "give its version") != PLAIT_OK)
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                          "%s: restart the machine if %s's driver was updated, or reinstall it",
                          plait_last_error(), self->maker);
    return PLAIT_OK;
}

plait_status plait_cuda_count(plait_target target, int *count) {
    vendor *self = vendor_of(target);
    PLAIT_TRY(plait_once_run(&self->once, start, self));
    *count = self->device_count;
    return PLAIT_OK;
}

typedef struct device_properties {
    int device;
    int attributes[PLAIT_CUDA_ATTRIBUTE_COUNT];
    plait_hip_properties properties;
} device_properties;

static plait_status ask(const vendor *self, int index, device_properties *got) {
    int result = self->driver.device_get(&got->device, index);
    for (int i = 0; i < PLAIT_CUDA_ATTRIBUTE_COUNT && result == 0; i++)
        result =
            self->driver.device_attribute(&got->attributes[i], self->attributes[i], got->device);
    if (result == 0 && self == &hip)
        result = self->extras.properties(&got->properties, got->device);
    return check(self, result, "describe the device");
}

plait_status plait_cuda_choose_compiler(plait_target target, int index,
                                        plait_cuda_compiler *compiler) {
    const vendor *self = vendor_of(target);
    device_properties got = {0};
    PLAIT_TRY(ask(self, index, &got));
    *compiler = (plait_cuda_compiler){.target = target, .newest = self->version / self->major_unit};
    if (self == &hip) {
        snprintf(compiler->architecture, sizeof compiler->architecture, "%.255s",
                 got.properties.architecture);
        return PLAIT_OK;
    }
    int capability = 10 * got.attributes[PLAIT_CUDA_MAJOR] + got.attributes[PLAIT_CUDA_MINOR];
    snprintf(compiler->architecture, sizeof compiler->architecture, "sm_%d", capability);
    if (capability < 75) /* CUDA 13 dropped these */
        compiler->newest = (int)plait_min(compiler->newest, 12);
    return PLAIT_OK;
}

/* Fills in a device's facts from the driver, without opening the device. It also identifies the
 * run-time compiler, and so fails if NVRTC or hipRTC is missing. */
plait_status plait_cuda_describe(plait_device_facts *facts) {
    const vendor *self = vendor_of(facts->target);
    facts->gpu = true;
    facts->dialect = self->dialect;
    snprintf(facts->driver, sizeof facts->driver, "%s %d.%d", self->name,
             self->version / self->major_unit, self->version % self->major_unit / self->minor_unit);
    device_properties got = {0};
    PLAIT_TRY(ask(self, facts->index, &got));
    size_t memory = 0;
    PLAIT_TRY(check(self, self->driver.device_name(facts->name, sizeof facts->name - 1, got.device),
                    "name the device"));
    PLAIT_TRY(check(self, self->driver.device_memory(&memory, got.device), "size the device"));
    facts->memory_bytes = facts->max_buffer_bytes = memory;
    for (int axis = 0; axis < 3; axis++)
        facts->max_groups[axis] = (uint32_t)got.attributes[PLAIT_CUDA_GROUPS_X + axis];
    facts->unified = got.attributes[PLAIT_CUDA_INTEGRATED];
    facts->max_group_items = got.attributes[PLAIT_CUDA_GROUP_ITEMS];
    facts->max_shared_bytes = (size_t)got.attributes[PLAIT_CUDA_SHARED_BYTES];
    facts->subgroup_size = got.attributes[PLAIT_CUDA_SUBGROUP_SIZE];
    plait_cuda_compiler compiler;
    PLAIT_TRY(plait_cuda_choose_compiler(facts->target, facts->index, &compiler));
    return plait_cuda_identify_compiler(&compiler, facts->compiler, sizeof facts->compiler);
}
