/* Sharing arrays with other libraries through DLPack, without a copy.
 *
 * The structs are those of DLPack's own dlpack.h, which is needed only to look inside them. */
#ifndef PLAIT_DLPACK_H
#define PLAIT_DLPACK_H

#include <plait/array.h>

struct DLManagedTensorVersioned;
struct DLManagedTensor; /* from before DLPack 1.0 */

/* DLPack's DLDevice, and what Python's __dlpack_device__ returns. */
typedef struct plait_dlpack_device {
    int32_t type, id;
} plait_dlpack_device;

PLAIT_API plait_dlpack_device plait_dlpack_device_of(const plait_device *device);

/* Gives a reference to that device: the target's default one, if it has that index. Any other is
 * opened afresh, so keep it for all the tensors that are to be used together. */
PLAIT_API plait_status plait_dlpack_device_open(plait_dlpack_device named, plait_device **device);

/* Besides these, a consumer's stream is a CUstream, hipStream_t or cl_command_queue. The values are
 * those of Python's __dlpack__(stream=...), where None is 1 on CUDA and 0 elsewhere. */
enum {
    PLAIT_DLPACK_UNORDERED = -1, /* the consumer does its own synchronisation */
    PLAIT_DLPACK_BLOCK = 0,      /* block until the values are ready */
};

/* Lends an array, which lives until the tensor's deleter is called, on any thread. Later work on
 * `consumer_stream` starts after all that is queued on the array. int24 and composites are
 * PLAIT_ERROR_UNSUPPORTED, and so is a read-only array in the legacy form. */
PLAIT_API plait_status plait_array_to_dlpack(plait_array *array, intptr_t consumer_stream,
                                             struct DLManagedTensorVersioned **tensor);
PLAIT_API plait_status plait_array_to_legacy_dlpack(plait_array *array, intptr_t consumer_stream,
                                                    struct DLManagedTensor **tensor);

/* Makes an array of a tensor's memory. On success the array owns the tensor: the release of its
 * last view waits for the work that is queued on it, and calls the deleter. On failure the caller
 * still owns it. Work on two arrays that borrow the same memory is not ordered between streams.
 * Values that do not lie row after row are PLAIT_ERROR_UNSUPPORTED.
 *
 * `device` must be the tensor's; NULL stands for what plait_dlpack_device_open gives. The values
 * must be ready for the device's default stream, so ask the producer for them on
 * plait_stream_native(plait_device_stream(device)). */
PLAIT_API plait_status plait_array_from_dlpack(struct DLManagedTensorVersioned *tensor,
                                               plait_device *device, plait_array **array);
PLAIT_API plait_status plait_array_from_legacy_dlpack(struct DLManagedTensor *tensor,
                                                      plait_device *device, plait_array **array);

/* Call a tensor's deleter, as for a capsule that nobody consumed. */
PLAIT_API void plait_dlpack_release(struct DLManagedTensorVersioned *tensor);
PLAIT_API void plait_dlpack_release_legacy(struct DLManagedTensor *tensor);

/* The destructor for a Python capsule of either form, which releases the tensor unless a consumer
 * took it. One written in Python could not run at exit, or while an exception is being raised.
 *
 * It is there for Plait's own Python package, and may change or go in any release. */
PLAIT_API void plait_private_release_capsule(void *capsule);

#endif
