/* What a back end is: memory, queues and kernels on one kind of device. It knows no operation.
 *
 * The runtime checks every argument, keeps every object alive for as long as queued work needs it,
 * and splits whatever is beyond the limits in a device's facts, so a back end does none of that.
 * Any thread may make any call. A call that fails has set the thread's message and holds nothing.
 */
#ifndef PLAIT_BACKEND_BACKEND_H
#define PLAIT_BACKEND_BACKEND_H

#include "lang/lang.h"

typedef struct plait_device_facts {
    plait_target target;
    int index;
    char name[256], driver[256];
    char compiler[512]; /* all that a binary depends on, besides its text, `name` and `driver` */
    bool gpu;
    bool unified; /* its memory is the host's, and the back end can `share` it */
    uint64_t memory_bytes;
    uint64_t max_buffer_bytes; /* of one allocation on the device, or one pointer of a launch */
    uint32_t max_groups[3];    /* in one launch */
    int max_group_items;
    size_t max_shared_bytes;
    plait_dialect dialect;
    int subgroup_size;
    bool inexact_floats; /* float division or sqrt may misround, or a NaN be missed */
    plait_isa isa;       /* the CPU target only */
    int threads;         /* the CPU target only */
} plait_device_facts;

/* An allocation, or the caller's own memory, which has no handle. */
typedef struct plait_memory {
    void *handle;
    char *host; /* its address, if it is placed on the host; aligned to 64 bytes if it is ours */
} plait_memory;

/* A range of bytes in some memory, at any alignment. */
typedef struct plait_region {
    plait_memory memory;
    size_t offset, bytes;
} plait_region;

/* Memory that both the host and the device can use. The caller gives its address or its handle, and
 * `share` fills in the other. */
typedef struct plait_sharing {
    plait_memory memory;
    size_t bytes;
    bool from_host; /* the address was given */
} plait_sharing;

typedef struct plait_launch {
    const plait_signature *signature;
    uint32_t groups[3]; /* in this part of the launch; none is 0 */
    size_t pointer_count;
    /* The block's indices count from each memory's start. */
    plait_region pointers[PLAIT_MAX_POINTERS];
    union {
        plait_launch_header header;
        unsigned char bytes[PLAIT_MAX_LAUNCH_BYTES];
    } block;
} plait_launch;

typedef struct plait_blas_backend plait_blas_backend;

typedef struct plait_backend {
    /* Loads the driver. If that fails or it has no device, this is PLAIT_ERROR_UNAVAILABLE, with a
     * message that says what to do. */
    plait_status (*count)(plait_target target, int *count);

    /* Fills in `facts`, of which `target` and `index` are set, without creating a context. For a
     * device that cannot be used, it fills in what it can and fails with the reason. */
    plait_status (*describe)(plait_device_facts *facts);

    /* `facts` outlives the context. */
    plait_status (*open)(const plait_device_facts *facts, void **context);
    void (*close)(void *context);

    /* The vendor's own handle for the context. This may be NULL. */
    void *(*native)(void *context);

    /* `bytes` is a positive multiple of 64. Running out is PLAIT_ERROR_MEMORY, and leaves the
     * device usable. */
    plait_status (*allocate)(void *context, plait_placement placement, size_t bytes,
                             plait_memory *memory);
    void (*deallocate)(void *context, plait_memory memory);

    /* Maps idle host memory for the device, or device memory for the host, until `unshare` hands it
     * back with what was written. A failure leaves the memory as it was. Both may be NULL. */
    plait_status (*share)(void *context, plait_sharing *sharing);
    void (*unshare)(void *context, const plait_sharing *sharing);

    /* Work in a queue runs in order. `finish` blocks until the work queued before it is done; other
     * threads may queue more meanwhile. A back end without queues gives its context as the
     * queue. */
    plait_status (*create_queue)(void *context, void **queue);
    void (*destroy_queue)(void *context, void *queue);
    plait_status (*finish)(void *context, void *queue);

    /* Queues a copy between regions of the same size, which is not 0. At most one is on the host,
     * and it is accessed when the copy runs, not when it is queued. */
    plait_status (*copy)(void *context, void *queue, plait_region to, plait_region from);

    /* A mark is a fence at the current end of a queue. It never moves, and may outlive the queue.
     * `await` makes a queue's later work wait for the mark; with a NULL queue, the host waits. */
    plait_status (*mark)(void *context, void *queue, void **mark);
    plait_status (*await)(void *context, void *queue, void *mark);
    void (*unmark)(void *context, void *mark);

    /* Turns text in the device's dialect into the bytes that the runtime caches on disk. Where this
     * is NULL, nothing is cached and `load` is given the text. */
    plait_status (*compile)(void *context, const plait_text *text, plait_text *binary);

    /* `program` outlives the kernel; `binary` does not. */
    plait_status (*load)(void *context, const plait_program *program, const plait_text *binary,
                         void **kernel);
    void (*unload)(void *context, void *kernel);

    /* Threads may launch one kernel at once. */
    plait_status (*launch)(void *context, void *queue, void *kernel, const plait_launch *launch);

    const plait_blas_backend *blas; /* may be NULL */
} plait_backend;

extern const plait_backend plait_cpu_backend;
extern const plait_backend plait_cuda_backend; /* also serves HIP */
extern const plait_backend plait_opencl_backend;
extern const plait_backend plait_webgpu_backend;

/* Fails with PLAIT_ERROR_KERNEL and the first error in a compiler's log. */
plait_status plait_fail_to_compile(const char *compiler, int result, const char *log);

#endif
