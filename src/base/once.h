/* The start of a driver, which is tried once in the life of the process. */
#ifndef PLAIT_BASE_ONCE_H
#define PLAIT_BASE_ONCE_H

#include "base/error.h"
#include "base/thread.h"

#include <stdatomic.h>

typedef struct plait_once {
    plait_monitor monitor;
    bool survives_fork;  /* the library has no threads */
    atomic_long process; /* that tries; 0 until one does */
    atomic_bool tried;
    plait_error error;
} plait_once;

#define PLAIT_ONCE_INIT                                                                            \
    { .monitor = PLAIT_MONITOR_INIT }

/* Calls `attempt` if no thread has yet, and returns what it did, with its message. In the child
 * of a fork, the parent's success is PLAIT_ERROR_UNAVAILABLE unless it `survives_fork`, and so is
 * an attempt that it had not finished. */
plait_status plait_once_run(plait_once *once, plait_status (*attempt)(void *context),
                            void *context);

#endif
