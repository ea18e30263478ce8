#include "report/data/data.h"

#include <plait/series.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/median.h"
#include "base/memory.h"
#include "recording/convert.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <math.h>
#include <string.h>

enum {
    SHORTEST_TRANSFORM = 8,
    LONGEST_TRANSFORM = 4096, /* at the slower of the two rates */
    SPECTROGRAM_LENGTH = 2 * (PLAIT_SPECTROGRAM_BINS - 1),
    SPECTROGRAM_COLUMNS = 450,
    TRANSPOSED_FRAMES = 64 /* at a time, so that they stay in the cache */
};

typedef struct sampler {
    plait_side *side;
    plait_plan *plan;
    bool after;
    const plait_rows *rows;
    plait_stream *stream;
    plait_edits *edits;
    const plait_description *description;

    int64_t length, filled;         /* frames in the current window, and read so far */
    float *frames, *lines;          /* the current window: by frame, and transposed */
    double *power, *deviations;     /* rows x bins for this window; rows x windows */
    int *deviation_counts, *summed; /* per row: windows in `deviations`, and in the power sum */
} sampler;

const char *plait_display_unit(const char *unit) {
    return !*unit ? "a.u." : strcmp(unit, "uV") == 0 ? "µV" : unit;
}

static int find_channel(const sampler *self, int row) {
    return self->after ? self->rows->items[row].after : self->rows->items[row].before;
}

/* Converts a valid range of the input to this side's frame numbers. */
static plait_range map_range(const sampler *self, plait_range range) {
    if (self->after)
        plait_plan_map_range(self->plan, range, &range);
    return range;
}

static plait_status take_output(void *context, const void *frames, int64_t count) {
    sampler *self = context;
    float *next = self->frames + self->filled * self->description->channels;
    self->filled += count;
    return plait_convert_to_physical(PLAIT_FLOAT32, next, self->description, frames, count);
}

/* Reads one window of the input or the output, and transposes it, in blocks, into `lines`: one
 * contiguous line for each row. A row that this side lacks is NaN. */
static plait_status read_window(sampler *self, plait_range window) {
    int channels = self->description->channels;
    self->length = plait_range_length(window);
    self->filled = 0;
    PLAIT_TRY(self->after ? plait_plan_run(self->plan, window,
                                           (plait_job){.silent = true,
                                                       .sink = take_output,
                                                       .context = self,
                                                       .edits = self->edits})
                          : plait_recording_read_physical(self->plan->input, window.start,
                                                          (plait_block){.data = self->frames,
                                                                        .dtype = PLAIT_FLOAT32,
                                                                        .frames = self->length,
                                                                        .channels = channels}));
    for (int64_t start = 0; start < self->length; start += TRANSPOSED_FRAMES)
        for (int row = 0; row < self->rows->count; row++) {
            int channel = find_channel(self, row);
            for (int64_t i = start; i < plait_min(start + TRANSPOSED_FRAMES, self->length); i++)
                self->lines[row * self->length + i] =
                    channel < 0 ? NAN : self->frames[i * channels + channel];
        }
    return PLAIT_OK;
}

typedef struct moments {
    double count, mean, deviation;
} moments;

/* Summing differences from one of the samples keeps an offset from swamping the noise. */
static moments find_moments(const float *values, int64_t length) {
    int64_t first = 0, count = 0;
    while (first < length - 1 && !isfinite(values[first]))
        first++;
    double sum = 0, squares = 0;
    for (int64_t i = first; i < length; i++)
        if (isfinite(values[i])) {
            double step = (double)values[i] - values[first];
            sum += step;
            squares += step * step;
            count++;
        }
    if (count == 0)
        return (moments){0, NAN, NAN};
    double mean = sum / (double)count;
    return (moments){(double)count, values[first] + mean,
                     sqrt(fmax(squares / (double)count - mean * mean, 0))};
}

static void add_deviations(sampler *self) {
    for (int64_t row = 0; row < self->rows->count; row++) {
        moments found = find_moments(self->lines + row * self->length, self->length);
        self->side->non_finite[row] += (double)self->length - found.count;
        if (found.count > 0)
            self->deviations[row * PLAIT_MOST_WINDOWS + self->deviation_counts[row]++] =
                found.deviation;
    }
}

/* The power spectral densities of `count` pieces of `length` samples, each starting `hop` after the
 * previous one. */
static plait_status welch(const sampler *self, double *power, float *samples, int64_t count,
                          int64_t length, int64_t hop, int64_t transform) {
    int64_t bins = transform / 2 + 1, wide = sizeof *power, narrow = sizeof *samples;
    return plait_series_welch(self->stream,
                              (plait_series){.data = power,
                                             .dtype = PLAIT_FLOAT64,
                                             .shape = PLAIT_SHAPE(count, bins),
                                             .strides = {bins * wide, wide}},
                              (plait_series){.data = samples,
                                             .dtype = PLAIT_FLOAT32,
                                             .shape = PLAIT_SHAPE(count, length),
                                             .strides = {hop * narrow, narrow}},
                              self->side->rate, PLAIT_WELCH_OPTIONS(.length = transform), NULL);
}

/* Adds this window's Welch spectrum to each row's sum. A window shorter than one transform is
 * skipped, as is a row whose spectrum is not finite, so `summed` counts the windows for each
 * row. */
static plait_status add_power(sampler *self) {
    plait_side *side = self->side;
    if (side->bins == 0 || self->length < side->length)
        return PLAIT_OK;
    PLAIT_TRY(welch(self, self->power, self->lines, self->rows->count, self->length, self->length,
                    side->length));
    for (int row = 0; row < self->rows->count; row++) {
        const double *found = self->power + row * side->bins;
        if (!isfinite(*found))
            continue;
        for (int64_t bin = 0; bin < side->bins; bin++)
            side->power[row * side->bins + bin] += found[bin];
        self->summed[row]++;
    }
    return PLAIT_OK;
}

/* Keeps the excerpt that starts `skipped` frames into the current window, with each row's mean
 * removed. For a single row, also computes its spectrogram if the excerpt is long enough. */
static plait_status keep_excerpt(const sampler *self, int64_t skipped) {
    plait_side *side = self->side;
    for (int row = 0; row < self->rows->count; row++) {
        const float *line = self->lines + row * self->length + skipped;
        double mean = find_moments(line, side->frames).mean;
        for (int64_t i = 0; i < side->frames; i++)
            side->excerpt[row * side->frames + i] = isfinite(line[i]) ? line[i] - mean : NAN;
    }
    if (self->rows->count > 1 || side->frames < INT64_C(4) * SPECTROGRAM_LENGTH)
        return PLAIT_OK;
    side->hop = plait_divide_up(side->frames - SPECTROGRAM_LENGTH, SPECTROGRAM_COLUMNS);
    side->columns = (side->frames - SPECTROGRAM_LENGTH) / side->hop + 1;
    side->spectrogram =
        plait_allocate((size_t)side->columns * PLAIT_SPECTROGRAM_BINS, sizeof(double));
    if (!side->spectrogram)
        return PLAIT_ERROR_MEMORY;
    return welch(self, side->spectrogram, self->lines + skipped, side->columns, SPECTROGRAM_LENGTH,
                 side->hop, SPECTROGRAM_LENGTH);
}

/* Sets the side's lengths, and returns that of the longest window. */
static int64_t lay_out(const sampler *self, const plait_windows *windows) {
    plait_side *side = self->side;
    int64_t longest = 0;
    for (int i = 0; i < windows->count; i++)
        longest = plait_max(longest, plait_range_length(map_range(self, windows->items[i])));
    const plait_chain *chain = &self->plan->chain;
    double slower = fmin(plait_fraction_to_double(chain->input.rate),
                         plait_fraction_to_double(chain->output.rate));
    for (int64_t n = SHORTEST_TRANSFORM;
         2 * n <= longest && (double)n * slower <= LONGEST_TRANSFORM * side->rate; n *= 2)
        side->length = n;
    side->bins = side->length ? side->length / 2 + 1 : 0;
    side->frames = plait_range_length(map_range(self, windows->excerpt));
    return longest;
}

/* Allocates the side's results and the sampler's scratch arrays. They share four blocks, owned by
 * `noise`, `power`, `lines` and `summed`; the other pointers point into those. */
static plait_status allocate_buffers(sampler *self, const plait_windows *windows) {
    plait_side *side = self->side;
    int64_t longest = lay_out(self, windows);
    size_t rows = (size_t)self->rows->count;
    side->noise = plait_allocate(rows * (size_t)(2 + side->bins + side->frames), sizeof(double));
    self->power = plait_allocate(rows * (size_t)(side->bins + PLAIT_MOST_WINDOWS), sizeof(double));
    self->lines = plait_allocate((size_t)longest * (rows + (size_t)self->description->channels),
                                 sizeof(float));
    self->summed = plait_allocate(2 * rows, sizeof(int));
    if (!side->noise || !self->power || !self->lines || !self->summed)
        return PLAIT_ERROR_MEMORY;
    side->non_finite = side->noise + rows;
    side->power = side->non_finite + rows;
    side->excerpt = side->power + rows * (size_t)side->bins;
    self->deviations = self->power + rows * (size_t)side->bins;
    self->frames = self->lines + rows * (size_t)longest;
    self->deviation_counts = self->summed + rows;
    return PLAIT_OK;
}

/* Reduces the windows to each row's noise (the median of their standard deviations) and mean
 * spectrum, or NaN if none was usable. Also sets the side's unit, which is σ after whitening. */
static void average_windows(const sampler *self) {
    plait_side *side = self->side;
    for (int64_t row = 0; row < self->rows->count; row++) {
        int count = self->deviation_counts[row], channel = find_channel(self, (int)row);
        side->noise[row] =
            count ? plait_median(self->deviations + row * PLAIT_MOST_WINDOWS, count) : NAN;
        for (int64_t bin = 0; bin < side->bins; bin++)
            side->power[row * side->bins + bin] *=
                self->summed[row] ? 1.0 / self->summed[row] : NAN;
        if (channel >= 0 && self->rows->items[row].channel->used)
            side->unit = plait_display_unit(self->description->columns[channel].channel.unit);
    }
    if (self->after && plait_plan_signal(self->plan)->whitened)
        side->unit = "σ";
}

static plait_status sample(sampler *self, const plait_windows *windows) {
    PLAIT_TRY(allocate_buffers(self, windows));
    int64_t done = 0, total = 0;
    for (int i = 0; i < windows->count; i++)
        total += plait_range_length(windows->items[i]);
    for (int i = 0; i < windows->count; i++) {
        plait_range window = map_range(self, windows->items[i]);
        PLAIT_TRY(read_window(self, window));
        add_deviations(self);
        PLAIT_TRY(add_power(self));
        if (i == windows->shown)
            PLAIT_TRY(keep_excerpt(self, map_range(self, windows->excerpt).start - window.start));
        done += plait_range_length(windows->items[i]);
        PLAIT_TRY(plait_observer_report(
            self->plan->options.observer,
            (plait_progress){self->after ? "sampling the output" : "sampling the input", done,
                             total}));
    }
    average_windows(self);
    return PLAIT_OK;
}

static sampler start_sampler(plait_side *side, plait_plan *plan, bool after,
                             const plait_rows *rows) {
    sampler self = {.side = side,
                    .plan = plan,
                    .after = after,
                    .rows = rows,
                    .description = after ? plan->output : plait_recording_describe(plan->input)};
    side->rate = plait_fraction_to_double(self.description->rate);
    side->unit = plait_display_unit(rows->items->channel->unit);
    return self;
}

plait_side_bytes plait_side_count_bytes(plait_plan *plan, bool after, const plait_rows *rows,
                                        const plait_windows *windows) {
    plait_side side = {0};
    sampler self = start_sampler(&side, plan, after, rows);
    int64_t values = lay_out(&self, windows) * (rows->count + self.description->channels);
    int64_t each = rows->count * (int64_t)sizeof(double);
    return (plait_side_bytes){each * (2 + side.bins + side.frames),
                              each * (side.bins + PLAIT_MOST_WINDOWS) +
                                  values * (int64_t)sizeof(float)};
}

plait_status plait_side_measure(plait_side *side, plait_plan *plan, bool after,
                                const plait_rows *rows, const plait_windows *windows,
                                plait_stream *stream, plait_edits *edits) {
    sampler self = start_sampler(side, plan, after, rows);
    self.stream = stream;
    self.edits = edits;
    plait_status status = sample(&self, windows);
    plait_free(self.power);
    plait_free(self.lines);
    plait_free(self.summed);
    return status;
}

void plait_side_release(plait_side *side) {
    plait_free(side->noise);
    plait_free(side->spectrogram);
}
