/* Trying a task in a fork of this process, for a library that can crash or loop on bad input. */
#ifndef PLAIT_BASE_TRIAL_H
#define PLAIT_BASE_TRIAL_H

#include <plait/status.h>

typedef struct plait_trial {
    plait_status (*task)(void *context); /* runs on the child's one thread, and cannot print */
    void *context;
    double work_seconds; /* of processor time, after which it is taken to be in a loop */
    double wait_seconds; /* by the clock, after which it is given up */
    const char *failure; /* the message for a crash or a loop */
} plait_trial;

/* Returns the task's status with its message, and PLAIT_ERROR_DATA for a crash or a loop. A trial
 * that is given up, or for which there is no process, has found nothing wrong: PLAIT_OK. */
plait_status plait_trial_run(plait_trial trial);

#endif
