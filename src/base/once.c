#include "base/once.h"

#include <unistd.h>

plait_status plait_once_run(plait_once *once, plait_status (*attempt)(void *context),
                            void *context) {
    long first = 0;
    bool ours =
        atomic_compare_exchange_strong(&once->process, &first, getpid()) || first == getpid();
    if (ours) {
        plait_monitor_enter(&once->monitor);
        if (!once->tried)
            plait_error_keep(&once->error, attempt(context));
        once->tried = true;
        plait_monitor_leave(&once->monitor);
    }
    if (once->tried && (ours || once->survives_fork || once->error.status != PLAIT_OK))
        return plait_error_raise(&once->error);
    return PLAIT_FAIL(PLAIT_ERROR_UNAVAILABLE,
                      "its driver was started before a fork, and does not survive one: start "
                      "this process afresh, or fork before opening or listing devices");
}
