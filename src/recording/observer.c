#include "recording/observer.h"

#include "base/error.h"
#include "base/number.h"
#include "base/text.h"

void plait_observer_warn(plait_observer observer, const char *format, ...) {
    if (!observer.warning)
        return;
    char message[PLAIT_MESSAGE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    plait_format_list(message, sizeof message, format, arguments);
    va_end(arguments);
    plait_make_printable(message);
    observer.warning(observer.context, message);
}

plait_status plait_observer_report(plait_observer observer, plait_progress progress) {
    if (observer.progress && !observer.progress(observer.context, &progress))
        return PLAIT_FAIL(PLAIT_ERROR_CANCELLED, "cancelled while %s", progress.activity);
    return PLAIT_OK;
}
