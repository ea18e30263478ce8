/* Loops are handed out and finished through atomics alone; the locks serve only to sleep on. */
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
    MOST_SHARES = 32,
    CLAIMS_PER_SHARE = 64,
    PAUSES_PER_LOOK_AT_CLOCK = 32
};

/* About what it costs to fall asleep and be woken, which grows with the sleepers. */
static double choose_spin_seconds(int threads) {
    return threads > plait_machine_threads() ? 0 : 12.5e-6 * (double)plait_clamp(threads, 4, 16);
}

/* A count that only grows, and that threads can wait on. */
struct bell {
    _Alignas(64) atomic_uint rings;
    atomic_int sleepers;
    plait_monitor monitor;
};

/* Consecutive turns. Each thread starts on a share of its own, and then helps with the others. So
 * successive loops over the same data find it in that thread's cache, and threads seldom meet on a
 * counter or on a fresh page, which each of them would have the system clear. */
struct share {
    _Alignas(64) _Atomic int64_t next;
    int64_t stop;
};

struct loop {
    _Alignas(64) atomic_bool taken; /* by a caller */
    atomic_bool open;               /* to workers, who may then read the plain fields */
    atomic_int workers;
    int share_count;
    int64_t claim;
    void (*task)(void *context, int64_t index);
    void *context;
    plait_float_mode mode;
    bool pinned;
    struct share shares[MOST_SHARES];
};

struct plait_pool {
    struct loop loops[LOOPS_AT_ONCE];
    struct bell opened, left;
    atomic_bool closing;
    atomic_int started; /* workers, which take their numbers from it */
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

static void ring(struct bell *bell) {
    bell->rings++;
    if (bell->sleepers == 0)
        return;
    plait_monitor_enter(&bell->monitor);
    plait_monitor_leave(&bell->monitor);
    plait_monitor_notify(&bell->monitor);
}

static void await_ring(const plait_pool *pool, struct bell *bell, unsigned heard) {
    double deadline = plait_clock_seconds() + pool->spin_seconds;
    while (plait_clock_seconds() < deadline)
        for (int i = 0; i < PAUSES_PER_LOOK_AT_CLOCK; i++) {
            if (bell->rings != heard)
                return;
            pause_briefly();
        }
    plait_monitor_enter(&bell->monitor);
    bell->sleepers++;
    while (bell->rings == heard)
        plait_monitor_wait(&bell->monitor);
    bell->sleepers--;
    plait_monitor_leave(&bell->monitor);
}

static void take_turns(struct loop *loop, int thread) {
    int64_t claim = loop->claim;
    for (int i = 0; i < loop->share_count; i++) {
        struct share *share = &loop->shares[(thread + i) % loop->share_count];
        int64_t stop = share->stop;
        while (share->next < stop) {
            int64_t first = atomic_fetch_add(&share->next, claim);
            for (int64_t index = first; index < plait_min(first + claim, stop); index++)
                loop->task(loop->context, index);
        }
    }
}

static void help(plait_pool *pool, struct loop *loop, int thread) {
    loop->workers++;
    if (loop->open) { /* now the caller cannot leave without us */
        plait_float_mode_set(loop->mode);
        plait_thread_set_pinned(loop->pinned);
        take_turns(loop, thread);
    }
    if (--loop->workers == 0)
        ring(&pool->left);
}

static void work(void *context) {
    plait_pool *pool = context;
    int thread = ++pool->started;
    for (;;) {
        unsigned heard = pool->opened.rings;
        if (pool->closing)
            return;
        for (int i = 0; i < LOOPS_AT_ONCE; i++)
            if (pool->loops[i].open)
                help(pool, &pool->loops[i], thread);
        await_ring(pool, &pool->opened, heard);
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
        ring(&pool->opened);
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

static void share_out(struct loop *loop, int64_t count, int threads) {
    int64_t shares = plait_min(plait_min(threads, MOST_SHARES), count), first = 0;
    loop->share_count = (int)shares;
    loop->claim = plait_max(1, count / shares / CLAIMS_PER_SHARE);
    for (int64_t i = 0; i < shares; i++) {
        /* Opening the loop publishes it. */
        atomic_store_explicit(&loop->shares[i].next, first, memory_order_relaxed);
        first += count / shares + (i < count % shares);
        loop->shares[i].stop = first;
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
    share_out(loop, count, pool->worker_count + 1);
    loop->task = task;
    loop->context = context;
    loop->mode = plait_float_mode_get();
    loop->pinned = plait_pin_is_held();
    loop->open = true;
    ring(&pool->opened);
    take_turns(loop, 0);
    loop->open = false;
    for (unsigned heard = pool->left.rings; loop->workers > 0; heard = pool->left.rings)
        await_ring(pool, &pool->left, heard);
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
    attempt self = {task, context, PLAIT_MONITOR_INIT, .failed = count};
    if (pool)
        plait_pool_run(pool, count, try_task, &self);
    for (int64_t index = 0; !pool && index < count; index++)
        try_task(&self, index);
    plait_monitor_destroy(&self.monitor);
    return plait_error_raise(&self.error);
}
