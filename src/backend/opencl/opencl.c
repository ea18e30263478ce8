/* The OpenCL back end: its memory, its queues, and its table of functions. */
#include "backend/opencl/opencl.h"

#include "base/memory.h"

enum {
    BLOCKING = 1,
    NOT_BLOCKING = 0
};

plait_status plait_opencl_check(int result, const char *action) {
    if (result == 0)
        return PLAIT_OK;
    if (result == PLAIT_CL_MEM_OBJECT_ALLOCATION_FAILURE || result == PLAIT_CL_OUT_OF_HOST_MEMORY)
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "OpenCL cannot %s: out of memory", action);
    return PLAIT_FAIL(PLAIT_ERROR_DEVICE, "OpenCL cannot %s (error %d)", action, result);
}

static void *opencl_native(void *context) {
    const plait_opencl *self = context;
    return self->context;
}

static char *map(const plait_opencl *self, void *handle, size_t bytes, int *result) {
    return self->call->clEnqueueMapBuffer(self->utility_queue, handle, BLOCKING,
                                          PLAIT_CL_MAP_READ | PLAIT_CL_MAP_WRITE, 0, bytes, 0, NULL,
                                          NULL, result);
}

static void unmap(const plait_opencl *self, plait_memory memory) {
    if (!memory.host)
        return;
    self->call->clEnqueueUnmapMemObject(self->utility_queue, memory.handle, memory.host, 0, NULL,
                                        NULL);
    self->call->clFinish(self->utility_queue);
}

static void opencl_deallocate(void *context, plait_memory memory) {
    const plait_opencl *self = context;
    if (!memory.handle) {
        plait_free(memory.host);
        return;
    }
    unmap(self, memory);
    self->call->clReleaseMemObject(memory.handle);
}

/* OpenCL has no call that page-locks memory. But drivers page-lock a buffer that they allocate on
 * the host, and recognise its mapped address in a copy. */
static bool allocate_page_locked(plait_opencl *self, size_t bytes, plait_memory *memory) {
    int result = 0;
    memory->handle = self->call->clCreateBuffer(
        self->context, PLAIT_CL_MEM_READ_WRITE | PLAIT_CL_MEM_ALLOC_HOST_PTR, bytes, NULL, &result);
    if (result == 0)
        memory->host = map(self, memory->handle, bytes, &result);
    if (result == 0 && (uintptr_t)memory->host % 64 == 0)
        return true;
    opencl_deallocate(self, *memory);
    return false;
}

static plait_status allocate_on_host(plait_opencl *self, size_t bytes, plait_memory *memory) {
    if (!self->facts->gpu || !allocate_page_locked(self, bytes, memory))
        *memory = (plait_memory){NULL, plait_allocate_aligned(bytes)};
    return memory->host ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static plait_status opencl_allocate(void *context, plait_placement placement, size_t bytes,
                                    plait_memory *memory) {
    plait_opencl *self = context;
    *memory = (plait_memory){0};
    if (placement == PLAIT_ON_HOST)
        return allocate_on_host(self, bytes, memory);
    int result = 0;
    memory->handle =
        self->call->clCreateBuffer(self->context, PLAIT_CL_MEM_READ_WRITE, bytes, NULL, &result);
    /* Drivers allocate lazily. Touch the memory now, so that a shortage is reported here and does
     * not fail a stream later. */
    if (result == 0)
        result = self->call->clEnqueueWriteBuffer(self->utility_queue, memory->handle, BLOCKING, 0,
                                                  sizeof(uint32_t), &(uint32_t){0}, 0, NULL, NULL);
    if (result == 0)
        return PLAIT_OK;
    opencl_deallocate(self, *memory);
    if (result == PLAIT_CL_MEM_OBJECT_ALLOCATION_FAILURE || result == PLAIT_CL_OUT_OF_RESOURCES ||
        result == PLAIT_CL_INVALID_BUFFER_SIZE)
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory: cannot allocate %zu bytes on %s",
                          bytes, self->facts->name);
    return plait_opencl_check(result, "allocate");
}

static plait_status opencl_share(void *context, plait_sharing *sharing) {
    const plait_opencl *self = context;
    plait_memory *memory = &sharing->memory;
    int result = 0;
    if (sharing->from_host)
        memory->handle = self->call->clCreateBuffer(
            self->context, PLAIT_CL_MEM_READ_WRITE | PLAIT_CL_MEM_USE_HOST_PTR, sharing->bytes,
            memory->host, &result);
    else
        memory->host = map(self, memory->handle, sharing->bytes, &result);
    return plait_opencl_check(result, "share memory with the host");
}

static void opencl_unshare(void *context, const plait_sharing *sharing) {
    void *handle = sharing->memory.handle;
    int result = 0;
    if (sharing->from_host) /* only a map makes sure that the host sees what the device wrote */
        opencl_deallocate(context,
                          (plait_memory){handle, map(context, handle, sharing->bytes, &result)});
    else
        unmap(context, sharing->memory);
}

static plait_status opencl_create_queue(void *context, void **queue) {
    const plait_opencl *self = context;
    int result = 0;
    *queue = self->call->clCreateCommandQueue(self->context, self->device, 0, &result);
    return plait_opencl_check(result, "create a queue");
}

static void opencl_destroy_queue(void *context, void *queue) {
    const plait_opencl *self = context;
    self->call->clReleaseCommandQueue(queue);
}

static plait_status opencl_finish(void *context, void *queue) {
    plait_opencl *self = context;
    return plait_opencl_check_wait(self, self->call->clFinish(queue), "finish its work");
}

/* Queues an upload, a download or a copy on the device, according to which side is on the host. */
static plait_status opencl_copy(void *context, void *queue, plait_region to, plait_region from) {
    plait_opencl *self = context;
    void *event = NULL;
    int result = 0;
    if (from.memory.host)
        result = self->call->clEnqueueWriteBuffer(queue, to.memory.handle, NOT_BLOCKING, to.offset,
                                                  to.bytes, from.memory.host + from.offset, 0, NULL,
                                                  &event);
    else if (to.memory.host)
        result =
            self->call->clEnqueueReadBuffer(queue, from.memory.handle, NOT_BLOCKING, from.offset,
                                            to.bytes, to.memory.host + to.offset, 0, NULL, &event);
    else
        result = self->call->clEnqueueCopyBuffer(queue, from.memory.handle, to.memory.handle,
                                                 from.offset, to.offset, to.bytes, 0, NULL, &event);
    return plait_opencl_submit(self, queue, result, event, "copy");
}

static void opencl_unmark(void *context, void *mark) {
    const plait_opencl *self = context;
    self->call->clReleaseEvent(mark);
}

static plait_status opencl_mark(void *context, void *queue, void **mark) {
    const plait_opencl *self = context;
    void *event = NULL;
    int result = self->call->clEnqueueMarkerWithWaitList(queue, 0, NULL, &event);
    if (result == 0) /* another queue may only wait for flushed commands */
        result = self->call->clFlush(queue);
    if (result == 0)
        *mark = event;
    else if (event)
        opencl_unmark(context, event);
    return plait_opencl_check(result, "record an event");
}

static plait_status opencl_await(void *context, void *queue, void *mark) {
    plait_opencl *self = context;
    const char *action = "wait for an event";
    if (queue)
        return plait_opencl_check(self->call->clEnqueueBarrierWithWaitList(queue, 1, &mark, NULL),
                                  action);
    return plait_opencl_check_wait(self, self->call->clWaitForEvents(1, &mark), action);
}

/* Detecting commands that end abnormally. OpenCL reports that only through the command's own event:
 * clFinish and later commands may still succeed. So every command's event is tracked. */

/* If the command has ended, records any failure, releases its event and returns true. Needs the
 * lock. */
static bool collect(plait_opencl *self, void *event) {
    int state = 0;
    int result = self->call->clGetEventInfo(event, PLAIT_CL_EVENT_COMMAND_EXECUTION_STATUS,
                                            sizeof state, &state, NULL);
    if (result == 0 && state > PLAIT_CL_COMPLETE)
        return false;
    if (self->failure == 0)
        self->failure = result ? result : state;
    self->call->clReleaseEvent(event);
    return true;
}

static void drop_finished(plait_opencl *self) {
    int kept = 0;
    for (int i = 0; i < self->watched_count; i++)
        if (!collect(self, self->watched[i]))
            self->watched[kept++] = self->watched[i];
    self->watched_count = kept;
}

/* Takes over a command's event, so that a later wait can report its failure. If the list is full of
 * unfinished commands, it waits for this one instead, outside the lock. */
static void watch(plait_opencl *self, void *event) {
    plait_monitor_enter(&self->monitor);
    if (self->watched_count == PLAIT_OPENCL_WATCHED)
        drop_finished(self);
    if (self->watched_count < PLAIT_OPENCL_WATCHED) {
        self->watched[self->watched_count++] = event;
    } else {
        plait_monitor_leave(&self->monitor);
        self->call->clWaitForEvents(1, &event);
        plait_monitor_enter(&self->monitor);
        if (!collect(self, event))
            self->call->clReleaseEvent(event);
    }
    plait_monitor_leave(&self->monitor);
}

plait_status plait_opencl_submit(plait_opencl *self, void *queue, int result, void *event,
                                 const char *action) {
    if (result == 0) {
        result = self->call->clFlush(queue);
        watch(self, event);
    }
    return plait_opencl_check(result, action);
}

plait_status plait_opencl_check_wait(plait_opencl *self, int result, const char *action) {
    plait_monitor_enter(&self->monitor);
    drop_finished(self);
    int failure = self->failure;
    plait_monitor_leave(&self->monitor);
    if (result == 0 && failure != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DEVICE,
                          "OpenCL cannot %s: a command was terminated (error %d)", action, failure);
    return plait_opencl_check(result, action);
}

const plait_backend plait_opencl_backend = {
    .count = plait_opencl_count,
    .describe = plait_opencl_describe,
    .open = plait_opencl_open,
    .close = plait_opencl_close,
    .native = opencl_native,
    .allocate = opencl_allocate,
    .deallocate = opencl_deallocate,
    .share = opencl_share,
    .unshare = opencl_unshare,
    .create_queue = opencl_create_queue,
    .destroy_queue = opencl_destroy_queue,
    .finish = opencl_finish,
    .copy = opencl_copy,
    .mark = opencl_mark,
    .await = opencl_await,
    .unmark = opencl_unmark,
    .compile = plait_opencl_compile,
    .load = plait_opencl_load,
    .unload = plait_opencl_unload,
    .launch = plait_opencl_launch,
};
