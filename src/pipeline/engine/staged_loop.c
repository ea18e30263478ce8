#include "pipeline/engine/staged_loop.h"

#include "base/error.h"
#include "base/thread.h"

enum {
    PLANNED,
    LOADED,
    LAUNCHED,
    RETIRED,
    STEP_COUNT
};

typedef struct loop_state {
    const plait_staged_loop *loop;
    plait_monitor monitor;    /* guards the rest */
    int64_t done[STEP_COUNT]; /* the pieces that each step has finished */
    bool all_planned;
    plait_error error;
} loop_state;

static bool is_finished(const loop_state *self, int step) {
    return self->error.status != PLAIT_OK ||
           (self->all_planned && self->done[step] == self->done[PLANNED]);
}

static int next_slot(const loop_state *self, int step) {
    return (int)(self->done[step] % self->loop->slots);
}

/* Runs the step on its next piece, or waits if the previous step has none ready. Called with the
 * monitor held; the work itself runs without it. */
static void advance(loop_state *self, int step, plait_loop_step *work) {
    if (self->done[step] == self->done[step - 1]) {
        plait_monitor_wait(&self->monitor);
        return;
    }
    int slot = next_slot(self, step);
    plait_monitor_leave(&self->monitor);
    plait_status status = work(self->loop->context, slot);
    plait_monitor_enter(&self->monitor);
    plait_error_keep(&self->error, status);
    self->done[step]++;
    plait_monitor_notify(&self->monitor);
}

static void run_step(loop_state *self, int step, plait_loop_step *work) {
    plait_monitor_enter(&self->monitor);
    while (!is_finished(self, step))
        advance(self, step, work);
    plait_monitor_leave(&self->monitor);
}

static void run_loader(void *context) {
    loop_state *self = context;
    run_step(self, LOADED, self->loop->load);
}

static void run_writer(void *context) {
    loop_state *self = context;
    run_step(self, RETIRED, self->loop->retire);
}

/* The calling thread's part: plans a piece whenever a slot is free, and otherwise launches one. */
static void plan_and_launch(loop_state *self) {
    const plait_staged_loop *loop = self->loop;
    while (!is_finished(self, LAUNCHED)) {
        if (self->all_planned || self->done[PLANNED] - self->done[RETIRED] == loop->slots) {
            advance(self, LAUNCHED, loop->launch);
            continue;
        }
        if (loop->plan(loop->context, next_slot(self, PLANNED)))
            self->done[PLANNED]++;
        else
            self->all_planned = true;
        plait_monitor_notify(&self->monitor);
    }
}

static plait_status run_serially(const plait_staged_loop *loop) {
    while (loop->plan(loop->context, 0)) {
        PLAIT_TRY(loop->load(loop->context, 0));
        PLAIT_TRY(loop->launch(loop->context, 0));
        PLAIT_TRY(loop->retire(loop->context, 0));
    }
    return PLAIT_OK;
}

plait_status plait_staged_loop_run(const plait_staged_loop *loop) {
    if (loop->slots == 1)
        return run_serially(loop);
    loop_state self = {.loop = loop};
    plait_thread loader = {0}, writer = {0};
    plait_monitor_init(&self.monitor);

    plait_monitor_enter(&self.monitor);
    plait_status status = plait_thread_start(&loader, run_loader, &self);
    if (status == PLAIT_OK)
        status = plait_thread_start(&writer, run_writer, &self);
    plait_error_keep(&self.error, status);
    plan_and_launch(&self);
    plait_monitor_leave(&self.monitor);

    plait_thread_join(&loader);
    plait_thread_join(&writer);
    plait_monitor_destroy(&self.monitor);
    return plait_error_raise(&self.error);
}
