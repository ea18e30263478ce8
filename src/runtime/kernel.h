/* Kernels, as the rest of the runtime sees them. */
#ifndef PLAIT_RUNTIME_KERNEL_H
#define PLAIT_RUNTIME_KERNEL_H

#include "runtime/device.h"

struct plait_kernel {
    plait_device *device;
    plait_program *program;
    const plait_signature *signature;
    void *loaded; /* the back end's */
    bool kept;    /* by the device's memo */
};

/* Lays `given` over the defaults, and checks it. */
plait_status plait_kernel_read_options(plait_kernel_options *options,
                                       const plait_kernel_options *given);

/* Frees a kernel that no queued work uses, and leaves its device's references alone. */
void plait_kernel_destroy(plait_kernel *kernel);

/* Whether the argument is for a pointer. */
static inline bool plait_argument_has_span(const plait_argument *argument) {
    return argument->kind == PLAIT_ARGUMENT_SPAN || argument->kind == PLAIT_ARGUMENT_BITS;
}

/* Checks a launch's arguments against the kernel's signature. It puts the values in the launch
 * block, and leaves the spans to the caller. */
plait_status plait_arguments_pack(const plait_kernel *kernel, const plait_argument *arguments,
                                  size_t count, plait_launch *launch);

#endif
