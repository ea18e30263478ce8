/* A live pipeline is a plan on an endless recording, whose latest frames are kept in a ring
 * buffer. */
#include <plait/live.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "pipeline/plan/plan.h"
#include "recording/fraction.h"
#include "recording/recording.h"
#include "recording/ring.h"

#include <inttypes.h>
#include <string.h>

enum {
    DEFAULT_CHUNK = 1024
};

struct plait_live {
    plait_plan *plan;
    plait_frame_ring ring; /* the latest input of the current segment */
    int64_t part;          /* the most input that makes one chunk */
    bool failed;
    plait_summary summary;
};

static plait_status read_ring(void *context, plait_range range, void *frames) {
    const plait_live *live = context;
    if (plait_frame_ring_read(&live->ring, range, frames) < range.stop)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "a stage needs samples %" PRId64 " to %" PRId64 ", which are not at hand",
                          range.start, range.stop);
    return PLAIT_OK;
}

static plait_status open_source(plait_live *live, const plait_description *input,
                                plait_recording **source) {
    plait_description *endless = NULL;
    plait_status status = plait_description_copy(input, &endless);
    if (status == PLAIT_OK) {
        endless->segment_count = 1;
        endless->segments[0].frames.stop = endless->frames = PLAIT_UNKNOWN_FRAMES;
        status = plait_recording_create_any(
            endless, PLAIT_READER(.read = read_ring, .context = live, .concurrent = true), source);
    }
    plait_description_release(endless);
    return status;
}

static plait_status check_causal(const plait_chain *chain) {
    if (chain->count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a live pipeline needs a stage");
    for (int i = 0; i < chain->count; i++) {
        const plait_stage_row *row = chain->entries[i].row;
        bool has_phase = false;
        for (int j = 0; j < PLAIT_MAX_PARAMETERS; j++)
            has_phase |= row->parameters[j] == &plait_phase_parameter;
        if (!plait_chain_is_causal_at(chain, i))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "%s needs later samples, so it cannot run live%s", row->stage.name,
                              has_phase ? ": see its phase=causal" : "");
    }
    return PLAIT_OK;
}

/* Creates the plan on the live source, checks that it is causal, and allocates the ring. `part` is
 * one chunk in input frames; the ring holds that in addition to all that the chain reads or
 * rewinds. */
static plait_status build(plait_live *live, const plait_pipeline *pipeline,
                          const plait_description *input, const plait_plan_options *options) {
    plait_recording *source = NULL;
    PLAIT_TRY(open_source(live, input, &source));
    plait_status status = plait_plan_create(pipeline, source, options, &live->plan);
    plait_recording_release(source);
    PLAIT_TRY(status);
    const plait_chain *chain = &live->plan->chain;
    PLAIT_TRY(check_causal(chain));

    plait_demand demand = plait_chain_demand(chain, 0, live->plan->engine.chunk);
    live->part = plait_max(
        plait_scale_down(live->plan->engine.chunk,
                         (plait_fraction){chain->ratio.denominator, chain->ratio.numerator}),
        1);
    live->ring.window = demand.frames + demand.rewind + live->part;
    live->ring.frame_bytes = (int64_t)plait_description_frame_bytes(input);
    PLAIT_TRY(plait_frame_ring_allocate(&live->ring));
    /* Touch every page now, so that the first pushes do not stall on page faults. */
    memset(live->ring.held, 0, (size_t)(live->ring.window * live->ring.frame_bytes));
    return PLAIT_OK;
}

/* Runs one chunk of silence, so that tables are built and the device is warmed up before the first
 * real push. */
static plait_status warm_up(plait_live *live) {
    int64_t count = plait_live_count(live, live->part);
    void *output = plait_allocate((size_t)count, plait_description_frame_bytes(live->plan->output));
    live->ring.front = live->part;
    plait_status status =
        output ? plait_plan_read(live->plan, (plait_range){0, count}, output) : PLAIT_ERROR_MEMORY;
    plait_free(output);
    plait_live_restart(live);
    return status;
}

plait_status plait_live_create(const plait_pipeline *pipeline, const plait_description *input,
                               const plait_plan_options *options, plait_live **live) {
    if (live)
        *live = NULL;
    if (!pipeline || !input || !live)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_live_create was given NULL");
    plait_plan_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    chosen.size = sizeof chosen;
    chosen.chunk = chosen.chunk ? chosen.chunk : DEFAULT_CHUNK;
    chosen.observer.progress = NULL;
    plait_live *made = plait_allocate(1, sizeof *made);
    plait_status status = made ? build(made, pipeline, input, &chosen) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = warm_up(made);
    if (status == PLAIT_OK)
        *live = made;
    else
        plait_live_release(made);
    return status;
}

void plait_live_release(plait_live *live) {
    if (!live)
        return;
    plait_plan_release(live->plan);
    plait_free(live->ring.held);
    plait_free(live);
}

const plait_description *plait_live_describe(const plait_live *live) {
    return live->plan->output;
}

const plait_summary *plait_live_summary(const plait_live *live) {
    return &live->summary;
}

int64_t plait_live_count(const plait_live *live, int64_t frames) {
    const plait_chain *chain = &live->plan->chain;
    int64_t stop = live->ring.front + plait_clamp(frames, 0, PLAIT_ENDLESS_FRAMES);
    return plait_chain_length(chain, chain->count, stop) - live->summary.frames;
}

void plait_live_restart(plait_live *live) {
    live->ring.front = 0;
    live->failed = false;
    live->summary =
        (plait_summary){.device = live->plan->summary.device, .stored = live->plan->output};
    live->plan->engine.segment = NULL;
}

/* Computes all that the frames so far allow, a chunk at a time, and moves `*output` past it. */
static plait_status compute_available(plait_live *live, char **output) {
    plait_plan *plan = live->plan;
    for (int64_t count; (count = plait_min(plait_live_count(live, 0), plan->engine.chunk)) > 0;) {
        int64_t done = live->summary.frames;
        PLAIT_TRY(plait_plan_read(plan, (plait_range){done, done + count}, *output));
        *output += count * (int64_t)plait_description_frame_bytes(plan->output);
        live->summary.frames += count;
        live->summary.clipped += plan->summary.clipped;
        live->summary.seconds += plan->summary.seconds;
    }
    return PLAIT_OK;
}

plait_status plait_live_push(plait_live *live, const void *input, int64_t frames, void *output) {
    if (!live || (frames > 0 && !input) || (!output && plait_live_count(live, frames) > 0))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_live_push was given NULL");
    if (live->failed)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "an earlier push failed: restart first");
    if (frames < 0 || frames > PLAIT_ENDLESS_FRAMES - live->ring.front)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%" PRId64 " frames cannot be pushed", frames);
    char *next = output;
    live->failed = true;
    for (int64_t taken = 0, count; taken < frames; taken += count) {
        count = plait_min(frames - taken, live->part);
        char *into = plait_frame_ring_locate(&live->ring, live->ring.front, &count);
        memcpy(into, (const char *)input + taken * live->ring.frame_bytes,
               (size_t)(count * live->ring.frame_bytes));
        live->ring.front += count;
        PLAIT_TRY(compute_available(live, &next));
    }
    live->failed = false;
    return PLAIT_OK;
}
