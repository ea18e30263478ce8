/* Kernels: written once in a subset of C, and compiled for a device at run time.
 *
 * docs/kernel-language.md describes the language. Compiled code is cached on disk. */
#ifndef PLAIT_KERNEL_H
#define PLAIT_KERNEL_H

#include <plait/stream.h>

/* A new value for one of the source's `constant` declarations. It must fit the declared type. */
typedef struct plait_constant {
    const char *name;
    double value;
} plait_constant;

typedef struct plait_kernel_options {
    size_t size;
    const char *file_name; /* for error messages; NULL: "kernel" */
    const plait_constant *constants;
    size_t constant_count;
} plait_kernel_options;

#define PLAIT_KERNEL_OPTIONS(...) PLAIT_SIZED(plait_kernel_options, __VA_ARGS__)

typedef struct plait_kernel plait_kernel;

/* Compiles the kernel called `name` in `source`. `options` may be NULL. A fault in the source is
 * PLAIT_ERROR_KERNEL, with a message that starts "FILE:LINE:COLUMN: ". */
PLAIT_API plait_status plait_kernel_create(plait_device *device, const char *source,
                                           const char *name, const plait_kernel_options *options,
                                           plait_kernel **kernel);

/* plait_kernel_create with a cache: the device keeps the kernel, and returns it again for the same
 * source, name and constants, at the cost of hashing them. It lasts as long as the device and holds
 * no reference to it, and releasing it does nothing. This is thread-safe. */
PLAIT_API plait_status plait_device_kernel(plait_device *device, const char *source,
                                           const char *name, const plait_kernel_options *options,
                                           plait_kernel **kernel);

/* Launches that are already queued still run, and this may block until they have. */
PLAIT_API void plait_kernel_release(plait_kernel *kernel);

typedef enum plait_argument_kind {
    PLAIT_ARGUMENT_SPAN = 1,
    PLAIT_ARGUMENT_INTEGER = 2,
    PLAIT_ARGUMENT_FLOAT = 3,
    PLAIT_ARGUMENT_STRUCT = 4,
    PLAIT_ARGUMENT_BITS = 5,
} plait_argument_kind;

/* One argument of a launch. Make it with the functions below. */
typedef struct plait_argument {
    plait_argument_kind kind;
    union {
        plait_span span;
        int64_t integer;
        double real;
        struct {
            const void *data;
            size_t size;
        } bytes;
    } as;
} plait_argument;

/* For a pointer to the span's type. The span may start at any value of a buffer on the device.
 * Two spans of one launch may overlap only if both pointers are const. One of more than the
 * device's `max_buffer_bytes` is PLAIT_ERROR_UNSUPPORTED. */
PLAIT_API plait_argument plait_argument_span(plait_span span);

/* plait_argument_span for a pointer to any type whose size divides that of the span's: the kernel
 * reinterprets the bytes. So it can read float16 as ushort, complex64 as float, or a struct as
 * uint. */
PLAIT_API plait_argument plait_argument_bits(plait_span span);

/* For an int, uint, long or bool that can hold the value, or a ulong, which takes its bits. */
PLAIT_API plait_argument plait_argument_integer(int64_t value);
PLAIT_API plait_argument plait_argument_float(double value);

/* For a struct of that size, by value. It is copied during the launch call. */
PLAIT_API plait_argument plait_argument_struct(const void *data, size_t size);

/* How many groups to run, in each dimension. */
typedef struct plait_grid {
    int64_t x, y, z;
} plait_grid;

/* The fewest groups of this kernel that cover x by y by z work items. */
PLAIT_API plait_grid plait_kernel_cover(const plait_kernel *kernel, int64_t x, int64_t y,
                                        int64_t z);

/* Queues a launch, after checking the arguments against the kernel's signature. An empty grid
 * does nothing; one beyond the device's limits is split. Threads may share a kernel. */
PLAIT_API plait_status plait_kernel_launch(plait_kernel *kernel, plait_stream *stream,
                                           plait_grid grid, const plait_argument *arguments,
                                           size_t argument_count);

#endif
