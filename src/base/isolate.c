#include "base/isolate.h"

#include "base/error.h"
#include "base/integer.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* The child's result. It lies in shared memory, since a program that ignores SIGCHLD gets no exit
 * status. */
typedef struct result {
    plait_error error;
    volatile sig_atomic_t survived;
} result;

static result *child_result;

/* Ends the child normally. _exit leaves the program's exit handlers and buffers to the parent. */
static _Noreturn void exit_child(int signal_number) {
    (void)signal_number;
    child_result->survived = true;
    _exit(0);
}

static struct itimerval once_after(double seconds) {
    time_t whole = (time_t)seconds;
    return (struct itimerval){.it_value = {whole, (suseconds_t)((seconds - (double)whole) * 1e6)}};
}

/* Keeps a crash of the child quiet: none of the program's signal handlers, no core dump and no
 * output on stderr. */
static void isolate(void) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < PLAIT_COUNT(fatal); i++) {
        signal(fatal[i], SIG_DFL);
        sigdelset(&blocked, fatal[i]);
    }
    signal(SIGALRM, exit_child);
    sigdelset(&blocked, SIGALRM);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

static _Noreturn void run_in_child(plait_isolated_task task, result *shared) {
    child_result = shared;
    isolate();
    struct itimerval work = once_after(task.work_seconds), wall = once_after(task.wait_seconds);
    setitimer(ITIMER_PROF, &work, NULL);
    setitimer(ITIMER_REAL, &wall, NULL);
    plait_error_keep(&shared->error, task.run(task.context));
    exit_child(0);
}

plait_status plait_run_isolated(plait_isolated_task task) {
    result *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return PLAIT_OK;
    pid_t child = fork();
    if (child == 0)
        run_in_child(task, shared);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    plait_status status = child < 0 || shared->survived
                              ? plait_error_raise(&shared->error)
                              : PLAIT_FAIL(PLAIT_ERROR_DATA, "%s", task.failure);
    munmap(shared, sizeof *shared);
    return status;
}
