/* Calling an observer whose callbacks may be absent. */
#ifndef PLAIT_RECORDING_OBSERVER_H
#define PLAIT_RECORDING_OBSERVER_H

#include <plait/observer.h>
#include <plait/status.h>

void plait_observer_warn(plait_observer observer, const char *format, ...) PLAIT_PRINTF(2, 3);

/* PLAIT_ERROR_CANCELLED if the observer asks to stop. */
plait_status plait_observer_report(plait_observer observer, plait_progress progress);

#endif
