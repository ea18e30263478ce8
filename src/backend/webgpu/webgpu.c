/* The WebGPU back end's table. Each function takes the lock, and leaves the work to the other
 * files. */
#include "backend/webgpu/webgpu.h"

#include "base/memory.h"

/* Takes the lock and clears the last error, but fails if the device is lost. `leave` must follow
 * either way. */
static plait_status enter(plait_webgpu *self) {
    plait_monitor_enter(&self->monitor);
    if (!self->lost)
        self->error.status = PLAIT_OK;
    return plait_webgpu_check(self);
}

static plait_status leave(plait_webgpu *self, plait_status status) {
    plait_monitor_leave(&self->monitor);
    return status;
}

static void release_buffer(plait_webgpu *self, void *buffer) {
    if (buffer)
        self->call->wgpuBufferRelease(buffer);
}

static void webgpu_close(void *context) {
    plait_webgpu *self = context;
    for (int i = 0; i < PLAIT_WEBGPU_STAGING_COUNT; i++) {
        release_buffer(self, self->uploads[i].buffer);
        release_buffer(self, self->downloads[i].buffer);
    }
    plait_pool_release(self->copy_pool);
    release_buffer(self, self->scratch);
    release_buffer(self, self->block);
    plait_webgpu_unload(self, self->byte_copier);
    plait_program_release(self->byte_copier_source);
    /* Releasing a device waits for it, and wgpu ends the process if that fails. */
    if (self->device && !self->lost) {
        self->call->wgpuQueueRelease(self->queue);
        self->call->wgpuDeviceRelease(self->device);
    }
    plait_monitor_destroy(&self->monitor);
    plait_free(self);
}

static plait_status webgpu_open(const plait_device_facts *facts, void **context) {
    plait_webgpu *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->facts = facts;
    plait_monitor_init(&self->monitor);
    plait_status status = plait_webgpu_connect(self);
    if (status == PLAIT_OK)
        status = plait_webgpu_create_buffer(self, PLAIT_WEBGPU_DEVICE_USAGE, PLAIT_MAX_LAUNCH_BYTES,
                                            &self->block);
    if (status == PLAIT_OK)
        *context = self;
    else
        webgpu_close(self);
    return status;
}

static void *webgpu_native(void *context) {
    const plait_webgpu *self = context;
    return self->device;
}

static plait_status webgpu_allocate(void *context, plait_placement placement, size_t bytes,
                                    plait_memory *memory) {
    *memory = (plait_memory){0};
    if (placement == PLAIT_ON_HOST) {
        memory->host = plait_allocate_aligned(bytes);
        return memory->host ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    }
    plait_status status = enter(context);
    if (status == PLAIT_OK)
        status =
            plait_webgpu_create_buffer(context, PLAIT_WEBGPU_DEVICE_USAGE, bytes, &memory->handle);
    return leave(context, status);
}

static void webgpu_deallocate(void *context, plait_memory memory) {
    plait_webgpu *self = context;
    plait_free(memory.host);
    plait_monitor_enter(&self->monitor);
    release_buffer(self, memory.handle);
    plait_monitor_leave(&self->monitor);
}

static plait_status webgpu_create_queue(void *context, void **queue) {
    *queue = context;
    return PLAIT_OK;
}

static void webgpu_destroy_queue(void *context, void *queue) {
    (void)context, (void)queue;
}

static plait_status webgpu_finish(void *context, void *queue) {
    (void)queue;
    plait_webgpu *self = context;
    plait_status status = enter(self);
    return leave(self, status == PLAIT_OK ? plait_webgpu_wait(self, self->submitted) : status);
}

static plait_status copy(plait_webgpu *self, plait_region to, plait_region from) {
    if (from.memory.host)
        return plait_webgpu_upload(self, to, from.memory.host + from.offset);
    if (to.memory.host)
        return plait_webgpu_download(self, to.memory.host + to.offset, from);
    return plait_webgpu_move(self, to, from);
}

static plait_status webgpu_copy(void *context, void *queue, plait_region to, plait_region from) {
    (void)queue;
    plait_status status = enter(context);
    return leave(context, status == PLAIT_OK ? copy(context, to, from) : status);
}

static plait_status webgpu_mark(void *context, void *queue, void **mark) {
    (void)queue;
    plait_webgpu *self = context;
    uint64_t *submission = *mark = plait_allocate(1, sizeof *submission);
    if (!submission)
        return PLAIT_ERROR_MEMORY;
    plait_monitor_enter(&self->monitor);
    *submission = self->submitted;
    return leave(self, PLAIT_OK);
}

static plait_status webgpu_await(void *context, void *queue, void *mark) {
    const uint64_t *submission = mark;
    plait_status status = enter(context);
    if (status == PLAIT_OK && !queue)
        status = plait_webgpu_wait(context, *submission);
    return leave(context, status);
}

static void webgpu_unmark(void *context, void *mark) {
    (void)context;
    plait_free(mark);
}

static plait_status webgpu_load(void *context, const plait_program *program, const plait_text *text,
                                void **kernel) {
    plait_webgpu_program *loaded = NULL;
    plait_status status = enter(context);
    if (status == PLAIT_OK)
        status = plait_webgpu_load(context, program, text, &loaded);
    *kernel = loaded;
    return leave(context, status);
}

static void webgpu_unload(void *context, void *kernel) {
    plait_webgpu *self = context;
    plait_monitor_enter(&self->monitor);
    plait_webgpu_unload(self, kernel);
    plait_monitor_leave(&self->monitor);
}

static plait_status webgpu_launch(void *context, void *queue, void *kernel,
                                  const plait_launch *launch) {
    (void)queue;
    plait_status status = enter(context);
    return leave(context,
                 status == PLAIT_OK ? plait_webgpu_launch(context, kernel, launch) : status);
}

const plait_backend plait_webgpu_backend = {
    .count = plait_webgpu_count,
    .describe = plait_webgpu_describe,
    .open = webgpu_open,
    .close = webgpu_close,
    .native = webgpu_native,
    .allocate = webgpu_allocate,
    .deallocate = webgpu_deallocate,
    .create_queue = webgpu_create_queue,
    .destroy_queue = webgpu_destroy_queue,
    .finish = webgpu_finish,
    .copy = webgpu_copy,
    .mark = webgpu_mark,
    .await = webgpu_await,
    .unmark = webgpu_unmark,
    .load = webgpu_load,
    .unload = webgpu_unload,
    .launch = webgpu_launch,
};
