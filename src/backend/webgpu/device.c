/* Finding and opening wgpu's adapters, recording their errors, and the calls that must check for
 * one. */
#include "backend/webgpu/webgpu.h"

#include "base/machine.h"
#include "base/memory.h"
#include "base/once.h"

#include <stdio.h>
#include <string.h>

enum {
    NVIDIA = 0x10DE,
    MESA = 0x10005,
    MOST_WINDOW_BYTES = 1 << 30
};

/* Drivers limit one allocation to a little under 4 GiB, and wgpu does not ask them. */
static const uint64_t most_buffer_bytes = (UINT64_C(4) << 30) - (16 << 20);

static struct {
    plait_once once; /* initialises the fields below */
    plait_wgpu_functions call;
    void *instance, **adapters;
    int count;
} found = {.once = PLAIT_ONCE_INIT};

/* Loads wgpu-native. Its interface changes with each release, so the version is checked, and must
 * match exactly, before any other symbol is looked up. */
static plait_status load_library(void) {
    static const char *const files[] = {"libwgpu_native.so", NULL};
    static const char *const folders[] = {"$CONDA_PREFIX/lib", NULL};
    static const char *const symbols[] = {PLAIT_WGPU_FUNCTIONS(PLAIT_FUNCTION_NAME) NULL};
    const plait_library_search search = {.variable = "PLAIT_WGPU_LIBRARY",
                                         .files = files,
                                         .folders = folders,
                                         .remedy = "install wgpu-native " PLAIT_WGPU_RELEASE
                                                   " (conda-forge: wgpu-native)"};
    uint32_t (*get_version)(void) = NULL;
    PLAIT_TRY(plait_library_load(&search, (const char *[]){"wgpuGetVersion", NULL}, &get_version));
    uint32_t version = get_version();
    if (version != PLAIT_WGPU_VERSION)
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                          "wgpu-native is version %u.%u.%u.%u, and its interface changes with "
                          "each: %s, and name it in PLAIT_WGPU_LIBRARY",
                          version >> 24, version >> 16 & 255, version >> 8 & 255, version & 255,
                          search.remedy);
    return plait_library_load(&search, symbols, &found.call);
}

/* Loads wgpu, once in a process, creates its instance, and lists the adapters in `found`. */
static plait_status start(void *context) {
    (void)context;
    PLAIT_TRY(load_library());
    /* OpenGL is left out, since its drivers print errors when there is no display. Flags of 0 would
     * mean wgpu's defaults, so a harmless one is set. Without a memory budget, a full card spills
     * into the host's memory. */
    plait_wgpu_instance_extras extras = {.chain.sType = PLAIT_WGPU_SType_InstanceExtras,
                                         .backends = PLAIT_WGPU_InstanceBackend_Primary,
                                         .flags = PLAIT_WGPU_InstanceFlag_DiscardHalLabels,
                                         .budgetForDeviceCreation = &(uint8_t){97}};
    void *instance = found.instance =
        found.call.wgpuCreateInstance(&(plait_wgpu_instance_descriptor){.nextInChain = &extras});
    size_t count = instance ? found.call.wgpuInstanceEnumerateAdapters(instance, NULL, NULL) : 0;
    if (count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                          "wgpu finds no device: install a Vulkan loader (Debian: libvulkan1) and "
                          "your GPU's Vulkan driver");
    /* Twice the room, in case an adapter appears meanwhile. */
    found.adapters = plait_allocate(2 * count, sizeof(void *));
    if (!found.adapters)
        return PLAIT_ERROR_MEMORY;
    found.count = (int)found.call.wgpuInstanceEnumerateAdapters(instance, NULL, found.adapters);
    return PLAIT_OK;
}

plait_status plait_webgpu_count(plait_target target, int *count) {
    (void)target;
    PLAIT_TRY(plait_once_run(&found.once, start, NULL));
    *count = found.count;
    return PLAIT_OK;
}

typedef struct line {
    char text[700];
} line;

static line as_line(plait_wgpu_string string) {
    line made = {0};
    size_t length = 0;
    bool gap = false;
    for (size_t i = 0; i < string.length && length + 2 < sizeof made.text; i++) {
        bool blank = string.data[i] == ' ' || string.data[i] == '\n';
        if (gap && !blank)
            made.text[length++] = ' ';
        if (!blank)
            made.text[length++] = string.data[i];
        gap = blank && length > 0;
    }
    return made;
}

/* wgpu does not report the subgroup size, and most drivers choose it for each kernel. NVIDIA's and
 * lavapipe's are fixed. Lavapipe's is one vector register, whose width ends its name: "..., 256
 * bits)". */
static int subgroup_size(void *adapter, uint32_t vendor, const char *name) {
    if (!found.call.wgpuAdapterHasFeature(adapter, PLAIT_WGPU_NativeFeature_Subgroup))
        return 1;
    if (vendor == MESA && plait_starts_with(name, "llvmpipe"))
        return strstr(name, " 256 bits)") ? 8 : strstr(name, " 128 bits)") ? 4 : 1;
    return vendor == NVIDIA ? 32 : 1;
}

/* Fills in an adapter's facts, without opening it. A GPU's memory is left as 0, for unknown; a
 * software adapter has the machine's. */
plait_status plait_webgpu_describe(plait_device_facts *facts) {
    void *adapter = found.adapters[facts->index];
    plait_wgpu_adapter_info info = {0};
    found.call.wgpuAdapterGetInfo(adapter, &info);
    snprintf(facts->name, sizeof facts->name, "%.255s", as_line(info.device).text);
    snprintf(facts->driver, sizeof facts->driver, "%.255s", as_line(info.description).text);
    snprintf(facts->compiler, sizeof facts->compiler, "wgpu-native " PLAIT_WGPU_RELEASE);
    facts->gpu = info.adapterType != PLAIT_WGPU_AdapterType_CPU;
    facts->memory_bytes = facts->gpu ? 0 : plait_machine_memory();
    facts->inexact_floats = true;
    facts->dialect = PLAIT_DIALECT_WGSL;
    facts->subgroup_size = subgroup_size(adapter, info.vendorID, facts->name);
    found.call.wgpuAdapterInfoFreeMembers(info);

    plait_wgpu_limits limits = {0};
    found.call.wgpuAdapterGetLimits(adapter, &limits);
    facts->max_buffer_bytes =
        limits.maxBufferSize < most_buffer_bytes ? limits.maxBufferSize : most_buffer_bytes;
    facts->max_group_items = (int)limits.maxComputeInvocationsPerWorkgroup;
    facts->max_shared_bytes = limits.maxComputeWorkgroupStorageSize;
    for (int axis = 0; axis < 3; axis++)
        facts->max_groups[axis] = limits.maxComputeWorkgroupsPerDimension;
    return PLAIT_OK;
}

static void record_error(plait_webgpu *self, plait_status status, const char *preface,
                         const char *words) {
    if (self->error.status != PLAIT_OK)
        return;
    self->error.status = status;
    snprintf(self->error.message, sizeof self->error.message, "%s %s: %s", preface,
             self->facts->name, words);
}

static void record_loss(plait_webgpu *self, const char *words) {
    if (!self->lost)
        self->error.status = PLAIT_OK;
    self->lost = true;
    record_error(self, PLAIT_ERROR_DEVICE, "WebGPU has lost", words);
}

/* wgpu reports most device losses and memory shortages as validation errors, so they are told apart
 * by the message. */
static void on_error(void *const *device, uint32_t kind, plait_wgpu_string message, void *context,
                     void *unused) {
    (void)device, (void)unused;
    line words = as_line(message);
    if (strstr(words.text, "Parent device is lost"))
        record_loss(context, words.text);
    else if (kind == PLAIT_WGPU_ErrorType_OutOfMemory || strstr(words.text, "Not enough memory"))
        record_error(context, PLAIT_ERROR_MEMORY, "out of memory on", words.text);
    else
        record_error(context, PLAIT_ERROR_DEVICE, "WebGPU failed on", words.text);
}

static void on_loss(void *const *device, uint32_t kind, plait_wgpu_string message, void *context,
                    void *unused) {
    (void)device, (void)kind, (void)unused;
    record_loss(context, as_line(message).text);
}

static void on_device(uint32_t status, void *device, plait_wgpu_string message, void *context,
                      void *unused) {
    (void)status, (void)unused;
    plait_webgpu *self = context;
    self->device = device;
    if (!device)
        record_error(self, PLAIT_ERROR_DEVICE, "WebGPU cannot open", as_line(message).text);
}

plait_status plait_webgpu_connect(plait_webgpu *self) {
    const uint32_t at_once = PLAIT_WGPU_CallbackMode_AllowSpontaneous;
    void *adapter = found.adapters[self->facts->index];
    self->call = &found.call;
    plait_wgpu_limits limits = {0};
    self->call->wgpuAdapterGetLimits(adapter, &limits);
    self->window_bytes = MOST_WINDOW_BYTES;
    while (self->window_bytes > limits.maxStorageBufferBindingSize)
        self->window_bytes /= 2;
    plait_wgpu_device_descriptor descriptor = {
        .requiredFeatureCount = self->facts->subgroup_size > 1,
        .requiredFeatures = &(uint32_t){PLAIT_WGPU_NativeFeature_Subgroup},
        .requiredLimits = &limits,
        .deviceLostCallbackInfo = {.mode = at_once, .callback = on_loss, .userdata1 = self},
        .uncapturedErrorCallbackInfo = {.callback = on_error, .userdata1 = self}};
    self->call->wgpuAdapterRequestDevice(
        adapter, &descriptor,
        (plait_wgpu_on_device){.mode = at_once, .callback = on_device, .userdata1 = self});
    PLAIT_TRY(plait_webgpu_check(self));
    self->queue = self->call->wgpuDeviceGetQueue(self->device);
    return PLAIT_OK;
}

/* Calls that must check for an error, or wgpu would end the process */

plait_status plait_webgpu_check(const plait_webgpu *self) {
    return plait_error_raise(&self->error);
}

plait_status plait_webgpu_create_buffer(plait_webgpu *self, uint64_t usage, size_t bytes,
                                        void **buffer) {
    plait_wgpu_buffer_descriptor descriptor = {.usage = usage,
                                               .size = bytes,
                                               .mappedAtCreation =
                                                   (usage & PLAIT_WGPU_BufferUsage_MapWrite) != 0};
    *buffer = self->call->wgpuDeviceCreateBuffer(self->device, &descriptor);
    plait_status status = plait_webgpu_check(self);
    if (status != PLAIT_OK) {
        self->call->wgpuBufferRelease(*buffer);
        *buffer = NULL;
    }
    return status;
}

plait_status plait_webgpu_submit(plait_webgpu *self, void *encoder) {
    void *commands = self->call->wgpuCommandEncoderFinish(encoder, NULL);
    if (self->error.status == PLAIT_OK)
        self->submitted = self->call->wgpuQueueSubmitForIndex(self->queue, 1, &commands);
    self->call->wgpuCommandBufferRelease(commands);
    self->call->wgpuCommandEncoderRelease(encoder);
    return plait_webgpu_check(self);
}

/* Polling a lost device silently destroys its buffers, and reading one then ends the process.
 * Creating an encoder afterwards does report the loss. */
plait_status plait_webgpu_poll(plait_webgpu *self, uint64_t submission) {
    self->call->wgpuDevicePoll(self->device, true, &submission);
    self->call->wgpuCommandEncoderRelease(
        self->call->wgpuDeviceCreateCommandEncoder(self->device, NULL));
    return plait_webgpu_check(self);
}

plait_status plait_webgpu_copy_words(plait_webgpu *self, plait_region to, plait_region from) {
    void *encoder = self->call->wgpuDeviceCreateCommandEncoder(self->device, NULL);
    self->call->wgpuCommandEncoderCopyBufferToBuffer(encoder, from.memory.handle, from.offset,
                                                     to.memory.handle, to.offset, to.bytes);
    return plait_webgpu_submit(self, encoder);
}
