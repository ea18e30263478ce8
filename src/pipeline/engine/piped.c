#include "pipeline/engine/piped.h"

#include "base/error.h"
#include "base/integer.h"
#include "recording/fraction.h"
#include "recording/observer.h"

#include <inttypes.h>

enum {
    PLAIN_BATCH_BYTES = 32 << 20
};

/* The frames that the pipe keeps. Each margin includes one pass's length, to allow for halos and
 * for rounding to blocks. */
typedef struct margins {
    int64_t head, behind, batch, ahead;
} margins;

static margins measure(plait_demand demand) {
    return (margins){.head = demand.head + demand.frames,
                     .behind = demand.behind + demand.frames,
                     .batch = PLAIT_PIPE_BATCH_CHUNKS * demand.chunk,
                     .ahead = demand.ahead + demand.frames};
}

plait_demand plait_piped_plain_demand(const plait_pipe *pipe, int64_t chunk, int64_t memory) {
    int64_t bytes = memory > 0 ? plait_min(memory, PLAIN_BATCH_BYTES) : PLAIN_BATCH_BYTES;
    int64_t most = plait_max(bytes / PLAIT_PIPE_BATCH_CHUNKS / plait_pipe_frame_bytes(pipe), 1);
    return (plait_demand){.chunk = chunk > 0 ? plait_min(chunk, most) : most};
}

int64_t plait_piped_bytes(const plait_pipe *pipe, plait_demand demand) {
    margins margin = measure(demand);
    return (margin.head + margin.behind + margin.batch + margin.ahead) *
           plait_pipe_frame_bytes(pipe);
}

plait_status plait_piped_reserve(plait_pipe *pipe, plait_demand demand) {
    margins margin = measure(demand);
    return plait_pipe_reserve(pipe, margin.head, margin.behind + margin.batch + margin.ahead);
}

/* Fails if the pipe ended before the required range did. The range and `length` count output
 * frames; the message counts the input's `frames`. */
static plait_status check_end(plait_range required, int64_t length, int64_t frames,
                              plait_fraction to_input) {
    bool started = required.start < length;
    if (started && (required.stop == PLAIT_UNKNOWN_FRAMES || required.stop <= length))
        return PLAIT_OK;
    int64_t lacking = plait_min(started ? required.stop : required.start, PLAIT_ENDLESS_FRAMES);
    return PLAIT_FAIL(PLAIT_ERROR_DATA,
                      "standard input ended after %" PRId64 " samples, before sample %" PRId64,
                      frames, plait_scale_down(lacking, to_input));
}

plait_status plait_piped_run(plait_pipe *pipe, const plait_chain *chain, plait_demand demand,
                             plait_job *job, plait_status (*run)(void *context, plait_job *batch),
                             void *context, int64_t *stop) {
    margins margin = measure(demand);
    plait_range all = *job->ranges, range = {all.start, all.start};
    plait_progress progress = {job->activity, 0,
                               all.stop == PLAIT_UNKNOWN_FRAMES ? all.stop : all.stop - all.start};
    if (all.start >= PLAIT_ENDLESS_FRAMES)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "sample %" PRId64 " is too late for a pipe",
                          all.start);
    plait_fraction to_input = {chain->ratio.denominator, chain->ratio.numerator};
    /* `range` and `step` count output frames. `needed` and `batch.length` count input frames. */
    int64_t step = plait_max(plait_scale_down(margin.batch, chain->ratio), 1);
    plait_job batch = *job;
    batch.ranges = &range;
    batch.observer.progress = NULL;
    for (*stop = plait_min(all.stop, PLAIT_ENDLESS_FRAMES); range.stop < *stop;) {
        range.start = range.stop;
        range.stop = plait_round_down(range.start, step) + step;
        int64_t needed = plait_scale_up(plait_min(range.stop, *stop), to_input) + margin.ahead;
        PLAIT_TRY(plait_pipe_advance(pipe, needed, job->observer, &batch.length));
        batch.length = plait_min(batch.length, PLAIT_ENDLESS_FRAMES);
        int64_t length = plait_chain_length(chain, chain->count, batch.length);
        if (batch.length < PLAIT_ENDLESS_FRAMES)
            PLAIT_TRY(
                check_end(job->required ? *job->required : all, length, batch.length, to_input));
        *stop = plait_min(*stop, length);
        range.stop = plait_min(range.stop, *stop);
        PLAIT_TRY(run(context, &batch));
        job->clipped = batch.clipped;
        progress.done = range.stop - all.start;
        PLAIT_TRY(plait_observer_report(job->observer, progress));
    }
    return PLAIT_OK;
}
