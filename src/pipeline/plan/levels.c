#include "pipeline/plan/levels.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "pipeline/engine/engine.h"
#include "pipeline/plan/plan.h"
#include "recording/description.h"
#include "recording/sample.h"

#include <math.h>

enum {
    SAMPLED_VALUES = 1 << 21, /* in all windows together, unless the channels are many */
    FEWEST_WINDOWS = 8,
    MOST_WINDOWS = 32,
    SHORTEST_WINDOW = 512,
    FETCHED_VALUES = 1 << 13, /* from the device at a time */
    CHECKED_FRAMES = 16,      /* in each window of the input */
    STREAM_HEAD = 4096,       /* frames of a stream that are all sampled, */
    STREAM_STRIDE = 61        /* and the step after them: a prime, so as not to follow a tone */
};

plait_levels *plait_levels_create(int channels) {
    return plait_allocate(1, sizeof(plait_levels) + (size_t)channels * sizeof(plait_level));
}

static void add_value(plait_level *level, double value, bool is_first) {
    if (is_first)
        *level = (plait_level){.first = value, .least = value, .most = value};
    double difference = value - level->first;
    level->sum += difference;
    level->squares += difference * difference;
    level->least = value < level->least ? value : level->least;
    level->most = value > level->most ? value : level->most;
}

#define SMALL_PEAK 0x1p-24 /* its square is a few bits above the floor */

typedef struct measuring {
    plait_levels *levels;
    const int *channels; /* of each analogue column */
    float *fetched;
    int64_t fetched_frames; /* the capacity of `fetched` */
} measuring;

static plait_status add_frames(void *context, plait_stream *stream, plait_frames frames,
                               const plait_segment *segment) {
    (void)segment;
    const measuring *self = context;
    plait_levels *levels = self->levels;
    for (int64_t start = frames.range.start, stop; start < frames.range.stop; start = stop) {
        stop = plait_min(start + self->fetched_frames, frames.range.stop);
        plait_frames part = plait_frames_part(frames, (plait_range){start, stop});
        PLAIT_TRY(plait_stream_read(stream, self->fetched, plait_frames_span(part)));
        for (int64_t row = 0; row < stop - start; row++, levels->frames++)
            for (int column = 0; column < frames.columns.analogue; column++)
                add_value(&levels->channels[self->channels[column]],
                          self->fetched[row * frames.columns.pitch + column], levels->frames == 0);
    }
    return PLAIT_OK;
}

/* Starts again, and skips the windows that are damaged, so that the rest of a damaged recording can
 * still be written. The run reports any damage within its own range. Fails if no window is intact.
 */
static plait_status scan_intact_windows(plait_plan *plan, plait_job job, measuring *self) {
    const plait_range *end = job.ranges + job.range_count;
    self->levels->frames = 0;
    for (job.range_count = 1; job.ranges < end; job.ranges++) {
        plait_status status = plait_plan_scan(plan, job);
        if (status != PLAIT_OK && status != PLAIT_ERROR_DATA)
            return status;
    }
    return self->levels->frames > 0 ? PLAIT_OK : PLAIT_ERROR_DATA;
}

/* Measures the output's levels in a sample of windows, or in all of it if `whole`. If a sampled
 * scan meets bad data, it falls back to the windows that are intact. */
static plait_status scan_windows(plait_plan *plan, bool whole, measuring *self) {
    const plait_signal *signal = plait_plan_signal(plan);
    int64_t frames = SAMPLED_VALUES / signal->columns.width;
    int64_t most = plait_clamp(frames / SHORTEST_WINDOW / 2, FEWEST_WINDOWS, MOST_WINDOWS);
    plait_range windows[MOST_WINDOWS];
    int count = plait_place_windows((plait_range){0, signal->frames}, most,
                                    plait_max(frames / most, SHORTEST_WINDOW), windows);
    if (whole) {
        windows[0] = (plait_range){0, signal->frames};
        count = 1;
    }
    PLAIT_TRY(plait_plan_fit(plan));
    plait_job job = {.activity = "measuring levels",
                     .ranges = windows,
                     .range_count = count,
                     .scanner = add_frames,
                     .context = self};
    plait_status status = plait_plan_scan(plan, job);
    if (status == PLAIT_ERROR_DATA && !whole)
        status = scan_intact_windows(plan, job, self);
    PLAIT_TRY(status);
    self->levels->complete = self->levels->frames == signal->frames;
    return PLAIT_OK;
}

plait_status plait_levels_measure(plait_plan *plan, bool whole, plait_levels **levels) {
    const plait_signal *signal = plait_plan_signal(plan);
    int64_t rows = plait_divide_up(FETCHED_VALUES, signal->columns.pitch);
    measuring self = {
        .levels = plait_levels_create(plait_description_channels(signal->description)),
        .channels = signal->channels,
        .fetched = plait_allocate((size_t)(rows * signal->columns.pitch), sizeof(float)),
        .fetched_frames = rows,
    };
    plait_status status =
        self.levels && self.fetched ? scan_windows(plan, whole, &self) : PLAIT_ERROR_MEMORY;
    plait_free(self.fetched);
    if (status == PLAIT_OK)
        *levels = self.levels;
    else
        plait_free(self.levels);
    return status;
}

static double find_peak(const plait_description *description, const char *frames, int64_t count) {
    double peak = 0;
    for (int64_t i = 0; i < count * description->channels; i++) {
        const plait_channel *channel = &description->columns[i % description->channels].channel;
        double stored = 0;
        plait_samples_load(description->dtype,
                           frames + i * (int64_t)plait_dtype_size(description->dtype), &stored, 1);
        if (channel->kind != PLAIT_CHANNEL_DIGITAL)
            peak = fmax(peak, fabs(stored * channel->gain + channel->offset));
    }
    return peak;
}

/* Integers are too small only if their gains are. */
static bool may_be_small(const plait_description *description) {
    for (int i = 0; i < description->channels; i++)
        if (fabs(description->columns[i].channel.gain) < SMALL_PEAK)
            return true;
    return plait_dtype_is_float(description->dtype);
}

plait_status plait_levels_find_small_peak(plait_recording *input, double *found) {
    *found = 0;
    const plait_description *description = plait_recording_describe(input);
    if (!may_be_small(description))
        return PLAIT_OK;
    char *frames = plait_allocate(CHECKED_FRAMES * (size_t)description->channels,
                                  plait_dtype_size(description->dtype));
    plait_status status = frames ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    plait_range windows[MOST_WINDOWS];
    int count = plait_place_windows((plait_range){0, description->frames}, MOST_WINDOWS,
                                    CHECKED_FRAMES, windows);
    double peak = 0;
    for (int i = 0; status == PLAIT_OK && i < count && peak < SMALL_PEAK; i++) {
        status = plait_recording_read(input, windows[i], frames);
        if (status == PLAIT_OK)
            peak = fmax(peak, find_peak(description, frames, plait_range_length(windows[i])));
    }
    plait_free(frames);
    if (status != PLAIT_OK) /* leave damage for the run to report, if its range has any */
        return status == PLAIT_ERROR_DATA ? PLAIT_OK : status;
    *found = peak < SMALL_PEAK ? peak : 0;
    return PLAIT_OK;
}

void plait_levels_add_stored(plait_levels *levels, const plait_description *description,
                             int64_t start, const void *frames, int64_t count) {
    int64_t size = (int64_t)plait_dtype_size(description->dtype);
    for (int64_t row = 0; row < count; row++) {
        if (start + row >= STREAM_HEAD && (start + row) % STREAM_STRIDE != 0)
            continue;
        const char *frame = (const char *)frames + row * description->channels * size;
        for (int i = 0; i < description->channels; i++) {
            const plait_channel *channel = &description->columns[i].channel;
            double stored = 0;
            plait_samples_load(description->dtype, frame + i * size, &stored, 1);
            add_value(&levels->channels[i], stored * channel->gain + channel->offset,
                      levels->frames == 0);
        }
        levels->frames++;
    }
}

double plait_level_mean(const plait_levels *levels, int channel) {
    const plait_level *level = &levels->channels[channel];
    return level->first + level->sum / (double)levels->frames;
}

double plait_level_deviation(const plait_levels *levels, int channel) {
    const plait_level *level = &levels->channels[channel];
    double mean = level->sum / (double)levels->frames;
    return sqrt(fmax(level->squares / (double)levels->frames - mean * mean, 0));
}
