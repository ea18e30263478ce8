/* Compiling and launching WebGPU's kernels. */
#include "backend/webgpu/webgpu.h"
#include "base/integer.h"
#include "base/memory.h"
#include "lang/wgsl.h"

#include <string.h>

enum {
    BINDING_ALIGNMENT = 256 /* the most that WebGPU lets a device ask for */
};

/* A program compiled for one arrangement of windows: the bindings that each pointer is split
 * into. */
typedef struct variant {
    plait_wgsl_windows windows;
    void *layout, *pipeline;
    struct variant *next;
} variant;

struct plait_webgpu_program {
    const plait_program *source;
    variant *variants;
};

static size_t count_bindings(const plait_signature *signature, const plait_wgsl_windows *windows) {
    size_t count = 1;
    for (size_t i = 0; i < signature->parameter_count; i++)
        count += signature->parameters[i].kind == PLAIT_PARAMETER_POINTER;
    for (size_t i = 0; i < PLAIT_MAX_POINTERS; i++)
        count += windows->extra[i];
    return count;
}

/* Every window is writable, since WebGPU refuses a buffer that is bound both ways at once. */
static plait_status create_layout(plait_webgpu *self, size_t count, void **layout) {
    plait_wgpu_binding_layout *entries = plait_allocate(count, sizeof *entries);
    if (!entries)
        return PLAIT_ERROR_MEMORY;
    for (uint32_t i = 0; i < count; i++)
        entries[i] = (plait_wgpu_binding_layout){
            .binding = i,
            .visibility = PLAIT_WGPU_ShaderStage_Compute,
            .buffer.type = i == 0 ? PLAIT_WGPU_BufferBindingType_ReadOnlyStorage
                                  : PLAIT_WGPU_BufferBindingType_Storage};
    *layout = self->call->wgpuDeviceCreateBindGroupLayout(
        self->device,
        &(plait_wgpu_group_layout_descriptor){.entryCount = count, .entries = entries});
    plait_free(entries);
    return plait_webgpu_check(self);
}

/* Compiles WGSL into the variant's compute pipeline, for its bind group layout. A device error
 * here, unless the device is lost, is reported as the kernel's fault. */
static plait_status create_pipeline(plait_webgpu *self, const plait_text *text, variant *made) {
    const plait_wgpu_functions *call = self->call;
    plait_wgpu_source source = {{NULL, PLAIT_WGPU_SType_ShaderSourceWGSL},
                                {text->data, text->length}};
    void *module = call->wgpuDeviceCreateShaderModule(
        self->device, &(plait_wgpu_module_descriptor){.nextInChain = &source});
    void *layout = call->wgpuDeviceCreatePipelineLayout(
        self->device, &(plait_wgpu_pipeline_layout_descriptor){.bindGroupLayoutCount = 1,
                                                               .bindGroupLayouts = &made->layout});
    plait_wgpu_pipeline_descriptor descriptor = {
        .layout = layout,
        .compute = {.module = module, .entryPoint = {PLAIT_ENTRY_NAME, strlen(PLAIT_ENTRY_NAME)}}};
    made->pipeline = call->wgpuDeviceCreateComputePipeline(self->device, &descriptor);
    call->wgpuPipelineLayoutRelease(layout);
    call->wgpuShaderModuleRelease(module);
    plait_status status = plait_webgpu_check(self);
    return status == PLAIT_ERROR_DEVICE && !self->lost ? PLAIT_ERROR_KERNEL : status;
}

static void release_variant(plait_webgpu *self, variant *released) {
    if (released->pipeline)
        self->call->wgpuComputePipelineRelease(released->pipeline);
    if (released->layout)
        self->call->wgpuBindGroupLayoutRelease(released->layout);
    plait_free(released);
}

/* Compiles a variant, and puts it at the head of the program's list. */
static plait_status add_variant(plait_webgpu *self, plait_webgpu_program *program,
                                const plait_wgsl_windows *windows, const plait_text *text) {
    variant *made = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    *made = (variant){.windows = *windows, .next = program->variants};
    size_t bindings = count_bindings(plait_program_signature(program->source), windows);
    plait_status status = create_layout(self, bindings, &made->layout);
    if (status == PLAIT_OK)
        status = create_pipeline(self, text, made);
    if (status == PLAIT_OK)
        program->variants = made;
    else
        release_variant(self, made);
    return status;
}

plait_status plait_webgpu_load(plait_webgpu *self, const plait_program *source,
                               const plait_text *text, plait_webgpu_program **program) {
    plait_webgpu_program *made = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    made->source = source;
    plait_status status = add_variant(self, made, &(plait_wgsl_windows){0}, text);
    if (status == PLAIT_OK)
        *program = made;
    else
        plait_free(made);
    return status;
}

void plait_webgpu_unload(plait_webgpu *self, plait_webgpu_program *program) {
    while (program && program->variants) {
        variant *first = program->variants;
        program->variants = first->next;
        release_variant(self, first);
    }
    plait_free(program);
}

static plait_status find_variant(plait_webgpu *self, plait_webgpu_program *program,
                                 const plait_wgsl_windows *windows, const variant **found) {
    for (*found = program->variants; *found; *found = (*found)->next)
        if (memcmp(&(*found)->windows, windows, sizeof *windows) == 0)
            return PLAIT_OK;
    plait_text text = {0};
    plait_status status = plait_program_emit_wgsl(program->source, windows, &text);
    if (status == PLAIT_OK)
        status = add_variant(self, program, windows, &text);
    plait_text_release(&text);
    *found = program->variants;
    return status;
}

/* Widens each pointer's region to the alignment that a binding needs, adjusts its first index in
 * the launch block to match, and returns how many windows it takes. */
static plait_wgsl_windows align_pointers(const plait_webgpu *self, plait_launch *launch) {
    plait_wgsl_windows windows = {0};
    size_t place = 0;
    for (size_t i = 0; i < launch->signature->parameter_count; i++) {
        const plait_parameter *parameter = &launch->signature->parameters[i];
        if (parameter->kind != PLAIT_PARAMETER_POINTER)
            continue;
        plait_region *region = &launch->pointers[place];
        if (region->bytes == 0) /* a binding cannot be empty */
            *region = (plait_region){region->memory, 0, PLAIT_WEBGPU_ALIGNMENT};
        size_t skip = region->offset % BINDING_ALIGNMENT;
        uint64_t first = skip / plait_dtype_size(parameter->dtype);
        memcpy(launch->block.bytes + parameter->offset, &first, sizeof first);
        region->offset -= skip;
        region->bytes =
            (size_t)plait_round_up((int64_t)(skip + region->bytes), PLAIT_WEBGPU_ALIGNMENT);
        windows.extra[place] = (uint32_t)((region->bytes - 1) / self->window_bytes);
        if (windows.extra[place++] > 0)
            windows.bytes = self->window_bytes;
    }
    return windows;
}

/* Creates a launch's bind group: the launch block at binding 0, and then each pointer's region, cut
 * into windows of at most `window_bytes`. The order must match the emitted WGSL's. */
static plait_status bind(plait_webgpu *self, const variant *code, const plait_launch *launch,
                         void **group) {
    size_t count = count_bindings(launch->signature, &code->windows);
    plait_wgpu_binding *entries = plait_allocate(count, sizeof *entries);
    if (!entries)
        return PLAIT_ERROR_MEMORY;
    entries[0] =
        (plait_wgpu_binding){.buffer = self->block, .size = launch->signature->launch_bytes};
    uint32_t next = 1;
    for (size_t i = 0; i < launch->pointer_count; i++) {
        const plait_region *region = &launch->pointers[i];
        for (size_t done = 0; done < region->bytes; done += self->window_bytes, next++)
            entries[next] = (plait_wgpu_binding){
                .binding = next,
                .buffer = region->memory.handle,
                .offset = region->offset + done,
                .size = (uint64_t)plait_min((int64_t)(region->bytes - done), self->window_bytes)};
    }
    *group = self->call->wgpuDeviceCreateBindGroup(
        self->device, &(plait_wgpu_group_descriptor){
                          .layout = code->layout, .entryCount = count, .entries = entries});
    plait_free(entries);
    return PLAIT_OK;
}

/* One buffer serves for every launch block: a write takes effect just before the next submission.
 */
plait_status plait_webgpu_launch(plait_webgpu *self, plait_webgpu_program *program,
                                 const plait_launch *launch) {
    const plait_wgpu_functions *call = self->call;
    plait_launch aligned = *launch;
    plait_wgsl_windows windows = align_pointers(self, &aligned);
    const variant *code = NULL;
    void *group = NULL;
    PLAIT_TRY(find_variant(self, program, &windows, &code));
    PLAIT_TRY(bind(self, code, &aligned, &group));
    call->wgpuQueueWriteBuffer(self->queue, self->block, 0, &aligned.block,
                               launch->signature->launch_bytes);
    void *encoder = call->wgpuDeviceCreateCommandEncoder(self->device, NULL);
    void *pass = call->wgpuCommandEncoderBeginComputePass(encoder, NULL);
    call->wgpuComputePassEncoderSetPipeline(pass, code->pipeline);
    call->wgpuComputePassEncoderSetBindGroup(pass, 0, group, 0, NULL);
    call->wgpuComputePassEncoderDispatchWorkgroups(pass, launch->groups[0], launch->groups[1],
                                                   launch->groups[2]);
    call->wgpuComputePassEncoderEnd(pass);
    call->wgpuComputePassEncoderRelease(pass);
    plait_status status = plait_webgpu_submit(self, encoder);
    call->wgpuBindGroupRelease(group);
    return status;
}
