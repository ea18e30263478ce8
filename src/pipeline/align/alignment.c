/* Making an alignment: from two recordings' edges or timestamps, or from lists of edges. */
#include "pipeline/align/alignment.h"

#include "base/error.h"
#include "base/median.h"
#include "base/memory.h"
#include "base/options.h"
#include "recording/description.h"
#include "recording/events.h"
#include "recording/observer.h"

#include <math.h>
#include <string.h>

#define TIMESTAMPS "timestamps"

static const double LIST_RESOLUTION = 1e-4; /* assumed for bare edges, in seconds */
static const double SAME_START = 0.1;       /* files of one run open nearer than this */
static const double NOMINAL_ERROR = 1e-7;   /* of a timestamp that is only a number over the rate */
static const double FAR_FROM_PULSES = 60;

typedef struct stream {
    plait_recording *recording;
    const char *name, *line;
    plait_train edges;
    plait_clock_map timestamps;  /* from its seconds; no knots if it has none */
    plait_alignment_summary fit; /* of those */
    bool nominal;                /* they were never measured */
} stream;

typedef struct aligning {
    plait_align_options options;
    stream from, to;
    plait_clock_map pairs;
    plait_alignment *made;
} aligning;

static double find_period(const stream *of) {
    return 1 / plait_fraction_to_double(plait_recording_describe(of->recording)->rate);
}

/* When its first frame was taken, by the recorder's count. */
static double find_origin(const stream *of) {
    return plait_description_segment_time(plait_recording_describe(of->recording), 0);
}

/* Fits the map from a stream's own seconds to its timestamps. Also notes whether the timestamps are
 * nominal: they only repeat the recorder's sample count, and so say nothing about drift. */
static plait_status fit_timestamps(stream *of, const plait_events *samples) {
    plait_clock_map pairs = {.count = plait_events_count(samples)};
    pairs.knots = plait_allocate((size_t)pairs.count, sizeof *pairs.knots);
    if (!pairs.knots)
        return PLAIT_ERROR_MEMORY;
    of->nominal = true;
    for (int64_t i = 0; i < pairs.count; i++) {
        const plait_marker *sample = plait_events_get(samples, i);
        pairs.knots[i][PLAIT_CLOCK_FROM] = sample->seconds;
        pairs.knots[i][PLAIT_CLOCK_TO] = sample->value;
        of->nominal &= fabs(sample->value - sample->seconds - find_origin(of)) < NOMINAL_ERROR;
    }
    plait_status status = plait_fit_clock_map(pairs, find_period(of), &of->timestamps, &of->fit);
    plait_free(pairs.knots);
    return status;
}

static plait_status read_timestamps(stream *of) {
    plait_events *samples = NULL;
    plait_status status = plait_recording_sample_timestamps(of->recording, &samples);
    if (status == PLAIT_OK && plait_events_count(samples) >= 2)
        status = fit_timestamps(of, samples);
    plait_events_release(samples);
    return status == PLAIT_OK
               ? status
               : plait_fail(status, "the timestamps of %s: %s", of->name, plait_last_error());
}

/* An edge is seen at the first sample after it, so on average it is half a period earlier. */
static plait_status read_edges(stream *of, plait_observer observer) {
    const char *lines[] = {of->line ? of->line : "sync", NULL};
    plait_events *events = NULL;
    plait_status status = plait_recording_extract_events(
        of->recording, PLAIT_EXTRACT_OPTIONS(.lines = lines, .observer = observer), &events);
    if (status != PLAIT_OK)
        return plait_fail(status, "%s: %s", of->name, plait_last_error());
    of->edges.count = plait_events_count(events);
    of->edges.times = plait_allocate((size_t)of->edges.count, sizeof *of->edges.times);
    for (int64_t i = 0; of->edges.times && i < of->edges.count; i++)
        of->edges.times[i] = plait_events_get(events, i)->seconds - find_period(of) / 2;
    plait_events_release(events);
    return of->edges.times ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static bool are_synchronised(const aligning *self) {
    return self->from.timestamps.count > 0 && self->to.timestamps.count > 0 &&
           !(self->from.nominal && self->to.nominal);
}

static double follow_timestamps(const aligning *self, double seconds) {
    double shared = plait_clock_map_convert(self->from.timestamps, PLAIT_CLOCK_FROM, seconds);
    return self->to.recording ? plait_clock_map_convert(self->to.timestamps, PLAIT_CLOCK_TO, shared)
                              : shared;
}

/* Aligns by timestamps: maps each knot of `from` to the shared clock and, if there is a target
 * recording, on to its clock. The summary combines the drifts and residuals of the two fits. */
static plait_status align_timestamps(aligning *self) {
    const stream *lacking = self->from.timestamps.count == 0 ? &self->from : &self->to;
    if (lacking->recording && lacking->timestamps.count == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "%s has no synchronised timestamps", lacking->name);
    plait_clock_map *map = &self->made->map;
    *map = self->from.timestamps;
    map->knots = plait_allocate((size_t)map->count, sizeof *map->knots);
    if (!map->knots)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < map->count; i++) {
        map->knots[i][PLAIT_CLOCK_FROM] = self->from.timestamps.knots[i][PLAIT_CLOCK_FROM];
        map->knots[i][PLAIT_CLOCK_TO] = follow_timestamps(self, map->knots[i][PLAIT_CLOCK_FROM]);
    }
    plait_alignment_summary from = self->from.fit, to = self->to.fit;
    self->made->summary = (plait_alignment_summary){
        .method = TIMESTAMPS,
        .from_count = from.pairs,
        .to_count = self->to.recording ? to.pairs : from.pairs,
        .pairs = from.pairs,
        .drift_ppm = (from.drift_ppm - to.drift_ppm) / (1 + to.drift_ppm * 1e-6),
        .offset = follow_timestamps(self, 0),
        .rms_residual = hypot(from.rms_residual, to.rms_residual),
        .max_residual = from.max_residual + to.max_residual};
    return PLAIT_OK;
}

static bool is_from(const stream *of, const char *format) {
    return strcmp(plait_recording_describe(of->recording)->format, format) == 0;
}

/* One recorder starts counting the samples of all its streams at about the same time. */
static plait_prior find_prior(const aligning *self) {
    const stream *from = &self->from, *to = &self->to;
    if (self->options.offset || !from->recording)
        return (plait_prior){.known = true,
                             .to_origin = self->options.offset ? -*self->options.offset : 0};
    if (are_synchronised(self))
        return (plait_prior){.known = true, .to_origin = -follow_timestamps(self, 0)};
    if ((is_from(from, "openephys") && is_from(to, "spikeglx")) ||
        (is_from(from, "spikeglx") && is_from(to, "openephys")))
        return (plait_prior){.known = false};
    double from_origin = find_origin(from), to_origin = find_origin(to);
    if (fabs(from_origin - to_origin) < SAME_START)
        return (plait_prior){.known = true, .to_origin = to_origin - from_origin};
    return (plait_prior){.known = true, .from_origin = from_origin, .to_origin = to_origin};
}

static plait_status align_edges(aligning *self, double resolution) {
    plait_alignment *made = self->made;
    made->summary = (plait_alignment_summary){
        .method = "edges", .from_count = self->from.edges.count, .to_count = self->to.edges.count};
    PLAIT_TRY(plait_pair_trains(self->from.edges, self->to.edges, resolution, find_prior(self),
                                &self->pairs));
    return plait_fit_clock_map(self->pairs, resolution, &made->map, &made->summary);
}

static plait_status warn_of_ends(const aligning *self) {
    plait_clock_map map = self->made->map;
    plait_events *times = NULL;
    PLAIT_TRY(plait_events_create(self->made->from, &times));
    double first = map.knots[0][PLAIT_CLOCK_FROM],
           last = map.knots[map.count - 1][PLAIT_CLOCK_FROM];
    double end = plait_events_seconds(times, self->made->from->frames);
    plait_events_release(times);
    if (fmax(first, end - last) > FAR_FROM_PULSES)
        plait_observer_warn(
            self->options.observer,
            "edges were paired only from %.0f s to %.0f s of %.0f s: other times are extrapolated",
            first, last, end);
    return PLAIT_OK;
}

/* Chooses the method and aligns. Timestamps are used if they were asked for or there is no target
 * recording. Otherwise sync edges are paired; synchronised timestamps are the fallback if edges are
 * lacking and the target's line was not named. */
static plait_status align_recordings(aligning *self) {
    stream *from = &self->from, *to = &self->to;
    self->made->from_recording = plait_recording_retain(from->recording);
    self->made->to_recording = plait_recording_retain(to->recording);
    self->made->from = plait_recording_describe(from->recording);
    self->made->to = to->recording ? plait_recording_describe(to->recording) : NULL;
    bool asked = !to->recording || (to->line && strcmp(to->line, TIMESTAMPS) == 0);
    plait_status status = read_timestamps(from);
    if (status == PLAIT_OK && to->recording)
        status = read_timestamps(to);
    if (asked || status == PLAIT_ERROR_MEMORY)
        return status == PLAIT_OK ? align_timestamps(self) : status;
    if (status != PLAIT_OK) /* the pulses may still serve */
        from->timestamps.count = 0;

    status = read_edges(from, self->options.observer);
    if (status == PLAIT_OK)
        status = read_edges(to, self->options.observer);
    bool lacks_edges = status == PLAIT_OK
                           ? from->edges.count < 2 || to->edges.count < 2
                           : status == PLAIT_ERROR_ARGUMENT || status == PLAIT_ERROR_NOT_FOUND;
    if (lacks_edges && !to->line && are_synchronised(self))
        return align_timestamps(self);
    PLAIT_TRY(status);
    PLAIT_TRY(align_edges(self, find_period(from) + find_period(to)));
    return warn_of_ends(self);
}

static plait_status start(aligning *self, const plait_align_options *options) {
    PLAIT_TRY(plait_options_read(&self->options, sizeof self->options, options));
    if (self->options.offset && !isfinite(*self->options.offset))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "option `offset` must be a finite number");
    self->from.name = "the first stream";
    self->to.name = "the second stream";
    self->from.line = self->options.sync;
    self->to.line = self->options.to_sync ? self->options.to_sync : self->options.sync;
    self->made = plait_allocate(1, sizeof *self->made);
    return self->made ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static plait_status finish(aligning *self, plait_status status, plait_alignment **alignment) {
    plait_free(self->from.edges.times);
    plait_free(self->to.edges.times);
    plait_free(self->from.timestamps.knots);
    plait_free(self->to.timestamps.knots);
    plait_free(self->pairs.knots);
    *alignment = status == PLAIT_OK ? self->made : NULL;
    if (status != PLAIT_OK)
        plait_alignment_release(self->made);
    return status;
}

plait_status plait_alignment_create(plait_recording *from, plait_recording *to,
                                    const plait_align_options *options,
                                    plait_alignment **alignment) {
    PLAIT_REQUIRE(from && alignment);
    aligning self = {.from.recording = from, .to.recording = to};
    plait_status status = start(&self, options);
    if (status == PLAIT_OK &&
        (plait_recording_describe(from)->frames == PLAIT_UNKNOWN_FRAMES ||
         (to && plait_recording_describe(to)->frames == PLAIT_UNKNOWN_FRAMES)))
        status = PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a pipe cannot be aligned: read a file");
    return finish(&self, status == PLAIT_OK ? align_recordings(&self) : status, alignment);
}

static plait_status copy_edges(stream *of, const double *times, int64_t count) {
    if (count < 0 || (count > 0 && !times))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s has no list of edges", of->name);
    of->edges = (plait_train){plait_allocate((size_t)count, sizeof *times), count};
    if (!of->edges.times)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++) {
        if (!isfinite(times[i]))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "an edge of %s is at %g s", of->name, times[i]);
        of->edges.times[i] = times[i];
    }
    plait_sort(of->edges.times, count);
    return PLAIT_OK;
}

plait_status plait_alignment_from_edges(const double *from, int64_t from_count, const double *to,
                                        int64_t to_count, const plait_align_options *options,
                                        plait_alignment **alignment) {
    PLAIT_REQUIRE(alignment);
    aligning self = {0};
    plait_status status = start(&self, options);
    if (status == PLAIT_OK)
        status = copy_edges(&self.from, from, from_count);
    if (status == PLAIT_OK)
        status = copy_edges(&self.to, to, to_count);
    return finish(&self, status == PLAIT_OK ? align_edges(&self, LIST_RESOLUTION) : status,
                  alignment);
}

void plait_alignment_release(plait_alignment *alignment) {
    if (!alignment)
        return;
    plait_free(alignment->map.knots);
    plait_recording_release(alignment->from_recording);
    plait_recording_release(alignment->to_recording);
    plait_free(alignment);
}

const plait_alignment_summary *plait_alignment_summarize(const plait_alignment *alignment) {
    return &alignment->summary;
}
