/* The internal definition of plait_matmul, the float32 matrix product. */
#ifndef PLAIT_ARRAY_SGEMM_H
#define PLAIT_ARRAY_SGEMM_H

#include <plait/matmul.h>

#include <plait/kernel.h>

#include "base/thread.h"

struct plait_matmul {
    plait_device *device;
    plait_kernel *kernel;      /* NULL on the CPU */
    plait_kernel *wide_kernel; /* for aligned matrices; NULL where it would be no faster */
    const char *source;

    plait_monitor monitor; /* guards the fields below, set by the first unpinned launch */
    bool blas_sought;
    char identity[128]; /* identifies the kernel and the BLAS; empty without a BLAS */
};

/* Gives the device's cached plait_matmul, which lasts as long as the device. */
plait_status plait_device_matmul(plait_device *device, plait_matmul **matmul);

#endif
