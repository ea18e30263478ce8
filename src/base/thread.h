/* Threads and what they wait on. */
#ifndef PLAIT_BASE_THREAD_H
#define PLAIT_BASE_THREAD_H

#include <plait/status.h>

#include <pthread.h>

/* A lock, and the one condition that its holders wait on. */
typedef struct plait_monitor {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
} plait_monitor;

#define PLAIT_MONITOR_INIT                                                                         \
    { PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER }

void plait_monitor_init(plait_monitor *monitor);
void plait_monitor_destroy(plait_monitor *monitor);
void plait_monitor_enter(plait_monitor *monitor);
void plait_monitor_leave(plait_monitor *monitor);

/* Unlocks, sleeps until it is notified (or spuriously), and locks again. */
void plait_monitor_wait(plait_monitor *monitor);

/* plait_monitor_wait that also wakes when plait_clock_seconds reaches `deadline`, which may be
 * infinite. */
void plait_monitor_wait_until(plait_monitor *monitor, double deadline);

/* Wakes every waiter. */
void plait_monitor_notify(plait_monitor *monitor);

/* All zero is a thread that was never started. It must not move while it runs. */
typedef struct plait_thread {
    pthread_t handle;
    void (*run)(void *context);
    void *context;
    bool started, pinned;
} plait_thread;

/* Starts a thread, which holds a pin (plait/pin.h) if the caller does. It blocks asynchronous
 * signals, so that they go to the program's own threads. */
plait_status plait_thread_start(plait_thread *thread, void (*run)(void *context), void *context);

/* For a thread that does the work of others: makes it hold one pin, or none. */
void plait_thread_set_pinned(bool pinned);

/* Does nothing to a thread that is not running. */
void plait_thread_join(plait_thread *thread);

bool plait_thread_is_current(const plait_thread *thread);

/* Lets a running thread end without being joined. Its struct may then be freed. */
void plait_thread_detach(plait_thread *thread);

/* Has `repair` called in the child of every later fork, which has only the thread that forked. */
void plait_after_fork(void (*repair)(void));

/* Has `enter` called before every later fork, and `leave` after it in both processes. */
void plait_around_fork(void (*enter)(void), void (*leave)(void));

/* Marks a function that runs when the library is loaded. */
#define PLAIT_AT_LOAD __attribute__((constructor))

/* Seconds on a clock that never goes back. */
double plait_clock_seconds(void);

#endif
