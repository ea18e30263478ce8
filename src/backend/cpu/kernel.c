#include "backend/cpu/cpu.h"

#include "base/error.h"

#include <stdio.h>

static plait_status refuse(void) {
    return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "this build cannot run kernels on the CPU");
}

void plait_cpu_describe_kernels(plait_device_facts *facts) {
    snprintf(facts->compiler, sizeof facts->compiler, "%s", plait_isa_name(facts->isa));
    facts->dialect = PLAIT_DIALECT_C;
    facts->subgroup_size = 1;
    facts->max_groups[0] = facts->max_groups[1] = facts->max_groups[2] = 1 << 20;
    facts->max_group_items = 1024;
    facts->max_shared_bytes = 64 << 10;
}

plait_status plait_cpu_compile(void *context, const plait_text *text, plait_text *binary) {
    (void)context, (void)text, (void)binary;
    return refuse();
}

plait_status plait_cpu_load(void *context, const plait_program *program, const plait_text *binary,
                            void **kernel) {
    (void)context, (void)program, (void)binary, (void)kernel;
    return refuse();
}

void plait_cpu_unload(void *context, void *kernel) {
    (void)context, (void)kernel;
}

plait_status plait_cpu_launch(void *context, void *queue, void *kernel,
                              const plait_launch *launch) {
    (void)context, (void)queue, (void)kernel, (void)launch;
    return refuse();
}
