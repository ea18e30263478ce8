/* The targets, and their back ends. */
#ifndef PLAIT_RUNTIME_TARGET_H
#define PLAIT_RUNTIME_TARGET_H

#include "backend/backend.h"

enum {
    PLAIT_TARGET_COUNT = PLAIT_TARGET_WEBGPU + 1
};

const plait_backend *plait_target_backend(plait_target target);

/* Loads the target's driver. Having no device is PLAIT_ERROR_UNAVAILABLE. */
plait_status plait_target_count_devices(plait_target target, int *count);

#endif
