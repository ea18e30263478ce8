/* Kernels on the CPU: compiling their C with the system's compiler, loading the result, and sharing
 * its groups among the threads. */
#include "backend/cpu/cpu.h"

#include "base/draft.h"
#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/module.h"
#include "base/number.h"
#include "base/path.h"
#include "base/process.h"
#include "base/temporary.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_WORDS = 64,
    LARGEST_BINARY = 256 << 20
};

static const char options[] = "-std=gnu11 -O3 -w -shared -fPIC -ffp-contract=off -fno-math-errno "
                              "-fno-trapping-math -fno-strict-aliasing";

static const char *const isa_options[] = {
    [PLAIT_ISA_BASELINE] = "",
    [PLAIT_ISA_NEON] = "",
    [PLAIT_ISA_AVX2] = "-mavx2 -mfma",
    [PLAIT_ISA_AVX512] = "-mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma",
};

static void identify_compiler(plait_device_facts *facts) {
    const char *chosen = plait_environment("PLAIT_CC");
    snprintf(facts->compiler, sizeof facts->compiler, "%s %s %s", plait_isa_name(facts->isa),
             options, chosen ? chosen : "");
}

typedef struct compilation {
    plait_isa isa;
    plait_text folder, source, library;
    plait_text log;
} compilation;

/* As in a makefile, `compiler` may be several words, such as "ccache gcc". */
static plait_status run_compiler(compilation *work, const char *compiler) {
    plait_text command = {0};
    plait_text_format(&command, "%s %s %s", compiler, options, isa_options[work->isa]);
    PLAIT_TRY(plait_text_status(&command));
    const char *const files[] = {work->source.data, "-o", work->library.data, "-lm", NULL};
    const char *words[MAX_WORDS + PLAIT_COUNT(files)];
    char *rest = NULL;
    size_t count = 0;
    while (count < MAX_WORDS && (words[count] = strtok_r(count ? NULL : command.data, " ", &rest)))
        count++;
    memcpy(words + count, files, sizeof files);
    int result = 0;
    plait_status status =
        count < MAX_WORDS
            ? plait_process_run(words, &work->log, &result)
            : PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the compiler '%s' has too many words", compiler);
    plait_text_release(&command);
    if (status == PLAIT_OK && (result != 0 || !plait_path_exists(work->library.data)))
        return plait_fail_to_compile(compiler, result, plait_text_string(&work->log));
    return status;
}

static plait_status run_first_compiler(compilation *work) {
    const char *chosen = plait_environment("PLAIT_CC");
    const char *const usual[] = {plait_environment("CC"), "cc", "gcc", "clang"};
    plait_status status = chosen ? run_compiler(work, chosen) : PLAIT_ERROR_NOT_FOUND;
    for (size_t i = 0; i < PLAIT_COUNT(usual) && !chosen && status == PLAIT_ERROR_NOT_FOUND; i++)
        if (usual[i])
            status = run_compiler(work, usual[i]);
    if (status != PLAIT_ERROR_NOT_FOUND)
        return status;
    return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                      "kernels on the CPU need a C compiler, and %s was not found: install GCC or "
                      "Clang, or set PLAIT_CC to the path of one",
                      chosen ? chosen : "cc, gcc or clang");
}

static plait_status compile(compilation *work, const plait_text *text, plait_text *binary) {
    PLAIT_TRY(plait_temporary_folder_create(&work->folder));
    plait_text_format(&work->source, "%s/kernel.c", work->folder.data);
    plait_text_format(&work->library, "%s/kernel.so", work->folder.data);
    PLAIT_TRY(plait_text_status(&work->source));
    PLAIT_TRY(plait_text_status(&work->library));
    PLAIT_TRY(plait_draft_save(work->source.data, text->data, text->length));
    PLAIT_TRY(run_first_compiler(work));
    return plait_file_load(work->library.data, LARGEST_BINARY, binary);
}

plait_status plait_cpu_compile(void *context, const plait_text *text, plait_text *binary) {
    const plait_cpu *cpu = context;
    compilation work = {.isa = cpu->facts->isa};
    plait_status status = compile(&work, text, binary);
    plait_text_release(&work.log);
    plait_text_release(&work.library);
    plait_text_release(&work.source);
    plait_temporary_folder_release(&work.folder);
    return status;
}

/* Loading and launching */

enum {
    BATCHES_PER_THREAD = 8, /* so that one slow thread does not hold up the rest for long */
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
    identify_compiler(facts);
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
    int64_t groups, batch;
    atomic_bool out_of_memory;
} job;

/* One thread's task: runs `batch` consecutive groups of the grid, with x varying fastest. They
 * reuse one scratch allocation, which holds a group's shared variables and those live across a
 * barrier. */
static void run_batch(void *context, int64_t index) {
    job *work = context;
    void *scratch = plait_allocate_aligned(work->kernel->scratch_bytes);
    if (!scratch) {
        atomic_store(&work->out_of_memory, true);
        return;
    }
    const uint32_t *grid = work->launch->groups;
    int64_t first = index * work->batch, end = plait_min(first + work->batch, work->groups);
    for (int64_t i = first; i < end; i++) {
        int64_t row = i / grid[0];
        const uint32_t group[] = {(uint32_t)(i % grid[0]), (uint32_t)(row % grid[1]),
                                  (uint32_t)(row / grid[1])};
        work->kernel->run(work->bases, &work->launch->block, group, scratch);
    }
    plait_free(scratch);
}

/* Runs the whole grid before it returns, sharing batches of groups among the CPU's threads. */
plait_status plait_cpu_launch(void *context, void *queue, void *kernel,
                              const plait_launch *launch) {
    (void)queue;
    plait_cpu *cpu = context;
    job work = {.kernel = kernel,
                .launch = launch,
                .groups = (int64_t)launch->groups[0] * launch->groups[1] * launch->groups[2]};
    work.batch = plait_divide_up(work.groups, (int64_t)cpu->facts->threads * BATCHES_PER_THREAD);
    for (size_t i = 0; i < launch->pointer_count; i++)
        work.bases[i] = launch->pointers[i].memory.host;
    plait_cpu_for_each(cpu, plait_divide_up(work.groups, work.batch), run_batch, &work);
    if (atomic_load(&work.out_of_memory))
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for the %zu bytes of a group of '%s'",
                          work.kernel->scratch_bytes, launch->signature->name);
    return PLAIT_OK;
}
