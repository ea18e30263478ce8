#include "base/thread.h"

#include <plait/pin.h>

#include "base/error.h"

#include <signal.h>
#include <time.h>

void plait_monitor_init(plait_monitor *monitor) {
    *monitor = (plait_monitor)PLAIT_MONITOR_INIT;
}

void plait_monitor_destroy(plait_monitor *monitor) {
    pthread_cond_destroy(&monitor->changed);
    pthread_mutex_destroy(&monitor->mutex);
}

void plait_monitor_enter(plait_monitor *monitor) {
    pthread_mutex_lock(&monitor->mutex);
}

void plait_monitor_leave(plait_monitor *monitor) {
    pthread_mutex_unlock(&monitor->mutex);
}

void plait_monitor_wait(plait_monitor *monitor) {
    pthread_cond_wait(&monitor->changed, &monitor->mutex);
}

void plait_monitor_wait_until(plait_monitor *monitor, double deadline) {
    deadline = deadline < INT32_MAX ? deadline : INT32_MAX;
    time_t seconds = (time_t)deadline;
    struct timespec end = {seconds, (long)((deadline - (double)seconds) * 999999999)};
    pthread_cond_clockwait(&monitor->changed, &monitor->mutex, CLOCK_MONOTONIC, &end);
}

void plait_monitor_notify(plait_monitor *monitor) {
    pthread_cond_broadcast(&monitor->changed);
}

void plait_thread_set_pinned(bool pinned) {
    while (plait_pin_is_held())
        plait_pin_drop();
    if (pinned)
        plait_pin_take();
}

static void *thread_main(void *argument) {
    plait_thread *thread = argument;
    plait_thread_set_pinned(thread->pinned);
    thread->run(thread->context);
    return NULL;
}

plait_status plait_thread_start(plait_thread *thread, void (*run)(void *context), void *context) {
    *thread = (plait_thread){.run = run, .context = context, .pinned = plait_pin_is_held()};
    sigset_t blocked, previous;
    sigfillset(&blocked);
    sigdelset(&blocked, SIGSEGV);
    sigdelset(&blocked, SIGBUS);
    sigdelset(&blocked, SIGFPE);
    sigdelset(&blocked, SIGILL);
    pthread_sigmask(SIG_SETMASK, &blocked, &previous);
    int number = pthread_create(&thread->handle, NULL, thread_main, thread);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (number != 0)
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY,
                          "cannot start a thread: the limit on threads or memory is reached");
    thread->started = true;
    return PLAIT_OK;
}

void plait_thread_join(plait_thread *thread) {
    if (thread->started)
        pthread_join(thread->handle, NULL);
    thread->started = false;
}

bool plait_thread_is_current(const plait_thread *thread) {
    return thread->started && pthread_equal(thread->handle, pthread_self());
}

void plait_thread_detach(plait_thread *thread) {
    pthread_detach(thread->handle);
    thread->started = false;
}

void plait_after_fork(void (*repair)(void)) {
    pthread_atfork(NULL, NULL, repair);
}

void plait_around_fork(void (*enter)(void), void (*leave)(void)) {
    pthread_atfork(enter, leave, leave);
}

double plait_clock_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
