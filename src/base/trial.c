#include "base/trial.h"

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

/* In memory that both processes share, since a program that ignores SIGCHLD gets no exit status. */
typedef struct verdict {
    plait_error error;
    volatile sig_atomic_t survived;
} verdict;

static verdict *childs_verdict;

/* The program's exit handlers and buffers are the parent's to run and flush. */
static _Noreturn void conclude(int signal_number) {
    (void)signal_number;
    childs_verdict->survived = true;
    _exit(0);
}

static struct itimerval once_after(double seconds) {
    time_t whole = (time_t)seconds;
    return (struct itimerval){.it_value = {whole, (suseconds_t)((seconds - (double)whole) * 1e6)}};
}

/* Leaves no handler of the program's, no core dump and no last words of the C library. */
static void isolate(void) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGPROF};
    sigset_t blocked;
    sigfillset(&blocked);
    for (size_t i = 0; i < PLAIT_COUNT(fatal); i++) {
        signal(fatal[i], SIG_DFL);
        sigdelset(&blocked, fatal[i]);
    }
    signal(SIGALRM, conclude);
    sigdelset(&blocked, SIGALRM);
    pthread_sigmask(SIG_SETMASK, &blocked, NULL);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    prctl(PR_SET_DUMPABLE, 0);
    dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

static _Noreturn void run_in_child(plait_trial trial, verdict *shared) {
    childs_verdict = shared;
    isolate();
    struct itimerval work = once_after(trial.work_seconds),
                     patience = once_after(trial.wait_seconds);
    setitimer(ITIMER_PROF, &work, NULL);
    setitimer(ITIMER_REAL, &patience, NULL);
    plait_error_keep(&shared->error, trial.task(trial.context));
    conclude(0);
}

plait_status plait_trial_run(plait_trial trial) {
    verdict *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return PLAIT_OK;
    pid_t child = fork();
    if (child == 0)
        run_in_child(trial, shared);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    plait_status status = child < 0 || shared->survived
                              ? plait_error_raise(&shared->error)
                              : PLAIT_FAIL(PLAIT_ERROR_DATA, "%s", trial.failure);
    munmap(shared, sizeof *shared);
    return status;
}
