/* Each channel's median and noise. A median needs all its values at once, so a sample of the frames
 * is held on the host, for as many columns at a time as the memory allows. */
#include "base/error.h"
#include "base/integer.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/pool.h"
#include "dsp/measure/statistics.h"
#include "pipeline/analysis/analysis.h"
#include "pipeline/engine/engine.h"

#include <inttypes.h>
#include <math.h>

enum {
    WINDOWS = 32,
    USUAL_SAMPLE = 1 << 16,
    ROOM_VALUES = 1 << 25,
    STAGED_VALUES = 1 << 18,
    FLAT_RUN = 128 /* so many equal samples in a row are not noise */
};

typedef struct sampler {
    plait_range windows[WINDOWS];
    int window_count;
    bool skips_flat;
    int64_t frames, seen;
    int64_t first, columns; /* the range of columns being held */
    float *held, *staged;
    double *medians, *noises;
    plait_pool *pool;
} sampler;

static void place_windows(sampler *self, plait_range range, int64_t sample) {
    int64_t all = range.stop - range.start;
    int64_t length = all > sample ? sample / WINDOWS : all;
    self->window_count = plait_place_windows(range, WINDOWS, length, self->windows);
    self->frames = length * self->window_count;
}

/* Scanner: copies the current group of columns from the device into `held`, transposed so that each
 * column's samples are contiguous for its median. */
static plait_status keep(void *context, plait_stream *stream, plait_frames frames,
                         const plait_segment *segment) {
    (void)segment;
    sampler *self = context;
    int64_t pitch = frames.columns.pitch, most = STAGED_VALUES / pitch;
    for (int64_t start = frames.range.start; start < frames.range.stop; start += most) {
        int64_t count = plait_min(most, frames.range.stop - start);
        plait_frames part = plait_frames_part(frames, (plait_range){start, start + count});
        PLAIT_TRY(plait_stream_read(stream, self->staged, plait_frames_span(part)));
        for (int64_t column = 0; column < self->columns; column++) {
            float *to = self->held + column * self->frames + self->seen;
            for (int64_t i = 0; i < count; i++)
                to[i] = self->staged[i * pitch + self->first + column];
        }
        self->seen += count;
    }
    return PLAIT_OK;
}

/* Moves what is not in a flat run to the front, and returns its length. */
static int64_t drop_flat_runs(float *values, int64_t count) {
    int64_t kept = 0;
    for (int64_t i = 0, run = 0; i < count; i++) {
        run++;
        values[kept++] = values[i];
        if (i + 1 < count && values[i + 1] == values[i])
            continue;
        kept -= run >= FLAT_RUN ? run : 0;
        run = 0;
    }
    return kept;
}

/* Noise below one count leaves most samples equal to the median, so its RMS is used instead. */
static plait_dispersion find_active_dispersion(float *values, int64_t count) {
    int64_t active = drop_flat_runs(values, count);
    if (active < plait_min(count, FLAT_RUN))
        return (plait_dispersion){0};
    double origin = values[0], sum = 0, squares = 0;
    for (int64_t i = 0; i < active; i++) {
        sum += values[i] - origin;
        squares += (values[i] - origin) * (values[i] - origin);
    }
    plait_dispersion found = plait_find_dispersion(values, active);
    if (found.noise == 0)
        found.noise = sqrt(fmax(squares - sum * sum / (double)active, 0) / (double)active);
    return found;
}

static void judge_column(void *context, int64_t index) {
    const sampler *self = context;
    float *values = self->held + index * self->frames;
    plait_dispersion found = self->skips_flat ? find_active_dispersion(values, self->frames)
                                              : plait_find_dispersion(values, self->frames);
    self->medians[self->first + index] = found.median;
    self->noises[self->first + index] = found.noise;
}

/* Finds every analogue column's median and noise. Scans the sampled windows once for each group of
 * columns that fits in memory, then processes that group's columns in parallel. */
static plait_status sample_columns(const plait_analysis *analysis, sampler *self) {
    int64_t all = analysis->signal->columns.analogue;
    int64_t values = analysis->room / (int64_t)sizeof(float) - STAGED_VALUES;
    int64_t most = plait_clamp(plait_min(values, ROOM_VALUES) / self->frames, 1, all);
    self->held = plait_allocate_aligned((size_t)(most * self->frames) * sizeof *self->held);
    self->staged = plait_allocate(STAGED_VALUES, sizeof *self->staged);
    self->medians = plait_allocate(2 * (size_t)all, sizeof *self->medians);
    if (!self->held || !self->staged || !self->medians)
        return PLAIT_ERROR_MEMORY;
    self->noises = self->medians + all;
    int threads = plait_device_describe(plait_stream_device(analysis->stream))->threads;
    PLAIT_TRY(plait_pool_create((int)plait_min(threads ? threads : plait_machine_threads(), most),
                                &self->pool));
    for (; self->first < all; self->first += most) {
        self->columns = plait_min(most, all - self->first);
        self->seen = 0;
        plait_job job = {.activity = "finding the noise",
                         .ranges = self->windows,
                         .range_count = self->window_count,
                         .scanner = keep,
                         .context = self};
        PLAIT_TRY(plait_plan_scan(analysis->plan, job));
        plait_pool_run(self->pool, self->columns, judge_column, self);
    }
    return PLAIT_OK;
}

int64_t plait_measure_noise_bytes(const plait_analysis *analysis, int64_t sample, int64_t columns) {
    int64_t frames = plait_clamp(sample ? sample : USUAL_SAMPLE, 1, ROOM_VALUES);
    frames = plait_min(frames, analysis->range.stop - analysis->range.start);
    return (plait_min(frames * columns, ROOM_VALUES) + STAGED_VALUES) * (int64_t)sizeof(float);
}

static plait_status measure(const plait_analysis *analysis, const plait_measures *measures,
                            bool skips_flat) {
    int64_t sample = measures->sample ? measures->sample : USUAL_SAMPLE;
    if (sample < WINDOWS || sample > ROOM_VALUES)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the sample, %" PRId64 ", must be from %d to %d",
                          sample, WINDOWS, ROOM_VALUES);
    PLAIT_TRY(plait_analysis_need_file(analysis, "the noise"));
    sampler self = {.skips_flat = skips_flat};
    place_windows(&self, analysis->range, sample);
    plait_status status = sample_columns(analysis, &self);
    if (status == PLAIT_OK) {
        plait_analysis_report(analysis, measures->median, self.medians);
        plait_analysis_report(analysis, measures->noise, self.noises);
    }
    plait_pool_release(self.pool);
    plait_free(self.held);
    plait_free(self.staged);
    plait_free(self.medians);
    return status;
}

plait_status plait_measure_noise(const plait_analysis *analysis, const plait_measures *measures) {
    return measure(analysis, measures, false);
}

plait_status plait_measure_active_noise(const plait_analysis *analysis, double *medians,
                                        double *noises) {
    return measure(analysis, PLAIT_MEASURES(.median = medians, .noise = noises), true);
}
