#include "dsp/series/sosfilt.h"
#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <stdlib.h>

enum {
    ROUND_SAMPLES = 1 << 21, /* samples for each thread between progress reports */
    LEAST_ROUND_FRAMES = 1024,
    LEAST_LANES = 4, /* even for one channel, AVX2 is faster than the baseline */
    HUGE_PAGE_BYTES = 2 << 20
};

typedef struct filter {
    plait_series_call call;
    plait_sosfilt_job job;
    plait_progress progress;
    plait_speculation_result speculation; /* the result of this pass's latest speculative run */
} filter;

static bool is_time_major(const plait_series *series) {
    int rank = series->shape.rank;
    return rank > 1 && llabs(series->strides[rank - 2]) < llabs(series->strides[rank - 1]);
}

static plait_status check_sections(const double *sections, int count) {
    if (!sections || count < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a filter needs at least one section");
    for (int i = 0; i < count; i++, sections += PLAIT_SECTION_VALUES)
        if (sections[3] != 1)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a0 of section %d is %g: it must be 1", i,
                              sections[3]);
    return PLAIT_OK;
}

/* Leaves the filter at rest. The caller frees its states. */
static plait_status prepare(filter *self, const double *sections, int count) {
    plait_series_call *call = &self->call;
    PLAIT_TRY(check_sections(sections, count));
    PLAIT_TRY(plait_series_check_length(call, plait_series_length(&call->input)));
    plait_series_fit_lanes(call, plait_max(call->channels, LEAST_LANES));
    int64_t vectors = plait_divide_up(call->channels, call->lanes), group = 1, bytes = 0;
    if (is_time_major(&call->input) && vectors > 0) { /* a task reads long runs of each frame */
        int64_t tasks = plait_divide_up(vectors, PLAIT_SOSFILT_MOST_VECTORS);
        group = plait_divide_up(vectors, plait_round_up(tasks, call->threads));
    }
    if (!plait_checked_multiply(vectors, (int64_t)sizeof(double[2]) * count * call->lanes, &bytes))
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "there are too many channels and sections");
    double *states = plait_allocate_aligned((size_t)bytes);
    if (!states)
        return PLAIT_ERROR_MEMORY;
    memset(states, 0, (size_t)bytes);
    self->job = (plait_sosfilt_job){.call = call,
                                    .sections = sections,
                                    .count = count,
                                    .states = states,
                                    .vectors = vectors,
                                    .group = group};
    self->progress = (plait_progress){"filtering", 0, plait_series_length(&call->input)};
    return PLAIT_OK;
}

static double *find_state(const filter *self, int64_t channel, int64_t index) {
    return &self->job.states[plait_sosfilt_state(&self->job, channel, index)];
}

static int64_t frames_in_page(const plait_series *series) {
    return plait_max(1, HUGE_PAGE_BYTES / plait_max(1, llabs(plait_series_stride(series))));
}

static void touch_page(void *context, int64_t index) {
    const plait_sosfilt_job *job = context;
    plait_series_set(job->output, 0, job->start + index * frames_in_page(job->output), 0);
}

static plait_status run_round(filter *self) {
    plait_sosfilt_job *job = &self->job;
    int64_t tasks = plait_divide_up(job->vectors, job->group);
    /* Touch the output's pages first, one thread to each. Threads that split the channels would
     * otherwise all fault on each new page at once. */
    if (tasks > 1 && job->output != job->input && is_time_major(job->output)) {
        int64_t pages = plait_divide_up(job->stop - job->start, frames_in_page(job->output));
        PLAIT_TRY(plait_stream_for_each(self->call.stream, pages, touch_page, job));
    }
    return plait_stream_for_each(self->call.stream, tasks,
                                 PLAIT_VECTOR_PICK(plait_sosfilt_run, self->call.isa), job);
}

/* Filters the next frames of the job, speculatively if possible and otherwise up to `round` of
 * them, and leaves the rest in the job. */
static plait_status advance(filter *self, int64_t round) {
    plait_sosfilt_job *job = &self->job;
    plait_range left = {job->start, job->stop};
    self->speculation.frames = 0;
    if (!self->speculation.failed)
        PLAIT_TRY(plait_sosfilt_speculate(job, &self->speculation));
    int64_t frames = self->speculation.frames;
    if (frames == 0) {
        frames = plait_min(round, left.stop - left.start);
        job->start = job->backward ? left.stop - frames : left.start;
        job->stop = job->start + frames;
        PLAIT_TRY(run_round(self));
    }
    job->start = job->backward ? left.start : left.start + frames;
    job->stop = job->backward ? left.stop - frames : left.stop;
    self->progress.done += frames;
    return plait_observer_report(self->call.observer, self->progress);
}

/* Filters a whole series in one direction, continuing from the current states. It works in rounds,
 * so that progress is reported between them. */
static plait_status run(filter *self, const plait_series *output, const plait_series *input,
                        bool backward) {
    int64_t samples = ROUND_SAMPLES * plait_clamp(self->job.vectors, 1, self->call.threads);
    int64_t round =
        plait_round_up(samples / plait_max(self->call.channels, 1) + 1, LEAST_ROUND_FRAMES);
    self->job.output = output;
    self->job.input = input;
    self->job.backward = backward;
    self->speculation.failed = false;
    self->job.start = 0;
    self->job.stop = plait_series_length(input);
    while (self->job.start < self->job.stop)
        PLAIT_TRY(advance(self, round));
    return PLAIT_OK;
}

plait_status plait_series_sosfilt(plait_stream *stream, plait_series output, plait_series input,
                                  const double *sections, int count, double *states,
                                  const plait_series_options *options) {
    filter self;
    PLAIT_TRY(plait_series_begin(&self.call, stream, output, input, options));
    PLAIT_TRY(prepare(&self, sections, count));
    int64_t each = 2 * (int64_t)count, given = states ? self.call.channels * each : 0;
    for (int64_t i = 0; i < given; i++)
        *find_state(&self, i / each, i % each) = states[i];
    plait_status status = run(&self, &output, &input, false);
    for (int64_t i = 0; i < given && status == PLAIT_OK; i++)
        states[i] = *find_state(&self, i / each, i % each);
    plait_free(self.job.states);
    return status;
}

/* Sets each channel's steady state for its value at `frame`, as SciPy's sosfilt_zi does. */
static plait_status set_steady_state(const filter *self, const plait_series *series,
                                     int64_t frame) {
    double scale = 1;
    for (int64_t i = 0; i < self->job.count; i++) {
        const double *b = self->job.sections + i * PLAIT_SECTION_VALUES, *a = b + 3;
        if (1 + a[1] + a[2] == 0)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "section %" PRId64 " has a pole at 0 Hz, and so no steady state", i);
        double gain = (b[0] + b[1] + b[2]) / (1 + a[1] + a[2]);
        for (int64_t channel = 0; channel < self->call.channels; channel++) {
            double level = scale * plait_series_get(series, channel, frame);
            *find_state(self, channel, 2 * i) = level * (gain - b[0]);
            *find_state(self, channel, 2 * i + 1) = level * (b[2] - a[2] * gain);
        }
        scale *= gain;
    }
    return PLAIT_OK;
}

/* Fills `pad` with the padding from frame `first` on, mirrored about the input's frame `end`. */
static void extend(const plait_series_call *call, plait_padding padding, int64_t end, int64_t first,
                   const plait_series *pad) {
    for (int64_t channel = 0; channel < call->channels; channel++) {
        double last = plait_series_get(&call->input, channel, end);
        for (int64_t i = 0; i < plait_series_length(pad); i++) {
            double mirrored = plait_series_get(&call->input, channel, 2 * end - (first + i));
            const double values[] = {[PLAIT_PADDING_ODD] = 2 * last - mirrored,
                                     [PLAIT_PADDING_EVEN] = mirrored,
                                     [PLAIT_PADDING_CONSTANT] = last};
            plait_series_set(pad, channel, i, values[padding]);
        }
    }
}

/* SciPy's sosfiltfilt: filters forward over the left padding, the signal and the right padding, and
 * then backward, each way from a steady state. `pad` holds each padding in turn. The backward pass
 * skips the left one, whose results are not needed. */
static plait_status run_both_ways(filter *self, plait_padding padding, const plait_series *pad) {
    const plait_series *output = &self->call.output, *input = &self->call.input;
    int64_t length = plait_series_length(input), padded = plait_series_length(pad);
    self->progress.total = 2 * length + 3 * padded;
    extend(&self->call, padding, 0, -padded, pad);
    PLAIT_TRY(set_steady_state(self, padded ? pad : input, 0));
    PLAIT_TRY(run(self, pad, pad, false));
    PLAIT_TRY(run(self, output, input, false));
    extend(&self->call, padding, length - 1, length, pad);
    PLAIT_TRY(run(self, pad, pad, false));
    PLAIT_TRY(padded ? set_steady_state(self, pad, padded - 1)
                     : set_steady_state(self, output, length - 1));
    PLAIT_TRY(run(self, pad, pad, true));
    return run(self, output, output, true);
}

plait_status plait_series_sosfiltfilt(plait_stream *stream, plait_series output, plait_series input,
                                      const double *sections, int count, plait_padding padding,
                                      int64_t padded, const plait_series_options *options) {
    filter self;
    PLAIT_TRY(plait_series_begin(&self.call, stream, output, input, options));
    if ((unsigned)padding > PLAIT_PADDING_CONSTANT)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "there is no padding %d", (int)padding);
    if (padded < 0 || padded >= plait_series_length(&input))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a signal of %" PRId64 " samples cannot be padded by %" PRId64
                          ": it must be longer than its padding",
                          plait_series_length(&input), padded);
    PLAIT_TRY(prepare(&self, sections, count));
    double *values = plait_allocate((size_t)(self.call.channels * padded), sizeof *values);
    plait_series pad = plait_series_of(values, self.call.channels, padded);
    plait_status status = values ? run_both_ways(&self, padding, &pad) : PLAIT_ERROR_MEMORY;
    plait_free(values);
    plait_free(self.job.states);
    return status;
}
