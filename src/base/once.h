/* Initialising a driver or library once for each process, and remembering the result. */
#ifndef PLAIT_BASE_ONCE_H
#define PLAIT_BASE_ONCE_H

#include "base/error.h"
#include "base/thread.h"

#include <stdatomic.h>

typedef struct plait_once {
    plait_monitor monitor;
    bool survives_fork;  /* the library has no threads */
    atomic_long process; /* id of the process that made the attempt, or 0 */
    atomic_bool tried;
    plait_error error;
} plait_once;

#define PLAIT_ONCE_INIT                                                                            \
    { .monitor = PLAIT_MONITOR_INIT }

/* Calls `attempt` if no thread has yet, and returns its status and message every time. In a forked
 * child, the result is PLAIT_ERROR_UNAVAILABLE if the parent was still in the attempt, or if it had
 * succeeded and `survives_fork` is not set. */
plait_status plait_once_run(plait_once *once, plait_status (*attempt)(void *context),
                            void *context);

#endif
