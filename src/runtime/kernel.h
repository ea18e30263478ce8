/* The internal definition of plait_kernel. */
#ifndef PLAIT_RUNTIME_KERNEL_H
#define PLAIT_RUNTIME_KERNEL_H

#include "runtime/device.h"

struct plait_kernel {
    plait_device *device;
    plait_program *program;
    const plait_signature *signature;
    void *loaded; /* the back end's handle */
    bool cached;  /* owned by the device's kernel cache */
};

/* Fills `options` with the defaults, overrides them with `given`, and checks them. */
plait_status plait_kernel_read_options(plait_kernel_options *options,
                                       const plait_kernel_options *given);

/* Frees a kernel that no queued work uses, without releasing a reference to its device. */
void plait_kernel_destroy(plait_kernel *kernel);

#endif
