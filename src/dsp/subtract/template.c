#include "dsp/subtract/template.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/median.h"
#include "base/memory.h"
#include "recording/description.h"

#include <inttypes.h>

enum {
    BASELINE_FRAMES = 16,
    FEWEST_WINDOWS = 3, /* a median of fewer rejects nothing */
    /* It takes up to MOST_WINDOWS. Beyond USUAL_WINDOWS, they must fit in MOST_BYTES. */
    USUAL_WINDOWS = 64,
    MOST_WINDOWS = 1024,
    MOST_BYTES = 64 << 20
};

static plait_range find_window(const plait_template_learner *self, int64_t sample) {
    return (plait_range){sample - self->lead - self->baseline, sample - self->lead + self->rows};
}

static bool is_usable(const plait_template_learner *self, const plait_description *description,
                      const plait_template_event *events, int64_t count, int64_t index) {
    int64_t sample = events[index].sample;
    plait_range window = find_window(self, sample);
    plait_range segment =
        description->segments[plait_description_find_segment(description, sample)].frames;
    return events[index].amplitude != 0 && window.start >= segment.start &&
           window.stop <= segment.stop &&
           (index == 0 || sample - events[index - 1].sample >= self->rows) &&
           (index == count - 1 || events[index + 1].sample - sample >= self->rows);
}

static int64_t count_window_values(const plait_template_learner *self) {
    return (self->baseline + self->rows) * self->columns.pitch;
}

plait_status plait_template_choose(plait_template_learner *self, const plait_signal *signal,
                                   const plait_template_event *events, int64_t count) {
    self->columns = signal->columns;
    self->baseline = self->removes_offsets ? BASELINE_FRAMES : 0;
    int64_t usable = 0;
    for (int64_t i = 0; i < count; i++)
        usable += is_usable(self, signal->description, events, count, i);
    if (usable < FEWEST_WINDOWS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a template is learnt from at least %d events that are %" PRId64
                          " samples from any other and clear of the ends, and there are %" PRId64
                          ": shorten 'before' or 'after'",
                          FEWEST_WINDOWS, self->rows, usable);
    int64_t fitting = MOST_BYTES / (count_window_values(self) * (int64_t)sizeof(float));
    int64_t wanted = plait_min(usable, plait_clamp(fitting, USUAL_WINDOWS, MOST_WINDOWS));
    self->windows = plait_allocate((size_t)wanted, sizeof *self->windows);
    self->amplitudes = plait_allocate((size_t)wanted, sizeof *self->amplitudes);
    self->median = plait_allocate((size_t)(self->rows * self->columns.spatial), sizeof(float));
    if (!self->windows || !self->amplitudes || !self->median)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0, seen = 0; i < count && self->count < wanted; i++) {
        if (!is_usable(self, signal->description, events, count, i) ||
            seen++ < self->count * usable / wanted)
            continue;
        self->windows[self->count] = find_window(self, events[i].sample);
        self->amplitudes[self->count++] = events[i].amplitude;
    }
    return PLAIT_OK;
}

int64_t plait_template_bytes(const plait_template_learner *self) {
    return self->count * count_window_values(self) * (int64_t)sizeof(float);
}

plait_status plait_template_observe(plait_template_learner *self, plait_stream *stream,
                                    plait_frames frames, int64_t origin) {
    if (!self->samples)
        self->samples = plait_allocate(1, (size_t)plait_template_bytes(self));
    if (!self->samples)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < self->count; i++) {
        plait_range window = {self->windows[i].start - origin, self->windows[i].stop - origin};
        plait_range part = {plait_max(window.start, frames.range.start),
                            plait_min(window.stop, frames.range.stop)};
        if (part.start >= part.stop)
            continue;
        float *to = self->samples + i * count_window_values(self) +
                    (part.start - window.start) * self->columns.pitch;
        PLAIT_TRY(
            plait_stream_read(stream, to, plait_frames_span(plait_frames_part(frames, part))));
    }
    return PLAIT_OK;
}

/* Learns one column of the template. Each row is the median over the windows, after each window has
 * had its baseline's mean subtracted and been divided by its event's amplitude. */
static void learn_column(plait_template_learner *self, int column) {
    double baselines[MOST_WINDOWS] = {0}, values[MOST_WINDOWS];
    const float *samples = self->samples + column;
    int64_t stride = count_window_values(self), pitch = self->columns.pitch;
    for (int64_t i = 0; i < self->count; i++)
        for (int64_t row = 0; row < self->baseline; row++)
            baselines[i] += (double)samples[i * stride + row * pitch] / BASELINE_FRAMES;
    for (int64_t row = 0; row < self->rows; row++) {
        for (int64_t i = 0; i < self->count; i++)
            values[i] = (samples[i * stride + (self->baseline + row) * pitch] - baselines[i]) /
                        self->amplitudes[i];
        self->median[row * self->columns.spatial + column] =
            plait_signal_confine(plait_median(values, self->count));
    }
}

void plait_template_finish(plait_template_learner *self) {
    for (int column = 0; column < self->columns.spatial; column++)
        learn_column(self, column);
    plait_free(self->samples);
    self->samples = NULL;
}

void plait_template_release(plait_template_learner *self) {
    plait_free(self->windows);
    plait_free(self->amplitudes);
    plait_free(self->samples);
    plait_free(self->median);
}
