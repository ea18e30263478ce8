/* Averages around events. Each kind of event takes its own scan, so that memory does not depend on
 * how many kinds there are. The host adds the events in order of time, in double precision. */
#include <plait/average.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "pipeline/analysis/analysis.h"
#include "recording/description.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_FRAMES = 1 << 24, /* on each side of an event */
    FETCHED_VALUES = 1 << 18
};

/* An event that is to be averaged. */
typedef struct epoch {
    plait_range frames;
    const plait_marker *kind;
} epoch;

typedef struct averaging {
    plait_average_options options;
    const plait_events *events;
    plait_average_sink *sink;
    void *context;

    int64_t length; /* frames in an epoch */
    epoch *epochs;  /* in order of kind, and then of time */
    int64_t count;
    const epoch *next, *end; /* those of the kind being scanned that are not yet complete */
    plait_range *ranges;
    float *fetched;
    double *sums, *mean; /* rows of analogue columns, and rows of channels */
} averaging;

static int compare_kinds(const plait_marker *one, const plait_marker *other) {
    int order = strcmp(one->line, other->line);
    order = order ? order : (one->value > other->value) - (one->value < other->value);
    return order ? order : strcmp(one->text, other->text);
}

static int compare_epochs(const void *first, const void *second) {
    const epoch *one = first, *other = second;
    int order = compare_kinds(one->kind, other->kind);
    int64_t gap = one->frames.start - other->frames.start;
    return order ? order : (gap > 0) - (gap < 0);
}

static bool holds(plait_range outer, plait_range inner) {
    return outer.start <= inner.start && inner.stop <= outer.stop;
}

/* Lists an epoch for each event in the range, sorted by kind and then by time. An epoch that would
 * cross a gap or an end of the range is dropped, with a warning. */
static plait_status list_epochs(averaging *self, const plait_analysis *analysis) {
    static const plait_marker pooled = {.line = "", .text = ""};
    const plait_description *output = analysis->plan->output;
    int64_t total = plait_events_count(self->events), left_out = 0;
    self->epochs = plait_allocate((size_t)total + 1, sizeof *self->epochs);
    self->ranges = plait_allocate((size_t)total + 1, sizeof *self->ranges);
    if (!self->epochs || !self->ranges)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < total; i++) {
        const plait_marker *marker = plait_events_get(self->events, i);
        if (marker->sample < analysis->range.start || marker->sample >= analysis->range.stop)
            continue;
        plait_range frames = {marker->sample - self->options.before,
                              marker->sample + self->options.after + 1};
        const plait_segment *segment = plait_description_segment(
            output, plait_description_find_segment(output, marker->sample));
        if (holds(analysis->range, frames) && holds(segment->frames, frames))
            self->epochs[self->count++] = (epoch){frames, self->options.pool ? &pooled : marker};
        else
            left_out++;
    }
    if (self->count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "there is nothing to average: %s",
                          left_out > 0 ? "every event is too near an end or a gap"
                                       : "no event lies in the range");
    if (left_out > 0)
        plait_observer_warn(analysis->plan->options.observer,
                            "the average leaves out %" PRId64 " of %" PRId64
                            " events, for being too near an end or a gap",
                            left_out, left_out + self->count);
    qsort(self->epochs, (size_t)self->count, sizeof *self->epochs, compare_epochs);
    return PLAIT_OK;
}

/* Adds the fetched frames, which are `range` of the output, to each epoch that holds them. */
static void add_fetched(averaging *self, plait_range range, plait_columns columns) {
    while (self->next < self->end && self->next->frames.stop <= range.start)
        self->next++;
    for (const epoch *at = self->next; at < self->end && at->frames.start < range.stop; at++) {
        int64_t stop = plait_min(at->frames.stop, range.stop);
        for (int64_t frame = plait_max(at->frames.start, range.start); frame < stop; frame++) {
            const float *values = self->fetched + (frame - range.start) * columns.pitch;
            double *sums = self->sums + (frame - at->frames.start) * columns.analogue;
            for (int column = 0; column < columns.analogue; column++)
                sums[column] += values[column];
        }
    }
}

static plait_status scan(void *context, plait_stream *stream, plait_frames frames,
                         const plait_segment *segment) {
    averaging *self = context;
    int64_t most = FETCHED_VALUES / frames.columns.pitch, origin = segment->frames.start;
    for (int64_t start = frames.range.start; start < frames.range.stop; start += most) {
        plait_range part = {start, plait_min(start + most, frames.range.stop)};
        PLAIT_TRY(plait_stream_read(stream, self->fetched,
                                    plait_frames_span(plait_frames_part(frames, part))));
        add_fetched(self, (plait_range){origin + part.start, origin + part.stop}, frames.columns);
    }
    return PLAIT_OK;
}

/* Joins the kind's epochs into ranges that do not overlap, and returns how many there are. */
static int join_epochs(const averaging *self) {
    int count = 0;
    for (const epoch *at = self->next; at < self->end; at++) {
        if (count > 0 && at->frames.start <= self->ranges[count - 1].stop)
            self->ranges[count - 1].stop = at->frames.stop;
        else
            self->ranges[count++] = at->frames;
    }
    return count;
}

static void find_mean(const averaging *self, const plait_analysis *analysis, int64_t count) {
    int64_t columns = analysis->signal->columns.analogue, before = self->options.before;
    int64_t baseline_rows = self->options.keep_baseline || before == 0 ? 0 : before + 1;
    for (int64_t column = 0; column < columns; column++) {
        double *sums = self->sums + column, baseline = 0;
        for (int64_t row = 0; row < baseline_rows; row++)
            baseline += sums[row * columns] / (double)baseline_rows;
        for (int64_t row = 0; row < self->length; row++)
            sums[row * columns] = (sums[row * columns] - baseline) / (double)count;
    }
    for (int64_t row = 0; row < self->length; row++)
        plait_analysis_report(analysis, self->mean + row * analysis->channels,
                              self->sums + row * columns);
}

/* Averages the epochs from `next` up to `end`, which are all of one kind, in a single scan, and
 * passes the mean to the sink. */
static plait_status average_kind(averaging *self, const plait_analysis *analysis) {
    const plait_marker *kind = self->next->kind;
    plait_average average = {.line = kind->line,
                             .text = kind->text,
                             .value = kind->value,
                             .count = self->end - self->next,
                             .mean = self->mean};
    memset(self->sums, 0,
           (size_t)(self->length * analysis->signal->columns.analogue) * sizeof *self->sums);
    plait_job job = {.activity = "averaging",
                     .ranges = self->ranges,
                     .range_count = join_epochs(self),
                     .scanner = scan,
                     .context = self};
    PLAIT_TRY(plait_plan_scan(analysis->plan, job));
    find_mean(self, analysis, average.count);
    return self->sink(self->context, &average);
}

static plait_status average_all(plait_analysis *analysis, void *context) {
    averaging *self = context;
    PLAIT_TRY(plait_analysis_need_file(analysis, "an average"));
    plait_fraction rate = plait_events_rate(self->events), own = analysis->signal->rate;
    if (rate.numerator != own.numerator || rate.denominator != own.denominator)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the events are for another rate than the output's: resample them");
    PLAIT_TRY(list_epochs(self, analysis));

    int64_t values = self->length * analysis->channels;
    int64_t bytes = 2 * values * (int64_t)sizeof(double) + FETCHED_VALUES * (int64_t)sizeof(float);
    PLAIT_TRY(plait_analysis_reserve(analysis, bytes, bytes));
    self->fetched = plait_allocate(FETCHED_VALUES, sizeof *self->fetched);
    self->sums = plait_allocate((size_t)values, sizeof *self->sums);
    self->mean = plait_allocate((size_t)values, sizeof *self->mean);
    if (!self->fetched || !self->sums || !self->mean)
        return PLAIT_ERROR_MEMORY;

    const epoch *last = self->epochs + self->count;
    for (self->end = self->epochs; self->end < last;) {
        self->next = self->end;
        while (self->end < last && compare_kinds(self->next->kind, self->end->kind) == 0)
            self->end++;
        PLAIT_TRY(average_kind(self, analysis));
    }
    return PLAIT_OK;
}

plait_status plait_plan_average(plait_plan *plan, plait_range range, const plait_events *events,
                                const plait_average_options *options, plait_average_sink *sink,
                                void *context) {
    if (!events || !options || !sink)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_average was given NULL");
    averaging self = {.events = events, .sink = sink, .context = context};
    PLAIT_TRY(plait_options_read(&self.options, sizeof self.options, options));
    int64_t before = self.options.before, after = self.options.after;
    if (plait_min(before, after) < 0 || plait_max(before, after) > MOST_FRAMES)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "option `before` and option `after` must be from 0 to %d samples",
                          MOST_FRAMES);
    if (plait_events_count(events) > INT_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "at most %d events can be averaged", INT_MAX);
    self.length = before + 1 + after;
    plait_status status = plait_analysis_run(plan, range, average_all, &self);
    plait_free(self.epochs);
    plait_free(self.ranges);
    plait_free(self.fetched);
    plait_free(self.sums);
    plait_free(self.mean);
    return status;
}
