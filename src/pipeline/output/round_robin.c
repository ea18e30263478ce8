#include "pipeline/output/round_robin.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "pipeline/engine/piped.h"
#include "recording/description.h"
#include "recording/observer.h"
#include "recording/recording.h"
#include "recording/ring.h"

enum {
    BATCH_CHUNKS = 8, /* I/O overlaps computation only within one job's batch */
    PLAIN_CHUNK_BYTES = 4 << 20
};

/* A ring buffer of the latest input frames, so that the jobs together read each frame once. The
 * jobs' own reads fill it. Frames that it has dropped, or that lie beyond `horizon`, are read from
 * the input, so its size affects only the speed. It must not move once it has started. */
typedef struct read_cache {
    plait_recording *view; /* the jobs read this in place of the input */
    plait_recording *input;
    int64_t first;   /* the input frame that the ring counts from */
    int64_t horizon; /* frames from here on are not cached yet; it advances with each batch */
    plait_frame_ring ring;
} read_cache;

static plait_status fill_cache(read_cache *cache, int64_t stop) {
    plait_frame_ring *ring = &cache->ring;
    while (cache->first + ring->front < stop) {
        int64_t start = cache->first + ring->front, count = stop - start;
        char *into = plait_frame_ring_locate(ring, ring->front, &count);
        PLAIT_TRY(plait_recording_read(cache->input, (plait_range){start, start + count}, into));
        ring->front += count;
    }
    return PLAIT_OK;
}

/* Copies the part of the range that the ring holds, and reads what lies on either side of it. */
static plait_status read_cached(void *context, plait_range range, void *frames) {
    read_cache *cache = context;
    const plait_frame_ring *ring = &cache->ring;
    if (range.start < cache->horizon)
        PLAIT_TRY(fill_cache(cache, plait_min(range.stop, cache->horizon)));
    int64_t first = cache->first, oldest = first + plait_max(ring->front - ring->window, 0);
    int64_t start = plait_clamp(oldest, range.start, range.stop);
    int64_t stop = plait_clamp(first + ring->front, start, range.stop);
    if (range.start < start)
        PLAIT_TRY(plait_recording_read(cache->input, (plait_range){range.start, start}, frames));
    plait_frame_ring_read(ring, (plait_range){start - first, stop - first},
                          (char *)frames + (start - range.start) * ring->frame_bytes);
    if (stop == range.stop)
        return PLAIT_OK;
    return plait_recording_read(cache->input, (plait_range){stop, range.stop},
                                (char *)frames + (stop - range.start) * ring->frame_bytes);
}

static plait_status start_cache(read_cache *cache, plait_recording *input, int64_t first,
                                int64_t bytes) {
    const plait_description *description = plait_recording_describe(input);
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(description);
    *cache = (read_cache){.input = input,
                          .first = first,
                          .ring = {.frame_bytes = frame_bytes,
                                   .window = bytes / frame_bytes,
                                   .held = plait_allocate_aligned((size_t)bytes)}};
    if (!cache->ring.held)
        return PLAIT_ERROR_MEMORY;
    return plait_recording_create(description, PLAIT_READER(.read = read_cached, .context = cache),
                                  &cache->view);
}

typedef struct round_robin {
    const plait_output_job *jobs;
    int count;
    plait_summary totals[PLAIT_MAX_OUTPUTS];
    read_cache cache; /* unused if the input is a pipe, which keeps its own frames */
    plait_recording *recording;
} round_robin;

static plait_demand find_demand(const plait_plan *plan, int64_t frame_bytes) {
    if (plan->pipe)
        return plan->demand;
    if (plan->chain.count > 0)
        return plait_chain_demand(&plan->chain, 0, plan->engine.chunk);
    int64_t chunk = plait_divide_up(PLAIN_CHUNK_BYTES, frame_bytes);
    return (plait_demand){.chunk = plan->options.chunk > 0 ? plait_min(plan->options.chunk, chunk)
                                                           : chunk};
}

static plait_demand max_demand(plait_demand one, plait_demand other) {
    return (plait_demand){.chunk = plait_max(one.chunk, other.chunk),
                          .frames = plait_max(one.frames, other.frames),
                          .behind = plait_max(one.behind, other.behind),
                          .ahead = plait_max(one.ahead, other.ahead),
                          .head = plait_max(one.head, other.head)};
}

/* The frames to cache: a batch, one pass's input on either side of it, and the look-ahead. */
static int64_t count_frames(const plait_input_cache_size *size) {
    return size->batch + 2 * size->demand.frames + size->demand.ahead;
}

plait_input_cache_size plait_round_robin_measure(const plait_output_job *jobs, int count,
                                                 int64_t memory) {
    const plait_description *input = plait_recording_describe(jobs->plan->input);
    int64_t frame_bytes = (int64_t)plait_description_frame_bytes(input);
    plait_input_cache_size size = {.demand.chunk = 1, .holds_halos = true};
    for (int i = 0; i < count; i++)
        size.demand = max_demand(size.demand, find_demand(jobs[i].plan, frame_bytes));
    if (jobs->plan->pipe) {
        /* At a lower rate, a batch ends up to one output frame late, which is less than a pass. */
        size.demand.ahead += size.demand.frames;
        size.batch = PLAIT_PIPE_BATCH_CHUNKS * size.demand.chunk;
        size.bytes = plait_piped_bytes(jobs->plan->pipe, size.demand);
        return size;
    }

    int64_t most = plait_max((memory > 0 ? memory : PLAIT_PIPE_MEMORY) / frame_bytes, 1);
    size.batch = size.demand.chunk;
    size.holds_halos = plait_min(count_frames(&size), input->frames) <= most;
    size.demand.ahead = size.holds_halos ? size.demand.ahead : 0;
    int64_t chunks = 1 + (most - count_frames(&size)) / size.demand.chunk;
    size.batch *= plait_clamp(chunks, 1, BATCH_CHUNKS);
    size.bytes = plait_min(plait_min(count_frames(&size), input->frames), most) * frame_bytes;
    return size;
}

/* Runs a job from where it last stopped up to frame `stop` of its output, and adds to its
 * summary. */
static plait_status advance_job(round_robin *self, int index, int64_t stop, bool silent) {
    const plait_output_job *job = &self->jobs[index];
    plait_summary *total = &self->totals[index];
    plait_job run = {.input_view = self->recording,
                     .silent = silent,
                     .sink = job->sink,
                     .context = job->context,
                     .clipped_counter = job->clipped_counter,
                     .edits = job->edits};
    /* A resumed job may already be beyond `stop`. It then runs an empty range. */
    int64_t start = job->range.start + total->frames;
    PLAIT_TRY(plait_plan_run(job->plan, (plait_range){start, plait_max(start, stop)}, run));
    plait_summary *latest = &job->plan->summary;
    *total = (plait_summary){.device = latest->device,
                             .frames = total->frames + latest->frames,
                             .clipped = total->clipped + latest->clipped,
                             .stored = latest->stored};
    *latest = *total;
    return PLAIT_OK;
}

/* The output frame at which a job stops, for a batch that ends at input frame `stop`. The last
 * batch takes the rest of the job's range; the plan reports the error if a pipe of `length` frames
 * is too short for it. */
static int64_t find_job_stop(const round_robin *self, int index, int64_t stop, int64_t length) {
    const plait_output_job *job = &self->jobs[index];
    const plait_chain *chain = &job->plan->chain;
    plait_range mapped = job->range;
    if (stop < length)
        plait_plan_map_range(job->plan, (plait_range){0, stop}, &mapped);
    else if (job->range.stop == PLAIT_UNKNOWN_FRAMES && self->totals[index].frames > 0)
        mapped.stop = plait_chain_length(chain, chain->count, length);
    return mapped.stop;
}

/* Advances every job over one batch of the input at a time, and reports their joint progress. A
 * pipe's length is PLAIT_UNKNOWN_FRAMES, the largest int64_t, until its end has been read. */
static plait_status run_batches(round_robin *self, plait_range input,
                                const plait_input_cache_size *size) {
    const plait_plan *first = self->jobs->plan;
    plait_observer observer = first->options.observer;
    plait_progress progress = {
        "running", 0, input.stop == PLAIT_UNKNOWN_FRAMES ? input.stop : input.stop - input.start};
    int64_t stop = input.start, length = input.stop;
    while (stop < length) {
        int64_t pipe_length = PLAIT_UNKNOWN_FRAMES;
        stop = plait_min(plait_round_down(stop, size->batch) + size->batch, input.stop);
        if (first->pipe)
            PLAIT_TRY(plait_pipe_advance(first->pipe, stop, observer, &pipe_length));
        length = plait_min(length, pipe_length);
        self->cache.horizon = stop + size->demand.frames + size->demand.ahead;
        for (int i = 0; i < self->count; i++)
            PLAIT_TRY(advance_job(self, i, find_job_stop(self, i, stop, length), true));
        progress.done = plait_min(stop, length) - input.start;
        PLAIT_TRY(plait_observer_report(observer, progress));
    }
    return PLAIT_OK;
}

/* Runs the jobs in batches on one shared read of the input: through a cache, or through the pipe's
 * own buffer. The cache starts before the range, since the stages need earlier frames. */
static plait_status run_shared(round_robin *self, plait_range input, int64_t memory) {
    plait_input_cache_size size = plait_round_robin_measure(self->jobs, self->count, memory);
    plait_pipe *pipe = self->jobs->plan->pipe;
    if (pipe) {
        PLAIT_TRY(plait_piped_reserve(pipe, size.demand));
    } else {
        PLAIT_TRY(start_cache(&self->cache, self->recording,
                              plait_max(input.start - size.demand.frames, 0), size.bytes));
        self->recording = self->cache.view;
    }
    /* Run each job on an empty range first: that fits its stages, and reports the fit's
     * progress. */
    for (int i = 0; i < self->count; i++)
        PLAIT_TRY(advance_job(self, i, self->jobs[i].range.start, false));
    return run_batches(self, input, &size);
}

plait_status plait_round_robin_run(const plait_output_job *jobs, int count,
                                   plait_recording *recording, plait_range input, int64_t memory) {
    round_robin self = {.jobs = jobs, .count = count, .recording = recording};
    plait_status status = count == 1 ? advance_job(&self, 0, jobs->range.stop, false)
                                     : run_shared(&self, input, memory);
    plait_recording_release(self.cache.view);
    plait_free(self.cache.ring.held);
    return status;
}
