#include "pipeline/write/share.h"

#include "base/error.h"
#include "base/integer.h"
#include "pipeline/engine/piped.h"
#include "pipeline/write/spool.h"
#include "recording/description.h"
#include "recording/observer.h"

enum {
    BATCH_CHUNKS = 8, /* reading and writing overlap the work only within a turn */
    PLAIN_CHUNK_BYTES = 4 << 20
};

typedef struct rota {
    const plait_turn *turns;
    int count;
    plait_summary totals[PLAIT_MAX_OUTPUTS];
    plait_spool spool; /* unless the input is a pipe */
    plait_recording *source;
} rota;

static plait_demand find_demand(const plait_plan *plan, int64_t frame_bytes) {
    if (plan->pipe)
        return plan->demand;
    if (plan->chain.count > 0)
        return plait_chain_demand(&plan->chain, 0, plan->engine.chunk);
    int64_t usual = plait_divide_up(PLAIN_CHUNK_BYTES, frame_bytes);
    return (plait_demand){.chunk = plan->options.chunk > 0 ? plait_min(plan->options.chunk, usual)
                                                           : usual};
}

static plait_demand merge(plait_demand one, plait_demand other) {
    return (plait_demand){.chunk = plait_max(one.chunk, other.chunk),
                          .frames = plait_max(one.frames, other.frames),
                          .behind = plait_max(one.behind, other.behind),
                          .ahead = plait_max(one.ahead, other.ahead),
                          .head = plait_max(one.head, other.head)};
}

/* A batch, a pass's length on either side of it, and the way ahead. */
static int64_t count_frames(const plait_share_holding *sharing) {
    return sharing->batch + 2 * sharing->demand.frames + sharing->demand.ahead;
}

plait_share_holding plait_share_measure(const plait_turn *turns, int count, int64_t memory) {
    const plait_description *input = plait_recording_describe(turns->plan->input);
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(input);
    plait_share_holding sharing = {.demand.chunk = 1, .holds_halos = true};
    for (int i = 0; i < count; i++)
        sharing.demand = merge(sharing.demand, find_demand(turns[i].plan, frame_bytes));
    if (turns->plan->pipe) {
        /* At a lower rate, a batch ends up to one output frame late, which is less than a pass. */
        sharing.demand.ahead += sharing.demand.frames;
        sharing.batch = PLAIT_PIPE_BATCH_CHUNKS * sharing.demand.chunk;
        sharing.bytes = plait_piped_bytes(turns->plan->pipe, sharing.demand);
        return sharing;
    }

    int64_t most = plait_max((memory > 0 ? memory : PLAIT_PIPE_MEMORY) / frame_bytes, 1);
    sharing.batch = sharing.demand.chunk;
    sharing.holds_halos = plait_min(count_frames(&sharing), input->frames) <= most;
    sharing.demand.ahead = sharing.holds_halos ? sharing.demand.ahead : 0;
    int64_t chunks = 1 + (most - count_frames(&sharing)) / sharing.demand.chunk;
    sharing.batch *= plait_clamp(chunks, 1, BATCH_CHUNKS);
    sharing.bytes = plait_min(plait_min(count_frames(&sharing), input->frames), most) * frame_bytes;
    return sharing;
}

/* Runs a plan from where it has got to, up to `stop` in its output. */
static plait_status take_turn(rota *self, int index, int64_t stop, bool silent) {
    const plait_turn *turn = &self->turns[index];
    plait_summary *total = &self->totals[index];
    plait_job job = {.source = self->source,
                     .silent = silent,
                     .sink = turn->sink,
                     .context = turn->context,
                     .tally = turn->tally};
    int64_t start =
        turn->range.start + total->frames; /* a resumed one may be ahead of the others */
    PLAIT_TRY(plait_plan_run(turn->plan, (plait_range){start, plait_max(start, stop)}, job));
    plait_summary *latest = &turn->plan->summary;
    *total = (plait_summary){latest->device, total->frames + latest->frames,
                             .clipped = total->clipped + latest->clipped};
    *latest = *total;
    return PLAIT_OK;
}

/* Where a plan's turn ends, if the batch ends at `stop`. The last batch takes all that is left of
 * the range, and it is for the plan to refuse one that a pipe of that `length` does not have. */
static int64_t end_turn(const rota *self, int index, int64_t stop, int64_t length) {
    const plait_turn *turn = &self->turns[index];
    const plait_chain *chain = &turn->plan->chain;
    plait_range mapped = turn->range;
    if (stop < length)
        plait_plan_map_range(turn->plan, (plait_range){0, stop}, &mapped);
    else if (turn->range.stop == PLAIT_UNKNOWN_FRAMES && self->totals[index].frames > 0)
        mapped.stop = plait_chain_length(chain, chain->count, length);
    return mapped.stop;
}

static plait_status run_batches(rota *self, plait_range input, const plait_share_holding *sharing) {
    const plait_plan *first = self->turns->plan;
    plait_observer observer = first->options.observer;
    plait_progress progress = {
        "running", 0, input.stop == PLAIT_UNKNOWN_FRAMES ? input.stop : input.stop - input.start};
    int64_t stop = input.start, length = input.stop;
    while (stop < length) {
        int64_t piped = PLAIT_UNKNOWN_FRAMES;
        stop = plait_min(plait_round_down(stop, sharing->batch) + sharing->batch, input.stop);
        if (first->pipe)
            PLAIT_TRY(plait_pipe_advance(first->pipe, stop, observer, &piped));
        length = plait_min(length, piped);
        self->spool.horizon = stop + sharing->demand.frames + sharing->demand.ahead;
        for (int i = 0; i < self->count; i++)
            PLAIT_TRY(take_turn(self, i, end_turn(self, i, stop, length), true));
        progress.done = plait_min(stop, length) - input.start;
        PLAIT_TRY(plait_observer_report(observer, progress));
    }
    return PLAIT_OK;
}

static plait_status share(rota *self, plait_range input, int64_t memory) {
    plait_share_holding sharing = plait_share_measure(self->turns, self->count, memory);
    plait_pipe *pipe = self->turns->plan->pipe;
    if (pipe) {
        PLAIT_TRY(plait_piped_reserve(pipe, sharing.demand));
    } else {
        PLAIT_TRY(plait_spool_start(&self->spool, self->source,
                                    plait_max(input.start - sharing.demand.frames, 0),
                                    sharing.bytes));
        self->source = self->spool.view;
    }
    /* An empty turn fits the stages, and shows that. */
    for (int i = 0; i < self->count; i++)
        PLAIT_TRY(take_turn(self, i, self->turns[i].range.start, false));
    return run_batches(self, input, &sharing);
}

plait_status plait_share_run(const plait_turn *turns, int count, plait_recording *source,
                             plait_range input, int64_t memory) {
    rota self = {turns, count, .source = source};
    plait_status status =
        count == 1 ? take_turn(&self, 0, turns->range.stop, false) : share(&self, input, memory);
    plait_spool_release(&self.spool);
    return status;
}
