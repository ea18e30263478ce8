/* CUDA's versions, and the features that come with them. */
#include <plait/cuda.h>

#include "backend/cuda/driver.h"
#include "backend/cuda/vocabulary.h"
#include "base/integer.h"
#include "runtime/device.h"

#include <stdio.h>

#define FEATURE(name, words, function, since, attribute, value)                                    \
    [PLAIT_CUDA_##name] = {words, since, value},
#define ATTRIBUTE(name, cuda_value, hip_value, cuda, hip) cuda_value,

static const struct {
    const char *name;
    int since, attribute;
} features[] = {PLAIT_CUDA_FEATURES(FEATURE)};

plait_cuda_version plait_cuda_version_decode(int number) {
    return (plait_cuda_version){number / 1000, number % 1000 / 10};
}

static int compare(int a, int b) {
    return (a > b) - (a < b);
}

int plait_cuda_version_compare(plait_cuda_version a, plait_cuda_version b) {
    return a.major != b.major ? compare(a.major, b.major) : compare(a.minor, b.minor);
}

bool plait_cuda_version_at_least(plait_cuda_version version, int major, int minor) {
    return plait_cuda_version_compare(version, (plait_cuda_version){major, minor}) >= 0;
}

plait_cuda_version_text plait_cuda_version_format(plait_cuda_version version) {
    plait_cuda_version_text printed;
    snprintf(printed.text, sizeof printed.text, "%d.%d", version.major, version.minor);
    return printed;
}

plait_status plait_cuda_driver_version(plait_cuda_version *version) {
    PLAIT_REQUIRE(version);
    int devices = 0, number = 0;
    PLAIT_TRY(plait_target_count_devices(PLAIT_TARGET_CUDA, &devices));
    int result = plait_cuda_driver_of(PLAIT_TARGET_CUDA)->version(&number);
    *version = plait_cuda_version_decode(number);
    return plait_cuda_check(PLAIT_TARGET_CUDA, result, "give its version");
}

static plait_status check_target(const plait_device *device) {
    if (device->facts.target != PLAIT_TARGET_CUDA)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "%s is not a CUDA device", device->id);
    return PLAIT_OK;
}

static plait_status ask(const plait_device *device, int attribute, int *value) {
    const plait_cuda_driver *driver = plait_cuda_driver_of(PLAIT_TARGET_CUDA);
    int handle = 0, result = driver->device_get(&handle, device->facts.index);
    if (result == 0)
        result = driver->device_attribute(value, attribute, handle);
    return plait_cuda_check(PLAIT_TARGET_CUDA, result, "describe the device");
}

plait_status plait_cuda_capability(const plait_device *device, plait_cuda_version *capability) {
    static const int attributes[] = {PLAIT_CUDA_ATTRIBUTES(ATTRIBUTE)};
    PLAIT_REQUIRE(device && capability);
    PLAIT_TRY(check_target(device));
    PLAIT_TRY(ask(device, attributes[PLAIT_CUDA_MAJOR], &capability->major));
    return ask(device, attributes[PLAIT_CUDA_MINOR], &capability->minor);
}

const char *plait_cuda_feature_name(plait_cuda_feature feature) {
    return (size_t)feature < PLAIT_COUNT(features) ? features[feature].name : NULL;
}

plait_cuda_version plait_cuda_feature_since(plait_cuda_feature feature) {
    return plait_cuda_version_decode(plait_cuda_feature_name(feature) ? features[feature].since
                                                                      : 0);
}

plait_status plait_cuda_feature_check(const plait_device *device, plait_cuda_feature feature) {
    PLAIT_REQUIRE(device);
    const char *name = plait_cuda_feature_name(feature);
    if (!name)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%d is not a feature of CUDA", (int)feature);
    PLAIT_TRY(check_target(device));
    plait_cuda_version driver, since = plait_cuda_feature_since(feature);
    PLAIT_TRY(plait_cuda_driver_version(&driver));
    if (plait_cuda_version_compare(driver, since) < 0)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "this driver, for CUDA %s, lacks %s: install one for CUDA %s or later",
                          plait_cuda_version_format(driver).text, name,
                          plait_cuda_version_format(since).text);
    int present = 1;
    if (features[feature].attribute)
        PLAIT_TRY(ask(device, features[feature].attribute, &present));
    if (!present)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "%s (%s) lacks %s", device->id,
                          device->facts.name, name);
    return PLAIT_OK;
}
