#include "recording/observer.h"

#include "base/error.h"
#include "base/number.h"

#include <string.h>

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

static bool opens_quote(const char *message, size_t at) {
    return message[at] == '\'' && (at == 0 || strchr(" (", message[at - 1]));
}

/* Finds the file name in the quoted path that begins at `start`. A name may contain a quote, so the
 * path is taken to extend as far as possible before the next quoted path begins. */
static size_t find_name(const char *message, size_t start, size_t length) {
    size_t name = start, after_slash = start;
    for (size_t at = start; at < length && !opens_quote(message, at); at++) {
        if (message[at] == '/' && message[at + 1] != '\'')
            after_slash = at + 1;
        else if (message[at] == '\'')
            name = after_slash;
    }
    return name;
}

static void append_without_folders(plait_text *text, const char *message, size_t length) {
    for (size_t at = 0; at < length;) {
        plait_text_append_bytes(text, message + at, 1);
        at = opens_quote(message, at) ? find_name(message, at + 1, length) : at + 1;
    }
}

static bool has_line(const plait_text *lines, const char *line) {
    for (const char *at = plait_text_string(lines); *at; at = strchr(at, '\n') + 1)
        if (plait_starts_with(at, line))
            return true;
    return false;
}

static void add_line(plait_text *lines, const char *message, size_t length) {
    plait_text line = {0};
    append_without_folders(&line, message, length);
    plait_text_append(&line, "\n");
    lines->failed |= line.failed;
    if (!lines->failed && !has_line(lines, line.data))
        plait_text_append(lines, line.data);
    plait_text_release(&line);
}

void plait_warnings_add(plait_text *lines, const char *message) {
    add_line(lines, message, strlen(message));
}

void plait_warnings_merge(plait_text *lines, const plait_text *more) {
    lines->failed |= more->failed;
    for (const char *at = plait_text_string(more); *at; at = strchr(at, '\n') + 1)
        add_line(lines, at, strcspn(at, "\n"));
}

static void log_warning(void *context, const char *message) {
    plait_warning_log *log = context;
    plait_warnings_add(&log->lines, message);
    if (log->next.warning)
        log->next.warning(log->next.context, message);
}

static bool pass_progress(void *context, const plait_progress *progress) {
    const plait_warning_log *log = context;
    return log->next.progress(log->next.context, progress);
}

plait_observer plait_warning_log_attach(plait_warning_log *log, plait_observer next) {
    log->next = next;
    return (plait_observer){
        .progress = next.progress ? pass_progress : NULL, .warning = log_warning, .context = log};
}
