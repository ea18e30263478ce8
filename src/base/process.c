#include "base/process.h"

#include "base/error.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static int redirect(posix_spawn_file_actions_t *actions, int output) {
    int error = posix_spawn_file_actions_adddup2(actions, output, STDOUT_FILENO);
    if (error == 0)
        error = posix_spawn_file_actions_adddup2(actions, output, STDERR_FILENO);
    if (error == 0)
        error = posix_spawn_file_actions_addopen(actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    return error;
}

/* Returns an errno. The child takes signals even if this thread blocks them. */
static int start(const char *const *arguments, int output, pid_t *child) {
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    sigset_t none;
    sigemptyset(&none);
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = redirect(&actions, output);
    if (error == 0)
        error = posix_spawnp(child, arguments[0], &actions, &attributes, (char *const *)arguments,
                             environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* Returns an errno. */
static int read_to_end(int input, plait_text *output) {
    char bytes[4096];
    for (ssize_t count; (count = read(input, bytes, sizeof bytes)) != 0;) {
        if (count > 0)
            plait_text_append_bytes(output, bytes, (size_t)count);
        else if (errno != EINTR)
            return errno;
    }
    return 0;
}

/* A program that ignores SIGCHLD leaves no status to collect, which counts as 0. */
static int wait_for(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

plait_status plait_process_run(const char *const *arguments, plait_text *output, int *result) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return plait_fail_system(errno, "run", arguments[0]);
    pid_t child = 0;
    int error = start(arguments, ends[1], &child);
    close(ends[1]);
    bool started = error == 0;
    if (started)
        error = read_to_end(ends[0], output);
    close(ends[0]); /* before waiting, or a child blocked on a full pipe would never end */
    if (started)
        *result = wait_for(child);
    return error == 0 ? plait_text_status(output) : plait_fail_system(error, "run", arguments[0]);
}
