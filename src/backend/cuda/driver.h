/* Loading CUDA's or HIP's driver, and asking it about its devices. */
#ifndef PLAIT_BACKEND_CUDA_DRIVER_H
#define PLAIT_BACKEND_CUDA_DRIVER_H

#include "backend/cuda/api.h"
#include "backend/cuda/compiler.h"
#include "base/library.h"

typedef struct plait_cuda_driver {
    PLAIT_CUDA_DRIVER(PLAIT_CUDA_FIELD)
} plait_cuda_driver;

/* Where NVIDIA's driver may be. */
const plait_library_search *plait_cuda_driver_search(void);

/* The back end's `count` and `describe`. */
plait_status plait_cuda_count(plait_target target, int *count);
plait_status plait_cuda_describe(plait_device_facts *facts);

/* The functions below need a target for which plait_cuda_count has succeeded. */
const plait_cuda_driver *plait_cuda_driver_of(plait_target target);

/* What to compile with for a device. */
plait_status plait_cuda_choose_compiler(plait_target target, int index,
                                        plait_cuda_compiler *compiler);

/* Turns the driver's result into a status. `action` completes "CUDA cannot ...". */
plait_status plait_cuda_check(plait_target target, int result, const char *action);

/* Discards a result that nobody can act on, such as that of a release. */
void plait_cuda_ignore(plait_target target, int result);

#endif
