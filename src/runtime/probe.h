/* Whether a device rounds as the same-bytes promise needs. */
#ifndef PLAIT_RUNTIME_PROBE_H
#define PLAIT_RUNTIME_PROBE_H

#include "runtime/device.h"

/* Sets `usable`, `same_bytes` and `reason` of a device that has been examined. It connects the
 * device only if the verdict is not in the cache. A failure is why the device is not usable. */
plait_status plait_device_probe(plait_device *device);

#endif
