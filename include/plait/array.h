/* Arrays: values of one type, with a shape, on a device.
 *
 * An array lies row after row, without gaps, in a span of a buffer. Its type, shape and device
 * never change, and threads may share it. Where a call takes a device, NULL is the CPU's default
 * one. Work goes to the device's default stream, unless the call is given another, and is ordered
 * with all other work on the same values as stream.h describes. */
#ifndef PLAIT_ARRAY_H
#define PLAIT_ARRAY_H

#include <plait/scalar.h>
#include <plait/stream.h>

enum {
    PLAIT_MAX_RANK = 8
};

/* Of rank 0, it holds one value. An extent may be 0. */
typedef struct plait_shape {
    int rank;
    int64_t extents[PLAIT_MAX_RANK];
} plait_shape;

/* PLAIT_SHAPE(2, 3) has two rows of three values. Rank 0 is (plait_shape){0}. */
#ifdef __cplusplus
extern "C++" template <typename... T> plait_shape plait_shape_from(T... extents) {
    return {sizeof...(extents), {static_cast<int64_t>(extents)...}};
}
#define PLAIT_SHAPE(...) plait_shape_from(__VA_ARGS__)
#else
#define PLAIT_SHAPE(...)                                                                           \
    ((plait_shape){(int)(sizeof((int64_t[]){__VA_ARGS__}) / sizeof(int64_t)), {__VA_ARGS__}})
#endif

/* The product of the extents; -1 if the shape is not valid, or the product is beyond int64_t. */
PLAIT_API int64_t plait_shape_count(plait_shape shape);
PLAIT_API bool plait_shape_equal(plait_shape a, plait_shape b);

typedef struct plait_shape_text {
    char text[184];
} plait_shape_text;

/* As in "(2, 3)". */
PLAIT_API plait_shape_text plait_shape_format(plait_shape shape);

typedef struct plait_array plait_array;

/* Making arrays */

/* The values are undefined. */
PLAIT_API plait_status plait_array_create(plait_device *device, plait_dtype dtype,
                                          plait_shape shape, plait_array **array);

/* Every byte is zero. A type that is not zeroable is PLAIT_ERROR_ARGUMENT. */
PLAIT_API plait_status plait_array_create_zeroed(plait_device *device, plait_dtype dtype,
                                                 plait_shape shape, plait_array **array);

/* Blocks until `values` has been copied. */
PLAIT_API plait_status plait_array_create_from(plait_device *device, plait_dtype dtype,
                                               plait_shape shape, const void *values,
                                               plait_array **array);

/* PLAIT_ARRAY_LITERAL(device, &array, float, 1, 2, 3) makes an array of rank 1. For C alone. */
#define PLAIT_ARRAY_LITERAL(device, array, type, ...)                                              \
    plait_array_create_from(device, PLAIT_DTYPE_OF((type){0}),                                     \
                            PLAIT_SHAPE(sizeof((type[]){__VA_ARGS__}) / sizeof(type)),             \
                            (type[]){__VA_ARGS__}, array)

/* Storage for an array's own struct, which the caller may place anywhere, such as on the stack. */
typedef struct plait_array_storage {
    uint64_t opaque[64];
} plait_array_storage;

/* Makes an array of a CPU device out of the caller's own memory, with no copy and, once the device
 * is open, no use of the heap. `values` must be aligned as C requires. It and `storage` must stay
 * where they are until the array and its views have been released. */
PLAIT_API plait_status plait_array_wrap(plait_array_storage *storage, plait_device *device,
                                        plait_dtype dtype, plait_shape shape, void *values,
                                        plait_array **array);

/* plait_array_wrap for a C array of scalars, with rank 1. A pointer does not compile. For C
 * only. */
/* clang-format off */
#define PLAIT_ARRAY_WRAP(storage, values, array)                                                   \
    plait_array_wrap(storage, NULL, PLAIT_DTYPE_OF((values)[0]),                                   \
                     PLAIT_SHAPE(sizeof(values) / sizeof((values)[0])),                            \
                     _Generic(&(values), __typeof__((values)[0])(*)[]: (values)), array)
/* clang-format on */

/* Gives a shape to a span, and takes a reference to its buffer. The span has as many values as the
 * shape, and is not staging memory of a GPU. */
PLAIT_API plait_status plait_array_from_span(plait_span span, plait_shape shape,
                                             plait_array **array);

/* Queues a copy into a new array of the same device. */
PLAIT_API plait_status plait_array_clone(const plait_array *array, plait_array **clone);

/* Takes another reference and returns `array`. */
PLAIT_API plait_array *plait_array_retain(plait_array *array);

/* Drops a reference. The memory is released with the last array that uses it, as
 * plait_buffer_release describes. */
PLAIT_API void plait_array_release(plait_array *array);

/* Properties */

PLAIT_API plait_device *plait_array_device(const plait_array *array);
PLAIT_API plait_dtype plait_array_dtype(const plait_array *array);
PLAIT_API plait_shape plait_array_shape(const plait_array *array);
PLAIT_API int64_t plait_array_count(const plait_array *array);
PLAIT_API size_t plait_array_bytes(const plait_array *array);

/* True of an array whose memory was lent for reading alone. Writing it is PLAIT_ERROR_ARGUMENT. */
PLAIT_API bool plait_array_is_read_only(const plait_array *array);

/* Where the values are: for kernels, copies, plans and native handles. */
PLAIT_API plait_span plait_array_span(const plait_array *array);

/* The address of the first value, on the CPU target; else NULL. */
PLAIT_API void *plait_array_data(const plait_array *array);

/* Views: arrays in their own right, which share the values and keep them alive */

/* From `start` up to `stop`, along the first axis. */
PLAIT_API plait_status plait_array_slice(const plait_array *array, int64_t start, int64_t stop,
                                         plait_array **view);

/* One position along the first axis, which the view then lacks. */
PLAIT_API plait_status plait_array_index(const plait_array *array, int64_t index,
                                         plait_array **view);

/* The same values in another shape, where one extent may be -1 to stand for what is left. */
PLAIT_API plait_status plait_array_reshape(const plait_array *array, plait_shape shape,
                                           plait_array **view);

/* Copies */

/* Both block until the copy is done. `bytes` must be the size of the array. */
PLAIT_API plait_status plait_array_read(const plait_array *array, void *to, size_t bytes);
PLAIT_API plait_status plait_array_write(plait_array *array, const void *from, size_t bytes);

/* Copies between arrays of one type and shape that do not overlap. Within a device the copy is
 * queued on `stream`, which may be NULL. Between devices it blocks, and `stream` is not used. */
PLAIT_API plait_status plait_array_copy(plait_stream *stream, plait_array *to,
                                        const plait_array *from);

/* plait_array_copy for `count` consecutive values, whatever the shapes. */
PLAIT_API plait_status plait_array_copy_range(plait_stream *stream, plait_array *to,
                                              int64_t to_first, const plait_array *from,
                                              int64_t from_first, int64_t count);

/* Moves
 *
 * Each replaces the caller's reference with one to the same values on another device, and blocks
 * until they are there. To keep the original too, retain it first. On failure, or if the array is
 * on that device already, `*array` stays as it was. Nothing is copied if the two devices share
 * memory, and the array's is Plait's own and has no other holder. */

PLAIT_API plait_status plait_array_to_device(plait_array **array, plait_device *device);

/* Moves it to the CPU's default device, unless it is on a CPU device already. */
PLAIT_API plait_status plait_array_to_cpu(plait_array **array);

/* Moves it to plait_target_default_gpu's device, unless it is already on a target other than the
 * CPU. */
PLAIT_API plait_status plait_array_to_gpu(plait_array **array);

#endif
