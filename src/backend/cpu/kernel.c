/* Loading compiled kernels, and sharing their groups among the threads. */
#include "backend/cpu/cpu.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/module.h"
#include "base/number.h"

#include <stdatomic.h>
#include <string.h>

enum {
    SHARES_PER_THREAD = 8, /* so that one slow thread does not hold up the rest for long */
    LARGEST_SUBGROUP = 64
};

typedef struct cpu_kernel {
    plait_module *module;
    plait_group_function *run;
    size_t scratch_bytes;
} cpu_kernel;

static plait_status read_subgroup_size(int *size) {
    const char *text = plait_environment("PLAIT_CPU_SUBGROUP_SIZE");
    int64_t value = 1;
    if (text && (!plait_parse_integer(text, &value) || value < 1 || LARGEST_SUBGROUP % value != 0))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "PLAIT_CPU_SUBGROUP_SIZE must be a power of two up to %d, not '%s'",
                          LARGEST_SUBGROUP, text);
    *size = (int)value;
    return PLAIT_OK;
}

plait_status plait_cpu_describe_kernels(plait_device_facts *facts) {
    plait_cpu_identify_compiler(facts);
    facts->dialect = PLAIT_DIALECT_C;
    facts->max_groups[0] = facts->max_groups[1] = facts->max_groups[2] = 1 << 20;
    facts->max_group_items = 1024;
    facts->max_shared_bytes = 64 << 10;
    return read_subgroup_size(&facts->subgroup_size);
}

static plait_status load(cpu_kernel *kernel, const plait_text *binary) {
    void *run, *scratch_bytes;
    PLAIT_TRY(plait_module_load(binary, &kernel->module));
    PLAIT_TRY(plait_module_find(kernel->module, PLAIT_ENTRY_NAME, &run));
    PLAIT_TRY(plait_module_find(kernel->module, PLAIT_SCRATCH_NAME, &scratch_bytes));
    memcpy(&kernel->run, &run, sizeof run);
    kernel->scratch_bytes = *(const size_t *)scratch_bytes;
    return PLAIT_OK;
}

plait_status plait_cpu_load(void *context, const plait_program *program, const plait_text *binary,
                            void **kernel) {
    (void)program;
    cpu_kernel *made = plait_allocate(1, sizeof *made);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    plait_status status = load(made, binary);
    if (status == PLAIT_OK)
        *kernel = made;
    else
        plait_cpu_unload(context, made);
    return status;
}

void plait_cpu_unload(void *context, void *kernel) {
    (void)context;
    plait_module_release(((cpu_kernel *)kernel)->module);
    plait_free(kernel);
}

typedef struct job {
    const cpu_kernel *kernel;
    const plait_launch *launch;
    void *bases[PLAIT_MAX_POINTERS];
    int64_t groups, share;
    atomic_bool starved;
} job;

static void run_share(void *context, int64_t index) {
    job *work = context;
    void *scratch = plait_allocate_aligned(work->kernel->scratch_bytes);
    if (!scratch) {
        atomic_store(&work->starved, true);
        return;
    }
    const uint32_t *grid = work->launch->groups;
    int64_t first = index * work->share, end = plait_min(first + work->share, work->groups);
    for (int64_t i = first; i < end; i++) {
        int64_t row = i / grid[0];
        const uint32_t group[] = {(uint32_t)(i % grid[0]), (uint32_t)(row % grid[1]),
                                  (uint32_t)(row / grid[1])};
        work->kernel->run(work->bases, &work->launch->block, group, scratch);
    }
    plait_free(scratch);
}

plait_status plait_cpu_launch(void *context, void *queue, void *kernel,
                              const plait_launch *launch) {
    (void)queue;
    plait_cpu *cpu = context;
    job work = {kernel, launch,
                .groups = (int64_t)launch->groups[0] * launch->groups[1] * launch->groups[2]};
    work.share = plait_divide_up(work.groups, (int64_t)cpu->facts->threads * SHARES_PER_THREAD);
    for (size_t i = 0; i < launch->pointer_count; i++)
        work.bases[i] = launch->pointers[i].memory.host;
    plait_cpu_for_each(cpu, plait_divide_up(work.groups, work.share), run_share, &work);
    if (atomic_load(&work.starved))
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for the %zu bytes of a group of '%s'",
                          work.kernel->scratch_bytes, launch->signature->name);
    return PLAIT_OK;
}
