/* Running a task in a forked child, to contain a library that can crash or hang on bad input. */
#ifndef PLAIT_BASE_ISOLATE_H
#define PLAIT_BASE_ISOLATE_H

#include <plait/status.h>

typedef struct plait_isolated_task {
    plait_status (*run)(void *context); /* runs on the child's only thread; stderr is discarded */
    void *context;
    double work_seconds; /* CPU time after which the task counts as an endless loop */
    double wait_seconds; /* wall-clock time after which the run is abandoned */
    const char *failure; /* the error message for a crash or an endless loop */
} plait_isolated_task;

/* Returns the task's status and message, or PLAIT_ERROR_DATA for a crash or an endless loop. The
 * task has no other effect on this process. A run that times out by the wall clock, or cannot fork,
 * has found nothing wrong and returns PLAIT_OK. */
plait_status plait_run_isolated(plait_isolated_task task);

#endif
