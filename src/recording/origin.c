#include "recording/origin.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/standard.h"
#include "base/text.h"
#include "recording/events.h"
#include "recording/json.h"

#include <math.h>
#include <string.h>

/* Each function that makes JSON returns NULL when memory runs out, and jansson passes that on. */

/* JSON cannot hold every name. One that loses characters here must be given to a replay. */
static json_t *make_string(const char *text) {
    if (!text)
        return json_null();
    char *copy = plait_copy_string(text);
    if (copy)
        plait_make_printable(copy);
    json_t *string = json_string(copy);
    plait_free(copy);
    return string;
}

static json_t *make_origin(json_t *files, bool contiguous, json_t *slice, json_t *channels) {
    return json_pack("{s:o, s:b, s:o, s:o}", "files", files, "contiguous", contiguous, "slice",
                     slice, "channels", channels);
}

plait_status plait_origin_note_file(plait_recording *recording, const char *path, const char *raw,
                                    const char *stream, const char *probe) {
    char *full_path = NULL, *full_probe = NULL;
    if (!plait_path_is_standard(path))
        PLAIT_TRY(plait_path_resolve_folder(path, &full_path));
    plait_status status = probe ? plait_path_resolve_folder(probe, &full_probe) : PLAIT_OK;
    if (status == PLAIT_OK) {
        json_t *files = json_pack(
            "[{s:o, s:o, s:o, s:o}]", "path", make_string(full_path ? full_path : path), "raw",
            make_string(raw), "stream", make_string(stream), "probe", make_string(full_probe));
        status = plait_recording_set_origin(recording,
                                            make_origin(files, false, json_null(), json_null()));
    }
    plait_free(full_probe);
    plait_free(full_path);
    return status;
}

json_t *plait_origin_without_paths(const plait_recording *recording) {
    json_t *copy = json_deep_copy(plait_recording_origin(recording)), *file = NULL;
    size_t index = 0;
    json_array_foreach(json_object_get(copy, "files"), index, file) {
        json_object_del(file, "path");
        json_object_del(file, "probe");
        json_object_del(file, "offset");
    }
    return copy;
}

static plait_status note_option(json_t *file, const char *key, const char *text) {
    return !text || json_object_set_new(file, key, make_string(text)) == 0
               ? PLAIT_OK
               : PLAIT_JSON_OUT_OF_MEMORY;
}

plait_status plait_origin_note_kinds(plait_recording *recording, const plait_open_options *options,
                                     bool codes) {
    json_t *file = json_array_get(json_object_get(plait_recording_origin(recording), "files"), 0);
    PLAIT_TRY(note_option(file, "unit", options->unit));
    PLAIT_TRY(note_option(file, "kind", options->kind));
    PLAIT_TRY(note_option(file, "bad", options->bad));
    return !codes || json_object_set_new(file, "codes", json_true()) == 0
               ? PLAIT_OK
               : PLAIT_JSON_OUT_OF_MEMORY;
}

/* Appends what a path becomes for the file `record`, whose own path is absolute. */
typedef void path_change(plait_text *changed, const char *path, const char *record);

static void make_relative(plait_text *changed, const char *path, const char *record) {
    size_t shared = 0;
    for (size_t i = 0; path[i] && path[i] == record[i]; i++)
        shared = path[i] == '/' ? i + 1 : shared;
    for (const char *rest = record + shared; shared > 0 && (rest = strchr(rest, '/')); rest++)
        plait_text_append(changed, "../");
    if (changed->length == 0 && plait_path_is_standard(path + shared))
        plait_text_append(changed, "./");
    plait_text_append(changed, path + shared);
}

/* Rewrites in place, through `change`, the `path` and `probe` of every file in an origin. A path
 * that names a standard stream is left alone. */
static plait_status change_paths(json_t *origin, path_change *change, const char *record) {
    static const char *const keys[] = {"path", "probe"};
    json_t *file = NULL;
    size_t index = 0;
    json_array_foreach(json_object_get(origin, "files"), index, file) {
        for (size_t i = 0; i < PLAIT_COUNT(keys); i++) {
            json_t *path = json_object_get(file, keys[i]);
            if (!json_is_string(path) || plait_path_is_standard(json_string_value(path)))
                continue;
            plait_text changed = {0};
            change(&changed, json_string_value(path), record);
            bool failed =
                changed.failed || json_string_set_nocheck(path, plait_text_string(&changed)) != 0;
            plait_text_release(&changed);
            if (failed)
                return PLAIT_JSON_OUT_OF_MEMORY;
        }
    }
    return PLAIT_OK;
}

json_t *plait_origin_for_record(const plait_recording *recording, const char *path) {
    if (!plait_recording_origin(recording))
        return json_null();
    json_t *copy = json_deep_copy(plait_recording_origin(recording));
    json_t *output = make_string(path);
    if (!output || change_paths(copy, make_relative, json_string_value(output)) != PLAIT_OK) {
        json_decref(copy);
        copy = NULL;
    }
    json_decref(output);
    return copy;
}

static void make_absolute(plait_text *changed, const char *path, const char *record) {
    if (*path != '/')
        plait_text_append_bytes(changed, record, (size_t)(plait_path_name(record) - record));
    plait_text_append(changed, path);
}

plait_status plait_origin_from_record(json_t *origin, const char *path) {
    char *record = plait_path_resolve(path);
    plait_status status = record ? change_paths(origin, make_absolute, record) : PLAIT_ERROR_MEMORY;
    plait_free(record);
    return status;
}

/* NULL unless the recording is all of its files. */
static json_t *find_whole_files(const plait_recording *recording) {
    const json_t *origin = plait_recording_origin(recording);
    bool whole = json_is_null(json_object_get(origin, "slice")) &&
                 json_is_null(json_object_get(origin, "channels"));
    return whole ? json_object_get(origin, "files") : NULL;
}

/* NULL unless the recording is all of one file. */
static json_t *find_only_file(const plait_recording *recording) {
    const json_t *files = find_whole_files(recording);
    return json_array_size(files) == 1 ? json_array_get(files, 0) : NULL;
}

bool plait_origin_is_unaltered(const plait_recording *recording) {
    static const char *const corrections[] = {"probe", "unit", "kind", "bad"};
    const json_t *file = find_only_file(recording);
    for (size_t i = 0; i < PLAIT_COUNT(corrections); i++)
        if (json_is_string(json_object_get(file, corrections[i])))
            return false;
    return file != NULL;
}

/* `offset` has the file's place in the part that it came with, if that was a join too. */
static json_t *place_file(json_t *file, const plait_events *timing, int64_t part_start,
                          int64_t part_overlap) {
    const json_t *offset = json_object_get(file, "offset");
    json_int_t start = json_integer_value(json_object_get(offset, "start"));
    json_int_t overlap =
        start ? json_integer_value(json_object_get(offset, "overlap")) : part_overlap;
    start = part_start + plait_max(start - part_overlap, 0);
    double rate = plait_fraction_to_double(plait_events_rate(timing));
    json_int_t sample = llround(plait_events_seconds(timing, start) * rate) - overlap;
    return plait_json_set(json_copy(file), "offset",
                          json_pack("{s:I, s:I, s:I, s:f}", "start", start, "overlap", overlap,
                                    "sample", sample, "seconds", (double)sample / rate));
}

plait_status plait_origin_note_join(plait_recording *joined, plait_recording *const *parts,
                                    const int64_t *overlaps, int count, bool contiguous) {
    for (int i = 0; i < count; i++)
        if (!find_whole_files(parts[i]))
            return PLAIT_OK;
    plait_events *timing = NULL;
    PLAIT_TRY(plait_events_create(plait_recording_describe(joined), &timing));
    json_t *files = json_array(), *file = NULL;
    int64_t start = 0;
    for (int i = 0; i < count; i++) {
        size_t index = 0;
        json_array_foreach(find_whole_files(parts[i]), index, file) {
            files = plait_json_append(files, place_file(file, timing, start, overlaps[i]));
        }
        start += plait_description_frames(plait_recording_describe(parts[i])) - overlaps[i];
    }
    plait_events_release(timing);
    return plait_recording_set_origin(joined,
                                      make_origin(files, contiguous, json_null(), json_null()));
}

static json_t *narrow_slice(const json_t *slice, int64_t first_frame, int64_t frames) {
    json_int_t start = json_integer_value(json_array_get(slice, 0)) + first_frame;
    return json_pack("[I, I]", start, start + frames);
}

static json_t *narrow_channels(const json_t *before, const int *channels, int count) {
    json_t *list = json_array();
    for (int i = 0; i < count; i++) {
        json_t *earlier = json_array_get(before, (size_t)channels[i]);
        list = plait_json_append(list, earlier ? json_incref(earlier) : json_integer(channels[i]));
    }
    return list;
}

plait_status plait_origin_note_view(plait_recording *view, const plait_recording *source,
                                    int64_t first_frame, const int *channels) {
    json_t *files = NULL, *slice = NULL, *list = NULL;
    int contiguous = 0;
    if (!plait_recording_origin(source))
        return PLAIT_OK;
    PLAIT_TRY(plait_json_unpack(plait_recording_origin(source), "{s:o, s:b, s:o, s:o}", "files",
                                &files, "contiguous", &contiguous, "slice", &slice, "channels",
                                &list));
    const plait_description *shown = plait_recording_describe(view);
    bool whole = plait_description_frames(shown) ==
                 plait_description_frames(plait_recording_describe(source));
    slice = whole ? json_incref(slice)
                  : narrow_slice(slice, first_frame, plait_description_frames(shown));
    list = channels ? narrow_channels(list, channels, plait_description_channels(shown))
                    : json_incref(list);
    return plait_recording_set_origin(view,
                                      make_origin(json_incref(files), contiguous, slice, list));
}
