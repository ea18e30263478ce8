/* Passing failures on: up the stack, and from one thread to another. */
#ifndef PLAIT_BASE_ERROR_H
#define PLAIT_BASE_ERROR_H

#include <plait/status.h>

enum {
    PLAIT_MESSAGE_BYTES = 1024
};

/* Returns a failure to the caller. For use only where there is nothing to clean up. */
#define PLAIT_TRY(call)                                                                            \
    do {                                                                                           \
        plait_status tried = (call);                                                               \
        if (tried != PLAIT_OK)                                                                     \
            return tried;                                                                          \
    } while (0)

/* plait_fail, in a form from which compilers and analysers can see the status that comes back. */
#define PLAIT_FAIL(status, ...) (plait_fail(status, __VA_ARGS__), (plait_status)(status))

/* Fails with "FUNCTION was given NULL" unless `present`. For the start of public functions. */
#define PLAIT_REQUIRE(present)                                                                     \
    do {                                                                                           \
        if (!(present))                                                                            \
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s was given NULL", __func__);                \
    } while (0)

/* Fails with "cannot ACTION 'PATH': " and the system's message for the errno `number`. */
plait_status plait_fail_system(int number, const char *action, const char *path);

/* Whether an errno describes the path (it is missing, say), rather than an I/O failure. */
bool plait_error_is_about_path(int number);

/* A failure that is kept for later or for another thread. All zero means none. */
typedef struct plait_error {
    plait_status status;
    char message[PLAIT_MESSAGE_BYTES];
} plait_error;

/* Keeps `status` with this thread's message, unless it is PLAIT_OK or a failure is already kept. */
void plait_error_keep(plait_error *error, plait_status status);

/* Keeps this thread's message, for raising again after a clean-up that may overwrite it. */
plait_error plait_error_save(void);

/* Returns the kept status, and makes the kept message this thread's. */
plait_status plait_error_raise(const plait_error *error);

#endif
