#include "runtime/probe.h"

plait_status plait_device_probe(plait_device *device) {
    device->info.usable = true;
    device->info.same_bytes = device->facts.target == PLAIT_TARGET_CPU;
    return PLAIT_OK;
}
