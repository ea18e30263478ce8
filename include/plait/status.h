/* How calls fail.
 *
 * A call that can fail returns a status and leaves one line of text for the calling thread. On
 * failure it sets any handle that it would have returned to NULL. The library never aborts, exits,
 * prints or installs a signal handler. */
#ifndef PLAIT_STATUS_H
#define PLAIT_STATUS_H

#include <plait/export.h>

/* Later releases may bring other errors. */
typedef enum plait_status {
    PLAIT_OK = 0,
    PLAIT_ERROR_ARGUMENT = 1,    /* the request is wrong: a bad value, name or combination */
    PLAIT_ERROR_MEMORY = 2,      /* host or device memory ran out */
    PLAIT_ERROR_NOT_FOUND = 3,   /* no such file */
    PLAIT_ERROR_EXISTS = 4,      /* a file is in the way */
    PLAIT_ERROR_IO = 5,          /* the operating system refused or failed */
    PLAIT_ERROR_DATA = 6,        /* a file or a sample is damaged or makes no sense */
    PLAIT_ERROR_UNSUPPORTED = 7, /* valid, but beyond this build, format or device */
    PLAIT_ERROR_UNAVAILABLE = 8, /* no such device, or its driver or compiler is missing */
    PLAIT_ERROR_DEVICE = 9,      /* a driver reported a failure */
    PLAIT_ERROR_KERNEL = 10,     /* a kernel's source does not compile */
    PLAIT_ERROR_CANCELLED = 11,  /* a progress callback asked to stop, or a request was cancelled */
    PLAIT_ERROR_BUSY = 12,       /* a pool had nothing idle in the time allowed */
} plait_status;

/* The message of this thread's latest failure: one line of UTF-8 without control characters. It
 * stays valid until the thread's next failure, and is empty before the first.
 *
 * Errors and warnings name an option of a call as "option `force`", never as a command-line flag.
 * A front end may show those words in its own spelling, as the command does with "--force". */
PLAIT_API const char *plait_last_error(void);

/* Sets this thread's message and returns `status`, so that a callback can fail as the library
 * does. plait_last_error() may be among the arguments. */
PLAIT_API plait_status plait_fail(plait_status status, const char *format, ...) PLAIT_PRINTF(2, 3);

#endif
