#include "base/error.h"
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static _Thread_local char message[PLAIT_MESSAGE_BYTES];

const char *plait_last_error(void) {
    return message;
}

plait_status plait_fail(plait_status status, const char *format, ...) {
    /* Format into a temporary, because the old message may be one of the arguments. */
    char line[PLAIT_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    plait_make_printable(line);
    memcpy(message, line, strlen(line) + 1);
    return status;
}
