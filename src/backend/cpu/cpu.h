/* The CPU back end. It does all its work within the call, and all its memory is on the host. */
#ifndef PLAIT_BACKEND_CPU_CPU_H
#define PLAIT_BACKEND_CPU_CPU_H

#include "backend/backend.h"
#include "base/pool.h"

/* The back end's context. */
typedef struct plait_cpu {
    const plait_device_facts *facts;
    plait_pool *pool;
} plait_cpu;

/* plait_pool_run, in the strict floating-point mode. */
void plait_cpu_for_each(plait_cpu *cpu, int64_t count, void (*task)(void *context, int64_t index),
                        void *context);

/* The back end's kernel functions, in kernel.c. The first fills in the facts that concern
 * kernels. */
plait_status plait_cpu_describe_kernels(plait_device_facts *facts);
plait_status plait_cpu_compile(void *context, const plait_text *text, plait_text *binary);
plait_status plait_cpu_load(void *context, const plait_program *program, const plait_text *binary,
                            void **kernel);
void plait_cpu_unload(void *context, void *kernel);
plait_status plait_cpu_launch(void *context, void *queue, void *kernel, const plait_launch *launch);

#endif
