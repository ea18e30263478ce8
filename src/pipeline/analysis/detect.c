/* Detecting peaks and threshold crossings in a plan's output. */
#include <plait/detect.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "dsp/geometry.h"
#include "dsp/measure/peaks.h"
#include "pipeline/analysis/analysis.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <math.h>

enum {
    USUAL_THRESHOLD = 5,
    LONGEST_EXCLUSION = 1 << 16,
    TEXT_AND_RIVALS_BYTES = 4 << 20 /* for detections that wait to be delivered */
};

/* A median below this fraction of the noise is treated as zero, and thresholds then count from
 * zero. */
#define LEAST_OFFSET 0.25

typedef struct detector {
    plait_detect_options options;
    plait_range range;
    plait_detection_sink *sink;
    void *context;

    double *levels, *centres; /* for each channel, if they are measured; else zeros */
    plait_peaks peaks;
    plait_suppressor suppressor;
} detector;

static bool is_a_size(double value) {
    return isfinite(value) && value >= 0;
}

static plait_status check_options(const plait_detect_options *options) {
    if ((size_t)options->kind > PLAIT_DETECT_CROSSINGS || (size_t)options->sign > PLAIT_SIGN_BOTH)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the kind or the sign is unknown");
    if (!is_a_size(options->threshold) || !is_a_size(options->radius))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the threshold and the radius must be finite, and not negative");
    if (options->threshold > 0 && options->levels)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "give a threshold or a level, but not both");
    if (options->exclusion < 0 || options->exclusion > LONGEST_EXCLUSION)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the exclusion, %" PRId64 " samples, must be from 1 to %d",
                          options->exclusion, LONGEST_EXCLUSION);
    if (options->radius > 0 && options->kind == PLAIT_DETECT_CROSSINGS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a radius is for peaks, and not for crossings");
    return PLAIT_OK;
}

static plait_status check_levels(const plait_signal *signal, const double *levels) {
    for (int column = 0; column < signal->columns.analogue; column++)
        if (!(levels[signal->channels[column]] >= 0))
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                              "a level of %g will not do: it is a distance from zero, and the sign "
                              "gives its side",
                              levels[signal->channels[column]]);
    return PLAIT_OK;
}

/* The analysis extended to the whole output, over which the noise is measured whatever the
 * range. */
static plait_analysis widen(const plait_analysis *analysis) {
    plait_analysis whole = *analysis;
    whole.range = (plait_range){0, plait_description_frames(analysis->plan->output)};
    return whole;
}

static plait_status reserve(const detector *self, plait_analysis *analysis) {
    plait_columns columns = analysis->signal->columns;
    plait_analysis whole = widen(analysis);
    int64_t least = plait_peaks_bytes(columns, self->options.exclusion) + TEXT_AND_RIVALS_BYTES;
    int64_t noise =
        self->options.levels ? 0 : plait_measure_noise_bytes(&whole, 0, columns.analogue);
    return plait_analysis_reserve(analysis, least, plait_max(least, noise));
}

/* Sets each channel's detection level to a multiple of its noise, measured over the whole output so
 * that it does not depend on the range. Flat and unused channels get an infinite level. A median
 * that is small beside the noise is taken as zero. */
static plait_status measure_levels(detector *self, const plait_analysis *analysis) {
    if (analysis->plan->pipe)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a pipe's noise cannot be measured first: give a level, or read a file");
    double *levels = self->levels;
    plait_analysis whole = widen(analysis);
    PLAIT_TRY(plait_measure_active_noise(&whole, self->centres, levels));
    double multiple = self->options.threshold > 0 ? self->options.threshold : USUAL_THRESHOLD;
    int flat = 0;
    for (int i = 0; i < analysis->channels; i++) {
        const plait_channel *channel = plait_description_channel(analysis->signal->description, i);
        bool unused = channel->kind == PLAIT_CHANNEL_SIGNAL && !channel->used;
        flat += levels[i] == 0 && !unused;
        if (!(fabs(self->centres[i]) > LEAST_OFFSET * levels[i]))
            self->centres[i] = 0;
        levels[i] = levels[i] > 0 && !unused ? multiple * levels[i] : INFINITY;
    }
    if (flat > 0)
        plait_observer_warn(analysis->plan->options.observer,
                            "channels without noise are left out (%d): give a level", flat);
    self->options.levels = levels;
    return PLAIT_OK;
}

/* Passes detections to the sink, except those in the margins outside the range. */
static plait_status deliver(void *context, const plait_detection *detections, int64_t count,
                            int64_t known) {
    (void)known;
    const detector *self = context;
    for (; count > 0 && detections->frame < self->range.start; count--)
        detections++;
    while (count > 0 && detections[count - 1].frame >= self->range.stop)
        count--;
    return count > 0 ? self->sink(self->context, detections, count) : PLAIT_OK;
}

/* Routes the per-channel peak finder to `deliver`. With a radius, peaks pass through the spatial
 * suppressor first: it gets the full exclusion, and the finder uses an exclusion of one sample. */
static plait_status connect(detector *self, const plait_analysis *analysis) {
    bool rivalry = self->options.radius > 0;
    plait_detect_options by_channel = self->options;
    by_channel.exclusion = rivalry ? 1 : by_channel.exclusion;
    PLAIT_TRY(plait_peaks_make(&self->peaks, analysis->stream, analysis->signal, &by_channel,
                               self->centres));
    self->suppressor = (plait_suppressor){.description = analysis->signal->description,
                                          .options = &self->options,
                                          .centres = self->centres,
                                          .callback = deliver,
                                          .context = self};
    self->peaks.callback = rivalry ? plait_suppressor_add : deliver;
    self->peaks.context = rivalry ? (void *)&self->suppressor : self;
    return PLAIT_OK;
}

/* Runs the detection. The exclusion defaults to 1 ms. The scan extends past both ends of the range
 * by more than the exclusion, so that peaks near an end are compared with their neighbours. */
static plait_status detect(plait_analysis *analysis, void *context) {
    detector *self = context;
    plait_detect_options *options = &self->options;
    plait_fraction rate = analysis->signal->rate;
    if (options->exclusion == 0)
        options->exclusion =
            plait_clamp(rate.numerator / rate.denominator / 1000, 1, LONGEST_EXCLUSION);
    if (options->radius > 0)
        PLAIT_TRY(plait_geometry_require(analysis->signal));
    PLAIT_TRY(reserve(self, analysis));
    self->levels = plait_allocate((size_t)analysis->channels, sizeof *self->levels);
    self->centres = plait_allocate((size_t)analysis->channels, sizeof *self->centres);
    if (!self->levels || !self->centres)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(options->levels ? check_levels(analysis->signal, options->levels)
                              : measure_levels(self, analysis));
    PLAIT_TRY(connect(self, analysis));
    int64_t margin = options->exclusion + 1;
    int64_t after = plait_description_frames(analysis->plan->output) - self->range.stop;
    plait_range wider = {plait_max(self->range.start - margin, 0),
                         self->range.stop + plait_min(margin, after)};
    return plait_analysis_feed(analysis, "detecting", wider, &self->peaks.rechunker);
}

plait_status plait_plan_detect(plait_plan *plan, plait_range range,
                               const plait_detect_options *options, plait_detection_sink *sink,
                               void *context) {
    if (!sink)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_detect was given NULL");
    detector self = {.range = range, .sink = sink, .context = context};
    PLAIT_TRY(plait_options_read(&self.options, sizeof self.options, options));
    PLAIT_TRY(check_options(&self.options));
    plait_status status = plait_analysis_run(plan, range, detect, &self);
    plait_peaks_release(&self.peaks);
    plait_suppressor_release(&self.suppressor);
    plait_free(self.levels);
    plait_free(self.centres);
    return status;
}
