/* The environment, processors and memory that this process has. */
#ifndef PLAIT_BASE_MACHINE_H
#define PLAIT_BASE_MACHINE_H

#include <plait/device.h>

/* The value of an environment variable; NULL if it is unset or empty, or the program is setuid. */
const char *plait_environment(const char *name);

/* How many threads can run at once, given affinity and the cgroup's quota. At least 1. */
int plait_machine_threads(void);

/* 0 where the system does not say. */
uint64_t plait_machine_memory(void);

/* The processor's name for itself, or else its architecture. */
void plait_machine_name(char *name, size_t size);

/* False only if no GPU's kernel driver is running. It loads nothing. */
bool plait_machine_may_have_gpu(void);

/* The best instruction set that the processor has and PLAIT_ISA allows. */
plait_status plait_machine_isa(plait_isa *isa);

#endif
