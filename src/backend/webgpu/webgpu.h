/* What the files of the WebGPU back end share.
 *
 * A device has one queue, which every stream uses, so work runs in the order in which it was
 * submitted and a mark is the number of a submission.
 *
 * wgpu reports failures to a callback, gives an invalid object in place of the one that was asked
 * for, and ends the process if such an object is submitted. So a thread holds the context's lock
 * while it calls wgpu, and nothing is submitted once a failure has been noted. */
#ifndef PLAIT_BACKEND_WEBGPU_WEBGPU_H
#define PLAIT_BACKEND_WEBGPU_WEBGPU_H

#include "backend/backend.h"
#include "backend/webgpu/api.h"
#include "base/library.h"
#include "base/pool.h"
#include "base/thread.h"

typedef struct plait_wgpu_functions {
    PLAIT_WGPU_FUNCTIONS(PLAIT_FUNCTION_FIELD)
} plait_wgpu_functions;

enum {
    PLAIT_WEBGPU_ALIGNMENT = 16, /* bytes of a kernel's widest access; allocations are multiples */
    PLAIT_WEBGPU_STAGING_COUNT = 16, /* in each direction */
    PLAIT_WEBGPU_STAGING_BYTES = 8 << 20
};

/* A staging buffer, which the host can map for either uploads or downloads. */
typedef struct plait_webgpu_staging {
    void *buffer;        /* NULL until it is needed */
    uint64_t submission; /* the submission that uses it; 0 if it is idle */
    bool mapped;
    char *destination; /* of a download: `bytes` bytes, which start `skip` into the buffer */
    size_t skip, bytes;
} plait_webgpu_staging;

typedef struct plait_webgpu_program plait_webgpu_program;

/* The back end's context. */
typedef struct plait_webgpu {
    const plait_wgpu_functions *call;
    const plait_device_facts *facts;
    void *device, *queue;
    uint32_t window_bytes; /* the largest binding */

    plait_monitor monitor; /* guards the rest */
    plait_error error;     /* the first since the lock was taken, or the loss of the device */
    bool lost;
    uint64_t submitted, finished;
    void *block; /* for the launch block */
    plait_webgpu_staging uploads[PLAIT_WEBGPU_STAGING_COUNT], downloads[PLAIT_WEBGPU_STAGING_COUNT];
    plait_pool *copy_pool; /* threads for staging copies; NULL until a large one */

    /* For unaligned copies, which a kernel makes. NULL until they are needed. */
    void *scratch;
    plait_program *byte_copier_source;
    plait_webgpu_program *byte_copier;
} plait_webgpu;

/* In device.c. */
plait_status plait_webgpu_count(plait_target target, int *count);
plait_status plait_webgpu_describe(plait_device_facts *facts);

/* Sets `call`, `device`, `queue` and `window_bytes`. */
plait_status plait_webgpu_connect(plait_webgpu *self);

/* All the functions below need the lock, unless the context is not shared yet. */

/* Returns the error that wgpu's callbacks have recorded, if any. */
plait_status plait_webgpu_check(const plait_webgpu *self);

/* On failure `*buffer` is NULL. */
plait_status plait_webgpu_create_buffer(plait_webgpu *self, uint64_t usage, size_t bytes,
                                        void **buffer);

/* Submits an encoder's commands, unless a failure has been noted, and releases it. */
plait_status plait_webgpu_submit(plait_webgpu *self, void *encoder);

/* Blocks until a submission is done, and makes sure that the device is not lost. */
plait_status plait_webgpu_poll(plait_webgpu *self, uint64_t submission);

/* Queues a copy of whole words from one buffer to another. */
plait_status plait_webgpu_copy_words(plait_webgpu *self, plait_region to, plait_region from);

/* In kernel.c. `text` is the program's WGSL with one window for each pointer. */
plait_status plait_webgpu_load(plait_webgpu *self, const plait_program *source,
                               const plait_text *text, plait_webgpu_program **program);
void plait_webgpu_unload(plait_webgpu *self, plait_webgpu_program *program);
plait_status plait_webgpu_launch(plait_webgpu *self, plait_webgpu_program *program,
                                 const plait_launch *launch);

/* In copy.c. Queues a copy within the device, at any alignment. */
plait_status plait_webgpu_move(plait_webgpu *self, plait_region to, plait_region from);

/* A download reaches the host's memory only when a thread waits for it. */
plait_status plait_webgpu_upload(plait_webgpu *self, plait_region to, const char *from);
plait_status plait_webgpu_download(plait_webgpu *self, char *to, plait_region from);

/* Blocks until a submission and all before it are done. */
plait_status plait_webgpu_wait(plait_webgpu *self, uint64_t submission);

#define PLAIT_WEBGPU_DEVICE_USAGE                                                                  \
    (PLAIT_WGPU_BufferUsage_Storage | PLAIT_WGPU_BufferUsage_CopySrc |                             \
     PLAIT_WGPU_BufferUsage_CopyDst)

#endif
