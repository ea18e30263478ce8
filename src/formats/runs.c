#include "formats/runs.h"

#include "base/memory.h"
#include "base/options.h"
#include "base/path.h"
#include "formats/format.h"
#include "formats/spikeglx/run.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <stdlib.h>
#include <string.h>

/* The key leaves out the folders that SpikeGLX names after the gate, such as RUN_g0_imec0. */
static void name_spikeglx(const char *path, const plait_spikeglx_name *parts,
                          plait_run_stream *found) {
    const char *name = plait_path_name(path);
    plait_text_append_bytes(&found->run, name, parts->run_length);
    for (const char *folder = path; folder < name; folder = strchr(folder, '/') + 1)
        if (strncmp(folder, name, parts->run_length + strlen("_g")) != 0)
            plait_text_append_bytes(&found->key, folder, strcspn(folder, "/") + 1);
    plait_text_format(&found->key, "%s%s", plait_text_string(&found->run), parts->ending);
    found->gate = parts->gate;
}

/* If the path's last name is the word and a number, cuts that name off and gives the number. */
static bool cut_numbered(char *path, const char *word, int64_t *number) {
    char *slash = strrchr(path, '/'), *end = NULL;
    if (!slash || !plait_starts_with(slash + 1, word))
        return false;
    int64_t value = strtoll(slash + 1 + strlen(word), &end, 10);
    if (*end != '\0')
        return false;
    *number = value;
    *slash = '\0';
    return true;
}

/* The layout is RUN/Record Node N/experimentN/recordingN. Sample numbers start again in each
 * experiment, so each is a run of its own. */
static plait_status name_openephys(const plait_location *location, plait_run_stream *found) {
    char *path = NULL;
    int64_t experiment = 1, node = 0;
    PLAIT_TRY(plait_path_resolve_folder(location->metadata, &path));
    *strrchr(path, '/') = '\0';
    cut_numbered(path, "recording", &found->gate);
    plait_text_format(&found->key, "%s/%s", path, location->stream);
    cut_numbered(path, "experiment", &experiment);
    if (!cut_numbered(path, "Record Node", &node) && !cut_numbered(path, "Record_Node_", &node))
        cut_numbered(path, "RecordNode", &node);
    plait_text_append(&found->run, plait_path_name(path));
    if (experiment != 1)
        plait_text_format(&found->run, "_experiment%lld", (long long)experiment);
    plait_free(path);
    return PLAIT_OK;
}

/* The stream is what a file's name has between the run and the extension. */
static void name_stream(const char *ending, plait_run_stream *found) {
    const char *extension = strrchr(ending, '.');
    if (extension && extension > ending)
        plait_text_append_bytes(&found->stream, ending + 1, (size_t)(extension - ending - 1));
}

/* Derives the probe's name by removing the band from the stream's ("imec0.ap" gives "imec0"), and
 * notes whether that band is LF. */
static void name_probe(plait_run_stream *found) {
    static const struct {
        const char *ending;
        bool is_lf;
    } bands[] = {{".ap", false}, {"-AP", false}, {".lf", true}, {"-LFP", true}};
    const char *stream = plait_text_string(&found->stream);
    size_t length = strlen(stream);
    for (size_t i = 0; i < sizeof bands / sizeof *bands; i++) {
        const char *ending = bands[i].ending;
        bool is_whole_name = plait_equal_ignoring_case(stream, ending + 1);
        if (is_whole_name || plait_ends_with_ignoring_case(stream, ending)) {
            length = is_whole_name ? 0 : length - strlen(ending);
            found->is_lf = bands[i].is_lf;
        }
    }
    plait_text_append_bytes(&found->probe, stream, length);
}

/* Derives a catalog entry's run, stream and probe names, and the key that groups it with the other
 * files of its stream. Only Open Ephys and SpikeGLX files are grouped: any other has its path as
 * its key. */
static plait_status name_entry(const plait_catalog_entry *entry, bool by_gate,
                               plait_run_stream *found) {
    const plait_location *location = &entry->location;
    const char *name = plait_path_name(location->samples), *ending = name + strcspn(name, ".");
    plait_spikeglx_name parts;
    if (entry->format == &plait_openephys_format && entry->status == PLAIT_OK) {
        PLAIT_TRY(name_openephys(location, found));
    } else if (!*location->stream && plait_spikeglx_parse_name(name, &parts)) {
        name_spikeglx(location->samples, &parts, found);
        ending = parts.ending;
    } else {
        plait_text_format(&found->key, "%s/%s", location->samples, location->stream);
        plait_text_append_bytes(&found->run, name, (size_t)(ending - name));
    }
    if (by_gate)
        plait_text_format(&found->key, "/%lld", (long long)found->gate);
    if (*location->stream)
        plait_text_append(&found->stream, location->stream);
    else
        name_stream(ending, found);
    name_probe(found);
    PLAIT_TRY(plait_text_status(&found->key));
    PLAIT_TRY(plait_text_status(&found->run));
    PLAIT_TRY(plait_text_status(&found->stream));
    return plait_text_status(&found->probe);
}

static void release_stream(plait_run_stream *stream) {
    plait_text_release(&stream->key);
    plait_text_release(&stream->run);
    plait_text_release(&stream->stream);
    plait_text_release(&stream->probe);
    plait_free(stream->entries);
    *stream = (plait_run_stream){0};
}

/* A catalog lists t2 before t10, so the files come in the order of their numbers. */
static plait_status add_entry(const plait_catalog *catalog, int index, bool by_gate,
                              plait_runs *runs) {
    plait_run_stream *added = &runs->streams[runs->count++], *stream = runs->streams;
    PLAIT_TRY(name_entry(&catalog->entries[index], by_gate, added));
    while (strcmp(stream->key.data, added->key.data) != 0)
        stream++;
    if (stream != added)
        release_stream(&runs->streams[--runs->count]);
    int *entries = plait_reallocate(stream->entries, (size_t)stream->count + 1, sizeof *entries);
    if (!entries)
        return PLAIT_ERROR_MEMORY;
    stream->entries = entries;
    entries[stream->count++] = index;
    return PLAIT_OK;
}

plait_status plait_runs_find(const plait_catalog *catalog, bool by_gate, plait_runs *runs) {
    runs->streams = plait_allocate((size_t)catalog->count, sizeof *runs->streams);
    if (!runs->streams)
        return PLAIT_ERROR_MEMORY;
    for (int i = 0; i < catalog->count; i++)
        PLAIT_TRY(add_entry(catalog, i, by_gate, runs));
    return PLAIT_OK;
}

void plait_runs_release(plait_runs *runs) {
    for (int i = 0; i < runs->count; i++)
        release_stream(&runs->streams[i]);
    plait_free(runs->streams);
}

static bool are_equal(const plait_text *one, const plait_text *other) {
    return strcmp(plait_text_string(one), plait_text_string(other)) == 0;
}

/* Whether two keys are the same up to the names of their streams. */
static bool share_folder(const plait_run_stream *one, const plait_run_stream *other) {
    size_t same = 0;
    while (one->key.data[same] && one->key.data[same] == other->key.data[same])
        same++;
    size_t band = one->probe.length + (one->probe.length > 0);
    return same >= band && plait_starts_with(one->key.data + same - band, one->stream.data);
}

const plait_run_stream *plait_runs_find_lf(const plait_runs *runs, const plait_run_stream *stream) {
    for (int i = 0; i < runs->count; i++) {
        const plait_run_stream *other = &runs->streams[i];
        if (other->is_lf && other->gate == stream->gate && are_equal(&other->run, &stream->run) &&
            are_equal(&other->probe, &stream->probe) && share_folder(other, stream))
            return other;
    }
    return NULL;
}

static int count_selected(const plait_catalog *catalog, const plait_run_stream *stream,
                          const char *words) {
    int count = 0;
    for (int i = 0; i < stream->count; i++)
        count += plait_catalog_selects(catalog, stream->entries[i], words);
    return count;
}

bool plait_run_stream_is_selected(const plait_catalog *catalog, const plait_run_stream *stream,
                                  const char *words) {
    return count_selected(catalog, stream, words) > 0;
}

/* Adds the files' names to an error of the join, which gives only their numbers. */
static plait_status name_parts(const plait_catalog *catalog, const plait_run_stream *stream,
                               plait_status status) {
    if (status != PLAIT_ERROR_DATA)
        return status;
    return plait_fail(status, "%s; the parts are the %d files from '%s' to '%s'",
                      plait_last_error(), stream->count, catalog->entries[*stream->entries].name,
                      catalog->entries[stream->entries[stream->count - 1]].name);
}

plait_status plait_run_stream_open(const plait_catalog *catalog, const plait_run_stream *stream,
                                   const plait_open_options *options, plait_recording **recording) {
    plait_open_options given = {0};
    PLAIT_TRY(plait_options_read(&given, sizeof given, options));
    plait_recording **parts =
        (plait_recording **)plait_allocate((size_t)stream->count, sizeof(plait_recording *));
    plait_status status = parts ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (int i = 0; i < stream->count && status == PLAIT_OK; i++)
        status = plait_catalog_open(catalog, stream->entries[i], options, &parts[i]);
    if (status == PLAIT_OK)
        status =
            name_parts(catalog, stream,
                       plait_recording_join_run(parts, stream->count,
                                                PLAIT_JOIN_OPTIONS(.contiguous = given.contiguous,
                                                                   .observer = given.observer),
                                                recording));
    for (int i = 0; parts && i < stream->count; i++)
        plait_recording_release(parts[i]);
    plait_free((void *)parts);
    return status;
}

/* Leaves the stream with only its selected files, so that words can also name one gate. */
static void keep_selected(const plait_catalog *catalog, plait_run_stream *stream,
                          const char *words) {
    int kept = 0;
    for (int i = 0; i < stream->count; i++)
        if (plait_catalog_selects(catalog, stream->entries[i], words))
            stream->entries[kept++] = stream->entries[i];
    stream->count = kept;
}

/* Opens and joins the selected files if there are several and all belong to one stream of one run.
 * Otherwise it succeeds without setting `*recording`, and the caller opens a single entry. */
static plait_status open_selected(const plait_catalog *catalog, const plait_runs *runs,
                                  const plait_open_options *options, plait_recording **recording) {
    plait_run_stream *only = NULL;
    for (int i = 0; i < runs->count; i++) {
        if (!plait_run_stream_is_selected(catalog, &runs->streams[i], options->stream))
            continue;
        if (only)
            return PLAIT_OK;
        only = &runs->streams[i];
    }
    if (!only && !options->stream && runs->count == 1)
        only = runs->streams;
    else if (only)
        keep_selected(catalog, only, options->stream);
    if (!only || only->count == 1)
        return PLAIT_OK;
    plait_warning_log log = {0};
    if (!options->stream && runs->count > 1)
        plait_observer_warn(plait_warning_log_attach(&log, options->observer),
                            "the folder has %d streams: '%s' is read, unless option `stream` names "
                            "another",
                            runs->count, plait_text_string(&only->stream));
    plait_status status = plait_run_stream_open(catalog, only, options, recording);
    if (status == PLAIT_OK)
        status = plait_recording_keep_warnings(*recording, &log.lines);
    plait_text_release(&log.lines);
    return status;
}

plait_status plait_runs_open_selected(const plait_catalog *catalog,
                                      const plait_open_options *options,
                                      plait_recording **recording) {
    plait_runs runs = {0};
    plait_status status = plait_runs_find(catalog, false, &runs);
    if (status == PLAIT_OK)
        status = open_selected(catalog, &runs, options, recording);
    plait_runs_release(&runs);
    return status;
}
