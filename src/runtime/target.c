#include "runtime/target.h"

#include "base/error.h"
#include "base/integer.h"

static const struct {
    const char *name, *alias;
    const plait_backend *backend;
} targets[PLAIT_TARGET_COUNT] = {
    [PLAIT_TARGET_CPU] = {"cpu", NULL, &plait_cpu_backend},
    [PLAIT_TARGET_CUDA] = {"cuda", NULL, &plait_cuda_backend},
    [PLAIT_TARGET_HIP] = {"hip", NULL, &plait_cuda_backend},
    [PLAIT_TARGET_OPENCL] = {"opencl", NULL, &plait_opencl_backend},
    [PLAIT_TARGET_WEBGPU] = {"webgpu", "wgpu", &plait_webgpu_backend},
};

const char *plait_target_name(plait_target target) {
    return (size_t)target < PLAIT_COUNT(targets) ? targets[target].name : NULL;
}

plait_status plait_target_parse(const char *name, plait_target *target) {
    PLAIT_REQUIRE(name && target);
    for (size_t i = 0; i < PLAIT_COUNT(targets); i++)
        if (plait_equal_ignoring_case(name, targets[i].name) ||
            (targets[i].alias && plait_equal_ignoring_case(name, targets[i].alias))) {
            *target = (plait_target)i;
            return PLAIT_OK;
        }
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "unknown target '%s': the targets are cpu, cuda, hip, opencl and webgpu",
                      name);
}

const char *plait_isa_name(plait_isa isa) {
    static const char *const names[] = {
        [PLAIT_ISA_BASELINE] = "baseline",
        [PLAIT_ISA_NEON] = "neon",
        [PLAIT_ISA_AVX2] = "avx2",
        [PLAIT_ISA_AVX512] = "avx512",
    };
    return (size_t)isa < PLAIT_COUNT(names) ? names[isa] : NULL;
}

const plait_backend *plait_target_backend(plait_target target) {
    return targets[target].backend;
}

plait_status plait_target_count_devices(plait_target target, int *count) {
    *count = 0;
    return targets[target].backend->count(target, count);
}
