/* Running one set of tests on every device.
 *
 * PLAIT_TEST_TARGETS, such as "cpu,opencl", names the targets; an unknown or unusable one fails
 * the run. Without it, every usable target is tested and the rest are reported as skipped. */
#ifndef PLAIT_TESTS_DEVICES_H
#define PLAIT_TESTS_DEVICES_H

#include "support/check.h"

#include <plait/stream.h>

/* What `*state` points to in each test. */
typedef struct test_device {
    plait_device *device;
    plait_stream *stream;
} test_device;

/* Runs the tests once on each device, and on the CPU once for each instruction set that it has.
 * Returns the program's exit status. */
int run_on_devices(const struct CMUnitTest *tests, size_t count);

/* The same hardware again, as a device of its own with a stream of its own. */
test_device open_another(const test_device *on);
void close_device(test_device *on);

/* A buffer on the device that holds these values. */
plait_buffer *upload(const test_device *on, plait_dtype dtype, const void *values, int64_t count);

#endif
