/* Moving an array from one device to another. */
#include <plait/target.h>

#include "runtime/array/array.h"

static bool is_on_cpu(const plait_array *array) {
    return plait_array_device(array)->facts.target == PLAIT_TARGET_CPU;
}

static plait_status copy_to(const plait_array *array, plait_device *device, plait_array **moved) {
    PLAIT_TRY(plait_array_create(device, plait_array_dtype(array), array->shape, moved));
    return plait_array_keep_if_ok(plait_array_copy(NULL, *moved, array), moved);
}

static plait_status move(plait_array **array, plait_device *device) {
    if (plait_array_device(*array) == device)
        return PLAIT_OK;
    plait_array *moved = NULL;
    PLAIT_TRY(copy_to(*array, device, &moved));
    plait_array_release(*array);
    *array = moved;
    return PLAIT_OK;
}

plait_status plait_array_to_device(plait_array **array, plait_device *device) {
    PLAIT_REQUIRE(array && *array);
    PLAIT_TRY(plait_device_or_cpu(device, &device));
    plait_status status = move(array, device);
    plait_device_release(device);
    return status;
}

plait_status plait_array_to_cpu(plait_array **array) {
    PLAIT_REQUIRE(array && *array);
    return is_on_cpu(*array) ? PLAIT_OK : plait_array_to_device(array, NULL);
}

plait_status plait_array_to_gpu(plait_array **array) {
    PLAIT_REQUIRE(array && *array);
    if (!is_on_cpu(*array))
        return PLAIT_OK;
    plait_device *device = NULL;
    PLAIT_TRY(plait_target_default_gpu(&device));
    plait_status status = move(array, device);
    plait_device_release(device);
    return status;
}
