#include "backend/cpu/cpu.h"

#include "backend/blas.h"
#include "base/error.h"
#include "base/float_mode.h"
#include "base/machine.h"
#include "base/memory.h"

#include <stdio.h>

void plait_cpu_for_each(plait_cpu *cpu, int64_t count, void (*task)(void *context, int64_t index),
                        void *context) {
    plait_float_mode previous = plait_float_mode_set(plait_float_mode_strict());
    plait_pool_run(cpu->pool, count, task, context);
    plait_float_mode_set(previous);
}

static plait_status cpu_count(plait_target target, int *count) {
    (void)target;
    *count = 1;
    return PLAIT_OK;
}

static plait_status cpu_describe(plait_device_facts *facts) {
    plait_machine_name(facts->name, sizeof facts->name);
    facts->memory_bytes = plait_machine_memory();
    facts->max_buffer_bytes = INT64_MAX;
    facts->threads = plait_machine_threads();
    PLAIT_TRY(plait_machine_isa(&facts->isa));
    snprintf(facts->driver, sizeof facts->driver, "built in");
    return plait_cpu_describe_kernels(facts);
}

static void cpu_close(void *context) {
    plait_cpu *cpu = context;
    plait_pool_release(cpu->pool);
    plait_free(cpu);
}

static plait_status cpu_open(const plait_device_facts *facts, void **context) {
    plait_cpu *cpu = plait_allocate(1, sizeof *cpu);
    if (!cpu)
        return PLAIT_ERROR_MEMORY;
    cpu->facts = facts;
    plait_status status = plait_pool_create(facts->threads, &cpu->pool);
    if (status == PLAIT_OK)
        *context = cpu;
    else
        cpu_close(cpu);
    return status;
}

static plait_status cpu_allocate(void *context, plait_placement placement, size_t bytes,
                                 plait_memory *memory) {
    (void)context, (void)placement;
    memory->handle = memory->host = plait_allocate_aligned(bytes);
    return memory->host ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static void cpu_deallocate(void *context, plait_memory memory) {
    (void)context;
    plait_free(memory.host);
}

/* With no work ever outstanding, queues and marks need no state. */

static plait_status cpu_create_queue(void *context, void **queue) {
    *queue = context;
    return PLAIT_OK;
}

static plait_status cpu_finish(void *context, void *queue) {
    (void)context, (void)queue;
    return PLAIT_OK;
}

static plait_status cpu_mark(void *context, void *queue, void **mark) {
    *mark = context;
    return cpu_finish(context, queue);
}

static plait_status cpu_await(void *context, void *queue, void *mark) {
    (void)mark;
    return cpu_finish(context, queue);
}

static void cpu_forget(void *context, void *object) {
    (void)context, (void)object;
}

const plait_backend plait_cpu_backend = {
    .count = cpu_count,
    .describe = cpu_describe,
    .open = cpu_open,
    .close = cpu_close,
    .allocate = cpu_allocate,
    .deallocate = cpu_deallocate,
    .create_queue = cpu_create_queue,
    .destroy_queue = cpu_forget,
    .finish = cpu_finish,
    .mark = cpu_mark,
    .await = cpu_await,
    .unmark = cpu_forget,
    .compile = plait_cpu_compile,
    .load = plait_cpu_load,
    .unload = plait_cpu_unload,
    .launch = plait_cpu_launch,
    .blas = &plait_cpu_blas,
};
