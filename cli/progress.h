/* What a command shows on standard error while it works, and how a signal stops it. */
#ifndef PLAIT_CLI_PROGRESS_H
#define PLAIT_CLI_PROGRESS_H

#include <plait/observer.h>

#include <jansson.h>

/* The progress display. A zeroed one prints warnings, but no bar. */
typedef struct progress {
    bool enabled, visible;
    double frame_bytes;  /* 0 if unknown */
    double begun, drawn; /* when the activity began, and when the bar was last drawn */
} progress;

/* The time on a monotonic clock. */
double steady_seconds(void);

plait_observer progress_observer(progress *self);

/* Adds `warnings` to a JSON object: all that the command has shown so far. */
json_t *add_warnings(json_t *object);

/* The bar appears only if it is `wanted` and standard error is a terminal. */
void progress_start(progress *self, bool wanted, double frame_bytes);
void progress_erase(progress *self);

/* From here on, a signal to stop cancels the work, so that it can clean up. */
void progress_catch_signals(void);

/* If a signal cancelled the work, raises it again, so that the shell sees why the command ended. */
void progress_pass_on_signal(void);

#endif
