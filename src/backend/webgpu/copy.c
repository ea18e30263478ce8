/* Copies in the WebGPU back end. WebGPU copies only whole words between two different buffers, so a
 * kernel does other copies on the device. Uploads and downloads go through staging buffers. */
#include "backend/webgpu/webgpu.h"

#include "backend/webgpu/move.plk.h"
#include "base/integer.h"
#include "base/machine.h"

#include <string.h>

enum {
    WORD = 4,
    PART_BYTES = 32 << 20 /* small enough for any device's limit on groups */
};

static plait_status load_byte_copier(plait_webgpu *self) {
    const plait_program_request request = {
        .source = move_source, .file_name = "move.plk", .kernel_name = "move", .subgroup_size = 1};
    if (!self->byte_copier_source)
        PLAIT_TRY(plait_program_create(&request, &self->byte_copier_source));
    plait_text text = {0};
    plait_status status = plait_program_emit(self->byte_copier_source, PLAIT_DIALECT_WGSL, &text);
    if (status == PLAIT_OK)
        status = plait_webgpu_load(self, self->byte_copier_source, &text, &self->byte_copier);
    plait_text_release(&text);
    return status;
}

static plait_region enclosing_words(plait_memory memory, size_t offset, size_t bytes) {
    size_t skip = offset % WORD;
    return (plait_region){memory, offset - skip, (skip + bytes + WORD - 1) / WORD * WORD};
}

static plait_status move_part(plait_webgpu *self, plait_region to, plait_region from, size_t done) {
    const plait_signature *signature = plait_program_signature(self->byte_copier_source);
    size_t bytes = (size_t)plait_min((int64_t)(to.bytes - done), PART_BYTES);
    plait_launch launch = {.signature = signature,
                           .pointer_count = 2,
                           .pointers = {enclosing_words(to.memory, to.offset + done, bytes),
                                        enclosing_words(from.memory, from.offset + done, bytes)}};
    int64_t words = (int64_t)(launch.pointers[0].bytes / WORD);
    launch.groups[0] = (uint32_t)plait_divide_up(words, signature->group_size[0]);
    launch.groups[1] = launch.groups[2] = 1;
    const uint32_t numbers[] = {to.offset % WORD, from.offset % WORD, (uint32_t)bytes};
    memcpy(launch.block.bytes + signature->parameters[2].offset, numbers, sizeof numbers);
    return plait_webgpu_launch(self, self->byte_copier, &launch);
}

plait_status plait_webgpu_move(plait_webgpu *self, plait_region to, plait_region from) {
    if (to.memory.handle != from.memory.handle && (to.offset | from.offset | to.bytes) % WORD == 0)
        return plait_webgpu_copy_words(self, to, from);
    if (!self->byte_copier)
        PLAIT_TRY(load_byte_copier(self));
    for (size_t done = 0; done < to.bytes; done += PART_BYTES)
        PLAIT_TRY(move_part(self, to, from, done));
    return PLAIT_OK;
}

/* Uploads and downloads */

enum {
    STAGING_COUNT = PLAIT_WEBGPU_STAGING_COUNT,
    STAGING_BYTES = PLAIT_WEBGPU_STAGING_BYTES,
    SLICE_BYTES = 256 << 10, /* that one thread copies at a time */
    MOST_COPY_THREADS = 8
};

static size_t whole_words(size_t bytes) {
    return (bytes + WORD - 1) / WORD * WORD;
}

typedef struct host_copy {
    char *to;
    const char *from;
    int64_t bytes;
} host_copy;

static void copy_slice(void *context, int64_t index) {
    const host_copy *job = context;
    int64_t start = index * SLICE_BYTES;
    memcpy(job->to + start, job->from + start, (size_t)plait_min(job->bytes - start, SLICE_BYTES));
}

/* A parallel memcpy, since one thread copies several times more slowly than the bus. If the pool
 * cannot start, one thread does it. */
static void copy_on_host(plait_webgpu *self, host_copy job) {
    int64_t slices = plait_divide_up(job.bytes, SLICE_BYTES);
    bool large = slices >= MOST_COPY_THREADS;
    if (large && !self->copy_pool)
        plait_pool_create((int)plait_min(plait_machine_threads(), MOST_COPY_THREADS),
                          &self->copy_pool);
    if (large && self->copy_pool)
        plait_pool_run(self->copy_pool, slices, copy_slice, &job);
    else
        memcpy(job.to, job.from, (size_t)job.bytes);
}

static void on_map(uint32_t status, plait_wgpu_string message, void *context, void *unused) {
    (void)message, (void)unused;
    plait_webgpu_staging *staging = context;
    staging->mapped = status == PLAIT_WGPU_MapAsyncStatus_Success;
}

/* Asks for a staging buffer to be mapped once the latest submission is done. */
static plait_status map_later(plait_webgpu *self, plait_webgpu_staging *staging, uint64_t mode,
                              size_t bytes) {
    staging->submission = self->submitted;
    self->call->wgpuBufferMapAsync(
        staging->buffer, mode, 0, bytes,
        (plait_wgpu_on_map){.mode = PLAIT_WGPU_CallbackMode_AllowSpontaneous,
                            .callback = on_map,
                            .userdata1 = staging});
    return plait_webgpu_check(self);
}

static plait_status check_mapped(const plait_webgpu *self, const plait_webgpu_staging *staging) {
    if (!staging->mapped)
        return PLAIT_FAIL(PLAIT_ERROR_DEVICE, "WebGPU cannot map a buffer of %s",
                          self->facts->name);
    return PLAIT_OK;
}

/* The busy staging buffer with the earliest submission, or NULL. */
static plait_webgpu_staging *oldest(plait_webgpu_staging *buffers) {
    plait_webgpu_staging *best = NULL;
    for (plait_webgpu_staging *staging = buffers; staging < buffers + STAGING_COUNT; staging++)
        if (staging->submission && (!best || staging->submission < best->submission))
            best = staging;
    return best;
}

static plait_status finish_download(plait_webgpu *self, plait_webgpu_staging *staging) {
    staging->submission = 0;
    PLAIT_TRY(check_mapped(self, staging));
    const char *bytes = self->call->wgpuBufferGetConstMappedRange(
        staging->buffer, 0, whole_words(staging->skip + staging->bytes));
    copy_on_host(self,
                 (host_copy){staging->destination, bytes + staging->skip, (int64_t)staging->bytes});
    self->call->wgpuBufferUnmap(staging->buffer);
    staging->mapped = false;
    return plait_webgpu_check(self);
}

plait_status plait_webgpu_wait(plait_webgpu *self, uint64_t submission) {
    if (submission <= self->finished)
        return PLAIT_OK;
    /* Even after a failure no download may stay pending, since the caller may free its
     * destination. */
    plait_error first = {0};
    plait_error_keep(&first, plait_webgpu_poll(self, submission));
    self->finished = submission;
    for (plait_webgpu_staging *staging;
         !self->lost && (staging = oldest(self->downloads)) && staging->submission <= submission;)
        plait_error_keep(&first, finish_download(self, staging));
    return plait_error_raise(&first);
}

/* Finds an idle staging buffer, waiting for one if all are busy. */
static plait_status take(plait_webgpu *self, plait_webgpu_staging *buffers, uint64_t usage,
                         plait_webgpu_staging **taken) {
    plait_webgpu_staging *staging = buffers;
    while (staging < buffers + STAGING_COUNT && staging->submission > self->finished)
        staging++;
    if (staging == buffers + STAGING_COUNT) {
        staging = oldest(buffers);
        PLAIT_TRY(plait_webgpu_wait(self, staging->submission));
    }
    *taken = staging;
    if (staging->buffer)
        return PLAIT_OK;
    staging->mapped = usage & PLAIT_WGPU_BufferUsage_MapWrite;
    return plait_webgpu_create_buffer(self, usage, STAGING_BYTES, &staging->buffer);
}

/* A staging buffer cannot be bound to a kernel, so an unaligned upload goes through the scratch
 * buffer. */
static plait_status copy_from_staging(plait_webgpu *self, plait_region to, plait_region staging) {
    if (to.offset % WORD == 0 && to.bytes % WORD == 0)
        return plait_webgpu_copy_words(self, to, staging);
    if (!self->scratch)
        PLAIT_TRY(plait_webgpu_create_buffer(self, PLAIT_WEBGPU_DEVICE_USAGE, STAGING_BYTES,
                                             &self->scratch));
    plait_region scratch = {{self->scratch, NULL}, 0, staging.bytes};
    PLAIT_TRY(plait_webgpu_copy_words(self, scratch, staging));
    scratch.bytes = to.bytes;
    return plait_webgpu_move(self, to, scratch);
}

/* Uploads at most STAGING_BYTES: fills a mapped staging buffer, queues the copy from it, and asks
 * for it to be mapped again. If the copy fails, the buffer is dropped, since it is left
 * unmapped. */
static plait_status upload_part(plait_webgpu *self, plait_region to, const char *from) {
    plait_webgpu_staging *staging = NULL;
    PLAIT_TRY(take(self, self->uploads,
                   PLAIT_WGPU_BufferUsage_MapWrite | PLAIT_WGPU_BufferUsage_CopySrc, &staging));
    PLAIT_TRY(check_mapped(self, staging));
    plait_region staged = {{staging->buffer, NULL}, 0, whole_words(to.bytes)};
    char *mapped = self->call->wgpuBufferGetMappedRange(staging->buffer, 0, staged.bytes);
    copy_on_host(self, (host_copy){mapped, from, (int64_t)to.bytes});
    self->call->wgpuBufferUnmap(staging->buffer);
    staging->mapped = false;
    plait_status status = copy_from_staging(self, to, staged);
    if (status == PLAIT_OK)
        return map_later(self, staging, PLAIT_WGPU_MapMode_Write, STAGING_BYTES);
    self->call->wgpuBufferRelease(staging->buffer);
    *staging = (plait_webgpu_staging){0};
    return status;
}

/* An upload reads the host's memory at once, so pending downloads into that memory must finish
 * first. */
static plait_status await_downloads(plait_webgpu *self, const char *memory, size_t bytes) {
    uintptr_t start = (uintptr_t)memory;
    for (const plait_webgpu_staging *staging = self->downloads;
         staging < self->downloads + STAGING_COUNT; staging++) {
        uintptr_t destination = (uintptr_t)staging->destination;
        if (destination < start + bytes && start < destination + staging->bytes)
            PLAIT_TRY(plait_webgpu_wait(self, staging->submission));
    }
    return PLAIT_OK;
}

plait_status plait_webgpu_upload(plait_webgpu *self, plait_region to, const char *from) {
    PLAIT_TRY(await_downloads(self, from, to.bytes));
    for (size_t done = 0; done < to.bytes; done += STAGING_BYTES) {
        size_t bytes = (size_t)plait_min((int64_t)(to.bytes - done), STAGING_BYTES);
        PLAIT_TRY(
            upload_part(self, (plait_region){to.memory, to.offset + done, bytes}, from + done));
    }
    return PLAIT_OK;
}

/* Queues copies of the enclosing whole words into staging buffers, each of which notes its
 * destination. The bytes reach `to` only in a later plait_webgpu_wait. */
plait_status plait_webgpu_download(plait_webgpu *self, char *to, plait_region from) {
    for (size_t done = 0; done < from.bytes;) {
        plait_webgpu_staging *staging = NULL;
        PLAIT_TRY(take(self, self->downloads,
                       PLAIT_WGPU_BufferUsage_MapRead | PLAIT_WGPU_BufferUsage_CopyDst, &staging));
        size_t start = from.offset + done, skip = start % WORD;
        size_t bytes =
            (size_t)plait_min((int64_t)(from.bytes - done), (int64_t)(STAGING_BYTES - skip));
        plait_region words = {from.memory, start - skip, whole_words(skip + bytes)};
        PLAIT_TRY(plait_webgpu_copy_words(
            self, (plait_region){{staging->buffer, NULL}, 0, words.bytes}, words));
        *staging = (plait_webgpu_staging){
            .buffer = staging->buffer, .destination = to + done, .skip = skip, .bytes = bytes};
        PLAIT_TRY(map_later(self, staging, PLAIT_WGPU_MapMode_Read, words.bytes));
        done += bytes;
    }
    return PLAIT_OK;
}
