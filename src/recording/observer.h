/* Calling an observer whose callbacks may be absent, and keeping the warnings that it gets. */
#ifndef PLAIT_RECORDING_OBSERVER_H
#define PLAIT_RECORDING_OBSERVER_H

#include "base/text.h"

#include <plait/observer.h>
#include <plait/status.h>

void plait_observer_warn(plait_observer observer, const char *format, ...) PLAIT_PRINTF(2, 3);

/* PLAIT_ERROR_CANCELLED if the observer asks to stop. */
plait_status plait_observer_report(plait_observer observer, plait_progress progress);

/* An observer that keeps warnings for a record or a report, and forwards every call to `next`. A
 * zeroed one is empty. */
typedef struct plait_warning_log {
    plait_text lines; /* one warning on each line */
    plait_observer next;
} plait_warning_log;

/* The observer to use in place of `next`. The log must not move while that is in use. */
plait_observer plait_warning_log_attach(plait_warning_log *log, plait_observer next);

/* Appends a message as a line, unless it is there already. Folders are stripped from quoted
 * paths. */
void plait_warnings_add(plait_text *lines, const char *message);
void plait_warnings_merge(plait_text *lines, const plait_text *more);

#endif
