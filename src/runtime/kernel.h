/* Kernels, as the rest of the runtime sees them. */
#ifndef PLAIT_RUNTIME_KERNEL_H
#define PLAIT_RUNTIME_KERNEL_H

#include "runtime/device.h"

struct plait_kernel {
    plait_device *device;
    plait_program *program;
    const plait_signature *signature;
    void *loaded; /* the back end's */
};

/* Checks a launch's arguments against the kernel's signature. It puts the values in the launch
 * block, and leaves the spans to the caller. */
plait_status plait_arguments_pack(const plait_kernel *kernel, const plait_argument *arguments,
                                  size_t count, plait_launch *launch);

#endif
