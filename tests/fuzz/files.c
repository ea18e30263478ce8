/* The targets that read files. */
#include "fuzz.h"

#include "base/integer.h"
#include "base/memory.h"
#include "formats/matrix.h"
#include "recording/description_json.h"
#include "recording/json.h"
#include "recording/recording.h"

enum {
    MOST_STREAMS = 4,
    FEW_FRAMES = 20
};

static bool is_file_name(const char *line) {
    return line && stays_inside(line);
}

/* Whatever is opened may be written, and its record must then be readable. */
static void require_recordable(const plait_description *description) {
    char *text = NULL;
    json_t *json = NULL;
    plait_description *again = NULL;
    REQUIRE(plait_description_to_json(description, &text) == PLAIT_OK);
    REQUIRE(plait_json_parse(text, &json) == PLAIT_OK);
    REQUIRE(plait_description_from_json(json, &again) == PLAIT_OK);
    plait_description_release(again);
    json_decref(json);
    plait_json_release(text);
}

static bool read_both_ends(plait_recording *recording) {
    const plait_description *description = plait_recording_describe(recording);
    int64_t frames = description->frames, count = plait_min(frames, FEW_FRAMES);
    void *samples = plait_allocate((size_t)count, plait_description_frame_bytes(description));
    bool read =
        accepted(plait_recording_read(recording, (plait_range){0, count}, samples)) &&
        accepted(plait_recording_read(recording, (plait_range){frames - count, frames}, samples));
    plait_free(samples);
    return read;
}

/* Whatever is listed can be written, and read back as as many events. */
static void require_writable(const plait_events *events, const plait_description *description) {
    plait_events *again = NULL;
    REQUIRE(plait_events_save(events, "fuzzed.events.csv", true) == PLAIT_OK);
    if (accepted(plait_events_load("fuzzed.events.csv", description, &again)))
        REQUIRE(plait_events_count(again) == plait_events_count(events));
    plait_events_release(again);
}

static void list_events(const plait_recording *recording) {
    plait_events *events = NULL, *slice = NULL;
    int64_t frames = plait_recording_describe(recording)->frames;
    if (accepted(plait_recording_events(recording, &events)))
        accepted(plait_events_slice(events, (plait_range){frames / 2, frames}, &slice));
    plait_events_release(slice);
    plait_events_release(events);
}

static bool try_stream(const plait_catalog *catalog, int index, const plait_open_options *options) {
    plait_recording *recording = NULL;
    if (!accepted(plait_catalog_open(catalog, index, options, &recording)))
        return false;
    require_recordable(plait_recording_describe(recording));
    list_events(recording);
    /* Large chunks are legal, even in a small file. A run under --memory refuses them likewise. */
    bool read =
        plait_recording_traits(recording).cache_bytes <= MEMORY && read_both_ends(recording);
    plait_recording_release(recording);
    return read;
}

bool fuzz_recording(char *text) {
    const char *path = next_line(&text), *raw = next_line(&text), *probe = next_line(&text);
    plait_catalog *catalog = NULL;
    if (!is_file_name(path) || (probe && !is_file_name(probe)) ||
        !accepted(plait_catalog_create(path, &catalog)))
        return false;
    int obvious = 0;
    accepted(plait_catalog_find(catalog, NULL, &obvious));
    bool read = false;
    for (int i = 0; i < plait_min(plait_catalog_count(catalog), MOST_STREAMS); i++)
        read |= try_stream(
            catalog, i,
            PLAIT_OPEN_OPTIONS(.raw = raw, .probe = probe, .threads = 1, .memory = MEMORY));
    plait_catalog_release(catalog);
    return read;
}

bool fuzz_matrix(char *text) {
    static const plait_matrix_form forms[] = {
        {0}, {.list = true, .samples = true, .headings = {" sample "}}};
    bool read = false;
    for (size_t i = 0; is_file_name(text) && i < PLAIT_COUNT(forms); i++) {
        plait_host_matrix matrix;
        read |= accepted(plait_matrix_load(text, &forms[i], &matrix));
        plait_free(matrix.values);
    }
    return read;
}

bool fuzz_events(char *text) {
    const char *path = next_line(&text);
    plait_recording *recording = NULL;
    if (!is_file_name(path) || !accepted(plait_recording_open("in.bin", NULL, &recording)))
        return false;
    const plait_description *description = plait_recording_describe(recording);
    plait_events *events = NULL;
    plait_recording *view = NULL;
    bool read = accepted(plait_events_load(path, description, &events)) &&
                accepted(plait_recording_with_events(recording, events, &view));
    if (read)
        require_writable(events, description);
    for (const char *line = ""; read && line;) {
        line = next_line(&text);
        plait_events *found = NULL;
        read = accepted(plait_recording_extract_events(
            view, PLAIT_EXTRACT_OPTIONS(.lines = (const char *[]){line, NULL}), &found));
        plait_events_release(found);
    }
    plait_recording_release(view);
    plait_events_release(events);
    plait_recording_release(recording);
    return read;
}

bool fuzz_record(char *text) {
    const char *output = next_line(&text), *input = next_line(&text);
    if (!is_file_name(output) || !is_file_name(input))
        return false;
    plait_recording *recording = NULL;
    if (accepted(plait_recording_open(output, PLAIT_OPEN_OPTIONS(.threads = 1), &recording)))
        read_both_ends(recording);
    plait_recording_release(recording);
    bool verified = accepted(plait_record_verify(output, PLAIT_VERIFY_OPTIONS(.threads = 1)));

    plait_device *device = open_cpu();
    plait_replay *replay = NULL;
    bool replayed = accepted(
        plait_replay_create(output,
                            PLAIT_REPLAY_OPTIONS(.paths = (const char *[]){input, NULL},
                                                 .threads = 1, .device = device, .memory = MEMORY),
                            &replay));
    plait_replay_release(replay);
    plait_device_release(device);
    return verified && replayed;
}
