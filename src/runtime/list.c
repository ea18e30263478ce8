/* Listing the devices. */
#include "base/memory.h"
#include "runtime/probe.h"

#include <stdio.h>

struct plait_device_list {
    plait_device **devices;
    size_t count;
};

static plait_status append(plait_device_list *list, plait_target target, int index,
                           plait_device **device) {
    plait_device **devices = plait_reallocate(list->devices, list->count + 1, sizeof(void *));
    if (!devices)
        return PLAIT_ERROR_MEMORY;
    list->devices = devices;
    PLAIT_TRY(plait_device_create(target, index, device));
    devices[list->count++] = *device;
    return PLAIT_OK;
}

static void keep_reason(plait_device *device) {
    snprintf(device->reason, sizeof device->reason, "%s", plait_last_error());
}

static plait_status append_target(plait_device_list *list, plait_target target) {
    int count = 0;
    plait_device *device = NULL;
    if (plait_target_count_devices(target, &count) != PLAIT_OK) {
        PLAIT_TRY(append(list, target, -1, &device));
        keep_reason(device);
        return PLAIT_OK;
    }
    for (int index = 0; index < count; index++) {
        PLAIT_TRY(append(list, target, index, &device));
        if (plait_device_examine(device) != PLAIT_OK || plait_device_probe(device) != PLAIT_OK)
            keep_reason(device);
        plait_device_disconnect(device); /* a context can hold hundreds of megabytes */
    }
    return PLAIT_OK;
}

plait_status plait_device_list_create(plait_device_list **list) {
    PLAIT_REQUIRE(list);
    *list = plait_allocate(1, sizeof **list);
    plait_status status = *list ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int target = 0; target < PLAIT_TARGET_COUNT && status == PLAIT_OK; target++)
        status = append_target(*list, (plait_target)target);
    if (status != PLAIT_OK) {
        plait_device_list_release(*list);
        *list = NULL;
    }
    return status;
}

size_t plait_device_list_count(const plait_device_list *list) {
    return list->count;
}

const plait_device_info *plait_device_list_get(const plait_device_list *list, size_t index) {
    return index < list->count ? &list->devices[index]->info : NULL;
}

void plait_device_list_release(plait_device_list *list) {
    if (!list)
        return;
    for (size_t i = 0; i < list->count; i++)
        plait_device_release(list->devices[i]);
    plait_free(list->devices);
    plait_free(list);
}
