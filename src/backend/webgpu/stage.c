/* Copies between the host and the device, by way of buffers that the host can map. */
#include "backend/webgpu/webgpu.h"
#include "base/integer.h"
#include "base/machine.h"

#include <string.h>

enum {
    STAGES = PLAIT_WEBGPU_STAGES,
    STAGE_BYTES = PLAIT_WEBGPU_STAGE_BYTES,
    WORD = 4,
    SLICE_BYTES = 256 << 10, /* that one thread copies at a time */
    MOST_COPIERS = 8
};

static size_t whole_words(size_t bytes) {
    return (bytes + WORD - 1) / WORD * WORD;
}

typedef struct copying {
    char *to;
    const char *from;
    int64_t bytes;
} copying;

static void copy_slice(void *context, int64_t index) {
    const copying *job = context;
    int64_t start = index * SLICE_BYTES;
    memcpy(job->to + start, job->from + start, (size_t)plait_min(job->bytes - start, SLICE_BYTES));
}

/* One thread copies several times more slowly than the bus, but it will do if no others start. */
static void copy_on_host(plait_webgpu *self, copying job) {
    int64_t slices = plait_divide_up(job.bytes, SLICE_BYTES);
    bool large = slices >= MOST_COPIERS;
    if (large && !self->copiers)
        plait_pool_create((int)plait_min(plait_machine_threads(), MOST_COPIERS), &self->copiers);
    if (large && self->copiers)
        plait_pool_run(self->copiers, slices, copy_slice, &job);
    else
        memcpy(job.to, job.from, (size_t)job.bytes);
}

static void on_map(uint32_t status, plait_wgpu_string message, void *context, void *unused) {
    (void)message, (void)unused;
    plait_webgpu_stage *stage = context;
    stage->mapped = status == PLAIT_WGPU_MapAsyncStatus_Success;
}

/* The stage is mapped once the last submission is done. */
static plait_status map_later(plait_webgpu *self, plait_webgpu_stage *stage, uint64_t mode,
                              size_t bytes) {
    stage->submission = self->submitted;
    self->call->wgpuBufferMapAsync(
        stage->buffer, mode, 0, bytes,
        (plait_wgpu_on_map){.mode = PLAIT_WGPU_CallbackMode_AllowSpontaneous,
                            .callback = on_map,
                            .userdata1 = stage});
    return plait_webgpu_check(self);
}

static plait_status check_mapped(const plait_webgpu *self, const plait_webgpu_stage *stage) {
    if (!stage->mapped)
        return PLAIT_FAIL(PLAIT_ERROR_DEVICE, "WebGPU cannot map a buffer of %s",
                          self->facts->name);
    return PLAIT_OK;
}

/* The busy stage that will be done first; or NULL. */
static plait_webgpu_stage *oldest(plait_webgpu_stage *stages) {
    plait_webgpu_stage *best = NULL;
    for (plait_webgpu_stage *stage = stages; stage < stages + STAGES; stage++)
        if (stage->submission && (!best || stage->submission < best->submission))
            best = stage;
    return best;
}

static plait_status deliver(plait_webgpu *self, plait_webgpu_stage *stage) {
    stage->submission = 0;
    PLAIT_TRY(check_mapped(self, stage));
    const char *bytes = self->call->wgpuBufferGetConstMappedRange(
        stage->buffer, 0, whole_words(stage->skip + stage->bytes));
    copy_on_host(self, (copying){stage->destination, bytes + stage->skip, (int64_t)stage->bytes});
    self->call->wgpuBufferUnmap(stage->buffer);
    stage->mapped = false;
    return plait_webgpu_check(self);
}

plait_status plait_webgpu_wait(plait_webgpu *self, uint64_t submission) {
    if (submission <= self->finished)
        return PLAIT_OK;
    /* Even after a failure no download may stay pending, since its memory is about to go. */
    plait_error first = {0};
    plait_error_keep(&first, plait_webgpu_poll(self, submission));
    self->finished = submission;
    for (plait_webgpu_stage *stage;
         !self->lost && (stage = oldest(self->downloads)) && stage->submission <= submission;)
        plait_error_keep(&first, deliver(self, stage));
    return plait_error_raise(&first);
}

/* Finds an idle stage, waiting for one if all are busy. */
static plait_status take(plait_webgpu *self, plait_webgpu_stage *stages, uint64_t usage,
                         plait_webgpu_stage **taken) {
    plait_webgpu_stage *stage = stages;
    while (stage < stages + STAGES && stage->submission > self->finished)
        stage++;
    if (stage == stages + STAGES) {
        stage = oldest(stages);
        PLAIT_TRY(plait_webgpu_wait(self, stage->submission));
    }
    *taken = stage;
    if (stage->buffer)
        return PLAIT_OK;
    stage->mapped = usage & PLAIT_WGPU_BufferUsage_MapWrite;
    return plait_webgpu_create_buffer(self, usage, STAGE_BYTES, &stage->buffer);
}

/* A stage cannot be bound to a kernel, so odd bytes stop in the scratch buffer on their way. */
static plait_status copy_from_stage(plait_webgpu *self, plait_region to, plait_region stage) {
    if (to.offset % WORD == 0 && to.bytes % WORD == 0)
        return plait_webgpu_copy_words(self, to, stage);
    if (!self->scratch)
        PLAIT_TRY(plait_webgpu_create_buffer(self, PLAIT_WEBGPU_DEVICE_USAGE, STAGE_BYTES,
                                             &self->scratch));
    plait_region scratch = {{self->scratch, NULL}, 0, stage.bytes};
    PLAIT_TRY(plait_webgpu_copy_words(self, scratch, stage));
    scratch.bytes = to.bytes;
    return plait_webgpu_move(self, to, scratch);
}

static plait_status upload_part(plait_webgpu *self, plait_region to, const char *from) {
    plait_webgpu_stage *stage = NULL;
    PLAIT_TRY(take(self, self->uploads,
                   PLAIT_WGPU_BufferUsage_MapWrite | PLAIT_WGPU_BufferUsage_CopySrc, &stage));
    PLAIT_TRY(check_mapped(self, stage));
    plait_region staged = {{stage->buffer, NULL}, 0, whole_words(to.bytes)};
    char *mapped = self->call->wgpuBufferGetMappedRange(stage->buffer, 0, staged.bytes);
    copy_on_host(self, (copying){mapped, from, (int64_t)to.bytes});
    self->call->wgpuBufferUnmap(stage->buffer);
    stage->mapped = false;
    plait_status status = copy_from_stage(self, to, staged);
    if (status == PLAIT_OK)
        return map_later(self, stage, PLAIT_WGPU_MapMode_Write, STAGE_BYTES);
    self->call->wgpuBufferRelease(stage->buffer);
    *stage = (plait_webgpu_stage){0};
    return status;
}

/* An upload reads the host's memory at once, so downloads into that memory must land first. */
static plait_status await_downloads(plait_webgpu *self, const char *memory, size_t bytes) {
    uintptr_t start = (uintptr_t)memory;
    for (const plait_webgpu_stage *stage = self->downloads; stage < self->downloads + STAGES;
         stage++) {
        uintptr_t destination = (uintptr_t)stage->destination;
        if (destination < start + bytes && start < destination + stage->bytes)
            PLAIT_TRY(plait_webgpu_wait(self, stage->submission));
    }
    return PLAIT_OK;
}

plait_status plait_webgpu_upload(plait_webgpu *self, plait_region to, const char *from) {
    PLAIT_TRY(await_downloads(self, from, to.bytes));
    for (size_t done = 0; done < to.bytes; done += STAGE_BYTES) {
        size_t bytes = (size_t)plait_min((int64_t)(to.bytes - done), STAGE_BYTES);
        PLAIT_TRY(
            upload_part(self, (plait_region){to.memory, to.offset + done, bytes}, from + done));
    }
    return PLAIT_OK;
}

plait_status plait_webgpu_download(plait_webgpu *self, char *to, plait_region from) {
    for (size_t done = 0; done < from.bytes;) {
        plait_webgpu_stage *stage = NULL;
        PLAIT_TRY(take(self, self->downloads,
                       PLAIT_WGPU_BufferUsage_MapRead | PLAIT_WGPU_BufferUsage_CopyDst, &stage));
        size_t start = from.offset + done, skip = start % WORD;
        size_t bytes =
            (size_t)plait_min((int64_t)(from.bytes - done), (int64_t)(STAGE_BYTES - skip));
        plait_region words = {from.memory, start - skip, whole_words(skip + bytes)};
        PLAIT_TRY(plait_webgpu_copy_words(
            self, (plait_region){{stage->buffer, NULL}, 0, words.bytes}, words));
        *stage = (plait_webgpu_stage){stage->buffer, .destination = to + done, skip, bytes};
        PLAIT_TRY(map_later(self, stage, PLAIT_WGPU_MapMode_Read, words.bytes));
        done += bytes;
    }
    return PLAIT_OK;
}
