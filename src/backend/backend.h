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
    char compiler[512]; /* what a binary depends on, besides its text and the two names above */
    bool gpu;
    bool unified; /* its memory is the host's, and the back end can `share` it */
    uint64_t memory_bytes;
    uint64_t max_buffer_bytes; /* of one allocation on the device, or one pointer of a launch */
    uint32_t max_groups[3];    /* in one launch */
    int max_group_items;
    size_t max_shared_bytes;
    plait_dialect dialect;
    int subgroup_size;
    bool rough_floats; /* its quotients and roots of floats may be off, or it may overlook a NaN */
    plait_isa isa;     /* the CPU target only */
    int threads;       /* likewise */
} plait_device_facts;

/* An allocation, or the caller's own memory, which has no handle. */
typedef struct plait_memory {
    void *handle;
    char *host; /* its address, if it is placed on the host; aligned to 64 bytes if it is ours */
} plait_memory;

/* Bytes at any alignment. */
typedef struct plait_region {
    plait_memory memory;
    size_t offset, bytes;
} plait_region;

/* Memory that has both a handle and an address, of which one was given and one is made. */
typedef struct plait_sharing {
    plait_memory memory;
    size_t bytes;
    bool from_host; /* the address was given */
} plait_sharing;

typedef struct plait_launch {
    const plait_signature *signature;
    uint32_t groups[3]; /* in this part of the launch; none is 0 */
    size_t pointer_count;
    plait_region pointers[PLAIT_MAX_POINTERS]; /* the block counts from each memory's start */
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

    /* Completes `facts`, which holds a target and an index, and cheaply: no context is made. Of a
     * device that cannot be used it gives what it knows, and fails with the reason. */
    plait_status (*describe)(plait_device_facts *facts);

    /* `facts` outlives the context. */
    plait_status (*open)(const plait_device_facts *facts, void **context);
    void (*close)(void *context);

    /* The vendor's own handle for the context. This may be NULL. */
    void *(*native)(void *context);

    /* `bytes` is a positive multiple of 64. Running out is PLAIT_ERROR_MEMORY, and does no harm. */
    plait_status (*allocate)(void *context, plait_placement placement, size_t bytes,
                             plait_memory *memory);
    void (*deallocate)(void *context, plait_memory memory);

    /* Lets the other side use memory that no work is using, until `unshare` hands it back with what
     * was written. A failure does no harm. Both may be NULL. */
    plait_status (*share)(void *context, plait_sharing *sharing);
    void (*unshare)(void *context, const plait_sharing *sharing);

    /* Work in a queue runs in order. Threads may add to it at once, and be in `finish` meanwhile,
     * which blocks until the work that was queued before it is done. A back end with no queues of
     * its own gives its context. */
    plait_status (*create_queue)(void *context, void **queue);
    void (*destroy_queue)(void *context, void *queue);
    plait_status (*finish)(void *context, void *queue);

    /* Queues a copy between regions of one size, which is not 0. At most one is on the host, and it
     * is read or written when the copy's turn comes, not before. */
    plait_status (*copy)(void *context, void *queue, plait_region to, plait_region from);

    /* A mark stands for good at what was the end of a queue, and may outlive the queue. `await`
     * holds back a queue's later work until the mark is reached; without a queue, it blocks. */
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
extern const plait_backend plait_cuda_backend; /* and HIP's */
extern const plait_backend plait_opencl_backend;
extern const plait_backend plait_webgpu_backend;

/* Fails with PLAIT_ERROR_KERNEL and the first error in a compiler's log. */
plait_status plait_fail_to_compile(const char *compiler, int result, const char *log);

#endif
