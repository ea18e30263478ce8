#include "pipeline/engine/conveyor.h"

#include "base/error.h"
#include "base/thread.h"

enum {
    PLANNED,
    LOADED,
    LAUNCHED,
    RETIRED,
    STATIONS
};

typedef struct belt {
    const plait_conveyor *conveyor;
    plait_monitor monitor;    /* guards the rest */
    int64_t passed[STATIONS]; /* pieces that each station is done with */
    bool all_planned;
    plait_error error;
} belt;

static bool is_finished(const belt *self, int station) {
    return self->error.status != PLAIT_OK ||
           (self->all_planned && self->passed[station] == self->passed[PLANNED]);
}

static int next_slot(const belt *self, int station) {
    return (int)(self->passed[station] % self->conveyor->slots);
}

/* Takes the station's next piece, or waits for a change. Called within the monitor. */
static void advance(belt *self, int station, plait_station *work) {
    if (self->passed[station] == self->passed[station - 1]) {
        plait_monitor_wait(&self->monitor);
        return;
    }
    int slot = next_slot(self, station);
    plait_monitor_leave(&self->monitor);
    plait_status status = work(self->conveyor->context, slot);
    plait_monitor_enter(&self->monitor);
    plait_error_keep(&self->error, status);
    self->passed[station]++;
    plait_monitor_notify(&self->monitor);
}

static void serve(belt *self, int station, plait_station *work) {
    plait_monitor_enter(&self->monitor);
    while (!is_finished(self, station))
        advance(self, station, work);
    plait_monitor_leave(&self->monitor);
}

static void serve_loading(void *context) {
    belt *self = context;
    serve(self, LOADED, self->conveyor->load);
}

static void serve_retiring(void *context) {
    belt *self = context;
    serve(self, RETIRED, self->conveyor->retire);
}

static void plan_and_launch(belt *self) {
    const plait_conveyor *conveyor = self->conveyor;
    while (!is_finished(self, LAUNCHED)) {
        if (self->all_planned || self->passed[PLANNED] - self->passed[RETIRED] == conveyor->slots) {
            advance(self, LAUNCHED, conveyor->launch);
            continue;
        }
        if (conveyor->plan(conveyor->context, next_slot(self, PLANNED)))
            self->passed[PLANNED]++;
        else
            self->all_planned = true;
        plait_monitor_notify(&self->monitor);
    }
}

static plait_status run_in_turn(const plait_conveyor *conveyor) {
    while (conveyor->plan(conveyor->context, 0)) {
        PLAIT_TRY(conveyor->load(conveyor->context, 0));
        PLAIT_TRY(conveyor->launch(conveyor->context, 0));
        PLAIT_TRY(conveyor->retire(conveyor->context, 0));
    }
    return PLAIT_OK;
}

plait_status plait_conveyor_run(const plait_conveyor *conveyor) {
    if (conveyor->slots == 1)
        return run_in_turn(conveyor);
    belt self = {.conveyor = conveyor};
    plait_thread loader = {0}, retirer = {0};
    plait_monitor_init(&self.monitor);

    plait_monitor_enter(&self.monitor);
    plait_status status = plait_thread_start(&loader, serve_loading, &self);
    if (status == PLAIT_OK)
        status = plait_thread_start(&retirer, serve_retiring, &self);
    plait_error_keep(&self.error, status);
    plan_and_launch(&self);
    plait_monitor_leave(&self.monitor);

    plait_thread_join(&loader);
    plait_thread_join(&retirer);
    plait_monitor_destroy(&self.monitor);
    return plait_error_raise(&self.error);
}
