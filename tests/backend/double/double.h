/* Stand-ins for the CUDA and HIP drivers and their compilers and their BLAS, as shared libraries.
 *
 * The driver is as unhelpful as the real ones are allowed to be: work waits until something waits
 * for it, streams overtake each other, new memory holds rubbish, and freeing does not wait. A
 * missing wait in the code above therefore gives wrong bytes or an error. Kernels really run: the
 * compiler builds their text as C++ for the host, adding any flags in PLAIT_DOUBLE_FLAGS. With
 * PLAIT_DOUBLE_LOSS=N, the device is lost at the Nth call that can fail. With PLAIT_DOUBLE_STUB, it
 * is the toolkit's stub. */
#ifndef PLAIT_TESTS_DOUBLE_H
#define PLAIT_TESTS_DOUBLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))

/* Exports the static function `name` under both vendors' names for it. Its parameters must be those
 * that the back end declares. */
/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parts of a declaration */
#define EXPORT_FOR_CUDA(name, cuda, hip, parameters)                                               \
    EXPORTED int cuda parameters __attribute__((alias(#name)));
#define EXPORT_FOR_HIP(name, cuda, hip, parameters) EXPORT_FOR_CUDA(name, hip, cuda, parameters)
#define EXPORT_FOR_BOTH(name, cuda, hip, parameters)                                               \
    EXPORT_FOR_CUDA(name, cuda, hip, parameters) EXPORT_FOR_HIP(name, cuda, hip, parameters)
/* NOLINTEND(bugprone-macro-parentheses) */

/* A compiled module is this header, and then a shared library. */
typedef struct double_module_header {
    char magic[8];
    size_t library_bytes;
} double_module_header;

#define DOUBLE_MAGIC "double1"

enum {
    DOUBLE_MEMORY_BYTES = 1 << 30
};

/* What the driver exports, as `double_controls`, for tests of failure. */
typedef struct double_controls_type {
    int calls_until_failure; /* if positive, the call that counts it down to 0 fails */
    long calls_until_loss;   /* likewise, but it loses the device. PLAIT_DOUBLE_LOSS sets it. */
    int device_error;        /* if not 0, the device is lost: every call on it returns this */
    int live_objects;        /* contexts, allocations, streams, events and modules */
    int version;             /* if not 0, what the driver gives as its version */
    int events_recorded, streams_held_back, host_waits; /* so far */
    bool integrated; /* a device that is opened now shares the host's memory */
} double_controls_type;

/* What the driver exports as `double_hooks`. Unlike the controls, these are thread-safe. */
typedef struct double_hooks_type {
    /* Queues a call of `run` on a copy of its argument, and returns the driver's result. */
    int (*enqueue)(void *stream, void (*run)(void *argument), const void *argument, size_t size);
    /* Waits for this stream hang until another, or NULL, is given, or the device is lost. */
    void (*stall)(void *stream);
    void (*lose)(int device_error);
} double_hooks_type;

/* What the BLAS exports, as `double_blas_controls`. */
typedef struct double_blas_controls_type {
    atomic_int creations_until_failure, live_handles, products;
    atomic_bool uses_tf32;
} double_blas_controls_type;

#endif
