#include "pipeline/fit.h"

#include <plait/pin.h>

#include "base/error.h"
#include "base/integer.h"

#include <stdio.h>

enum {
    WINDOWS = 32,
    WINDOW_FRAMES = 4096
};

/* Evenly spaced from the first frame to the last. They cover a short recording exactly. */
static int place_windows(int64_t frames, plait_range windows[WINDOWS]) {
    int count = (int)plait_min(WINDOWS, plait_divide_up(frames, WINDOW_FRAMES));
    int64_t spare = plait_max(frames - (int64_t)WINDOWS * WINDOW_FRAMES, 0), gaps = WINDOWS - 1;
    for (int64_t i = 0; i < count; i++) {
        int64_t start = i * (WINDOW_FRAMES + spare / gaps) + i * (spare % gaps) / gaps;
        windows[i] = (plait_range){start, plait_min(start + WINDOW_FRAMES, frames)};
    }
    return count;
}

static plait_status fit_each(plait_engine *engine, plait_observer observer) {
    plait_chain *chain = engine->chain;
    for (int i = 0; i < chain->count; i++) {
        plait_operator *each = chain->operators[i];
        if (!each->unfitted)
            continue;
        char activity[64];
        snprintf(activity, sizeof activity, "fitting %s", chain->entries[i].row->stage.name);
        plait_range windows[WINDOWS];
        plait_job job = {activity, observer, windows, place_windows(chain->output.frames, windows),
                         .fitting = &i};
        each->type->forget(each);
        PLAIT_TRY(plait_engine_run(engine, &job));
        PLAIT_TRY(plait_chain_fit(chain, i, engine->compute));
    }
    return PLAIT_OK;
}

/* Fitting is too brief to repay the tuning of its own odd shapes. */
plait_status plait_fit_chain(plait_engine *engine, plait_observer observer) {
    plait_pin_take();
    plait_status status = fit_each(engine, observer);
    plait_pin_drop();
    return status;
}
