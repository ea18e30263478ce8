#include "progress.h"

#include "print.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define REDRAW_SECONDS 0.1

enum {
    LONGEST_BAR = 30,
    USUAL_COLUMNS = 80
};

static volatile sig_atomic_t caught_signal;

/* Notes the signal, and replaces standard input with /dev/null. A run that is blocked on reading it
 * then wakes up, and sees that it is cancelled. */
static void catch_signal(int number) {
    int cause = errno;
    caught_signal = number;
    int nothing = open("/dev/null", O_RDONLY);
    if (nothing > STDIN_FILENO) {
        dup2(nothing, STDIN_FILENO);
        close(nothing);
    }
    errno = cause;
}

double steady_seconds(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static int terminal_columns(void) {
    struct winsize size;
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col
                                                                       : USUAL_COLUMNS;
}

/* Redraws the progress line in place, with the time left extrapolated from the rate so far. A pipe
 * has no total, so it shows only the bytes done; a narrow terminal gets no bar. */
static void draw(progress *self, const plait_progress *state) {
    double share = (double)state->done / (double)state->total, seconds = self->drawn - self->begun;
    char bar[LONGEST_BAR + 1] = {0}, figures[96] = "", line[256];
    char speed[48] = "";
    if (self->frame_bytes > 0)
        snprintf(speed, sizeof speed, "%s/s, ",
                 say_bytes((double)state->done * self->frame_bytes / seconds).text);
    if (state->done > 0 && state->total < INT64_MAX)
        snprintf(figures, sizeof figures, "  %s%s left", speed,
                 say_duration((double)(int64_t)(seconds * (1 - share) / share) + 1).text);
    memset(bar, '-', LONGEST_BAR);
    memset(bar, '#', (size_t)(share * LONGEST_BAR));
    int columns = terminal_columns();
    if (state->total == INT64_MAX) /* a pipe */
        snprintf(line, sizeof line, "%s: %s", state->activity,
                 say_bytes((double)state->done * self->frame_bytes).text);
    else if (columns >= USUAL_COLUMNS)
        snprintf(line, sizeof line, "%s [%s] %3d%%%s", state->activity, bar, (int)(100 * share),
                 figures);
    else
        snprintf(line, sizeof line, "%3d%%%s", (int)(100 * share), figures);
    fprintf(stderr, "\r%.*s\033[K", columns - 1, line);
    self->visible = true;
}

static bool on_progress(void *context, const plait_progress *state) {
    progress *self = context;
    double time = steady_seconds();
    if (self->enabled && time - self->drawn >= REDRAW_SECONDS) {
        self->drawn = time;
        draw(self, state);
    }
    if (state->done == state->total)
        self->begun = time;
    return !caught_signal;
}

/* The warnings printed so far, for --json. The list is NULL if memory ran out. */
static json_t *warnings;
static bool warned;

static void on_warning(void *context, const char *text) {
    message warning = with_flags(text);
    progress_erase(context);
    fprintf(stderr, "plait: warning: %s\n", warning.text);
    warnings = append_json(warned ? warnings : json_array(), json_string(warning.text));
    warned = true;
}

json_t *add_warnings(json_t *object) {
    return set_json(object, "warnings", warned ? json_incref(warnings) : json_array());
}

plait_observer progress_observer(progress *self) {
    return (plait_observer){.progress = on_progress, .warning = on_warning, .context = self};
}

void progress_start(progress *self, bool wanted, double frame_bytes) {
    const char *terminal = getenv("TERM");
    bool capable = isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0);
    *self = (progress){
        .enabled = wanted && capable, .frame_bytes = frame_bytes, .begun = steady_seconds()};
    self->drawn = self->begun;
    signal(SIGXFSZ, SIG_IGN); /* a limit on file size is then an ordinary failed write */
}

void progress_catch_signals(void) {
    /* Catch each signal once, so that a second one kills. Leave alone one that is ignored
     * (nohup). */
    const int stopping[] = {SIGINT, SIGTERM, SIGHUP};
    struct sigaction catching = {.sa_handler = catch_signal,
                                 .sa_flags = (int)(SA_RESTART | SA_RESETHAND)};
    for (size_t i = 0; i < sizeof stopping / sizeof *stopping; i++) {
        struct sigaction before;
        if (sigaction(stopping[i], NULL, &before) == 0 && before.sa_handler != SIG_IGN)
            sigaction(stopping[i], &catching, NULL);
    }
}

void progress_erase(progress *self) {
    if (self->visible)
        fputs("\r\033[K", stderr);
    self->visible = false;
}

void progress_pass_on_signal(void) {
    if (caught_signal)
        raise(caught_signal);
}
