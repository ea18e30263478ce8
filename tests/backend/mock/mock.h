/* Mocks of the CUDA and HIP drivers, their compilers and their BLAS, as shared libraries.
 *
 * The mock driver is as unhelpful as the real ones are allowed to be: work runs only when something
 * waits for it, streams overtake each other, new memory holds garbage, and freeing does not wait. A
 * missing wait in Plait therefore gives wrong bytes or an error. Kernels really run: the mock
 * compiler builds their text as C++ for the host, adding any flags in PLAIT_MOCK_FLAGS. With
 * PLAIT_MOCK_LOSS=N, the device is lost at the Nth call that can fail. With PLAIT_MOCK_STUB, the
 * driver acts as the toolkit's link-only stub. */
#ifndef PLAIT_TESTS_MOCK_H
#define PLAIT_TESTS_MOCK_H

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
typedef struct mock_module_header {
    char magic[8];
    size_t library_bytes;
} mock_module_header;

#define MOCK_MAGIC "mock1"

enum {
    MOCK_MEMORY_BYTES = 1 << 30
};

/* What the driver exports, as `mock_controls`, for tests of failure. */
typedef struct mock_controls_type {
    int calls_until_failure; /* if positive, the call that counts it down to 0 fails */
    long calls_until_loss;   /* likewise, but it loses the device. PLAIT_MOCK_LOSS sets it. */
    int device_error;        /* if not 0, the device is lost: every call on it returns this */
    int live_objects;        /* contexts, allocations, streams, events and modules */
    int version;             /* if not 0, what the driver gives as its version */
    int events_recorded, streams_held_back, host_waits; /* so far */
    bool integrated; /* a device that is opened now shares the host's memory */
} mock_controls_type;

/* What the driver exports as `mock_hooks`. Unlike the controls, these are thread-safe. */
typedef struct mock_hooks_type {
    /* Queues a call of `run` on a copy of its argument, and returns the driver's result. */
    int (*enqueue)(void *stream, void (*run)(void *argument), const void *argument, size_t size);
    /* Waits for this stream hang until another, or NULL, is given, or the device is lost. */
    void (*stall)(void *stream);
    void (*lose)(int device_error);
} mock_hooks_type;

/* What the BLAS exports, as `mock_blas_controls`. */
typedef struct mock_blas_controls_type {
    atomic_int creations_until_failure, live_handles, products;
    atomic_bool uses_tf32;
} mock_blas_controls_type;

#endif
