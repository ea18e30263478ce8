#include "dsp/blank/periods.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/events.h"

#include <inttypes.h>
#include <math.h>

/* Times beyond this many samples are clamped, since they are outside any signal. */
#define FARTHEST 0x1p50

typedef struct locator {
    plait_events *timing;
    double rate;
    int64_t frames;
} locator;

/* How many frames come before a time, which is rounded to the nearest one. */
static plait_status count_frames_before(const locator *self, double seconds, int64_t *count) {
    double limit = FARTHEST / self->rate;
    plait_marker marker = {.seconds = fmax(fmin(seconds, limit), -limit)};
    PLAIT_TRY(plait_events_locate(self->timing, &marker));
    *count = plait_clamp(marker.sample + (marker.remainder > 0.5), 0, self->frames);
    return PLAIT_OK;
}

/* The time of an event's nearest frame. An event in a gap has none, and keeps its own time. */
static plait_status find_onset(const locator *self, plait_period_settings settings, int64_t index,
                               double sample, double *seconds) {
    if (sample != floor(sample) || fabs(sample) > FARTHEST)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "event %" PRId64 " is %g, which is not a sample: for times, give "
                          "unit=seconds",
                          index, sample);
    *seconds = plait_events_seconds(self->timing, (int64_t)sample);
    double given = settings.events->values[index];
    if (settings.unit->present && settings.unit->number == PLAIT_EVENTS_IN_SECONDS &&
        fabs(given - *seconds) * self->rate >= 1)
        *seconds = given;
    return PLAIT_OK;
}

/* Appends each event's range of frames, with its margins, to `periods`, unmerged. The ends are
 * found as times, so that a margin does not reach across a long gap between segments. Events that
 * cover no frame are only counted. */
static plait_status cover_events(const locator *self, plait_period_settings settings,
                                 const plait_signal *signal, const double *samples,
                                 plait_periods *periods) {
    const plait_setting *durations = settings.durations;
    double before = plait_setting_count_samples(settings.before, signal);
    double after = plait_setting_count_samples(settings.after, signal);
    for (int64_t i = 0; i < settings.events->rows * settings.events->columns; i++) {
        double onset = 0, duration = 0;
        if (durations->present)
            duration = durations->values[i % (durations->rows * durations->columns)];
        if (duration < 0)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "event %" PRId64 " has a negative duration", i);
        PLAIT_TRY(find_onset(self, settings, i, samples[i], &onset));
        double length = fmax(round(duration * self->rate), 1) + after;
        plait_range range = {0};
        PLAIT_TRY(count_frames_before(self, onset - before / self->rate, &range.start));
        PLAIT_TRY(count_frames_before(self, onset + length / self->rate, &range.stop));
        if (range.start < range.stop)
            periods->at[periods->count++] = range;
        else
            periods->outside++;
    }
    return PLAIT_OK;
}

plait_status plait_periods_make(plait_period_settings settings, const plait_signal *signal,
                                plait_periods *periods) {
    int64_t count = settings.events->rows * settings.events->columns;
    int64_t durations = settings.durations->rows * settings.durations->columns;
    if (settings.events->rows > 1 && settings.events->columns > 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the events must be one row or one column");
    if (durations > 1 && durations != count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "there are %" PRId64 " events but %" PRId64 " durations", count,
                          durations);
    *periods = (plait_periods){.at = plait_allocate((size_t)count, sizeof *periods->at)};
    double *samples = plait_allocate((size_t)count, sizeof *samples);
    locator self = {.rate = plait_fraction_to_double(signal->rate), .frames = signal->frames};
    plait_status status = periods->at && samples
                              ? plait_events_create(signal->description, &self.timing)
                              : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = plait_setting_to_samples(settings.events, settings.unit, signal, samples);
    if (status == PLAIT_OK)
        status = cover_events(&self, settings, signal, samples, periods);
    plait_events_release(self.timing);
    plait_free(samples);
    PLAIT_TRY(status);
    periods->count = plait_ranges_merge(periods->at, periods->count);
    for (int64_t i = 0; i < periods->count; i++)
        periods->longest = plait_max(periods->longest, plait_range_length(periods->at[i]));
    return PLAIT_OK;
}

/* The number of periods that end at or before a frame. */
static int64_t count_ended(const plait_periods *periods, int64_t frame) {
    int64_t first = 0, stop = periods->count;
    while (first < stop) {
        int64_t middle = first + (stop - first) / 2;
        if (periods->at[middle].stop <= frame)
            first = middle + 1;
        else
            stop = middle;
    }
    return first;
}

plait_range plait_periods_find(const plait_periods *periods, plait_range frames) {
    int64_t stop = count_ended(periods, frames.stop);
    stop += stop < periods->count && periods->at[stop].start < frames.stop;
    return (plait_range){count_ended(periods, frames.start), stop};
}
