/* A synthetic SpikeGLX run: two probes and an NI card that sample the same events, each by its own
 * clock. True time is in whole nanoseconds, so the files have the same bytes on every machine. */
#include "base/draft.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/path.h"
#include "formats/synth/model.h"
#include "recording/fraction.h"
#include "recording/json.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define MICROSECOND INT64_C(1000)
#define MILLISECOND (1000 * MICROSECOND)
#define SECOND (1000 * MILLISECOND)

#define RECORDING_START (2250 * MILLISECOND) /* when the first files open */
#define LONGEST_GAP (50 * MILLISECOND)
#define FIRST_STIMULUS (RECORDING_START + 170 * MILLISECOND)
#define STIMULUS_PERIOD (730 * MILLISECOND)
#define STIMULUS_LENGTH (10 * MILLISECOND)
#define ARTEFACT_PHASE (300 * MICROSECOND)
#define WAVE_PERIOD (125 * MILLISECOND)

enum {
    FILES = 3,
    PROBES = 2,
    LONGEST_SECONDS = 86400,
    BATCH_SAMPLES = 1 << 20,
    MILLION = 1000000,
    PROBE_SYNC_BIT = 6,
    NI_CHANNELS = 3,
    NI_SYNC_BIT = 3,
    NI_STIMULUS_BIT = 0,
    NI_VOLT = 6554 /* in counts */
};

typedef struct stream {
    const char *name;
    int64_t rate;  /* that the .meta states */
    int64_t ppm;   /* by which the clock really runs faster */
    int64_t start; /* the true time of sample number 0 */
} stream;

static const stream streams[] = {
    {.name = "imec0.ap", .rate = PLAIT_MODEL_RATE, .ppm = 0, .start = 0},
    {.name = "imec1.ap", .rate = PLAIT_MODEL_RATE, .ppm = 100, .start = 3210 * MICROSECOND},
    {.name = "nidq", .rate = 25000, .ppm = -40, .start = 11870 * MICROSECOND},
};

typedef struct session {
    plait_synth_options options;
    int64_t length; /* in nanoseconds, with the gaps */
    plait_text path, run;
    plait_draft *draft;
    plait_model *models[PROBES];
    int16_t *frames;
    plait_progress progress;
    json_t *truth;
} session;

static int64_t time_of(const stream *of, int64_t sample) {
    return of->start + (int64_t)((plait_wide)sample * (plait_wide)SECOND * MILLION /
                                 ((plait_wide)of->rate * (MILLION + of->ppm)));
}

static int64_t sample_at(const stream *of, int64_t time) {
    return (int64_t)((plait_wide)(time - of->start) * of->rate * (MILLION + of->ppm) /
                     ((plait_wide)SECOND * MILLION));
}

/* The sample numbers in a t-file. Files open at the same true time in every stream. */
static plait_range find_file(const session *self, const stream *of, int file) {
    static const int64_t tenths[FILES + 1] = {0, 4, 7, 10};
    int64_t gap = file > 0 ? plait_min(self->length / 100, LONGEST_GAP) : 0;
    return (plait_range){sample_at(of, RECORDING_START + self->length / 10 * tenths[file] + gap),
                         sample_at(of, RECORDING_START + self->length / 10 * tenths[file + 1])};
}

static bool sync_is_high(int64_t time) {
    return time % SECOND < SECOND / 2;
}

static int64_t since_stimulus(int64_t time) {
    return time < FIRST_STIMULUS ? STIMULUS_PERIOD : (time - FIRST_STIMULUS) % STIMULUS_PERIOD;
}

/* Adds the biphasic artefact, which grows along the probe, and puts in the sync word. */
static void finish_probe_frame(const plait_model *model, int electrodes, int64_t time,
                               int16_t *frame) {
    int64_t phase = since_stimulus(time) / ARTEFACT_PHASE;
    for (int i = 0; phase < 2 && i < electrodes; i++)
        if (plait_model_health(model, i) != PLAIT_DEAD)
            frame[i] = (int16_t)(frame[i] + (phase ? -1 : 1) * (200 + 100 * i / electrodes));
    frame[electrodes] = (int16_t)(sync_is_high(time) << PROBE_SYNC_BIT);
}

/* XA0 has the stimulus at 2 V, and XA1 a smooth wave of 1 V, made of two parabolas. */
static void fill_ni_frame(int64_t time, int16_t *frame) {
    bool stimulus = since_stimulus(time) < STIMULUS_LENGTH;
    int64_t phase = WAVE_PERIOD - 2 * (time % WAVE_PERIOD);
    frame[0] = stimulus ? 2 * NI_VOLT : 0;
    frame[1] =
        (int16_t)(4 * phase * (WAVE_PERIOD - llabs(phase)) / WAVE_PERIOD * NI_VOLT / WAVE_PERIOD);
    frame[2] = (int16_t)(sync_is_high(time) << NI_SYNC_BIT | stimulus << NI_STIMULUS_BIT);
}

static int count_channels(const session *self, int index) {
    return index < PROBES ? self->options.channels + 1 : NI_CHANNELS;
}

/* Generates and writes one .bin in batches. Streams below PROBES take their samples from a probe's
 * model, and the last is the NI card. Only the probes' frames count towards progress. */
static plait_status write_samples(session *self, int index, plait_range samples, const char *name) {
    int64_t channels = count_channels(self, index), batch = BATCH_SAMPLES / channels;
    int64_t frame_bytes = channels * (int64_t)sizeof *self->frames;
    for (int64_t start = samples.start; start < samples.stop; start += batch) {
        int64_t count = plait_min(batch, samples.stop - start);
        if (index < PROBES)
            PLAIT_TRY(plait_model_read(self->models[index], (plait_range){start, start + count},
                                       self->frames));
        for (int64_t i = 0; i < count; i++) {
            int64_t time = time_of(&streams[index], start + i);
            if (index < PROBES)
                finish_probe_frame(self->models[index], self->options.channels, time,
                                   self->frames + i * channels);
            else
                fill_ni_frame(time, self->frames + i * channels);
        }
        PLAIT_TRY(plait_draft_write_within(self->draft, name, (start - samples.start) * frame_bytes,
                                           self->frames, (size_t)(count * frame_bytes)));
        self->progress.done += index < PROBES ? count : 0;
        PLAIT_TRY(plait_observer_report(self->options.observer, self->progress));
    }
    return PLAIT_OK;
}

static void append_ni_meta(plait_text *text, const stream *of, int64_t first_sample) {
    plait_text_format(text,
                      "acqMnMaXaDw=0,0,2,1\nappVersion=20240129\n"
                      "fileCreateTime=2000-01-01T00:00:00\nfirstSample=%" PRId64
                      "\nnSavedChans=%d\n"
                      "niAiRangeMax=5\nniAiRangeMin=-5\nniMAGain=1\nniMNGain=200\nniMaxInt=32768\n"
                      "niSampRate=%" PRId64 "\nniXAChans1=0:1\nniXDBytes1=1\nniXDChans1=0:7\n"
                      "snsMnMaXaDw=0,0,2,1\nsnsSaveChanSubset=all\nsyncNiChan=%d\n"
                      "syncNiChanType=0\nsyncNiThresh=1.1\nsyncSourcePeriod=1\ntypeThis=nidq\n"
                      "userNotes=made up by plait synth\n"
                      "~snsChanMap=(0,0,1,2,1)(XA0;0:0)(XA1;1:1)(XD0;2:2)\n~snsShankMap=(1,2,0)\n",
                      first_sample, NI_CHANNELS, of->rate, NI_SYNC_BIT);
}

static plait_status write_meta(const session *self, int index, plait_range samples,
                               const char *name) {
    int64_t frames = samples.stop - samples.start;
    plait_text text = {0}, path = {0};
    plait_text_format(&text,
                      "fileName=%s\nfileSHA1=0\nfileSizeBytes=%" PRId64 "\nfileTimeSecs=%.12f\n"
                      "typeImEnabled=%d\ntypeNiEnabled=1\n",
                      name, frames * count_channels(self, index) * (int64_t)sizeof *self->frames,
                      (double)frames / (double)streams[index].rate, PROBES);
    if (index < PROBES)
        plait_synth_append_meta(&text, self->models[index], &self->options, index, samples.start);
    else
        append_ni_meta(&text, &streams[index], samples.start);
    plait_text_format(&path, "%.*s.meta", (int)(strlen(name) - strlen(".bin")), name);
    plait_status status =
        text.failed || path.failed
            ? PLAIT_ERROR_MEMORY
            : plait_draft_put_within(self->draft, path.data, text.data, text.length);
    plait_text_release(&path);
    plait_text_release(&text);
    return status;
}

static double to_seconds(int64_t time) {
    return (double)time / (double)SECOND;
}

/* Writes one t-file, and appends its truth to `files`. */
static plait_status write_file(session *self, int index, int file, json_t *files) {
    const stream *of = &streams[index];
    plait_range samples = find_file(self, of, file);
    plait_text name = {0};
    if (index < PROBES)
        plait_text_format(&name, "%s_g0_imec%d/", self->run.data, index);
    plait_text_format(&name, "%s_g0_t%d.%s.bin", self->run.data, file, of->name);
    plait_status status = plait_text_status(&name);
    if (status == PLAIT_OK)
        status = write_samples(self, index, samples, name.data);
    if (status == PLAIT_OK)
        status = write_meta(self, index, samples, name.data);
    if (status == PLAIT_OK &&
        json_array_append_new(files, json_pack("{s:s, s:I, s:I, s:f}", "path", name.data,
                                               "first_sample", (json_int_t)samples.start, "samples",
                                               (json_int_t)(samples.stop - samples.start), "start",
                                               to_seconds(time_of(of, samples.start)))))
        status = PLAIT_JSON_OUT_OF_MEMORY;
    plait_text_release(&name);
    return status;
}

static plait_status write_stream(session *self, int index) {
    const stream *of = &streams[index];
    json_t *truth = json_pack("{s:I, s:I, s:f, s:f, s:[]}", "rate", (json_int_t)of->rate, "ppm",
                              (json_int_t)of->ppm, "true_rate",
                              (double)(of->rate * (MILLION + of->ppm)) / MILLION, "start",
                              to_seconds(of->start), "files");
    if (json_object_set_new(json_object_get(self->truth, "streams"), of->name, truth))
        return PLAIT_JSON_OUT_OF_MEMORY;
    for (int file = 0; file < FILES; file++)
        PLAIT_TRY(write_file(self, index, file, json_object_get(truth, "files")));
    return PLAIT_OK;
}

static plait_status start_truth(session *self) {
    json_t *stimuli = json_array();
    for (int64_t at = FIRST_STIMULUS; at < RECORDING_START + self->length; at += STIMULUS_PERIOD)
        stimuli = plait_json_append(stimuli, json_real(to_seconds(at)));
    self->truth =
        json_pack("{s:{}, s:f, s:f, s:f}", "streams", "sync_period", 1.0, "stimulus_length",
                  to_seconds(STIMULUS_LENGTH), "artefact_length", to_seconds(2 * ARTEFACT_PHASE));
    self->truth = plait_json_set(self->truth, "stimuli", stimuli);
    return self->truth ? PLAIT_OK : PLAIT_JSON_OUT_OF_MEMORY;
}

/* The run is named after the folder, without the gate at its end. */
static plait_status create_folder(session *self, const char *folder) {
    plait_text_append_bytes(&self->path, folder, plait_path_trimmed_length(folder));
    PLAIT_TRY(plait_text_status(&self->path));
    const char *path = plait_text_string(&self->path), *name = plait_path_name(path);
    if (!*name || plait_path_exists(path))
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS, "'%s' exists, and a session needs a new folder",
                          folder);
    size_t gate = plait_ends_with_ignoring_case(name, "_g0") ? strlen("_g0") : 0;
    plait_text_format(&self->run, "%.*s", (int)(strlen(name) - gate), name);
    PLAIT_TRY(plait_text_status(&self->run));
    plait_make_printable(self->run.data);
    plait_text place = {0};
    plait_text_format(&place, "%.*s%s", (int)(name - path), path, name == path ? "./" : "");
    plait_status status = place.failed
                              ? PLAIT_ERROR_MEMORY
                              : plait_draft_create_in(place.data, path, true, &self->draft);
    plait_text_release(&place);
    return status;
}

/* Writes every stream's files and truth.json to a draft folder, which is published only once it is
 * complete. `json` receives the text of truth.json. */
static plait_status write_session(session *self, const char *folder, plait_text *json) {
    int64_t frames = 0;
    PLAIT_TRY(plait_synth_check_options(&self->options, &frames));
    if (frames < PLAIT_MODEL_RATE || frames / PLAIT_MODEL_RATE > LONGEST_SECONDS)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a synthetic session must last from 1 to %d seconds, not %s",
                          LONGEST_SECONDS, plait_fraction_format(self->options.seconds).text);
    self->length = frames * SECOND / PLAIT_MODEL_RATE;
    self->progress.activity = "writing";
    for (int i = 0; i < PROBES; i++) {
        PLAIT_TRY(plait_model_create(self->options.channels, self->options.seed + (uint64_t)i,
                                     &self->models[i]));
        for (int file = 0; file < FILES; file++) {
            plait_range samples = find_file(self, &streams[i], file);
            self->progress.total += samples.stop - samples.start;
        }
    }
    self->frames = plait_allocate(BATCH_SAMPLES, sizeof *self->frames);
    if (!self->frames)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(create_folder(self, folder));
    PLAIT_TRY(start_truth(self));
    for (int i = 0; i < (int)PLAIT_COUNT(streams); i++)
        PLAIT_TRY(write_stream(self, i));
    if (json_dump_callback(self->truth, plait_json_append_piece, json,
                           JSON_INDENT(2) | JSON_REAL_PRECISION(15)) ||
        json->failed)
        return PLAIT_JSON_OUT_OF_MEMORY;
    PLAIT_TRY(plait_draft_put_within(self->draft, "truth.json", json->data, json->length));
    PLAIT_TRY(plait_draft_sync(self->draft));
    return plait_draft_publish(self->draft, false);
}

plait_status plait_session_synthesize(const char *folder, const plait_synth_options *options,
                                      char **truth) {
    if (truth)
        *truth = NULL;
    PLAIT_REQUIRE(folder);
    session self = {0};
    plait_text json = {0};
    plait_status status = plait_options_read(&self.options, sizeof self.options, options);
    if (status == PLAIT_OK)
        status = write_session(&self, folder, &json);
    if (status == PLAIT_OK && truth)
        *truth = json.data;
    else
        plait_text_release(&json);
    json_decref(self.truth);
    plait_free(self.frames);
    for (int i = 0; i < PROBES; i++)
        plait_free(self.models[i]);
    plait_draft_release(self.draft);
    plait_text_release(&self.run);
    plait_text_release(&self.path);
    return status;
}
