/* Scenarios for recordings and their formats. */
#include "faults/scenario.h"
#include "support/check.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double samples[FRAMES * CHANNELS];

static size_t frame_bytes(const plait_description *description) {
    return (size_t)plait_description_channels(description) *
           plait_dtype_size(plait_description_dtype(description));
}

static plait_status observe_recording(holdings *held, plait_recording *recording) {
    const plait_description *description = plait_recording_describe(recording);
    plait_range range = {0, plait_min(plait_description_frames(description),
                                      (int64_t)(sizeof samples / frame_bytes(description)))};
    RETRY(plait_recording_read(recording, range, samples));
    observe(samples, (size_t)range.stop * frame_bytes(description));
    PLAIT_TRY(plait_description_to_json(description, &held->texts[0]));
    observe_text(held->texts[0]);
    return PLAIT_OK;
}

static plait_status read_with(holdings *held, const char *path, const char *raw,
                              const char *probe) {
    arm();
    PLAIT_TRY(plait_recording_open(
        path, PLAIT_OPEN_OPTIONS(.raw = raw, .probe = probe, .threads = 2), &held->recordings[0]));
    return observe_recording(held, held->recordings[0]);
}

plait_status read_file(holdings *held, const char *path) {
    return read_with(held, path, NULL, NULL);
}

static plait_status read_with_events(holdings *held, const char *path) {
    PLAIT_TRY(read_file(held, path));
    plait_events *events = NULL;
    PLAIT_TRY(plait_recording_events(held->recordings[0], &events));
    assert_true(plait_events_count(events) > 0);
    for (int64_t i = 0; i < plait_events_count(events); i++)
        observe(&plait_events_get(events, i)->seconds, sizeof(double));
    plait_events_release(events);
    return PLAIT_OK;
}

static plait_status read_public(holdings *held, const char *name) {
    const char *folder = getenv("PLAIT_TEST_DATA");
    if (!folder || !*folder)
        skip();
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return read_file(held, path);
}

static plait_status read_raw(holdings *held, const char *raw) {
    return read_with(held, "in/a.dat", raw, NULL);
}

static plait_status read_placed(holdings *held, const char *probe) {
    return read_with(held, "in/a.edf", NULL, probe);
}

static plait_status read_catalog(holdings *held, const char *folder) {
    arm();
    int index = 0;
    PLAIT_TRY(plait_catalog_create(folder, &held->catalog));
    PLAIT_TRY(plait_catalog_find(held->catalog, NULL, &index));
    observe_text(plait_catalog_name(held->catalog, index));
    PLAIT_TRY(plait_catalog_open(held->catalog, index, NULL, &held->recordings[0]));
    return observe_recording(held, held->recordings[0]);
}

static plait_status synthesize(plait_recording **recording, int64_t frames) {
    return plait_recording_synthesize(
        PLAIT_SYNTH_OPTIONS(.channels = 2, .seconds = {frames, 30000}), recording);
}

static plait_status make_views(holdings *held, const char *subject) {
    (void)subject;
    plait_recording **views = held->recordings;
    arm();
    PLAIT_TRY(synthesize(&views[0], 30));
    PLAIT_TRY(plait_mask_parse("1,SY0", plait_recording_describe(views[0]), &held->mask));
    PLAIT_TRY(plait_recording_select(views[0], held->mask, &views[1]));
    PLAIT_TRY(plait_recording_slice(views[1], (plait_range){5, 20}, &views[2]));
    PLAIT_TRY(plait_recording_join(views + 1, 2, NULL, &views[3]));
    return observe_recording(held, views[3]);
}

static plait_status walk(holdings *held, const char *path) {
    PLAIT_TRY(plait_recording_open(path, NULL, &held->recordings[0]));
    arm();
    PLAIT_TRY(plait_cursor_create(held->recordings[0],
                                  PLAIT_CURSOR_OPTIONS(.frames = 80, .before = 3, .read_ahead = 2,
                                                       .layout = PLAIT_CHANNEL_MAJOR,
                                                       .physical = PLAIT_FLOAT32),
                                  &held->cursor));
    for (const plait_window *window;;) {
        PLAIT_TRY(plait_cursor_next(held->cursor, &window));
        if (!window)
            return PLAIT_OK;
        observe(window->block.data, (size_t)window->block.frames * sizeof(float));
    }
}

static plait_status save(holdings *held, const char *path, bool force) {
    plait_recording *source = held->recordings[0];
    const plait_description *description = plait_recording_describe(source);
    plait_range all = {0, plait_description_frames(description)};
    PLAIT_TRY(plait_recording_read(source, all, samples));
    PLAIT_TRY(plait_writer_create(
        path, description, PLAIT_WRITER_OPTIONS(.force = force, .source = source, .threads = 2),
        &held->writer));
    PLAIT_TRY(plait_writer_write(held->writer, samples, all.stop));
    return plait_writer_finish(held->writer, "{\"by\": \"a test\"}");
}

static plait_status write_file(holdings *held, const char *path) {
    /* Zarr makes two files for each property of the channels, of which EDF has fewer. */
    PLAIT_TRY(plait_recording_open(strstr(path, ".zarr") ? "in/a.edf" : "in/bare.ap.bin", NULL,
                                   &held->recordings[0]));
    arm();
    return save(held, path, false);
}

/* Of an EDF, through a plan, which chooses the type that the format needs. */
static plait_status convert(holdings *held, const char *path) {
    PLAIT_TRY(plait_recording_open("in/a.edf", NULL, &held->recordings[0]));
    PLAIT_TRY(plait_pipeline_create(&held->pipelines[0]));
    PLAIT_TRY(plait_plan_create(held->pipelines[0], held->recordings[0], NULL, &held->plans[0]));
    plait_range all = {0, plait_description_frames(plait_recording_describe(held->recordings[0]))};
    arm();
    return plait_plan_write(held->plans[0], all, path, PLAIT_WRITE_OPTIONS(.threads = 2));
}

/* Of a SpikeGLX file, whose .meta is kept. */
static plait_status archive(holdings *held, const char *path) {
    PLAIT_TRY(plait_recording_open("in/bare.ap.bin", NULL, &held->recordings[0]));
    PLAIT_TRY(plait_pipeline_create(&held->pipelines[0]));
    PLAIT_TRY(plait_plan_create(held->pipelines[0], held->recordings[0], NULL, &held->plans[0]));
    arm();
    plait_range all = {0, plait_description_frames(plait_plan_describe(held->plans[0]))};
    const char *codec = strstr(path, ".zarr") ? "wavpack" : NULL;
    return plait_plan_write(held->plans[0], all, path,
                            PLAIT_WRITE_OPTIONS(.threads = 2, .codec = codec));
}

static plait_status replace_file(holdings *held, const char *path) {
    PLAIT_TRY(synthesize(&held->recordings[0], 3));
    PLAIT_TRY(save(held, path, false));
    release_holdings(held);
    PLAIT_TRY(plait_recording_open("in/a.edf", NULL, &held->recordings[0]));
    arm();
    return save(held, path, true);
}

/* No fault may let an output take the place of its input. */
static plait_status spare_input(holdings *held, const char *path) {
    arm();
    PLAIT_TRY(plait_recording_open(
        "in/plain.dat", PLAIT_OPEN_OPTIONS(.raw = "channels=2,rate=1,dtype=int16,header=4"),
        &held->recordings[0]));
    plait_status status = save(held, path, true);
    bool refused = status != PLAIT_OK && strstr(plait_last_error(), "input");
    observe(&refused, sizeof refused);
    return refused ? PLAIT_OK : status;
}

static plait_status verify(holdings *held, const char *path) {
    (void)held;
    arm();
    return plait_record_verify(path, PLAIT_VERIFY_OPTIONS(.threads = 2));
}

const scenario recording_scenarios[] = {
    {"views", make_views, NULL, false},
    {"cursor", walk, "in/bare.ap.bin", false},
    {"read raw", read_raw, "channels=3,rate=100,dtype=int16,order=planar,unit=uV", false},
    {"read recorded raw", read_file, "in/a.dat", false},
    {"read SpikeGLX", read_file, "in/bare.ap.bin", false},
    {"read recorded NumPy", read_file, "in/a.npy", false},
    {"read EDF", read_file, "in/a.edf", false},
    {"read Open Ephys", read_catalog, "in/session", false},
    {"read Intan's series", read_file, "in/series", false},
    {"read Intan's channels", read_file, "in/signals", false},
    {"read BrainVision", read_with_events, "in/eeg.vhdr", false},
    {"read Blackrock", read_with_events, "in/utah.ns5", false},
    {"read Neuralynx", read_with_events, "in/lynx", false},
    {"read public EDF", read_public, "edf/mne/duplicate_channel_labels.edf", false},
    {"read public Open Ephys", read_public, "openephys/file_reader_v0.5", false},
    {"read SpikeInterface", read_file, "in/bare.si", false},
    {"read a table of positions", read_placed, "in/probe.csv", false},
    {"read Kilosort's positions", read_placed, "in/kilosort.json", false},
    {"read probeinterface", read_placed, "in/probeinterface.json", false},
    {"write SpikeGLX", write_file, "out/a.ap.bin", false},
    {"write NumPy", write_file, "out/a.npy", false},
    {"write SpikeInterface", write_file, "out/a.si", false},
    {"write EDF", convert, "out/a.edf", false},
    {"write BDF", convert, "out/a.bdf", false},
    {"write BrainVision", convert, "out/a.vhdr", false},
#ifdef PLAIT_WRITES_NWB
    {"write NWB", convert, "out/a.nwb", false},
#endif
    {"replace a file", replace_file, "out/a.bin", false},
    {"replace a folder", replace_file, "out/a.si", false},
    {"spare the input", spare_input, "in/../in/plain.dat", false},
    {"verify a file", verify, "in/a.ap.bin", false},
#ifdef PLAIT_HAVE_LIBDEFLATE
    {"read mtscomp", read_file, "in/a.cbin", false},
#endif
#if defined(PLAIT_HAVE_LIBDEFLATE) && defined(PLAIT_HAVE_NETTLE)
    {"write mtscomp", write_file, "out/a.ap.cbin", false},
    {"archive with mtscomp", archive, "out/a.ap.cbin", false},
    {"verify by SHA-1", verify, "in/packed.ap.cbin", false},
#endif
#ifdef PLAIT_HAVE_WAVPACK
    {"archive with WavPack", archive, "out/a.zarr", false},
    {"read an archive in WavPack", read_file, "in/archive.zarr", false},
#endif
#ifdef PLAIT_HAVE_BLOSC
    {"read Zarr", read_file, "in/bare.zarr", false},
    {"write Zarr", write_file, "out/a.zarr", false},
    {"verify a folder", verify, "in/a.zarr", false},
#endif
#ifdef PLAIT_HAVE_SNDFILE
    {"read recorded WAV", read_file, "in/a.wav", false},
    {"read public RF64", read_public, "wav/test-8000Hz-le-3ch-5S-24bit-rf64.wav", false},
    {"read FLAC", read_file, "in/bare.flac", false},
    {"write WAV", write_file, "out/a.wav", false},
    {"write FLAC", write_file, "out/a.flac", false},
#endif
    {0},
};
