#include "pipeline/write/reopen.h"

#include <plait/catalog.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/standard.h"
#include "recording/description_json.h"
#include "recording/json.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <string.h>

#define DAMAGED PLAIT_FAIL(PLAIT_ERROR_DATA, "the record's account of its input is damaged")

/* The probe's file is not needed: the recorded description has its positions. */
static plait_status open_file(const json_t *file, const char *path,
                              const plait_replay_options *options, plait_recording **recording) {
    const char *stream = json_string_value(json_object_get(file, "stream"));
    if (!path)
        return DAMAGED;
    if (!options->paths && plait_path_is_standard(path))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the run read standard input: give --input a file of those bytes, or -");
    if (!options->paths && plait_path_is_absent(path))
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND,
                          "the input '%s' is not there: name it with --input", path);
    plait_catalog *catalog = NULL;
    int index = 0;
    plait_status status = plait_catalog_create(path, &catalog);
    if (status == PLAIT_OK && plait_catalog_count(catalog) > 1)
        status = plait_catalog_find(catalog, stream, &index);
    if (status == PLAIT_OK)
        status = plait_catalog_open(
            catalog, index,
            PLAIT_OPEN_OPTIONS(.raw = json_string_value(json_object_get(file, "raw")),
                               .unit = json_string_value(json_object_get(file, "unit")),
                               .kind = json_string_value(json_object_get(file, "kind")),
                               .bad = json_string_value(json_object_get(file, "bad")),
                               .stored_codes = !json_object_get(file, "codes"),
                               .threads = options->threads, .memory = options->reader_memory,
                               .observer = options->observer),
            recording);
    plait_catalog_release(catalog);
    return status;
}

static plait_status open_files(const json_t *origin, const plait_replay_options *options,
                               plait_recording **recording) {
    const json_t *files = json_object_get(origin, "files");
    size_t count = json_array_size(files), named = 0;
    while (options->paths && options->paths[named])
        named++;
    if (count == 0 && named == 0)
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            "the run's input was no file: name one that has its samples with --input");
    if (count > 0 && options->paths && named != count)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "the run's input has %zu part%s, and %zu %s named: give --input for the "
                          "first, and --then for each other",
                          count, count == 1 ? "" : "s", named, named == 1 ? "is" : "are");
    count = named ? named : count;
    plait_recording **parts = (plait_recording **)plait_allocate(count, sizeof(plait_recording *));
    plait_status status = parts ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (size_t i = 0; i < count && status == PLAIT_OK; i++) {
        const json_t *file = json_array_get(files, i);
        const char *path =
            named ? options->paths[i] : json_string_value(json_object_get(file, "path"));
        status = open_file(file, path, options, &parts[i]);
    }
    bool contiguous = json_is_true(json_object_get(origin, "contiguous"));
    if (status == PLAIT_OK)
        status = plait_recording_join_again(parts, (int)count, contiguous, recording);
    for (size_t i = 0; parts && i < count; i++)
        plait_recording_release(parts[i]);
    plait_free((void *)parts);
    return status;
}

/* These two put a view in the recording's place. */

static plait_status narrow_frames(json_t *slice, plait_recording **recording) {
    json_int_t start = 0, stop = 0;
    if (json_unpack(slice, "[I,I!]", &start, &stop) != 0)
        return DAMAGED;
    plait_recording *whole = *recording;
    plait_status status = plait_recording_slice(whole, (plait_range){start, stop}, recording);
    plait_recording_release(whole);
    return status;
}

static plait_status narrow_channels(json_t *list, plait_recording **recording) {
    size_t count = json_array_size(list);
    int *channels = plait_allocate(count, sizeof *channels);
    plait_status status = channels ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (size_t i = 0; i < count && status == PLAIT_OK; i++)
        status = json_unpack(json_array_get(list, i), "i", &channels[i]) == 0 ? PLAIT_OK : DAMAGED;
    if (status == PLAIT_OK) {
        plait_recording *whole = *recording;
        status = plait_recording_remap(whole, channels, (int)count, recording);
        plait_recording_release(whole);
    }
    plait_free(channels);
    return status;
}

static plait_status open_origin(const json_t *origin, const plait_replay_options *options,
                                plait_recording **recording) {
    json_t *slice = json_object_get(origin, "slice"),
           *channels = json_object_get(origin, "channels");
    PLAIT_TRY(open_files(origin, options, recording));
    plait_status status = json_is_array(slice) ? narrow_frames(slice, recording) : PLAIT_OK;
    if (status == PLAIT_OK && json_is_array(channels))
        status = narrow_channels(channels, recording);
    return status == PLAIT_ERROR_ARGUMENT
               ? PLAIT_FAIL(PLAIT_ERROR_DATA, "the input is not the recorded one: %s",
                            plait_last_error())
               : status;
}

/* A pipe's length is not known, be it the run's input or the replay's. */
static plait_status read_description(json_t *json, const plait_description *own,
                                     plait_description **recorded) {
    json_t *samples = json_object_get(json, "samples");
    if ((json_is_null(samples) || own->frames == PLAIT_UNKNOWN_FRAMES) && json_is_object(json) &&
        json_object_set_new(json, "samples", json_integer(own->frames)) != 0)
        return PLAIT_JSON_OUT_OF_MEMORY;
    plait_status status = plait_description_from_json(json, recorded);
    if (status != PLAIT_OK)
        return PLAIT_FAIL(status == PLAIT_ERROR_MEMORY ? status : PLAIT_ERROR_DATA,
                          "the record's description of its input: %s", plait_last_error());
    const plait_description *then = *recorded;
    if (own->frames == PLAIT_UNKNOWN_FRAMES && then->segment_count > 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a pipe cannot hold the gaps of the run's input");
    if (own->channels != then->channels || own->dtype != then->dtype)
        return PLAIT_FAIL(
            PLAIT_ERROR_DATA,
            "the input is not the recorded one: it has %d channels of %s, not %d of %s",
            own->channels, plait_dtype_name(own->dtype), then->channels,
            plait_dtype_name(then->dtype));
    if (own->frames != then->frames)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "the input is not the recorded one: it has %" PRId64
                          " samples, not %" PRId64,
                          own->frames, then->frames);
    for (int i = 0; i < own->channels; i++)
        (*recorded)->columns[i].origin = own->columns[i].origin;
    return plait_description_set_source(*recorded, own->format, own->header);
}

/* A record need not give the full scale. */
static plait_status warn_of_changes(const plait_description *own, const plait_description *recorded,
                                    plait_observer observer) {
    plait_description *compared = NULL;
    PLAIT_TRY(plait_description_copy(own, &compared));
    if (!plait_description_has_full_scale(recorded))
        plait_description_forget_full_scale(compared);
    char *now = NULL, *then = NULL;
    plait_status status = plait_description_to_json(compared, &now);
    plait_description_release(compared);
    if (status == PLAIT_OK)
        status = plait_description_to_json(recorded, &then);
    if (status == PLAIT_OK && strcmp(now, then) != 0)
        plait_observer_warn(observer, "the input's rate, gaps or channels are not described as "
                                      "they were for the run: the record's description is used");
    plait_json_release(then);
    plait_json_release(now);
    return status;
}

plait_status plait_reopen(json_t *input, const plait_replay_options *options,
                          plait_recording **recording) {
    const json_t *origin = json_object_get(input, "origin");
    PLAIT_TRY(options->recording ? plait_recording_show(options->recording, recording)
                                 : open_origin(origin, options, recording));
    const json_t *first = json_array_get(json_object_get(origin, "files"), 0);
    const plait_description *own = plait_recording_describe(*recording);
    plait_description *recorded = NULL;
    plait_status status = read_description(json_object_get(input, "description"), own, &recorded);
    if (status == PLAIT_OK && !json_is_string(json_object_get(first, "probe")))
        status = warn_of_changes(own, recorded, options->observer);
    if (status == PLAIT_OK)
        plait_recording_redescribe(*recording, recorded);
    else
        plait_description_release(recorded);
    return status;
}
