/* Asking which targets can be used, and using one without opening a device by hand.
 *
 * Each target has a default device, which is opened on first use and shared by the whole process.
 * Its index is PLAIT_<TARGET>_DEVICE, as in PLAIT_CUDA_DEVICE=1. Without that it is the device that
 * PLAIT_DEVICE names, if it is of this target, and else the one that the target's bare name opens.
 * Every function here is thread-safe. */
#ifndef PLAIT_TARGET_H
#define PLAIT_TARGET_H

#include <plait/stream.h>

/* The targets are the values from 0 up to, but not including, this. */
PLAIT_API int plait_target_count(void);

/* Whether this library has the code for a target, whatever the machine has. It loads nothing. */
PLAIT_API bool plait_target_is_compiled(plait_target target);

/* Whether the target's default device can be used, without keeping it open. If it cannot, this is
 * PLAIT_ERROR_UNAVAILABLE with the reason. A malformed variable is PLAIT_ERROR_ARGUMENT. */
PLAIT_API plait_status plait_target_check(plait_target target);

/* Gives the first `capacity` usable targets, best first: GPUs that give the same bytes, other GPUs,
 * the CPU, and last any GPU interface that runs on the CPU. `count` receives how many it gave. */
PLAIT_API plait_status plait_target_list_usable(plait_target *targets, size_t capacity,
                                                size_t *count);

/* The target that PLAIT_DEVICE names, usable or not. Without one, the target that "auto" opens. */
PLAIT_API plait_status plait_target_from_environment(plait_target *target);

/* Gives a reference to the default device, for the caller to release. It fails as
 * plait_target_check does, and a failure is not remembered. */
PLAIT_API plait_status plait_target_default_device(plait_target target, plait_device **device);

/* Gives the default device of the target that PLAIT_DEVICE names, even if that is the CPU, or else
 * of the first target that has a real GPU. With neither, this is PLAIT_ERROR_UNAVAILABLE. */
PLAIT_API plait_status plait_target_default_gpu(plait_device **device);

/* Calls `task` on this thread with a new stream of the default device, and then waits for the work
 * that it queued. Returns the first failure. */
PLAIT_API plait_status plait_target_run(plait_target target,
                                        plait_status (*task)(void *context, plait_stream *stream),
                                        void *context);

/* Brings the library to rest, as before exit. It blocks until every lease of a released pool has
 * been returned and the default devices have finished their work, and then releases those devices.
 * Whatever the caller still holds stays valid, and a later use opens a default device again. A
 * pool's callback must not call this. */
PLAIT_API void plait_shutdown(void);

#endif
