/* The back end for CUDA and HIP. */
#include "backend/blas.h"
#include "backend/cuda/session.h"
#include "base/error.h"
#include "base/memory.h"

typedef struct loaded {
    void *module, *function;
} loaded;

static plait_status attach(session *self, plait_target target, int index) {
    self->driver = plait_cuda_driver_of(target);
    PLAIT_TRY(plait_cuda_choose_compiler(target, index, &self->compiler));
    int result = self->driver->device_get(&self->device, index);
    if (result == 0)
        result = self->driver->context_retain(&self->primary, self->device);
    plait_status status = plait_cuda_check(target, result, "open the device");
    /* The driver may say only "unknown error". */
    if (status == PLAIT_ERROR_DEVICE && target == PLAIT_TARGET_CUDA)
        return PLAIT_FAIL(status, "%s: check its compute mode with nvidia-smi", plait_last_error());
    return status;
}

static plait_status cuda_open(const plait_device_facts *facts, void **context) {
    session *self = plait_allocate(1, sizeof *self);
    plait_status status = self ? attach(self, facts->target, facts->index) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        *context = self;
    else
        plait_free(self);
    return status;
}

static void cuda_close(void *context) {
    session *self = context;
    plait_cuda_ignore(self->compiler.target, self->driver->context_release(self->device));
    plait_free(self);
}

static void *cuda_native(void *context) {
    const session *self = context;
    return self->primary;
}

static plait_status cuda_allocate(void *context, plait_placement placement, size_t bytes,
                                  plait_memory *memory) {
    const session *self = context;
    bool on_host = placement == PLAIT_ON_HOST;
    void *previous = enter(self), *address = NULL;
    int result = on_host ? self->driver->host_allocate(&address, bytes, 0)
                         : self->driver->device_allocate(&address, bytes);
    *memory = (plait_memory){address, on_host ? address : NULL};
    if (leave(self, previous, result, "allocate") == PLAIT_ERROR_MEMORY)
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory: cannot allocate %zu bytes %s", bytes,
                          on_host ? "of page-locked memory" : "on the GPU");
    return result == 0 ? PLAIT_OK : PLAIT_ERROR_DEVICE;
}

static void cuda_deallocate(void *context, plait_memory memory) {
    const session *self = context;
    dispose(self, memory.host ? self->driver->host_free : self->driver->device_free, memory.handle);
}

/* Registers host memory with the driver, and sets its handle to the GPU's address for it. Sharing
 * in the other direction is not supported. */
static plait_status cuda_share(void *context, plait_sharing *sharing) {
    const session *self = context;
    plait_memory *memory = &sharing->memory;
    if (!sharing->from_host)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "the host cannot reach the GPU's allocations");
    void *previous = enter(self);
    int result =
        self->driver->host_register(memory->host, sharing->bytes, PLAIT_CUDA_REGISTER_MAPPED);
    if (result == 0) {
        result = self->driver->host_address(&memory->handle, memory->host, 0);
        if (result != 0)
            self->driver->host_unregister(memory->host);
    }
    return leave(self, previous, result, "share memory with the host");
}

static void cuda_unshare(void *context, const plait_sharing *sharing) {
    const session *self = context;
    dispose(self, self->driver->host_unregister, sharing->memory.host);
}

static plait_status cuda_create_queue(void *context, void **queue) {
    const session *self = context;
    void *previous = enter(self);
    return leave(self, previous, self->driver->stream_create(queue, PLAIT_CUDA_STREAM_NON_BLOCKING),
                 "create a stream");
}

static void cuda_destroy_queue(void *context, void *queue) {
    const session *self = context;
    dispose(self, self->driver->stream_destroy, queue);
}

static plait_status cuda_finish(void *context, void *queue) {
    const session *self = context;
    void *previous = enter(self);
    return leave(self, previous, self->driver->stream_wait(queue), "finish its work");
}

static char *address_of(plait_region region) {
    return (region.memory.host ? region.memory.host : (char *)region.memory.handle) + region.offset;
}

static plait_status cuda_copy(void *context, void *queue, plait_region to, plait_region from) {
    const session *self = context;
    const plait_cuda_driver *driver = self->driver;
    void *previous = enter(self), *target = address_of(to), *source = address_of(from);
    int result = from.memory.host ? driver->upload(target, source, to.bytes, queue)
                 : to.memory.host ? driver->download(target, source, to.bytes, queue)
                                  : driver->copy(target, source, to.bytes, queue);
    return leave(self, previous, result, "copy");
}

static plait_status cuda_mark(void *context, void *queue, void **mark) {
    const session *self = context;
    void *previous = enter(self), *event = NULL;
    /* Use a blocking-sync event, so that a waiting thread sleeps and leaves its core free. */
    int result =
        self->driver->event_create(&event, PLAIT_CUDA_EVENT_UNTIMED | PLAIT_CUDA_EVENT_SLEEPS);
    if (result == 0)
        result = self->driver->event_record(event, queue);
    if (result == 0)
        *mark = event;
    else if (event)
        self->driver->event_destroy(event);
    return leave(self, previous, result, "record an event");
}

static plait_status cuda_await(void *context, void *queue, void *mark) {
    const session *self = context;
    void *previous = enter(self);
    int result =
        queue ? self->driver->stream_follow(queue, mark, 0) : self->driver->event_wait(mark);
    return leave(self, previous, result, "wait for an event");
}

static void cuda_unmark(void *context, void *mark) {
    const session *self = context;
    dispose(self, self->driver->event_destroy, mark);
}

static plait_status cuda_compile(void *context, const plait_text *text, plait_text *binary) {
    const session *self = context;
    return plait_cuda_compile(&self->compiler, text, binary);
}

static void cuda_unload(void *context, void *kernel) {
    const session *self = context;
    loaded *code = kernel;
    if (code->module)
        dispose(self, self->driver->module_unload, code->module);
    plait_free(code);
}

static plait_status cuda_load(void *context, const plait_program *program, const plait_text *binary,
                              void **kernel) {
    (void)program;
    const session *self = context;
    loaded *code = plait_allocate(1, sizeof *code);
    if (!code)
        return PLAIT_ERROR_MEMORY;
    void *previous = enter(self);
    int result = self->driver->module_load(&code->module, binary->data);
    if (result == 0)
        result = self->driver->module_function(&code->function, code->module, PLAIT_ENTRY_NAME);
    if (result == 0)
        *kernel = code;
    else
        cuda_unload(context, code);
    return leave(self, previous, result, "load the compiled kernel");
}

/* Queues a kernel. Its parameters are each buffer's base address and then the launch block by
 * value; the kernel adds each span's offset, which is in the block. */
static plait_status cuda_launch(void *context, void *queue, void *kernel,
                                const plait_launch *launch) {
    const session *self = context;
    const loaded *code = kernel;
    void *parameters[PLAIT_MAX_POINTERS + 1];
    for (size_t i = 0; i < launch->pointer_count; i++)
        parameters[i] = (void *)&launch->pointers[i].memory.handle;
    parameters[launch->pointer_count] = (void *)&launch->block;
    const uint32_t *groups = launch->groups;
    const int *size = launch->signature->group_size;
    void *previous = enter(self);
    int result =
        self->driver->launch(code->function, groups[0], groups[1], groups[2], (unsigned)size[0],
                             (unsigned)size[1], (unsigned)size[2], 0, queue, parameters, NULL);
    return leave(self, previous, result, "launch a kernel");
}

const plait_backend plait_cuda_backend = {
    .count = plait_cuda_count,
    .describe = plait_cuda_describe,
    .open = cuda_open,
    .close = cuda_close,
    .native = cuda_native,
    .allocate = cuda_allocate,
    .deallocate = cuda_deallocate,
    .share = cuda_share,
    .unshare = cuda_unshare,
    .create_queue = cuda_create_queue,
    .destroy_queue = cuda_destroy_queue,
    .finish = cuda_finish,
    .copy = cuda_copy,
    .mark = cuda_mark,
    .await = cuda_await,
    .unmark = cuda_unmark,
    .compile = cuda_compile,
    .load = cuda_load,
    .unload = cuda_unload,
    .launch = cuda_launch,
    .blas = &plait_cuda_blas,
};
