/* Spectrograms: Welch's estimate, read and reset after every few windows. And files of them. */
#include <plait/spectrum.h>

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/standard.h"
#include "dsp/measure/welch.h"
#include "formats/numpy/npy.h"
#include "formats/output.h"
#include "pipeline/analysis/analysis.h"
#include "recording/description.h"
#include "recording/events.h"

#include <inttypes.h>
#include <stdio.h>

typedef struct spectrogram {
    plait_welch welch;                 /* its re-chunker calls `take` below */
    plait_block_callback *add_windows; /* the re-chunker's own callback */
    plait_welch_options options;
    int64_t average;
    plait_spectrogram_sink *sink;
    void *context;

    const plait_analysis *analysis;
    plait_events *timing; /* an empty list, which knows the time of each frame */
    plait_range frames;   /* of the windows that have been added */
    int64_t delivered;
    double *columns, *power; /* rows of analogue columns, and rows of channels */
} spectrogram;

/* Passes the average of the accumulated windows, if any, to the sink as one spectrum, timed at the
 * centre of its frames. Then resets the estimate. */
static plait_status deliver(spectrogram *self, plait_stream *stream) {
    const plait_analysis *analysis = self->analysis;
    if (self->welch.windows == 0)
        return PLAIT_OK;
    double rate = plait_fraction_to_double(analysis->signal->rate);
    PLAIT_TRY(plait_welch_read(&self->welch, stream, rate, self->columns));
    for (int64_t bin = 0; bin < plait_welch_bins(&self->options); bin++)
        plait_analysis_report(analysis, self->power + bin * analysis->channels,
                              self->columns + bin * analysis->signal->columns.analogue);
    plait_timed_spectrum spectrum = {.frames = self->frames,
                                     .seconds =
                                         plait_events_seconds(self->timing, self->frames.start) +
                                         (double)plait_range_length(self->frames) / 2 / rate,
                                     .power = self->power};
    self->delivered++;
    PLAIT_TRY(self->sink(self->context, &spectrum));
    return plait_welch_reset(&self->welch, stream);
}

/* Wraps the Welch estimator's callback, splitting its `count` windows so that a spectrum is
 * delivered after every `average` of them, and never spans two segments. The cast relies on the
 * rechunker being at the start of the struct. */
static plait_status take(plait_rechunker *rechunker, plait_stream *stream, plait_frames frames,
                         int64_t count) {
    spectrogram *self = (spectrogram *)rechunker;
    const plait_description *output = self->analysis->plan->output;
    int64_t start = frames.range.start;
    if (plait_description_find_segment(output, start) !=
        plait_description_find_segment(output, self->frames.start))
        PLAIT_TRY(deliver(self, stream));
    while (count > 0) {
        int64_t taken = plait_min(count, self->average - self->welch.windows);
        plait_range part = {start, start + (taken - 1) * rechunker->step + rechunker->length};
        self->frames =
            (plait_range){self->welch.windows > 0 ? self->frames.start : start, part.stop};
        PLAIT_TRY(self->add_windows(rechunker, stream, plait_frames_part(frames, part), taken));
        if (self->welch.windows == self->average)
            PLAIT_TRY(deliver(self, stream));
        start += taken * rechunker->step;
        count -= taken;
    }
    return PLAIT_OK;
}

/* Runs a Welch estimator over the range, with `take` interposed on its callback. The last spectrum
 * may average fewer windows than the others. */
static plait_status estimate(plait_analysis *analysis, void *context) {
    spectrogram *self = context;
    self->analysis = analysis;
    if (plait_range_length(analysis->range) < self->options.length)
        return plait_welch_refuse(&self->options);
    plait_columns columns = analysis->signal->columns;
    int64_t bins = plait_welch_bins(&self->options), values = bins * analysis->channels;
    int64_t bytes = plait_welch_bytes(&self->options, columns, false) +
                    2 * (values + bins * columns.width) * (int64_t)sizeof(double);
    PLAIT_TRY(plait_analysis_reserve(analysis, bytes, bytes));
    self->columns = plait_allocate((size_t)values, sizeof *self->columns);
    self->power = plait_allocate((size_t)values, sizeof *self->power);
    if (!self->columns || !self->power)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_events_create(analysis->plan->output, &self->timing));
    PLAIT_TRY(plait_welch_make(&self->welch, analysis->stream, &self->options, columns, false));
    self->add_windows = self->welch.rechunker.take;
    self->welch.rechunker.take = take;
    PLAIT_TRY(
        plait_analysis_feed(analysis, "finding spectra", analysis->range, &self->welch.rechunker));
    PLAIT_TRY(deliver(self, analysis->stream));
    return self->delivered > 0 ? PLAIT_OK : plait_welch_refuse(&self->options);
}

plait_status plait_plan_spectrogram(plait_plan *plan, plait_range range,
                                    const plait_welch_options *options, int64_t average,
                                    plait_spectrogram_sink *sink, void *context) {
    if (!sink)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_spectrogram was given NULL");
    if (average < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "option `average` must be at least 1");
    spectrogram self = {.average = average, .sink = sink, .context = context};
    PLAIT_TRY(plait_options_read(&self.options, sizeof self.options, options));
    PLAIT_TRY(plait_welch_complete(&self.options));
    plait_status status = plait_analysis_run(plan, range, estimate, &self);
    plait_welch_release(&self.welch);
    plait_events_release(self.timing);
    plait_free(self.columns);
    plait_free(self.power);
    return status;
}

typedef struct spectrogram_file {
    plait_output output; /* without a draft for standard output */
    plait_welch_options options;
    double rate;
    int channels;
    bool npy;
    plait_text text; /* that is yet to be written */
    int64_t count;
} spectrogram_file;

static double find_frequency(const spectrogram_file *self, int64_t bin) {
    return (double)bin * self->rate / (double)self->options.padded;
}

static void append_record(spectrogram_file *self, const plait_timed_spectrum *spectrum) {
    int64_t bins = plait_welch_bins(&self->options);
    plait_text_append_bytes(&self->text, &spectrum->seconds, sizeof spectrum->seconds);
    for (int64_t bin = 0; bin < bins; bin++)
        plait_text_append_bytes(&self->text, &(double){find_frequency(self, bin)}, sizeof(double));
    plait_text_append_bytes(&self->text, spectrum->power,
                            (size_t)(bins * self->channels) * sizeof *spectrum->power);
}

static void append_lines(spectrogram_file *self, const plait_timed_spectrum *spectrum) {
    const double *power = spectrum->power;
    for (int64_t bin = 0; bin < plait_welch_bins(&self->options); bin++) {
        plait_text_format(&self->text, "%.9f,%.9g", spectrum->seconds, find_frequency(self, bin));
        for (int i = 0; i < self->channels; i++)
            plait_text_format(&self->text, ",%.7g", *power++);
        plait_text_append(&self->text, "\n");
    }
}

static plait_status add(void *context, const plait_timed_spectrum *spectrum) {
    spectrogram_file *self = context;
    (self->npy ? append_record : append_lines)(self, spectrum);
    self->count++;
    return plait_output_append(&self->output, &self->text);
}

static void append_header(spectrogram_file *self) {
    if (self->npy) {
        char fields[128];
        int64_t bins = plait_welch_bins(&self->options);
        snprintf(fields, sizeof fields,
                 "[('seconds','<f8'),('Hz','<f8',(%" PRId64 ",)),('power','<f8',(%" PRId64 ",%d))]",
                 bins, bins, self->channels);
        plait_npy_format_records(fields, self->count, &self->text);
        return;
    }
    plait_text_append(&self->text, "seconds,Hz");
    for (int i = 0; i < self->channels; i++)
        plait_text_format(&self->text, ",%d", i);
    plait_text_append(&self->text, "\n");
}

/* Streams the spectrogram to a CSV or .npy file. The number of spectra is known only at the end, so
 * a .npy header is then written again over the first. */
static plait_status write_file(spectrogram_file *self, plait_plan *plan, plait_range range,
                               int64_t average, const char *path) {
    if (!self->npy && !plait_path_is_standard(path) && !plait_ends_with_ignoring_case(path, ".csv"))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot write '%s': a spectrogram goes to a .csv or a .npy file", path);
    PLAIT_TRY(plait_pipeline_protect(plan->pipeline, path));
    PLAIT_TRY(plait_output_claim_alone(&self->output, path));
    append_header(self);
    PLAIT_TRY(plait_plan_spectrogram(plan, range, &self->options, average, add, self));
    if (self->npy) {
        self->output.bytes = 0;
        append_header(self);
        PLAIT_TRY(plait_output_append(&self->output, &self->text));
    }
    return plait_outputs_publish((plait_output *[]){&self->output}, 1);
}

plait_status plait_plan_write_spectrogram(plait_plan *plan, plait_range range,
                                          const plait_welch_options *options, int64_t average,
                                          const char *path, const plait_write_options *writing,
                                          int64_t *count) {
    if (!plan || !path)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_plan_write_spectrogram was given NULL");
    plait_write_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, writing));
    spectrogram_file self = {
        .output.options = *PLAIT_WRITER_OPTIONS(.force = chosen.force, .source = plan->input),
        .rate = plait_fraction_to_double(plait_description_rate(plan->output)),
        .channels = plait_description_channels(plan->output),
        .npy = plait_ends_with_ignoring_case(path, ".npy")};
    PLAIT_TRY(plait_options_read(&self.options, sizeof self.options, options));
    PLAIT_TRY(plait_welch_complete(&self.options));
    plait_status status = write_file(&self, plan, range, average, path);
    if (count)
        *count = status == PLAIT_OK ? self.count : 0;
    plait_text_release(&self.text);
    plait_output_release(&self.output);
    return status;
}
