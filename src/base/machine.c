#include "base/machine.h"

#include "base/cgroup.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/text.h"

#include <glob.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

enum {
    MOST_CPUS = 8192
};

const char *plait_environment(const char *name) {
    const char *value = secure_getenv(name);
    return value && *value ? value : NULL;
}

int plait_machine_threads(void) {
    cpu_set_t allowed[MOST_CPUS / CPU_SETSIZE];
    int64_t cpus = sched_getaffinity(0, sizeof allowed, allowed) == 0
                       ? CPU_COUNT_S(sizeof allowed, allowed)
                       : sysconf(_SC_NPROCESSORS_ONLN);
    int quota = plait_cgroup_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    return (int)plait_clamp(cpus, 1, quota ? quota : MOST_CPUS);
}

uint64_t plait_machine_memory(void) {
    return (uint64_t)plait_max(sysconf(_SC_PHYS_PAGES), 0) * (uint64_t)sysconf(_SC_PAGESIZE);
}

void plait_machine_name(char *name, size_t size) {
    struct utsname system;
    snprintf(name, size, "%s processor", uname(&system) == 0 ? system.machine : "unknown");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file)
        return;
    /* A blank line ends the first processor's entry. */
    for (char line[256], model[128]; fgets(line, sizeof line, file) && line[0] != '\n';)
        if (sscanf(line, "model name : %127[^\n]", model) == 1) {
            if (strcmp(model, "unknown") != 0)
                snprintf(name, size, "%s", model);
            break;
        }
    fclose(file);
}

bool plait_machine_may_have_gpu(void) {
    glob_t found;
    int result = glob("/dev/{dri/renderD*,nvidia*,nvgpu,nvhost*,kfd,dxg,mali*,kgsl*,galcore}",
                      GLOB_BRACE | GLOB_NOSORT, NULL, &found);
    globfree(&found);
    return result != GLOB_NOMATCH;
}

static bool has_isa(plait_isa isa) {
#if defined(__x86_64__)
    bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma");
    if (isa == PLAIT_ISA_AVX2)
        return avx2;
    if (isa == PLAIT_ISA_AVX512)
        return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") &&
               __builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl");
#elif defined(__aarch64__)
    if (isa == PLAIT_ISA_NEON)
        return true;
#endif
    return isa == PLAIT_ISA_BASELINE;
}

plait_status plait_machine_isa(plait_isa *isa) {
    const char *cap = plait_environment("PLAIT_ISA");
    bool allowed = !cap;
    for (int level = PLAIT_ISA_AVX512; level >= PLAIT_ISA_BASELINE; level--) {
        *isa = (plait_isa)level;
        allowed = allowed || plait_equal_ignoring_case(cap, plait_isa_name(*isa));
        if (allowed && has_isa(*isa))
            return PLAIT_OK;
    }
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "PLAIT_ISA is '%s': it must be avx512, avx2, neon or baseline", cap);
}
