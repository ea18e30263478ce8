/* Fitting the stages that depend on the data, such as whitening. */
#include "pipeline/engine/engine.h"

#include <plait/pin.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"

#include <stdio.h>

typedef struct fitting {
    plait_chain *chain;
    int index;
} fitting;

int plait_place_windows(plait_range range, int64_t most, int64_t length, plait_range *windows) {
    int64_t frames = range.stop - range.start, spare = plait_max(frames - most * length, 0);
    int64_t gaps = plait_max(most - 1, 1);
    int count = (int)plait_min(most, plait_divide_up(frames, length));
    for (int64_t i = 0; i < count; i++) {
        int64_t start = range.start + i * (length + spare / gaps) + i * (spare % gaps) / gaps;
        windows[i] = (plait_range){start, plait_min(start + length, range.stop)};
    }
    return count;
}

static plait_status observe(void *context, plait_stream *stream, plait_frames frames,
                            const plait_segment *segment) {
    (void)segment;
    const fitting *of = context;
    return plait_chain_observe(of->chain, of->index, stream, frames);
}

/* The depth in the chain of the signal that an operator is fitted to: its input, or the last
 * unfiltered signal before it. */
static int find_depth(const plait_chain *chain, int index) {
    const plait_operator *unfitted = chain->operators[index];
    if (unfitted->observes_unfiltered)
        while (&chain->operators[index]->input != plait_signal_unfiltered(&unfitted->input))
            index--;
    return index;
}

/* Runs one fitting pass for stage `index`: runs the chain as far as the signal that the stage
 * observes, feeds it windows of that signal, and fits it. The stage may have chosen its own
 * windows. */
static plait_status fit_one(plait_engine *engine, int index, plait_observer observer) {
    plait_chain *chain = engine->chain;
    plait_operator *unfitted = chain->operators[index];
    plait_range *windows = plait_allocate((size_t)unfitted->windows, sizeof *windows);
    if (!windows)
        return PLAIT_ERROR_MEMORY;
    int depth = find_depth(chain, index);
    int count =
        unfitted->chosen_windows
            ? (int)unfitted->windows
            : plait_place_windows((plait_range){0, plait_chain_signal(chain, depth)->frames},
                                  unfitted->windows, unfitted->window_frames, windows);
    char activity[64];
    snprintf(activity, sizeof activity, "fitting %s", chain->entries[index].row->stage.name);
    plait_job job = {.activity = activity,
                     .observer = observer,
                     .skipped = chain->count - depth,
                     .ranges = unfitted->chosen_windows ? unfitted->chosen_windows : windows,
                     .range_count = count,
                     .scanner = observe,
                     .context = &(fitting){chain, index}};
    unfitted->type->forget(unfitted);
    unfitted->observes_again = false;
    plait_status status = plait_engine_run(engine, &job);
    plait_free(windows);
    return status == PLAIT_OK ? plait_chain_fit(chain, index, engine->compute) : status;
}

static plait_status fit_each(plait_engine *engine, plait_observer observer) {
    for (int i = 0; i < engine->chain->count; i++)
        while (engine->chain->operators[i]->unfitted)
            PLAIT_TRY(fit_one(engine, i, observer));
    return PLAIT_OK;
}

/* Fitting is always pinned: it is too short for autotuning its unusual shapes to pay off. */
plait_status plait_fit_chain(plait_engine *engine, plait_observer observer) {
    plait_pin_take();
    plait_status status = fit_each(engine, observer);
    plait_pin_drop();
    return status;
}
