/* A work-stealing parallel for-loop. Loops are published and finished through atomics alone; the
 * locks are used only for sleeping. */
#include "base/pool.h"

#include <plait/pin.h>

#include "base/error.h"
#include "base/float_mode.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

enum {
    LOOPS_AT_ONCE = 8,
    MOST_RANGES = 32,
    BATCHES_PER_RANGE = 64,
    PAUSES_PER_CLOCK_READ = 32
};

/* How long a waiting thread spins before it sleeps: about the cost of sleeping and being woken,
 * which grows with the number of threads. With more threads than cores, none spins. */
static double choose_spin_seconds(int threads) {
    return threads > plait_machine_threads() ? 0 : 12.5e-6 * (double)plait_clamp(threads, 4, 16);
}

/* An event count: notify() increments it, and a thread waits for it to differ from a value that it
 * read earlier, so no notification is lost. */
struct event_count {
    _Alignas(64) atomic_uint count;
    atomic_int sleepers;
    plait_monitor monitor;
};

/* A range of consecutive iterations. Each thread starts on its own range, and then steals from the
 * others. So successive loops over the same data find it in that thread's cache, and threads seldom
 * contend for a counter or fault on the same new page. */
struct range {
    _Alignas(64) _Atomic int64_t next;
    int64_t stop;
};

struct loop {
    _Alignas(64) atomic_bool taken; /* a caller is using this entry */
    atomic_bool open;               /* workers may join, and may read the non-atomic fields */
    atomic_int workers;
    int range_count;
    int64_t batch;
    void (*task)(void *context, int64_t index);
    void *context;
    plait_float_mode mode;
    bool pinned;
    struct range ranges[MOST_RANGES];
};

struct plait_pool {
    struct loop loops[LOOPS_AT_ONCE];
    struct event_count opened, left;
    atomic_bool closing;
    atomic_int started; /* workers so far; gives each its number */
    double spin_seconds;
    pid_t process;
    int worker_count;
    plait_thread workers[];
};

static void pause_briefly(void) {
#if defined(__x86_64__)
    __builtin_ia32_pause();
#else
    __asm__ volatile("isb");
#endif
}

static void notify(struct event_count *event) {
    event->count++;
    if (event->sleepers == 0)
        return;
    plait_monitor_enter(&event->monitor);
    plait_monitor_leave(&event->monitor);
    plait_monitor_notify(&event->monitor);
}

/* Blocks until the event's count differs from `seen`: spins for `spin_seconds`, and then sleeps. It
 * counts itself a sleeper before its last check, so notify() cannot miss it. */
static void await_event(const plait_pool *pool, struct event_count *event, unsigned seen) {
    double deadline = plait_clock_seconds() + pool->spin_seconds;
    while (plait_clock_seconds() < deadline)
        for (int i = 0; i < PAUSES_PER_CLOCK_READ; i++) {
            if (event->count != seen)
                return;
            pause_briefly();
        }
    plait_monitor_enter(&event->monitor);
    event->sleepers++;
    while (event->count == seen)
        plait_monitor_wait(&event->monitor);
    event->sleepers--;
    plait_monitor_leave(&event->monitor);
}

/* Runs iterations of a loop until none is left, claiming a batch at a time from each range in turn,
 * starting with the thread's own. */
static void run_iterations(struct loop *loop, int thread) {
    int64_t batch = loop->batch;
    for (int i = 0; i < loop->range_count; i++) {
        struct range *range = &loop->ranges[(thread + i) % loop->range_count];
        int64_t stop = range->stop;
        while (range->next < stop) {
            int64_t first = atomic_fetch_add(&range->next, batch);
            for (int64_t index = first; index < plait_min(first + batch, stop); index++)
                loop->task(loop->context, index);
        }
    }
}

static void join_loop(plait_pool *pool, struct loop *loop, int thread) {
    loop->workers++;
    if (loop->open) { /* checked after joining, so the caller will wait for this thread */
        plait_float_mode_set(loop->mode);
        plait_thread_set_pinned(loop->pinned);
        run_iterations(loop, thread);
    }
    if (--loop->workers == 0)
        notify(&pool->left);
}

static void work(void *context) {
    plait_pool *pool = context;
    int thread = ++pool->started;
    for (;;) {
        unsigned seen = pool->opened.count;
        if (pool->closing)
            return;
        for (int i = 0; i < LOOPS_AT_ONCE; i++)
            if (pool->loops[i].open)
                join_loop(pool, &pool->loops[i], thread);
        await_event(pool, &pool->opened, seen);
    }
}

plait_status plait_pool_create(int threads, plait_pool **pool) {
    size_t bytes = sizeof **pool + (size_t)(threads - 1) * sizeof(plait_thread);
    plait_pool *made = *pool = plait_allocate_aligned(bytes);
    if (!made)
        return PLAIT_ERROR_MEMORY;
    memset(made, 0, bytes);
    plait_monitor_init(&made->opened.monitor);
    plait_monitor_init(&made->left.monitor);
    made->spin_seconds = choose_spin_seconds(threads);
    made->process = getpid();
    made->worker_count = threads - 1;
    plait_status status = PLAIT_OK;
    for (int i = 0; i < made->worker_count && status == PLAIT_OK; i++)
        status = plait_thread_start(&made->workers[i], work, made);
    if (status != PLAIT_OK) {
        plait_pool_release(made);
        *pool = NULL;
    }
    return status;
}

/* The child of a fork has none of the workers, and may have a lock that one of them held. */
static bool was_forked(const plait_pool *pool) {
    return pool->process != getpid();
}

void plait_pool_release(plait_pool *pool) {
    if (pool && !was_forked(pool)) {
        pool->closing = true;
        notify(&pool->opened);
        for (int i = 0; i < pool->worker_count; i++)
            plait_thread_join(&pool->workers[i]);
        plait_monitor_destroy(&pool->opened.monitor);
        plait_monitor_destroy(&pool->left.monitor);
    }
    plait_free(pool);
}

static struct loop *take_loop(plait_pool *pool) {
    for (int i = 0; i < LOOPS_AT_ONCE; i++)
        if (!atomic_exchange(&pool->loops[i].taken, true))
            return &pool->loops[i];
    return NULL;
}

static void partition(struct loop *loop, int64_t count, int threads) {
    int64_t ranges = plait_min(plait_min(threads, MOST_RANGES), count), first = 0;
    loop->range_count = (int)ranges;
    loop->batch = plait_max(1, count / ranges / BATCHES_PER_RANGE);
    for (int64_t i = 0; i < ranges; i++) {
        /* Relaxed is enough: setting `open` later publishes this store. */
        atomic_store_explicit(&loop->ranges[i].next, first, memory_order_relaxed);
        first += count / ranges + (i < count % ranges);
        loop->ranges[i].stop = first;
    }
}

void plait_pool_run(plait_pool *pool, int64_t count, void (*task)(void *context, int64_t index),
                    void *context) {
    struct loop *loop =
        count > 1 && pool->worker_count > 0 && !was_forked(pool) ? take_loop(pool) : NULL;
    if (!loop) {
        for (int64_t index = 0; index < count; index++)
            task(context, index);
        return;
    }
    partition(loop, count, pool->worker_count + 1);
    loop->task = task;
    loop->context = context;
    loop->mode = plait_float_mode_get();
    loop->pinned = plait_pin_is_held();
    loop->open = true;
    notify(&pool->opened);
    run_iterations(loop, 0);
    loop->open = false;
    for (unsigned seen = pool->left.count; loop->workers > 0; seen = pool->left.count)
        await_event(pool, &pool->left, seen);
    loop->taken = false;
}

typedef struct attempt {
    plait_status (*task)(void *context, int64_t index);
    void *context;
    plait_monitor monitor; /* guards the rest */
    int64_t failed;
    plait_error error;
} attempt;

static void try_task(void *context, int64_t index) {
    attempt *self = context;
    plait_status status = self->task(self->context, index);
    if (status == PLAIT_OK)
        return;
    plait_monitor_enter(&self->monitor);
    if (index < self->failed) {
        self->failed = index;
        self->error.status = PLAIT_OK;
        plait_error_keep(&self->error, status);
    }
    plait_monitor_leave(&self->monitor);
}

plait_status plait_pool_try(plait_pool *pool, int64_t count,
                            plait_status (*task)(void *context, int64_t index), void *context) {
    attempt self = {
        .task = task, .context = context, .monitor = PLAIT_MONITOR_INIT, .failed = count};
    if (pool)
        plait_pool_run(pool, count, try_task, &self);
    for (int64_t index = 0; !pool && index < count; index++)
        try_task(&self, index);
    plait_monitor_destroy(&self.monitor);
    return plait_error_raise(&self.error);
}
