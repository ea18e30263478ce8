/* How a long call reports progress and warnings, and is cancelled. */
#ifndef PLAIT_OBSERVER_H
#define PLAIT_OBSERVER_H

#include <plait/export.h>

/* The library owns this struct and may append fields. */
typedef struct plait_progress {
    const char *activity; /* such as "fitting whiten" or "running" */
    int64_t done, total;  /* frames of this activity, so far and in all */
} plait_progress;

/* Either callback may be NULL. Both run on the thread that made the call. */
typedef struct plait_observer {
    /* Returns false to cancel: the call then fails with PLAIT_ERROR_CANCELLED. */
    bool (*progress)(void *context, const plait_progress *progress);
    /* Gets one line about something that did not stop the work. */
    void (*warning)(void *context, const char *message);
    void *context;
} plait_observer;

#endif
