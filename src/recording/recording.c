#include "recording/recording.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/path.h"
#include "base/thread.h"
#include "recording/events.h"
#include "recording/json.h"
#include "recording/observer.h"
#include "recording/origin.h"
#include "recording/stamp.h"

#include <stdatomic.h>
#include <string.h>

typedef struct dependency {
    plait_path_facts facts;
    char *path;
} dependency;

struct plait_recording {
    atomic_long references;
    plait_description *description;
    plait_reader reader;
    plait_traits traits;
    plait_event_source events;
    plait_monitor read_lock; /* held during the calls of a reader that is not concurrent */
    plait_recording **sources;
    size_t source_count;
    dependency *files;
    size_t file_count;
    plait_watch *watch; /* NULL, unless it reads one file */
    json_t *origin;
    plait_text warnings; /* from opening it, one on each line */
};

static plait_status fill(plait_recording *recording, const plait_description *description,
                         bool any_length) {
    if (!recording->reader.read)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a reader needs a `read` function");
    if (description->frames == PLAIT_UNKNOWN_FRAMES && !any_length)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "a recording's length must be known");
    return plait_description_copy(description, &recording->description);
}

/* Creates a recording, which owns the reader's context from this call on: the reader is closed even
 * if creation fails. */
static plait_status create(const plait_description *description, bool any_length,
                           const plait_reader *reader, plait_recording **recording) {
    *recording = NULL;
    plait_reader given = {0};
    plait_status status = plait_options_read(&given, sizeof given, reader);
    plait_recording *made = status == PLAIT_OK ? plait_allocate(1, sizeof *made) : NULL;
    if (!made) {
        if (reader && reader->close)
            reader->close(reader->context);
        return status == PLAIT_OK ? PLAIT_ERROR_MEMORY : status;
    }
    atomic_init(&made->references, 1);
    plait_monitor_init(&made->read_lock);
    made->reader = given;
    status = fill(made, description, any_length);
    if (status == PLAIT_OK)
        *recording = made;
    else
        plait_recording_release(made);
    return status;
}

plait_status plait_recording_create(const plait_description *description,
                                    const plait_reader *reader, plait_recording **recording) {
    return create(description, false, reader, recording);
}

plait_status plait_recording_create_any(const plait_description *description,
                                        const plait_reader *reader, plait_recording **recording) {
    return create(description, true, reader, recording);
}

plait_recording *plait_recording_retain(plait_recording *recording) {
    if (recording)
        atomic_fetch_add(&recording->references, 1);
    return recording;
}

void plait_recording_release(plait_recording *recording) {
    if (!recording || atomic_fetch_sub(&recording->references, 1) > 1)
        return;
    plait_recording_set_event_source(recording, (plait_event_source){0});
    if (recording->reader.close)
        recording->reader.close(recording->reader.context);
    for (size_t i = 0; i < recording->source_count; i++)
        plait_recording_release(recording->sources[i]);
    plait_free((void *)recording->sources);
    plait_description_release(recording->description);
    plait_monitor_destroy(&recording->read_lock);
    for (size_t i = 0; i < recording->file_count; i++)
        plait_free(recording->files[i].path);
    plait_free(recording->files);
    plait_watch_release(recording->watch);
    json_decref(recording->origin);
    plait_text_release(&recording->warnings);
    plait_free(recording);
}

const plait_description *plait_recording_describe(const plait_recording *recording) {
    return recording->description;
}

static plait_status call_reader(plait_recording *recording, plait_range range, void *frames) {
    const plait_reader *reader = &recording->reader;
    if (reader->concurrent)
        return reader->read(reader->context, range, frames);
    plait_monitor_enter(&recording->read_lock);
    plait_status status = reader->read(reader->context, range, frames);
    plait_monitor_leave(&recording->read_lock);
    return status;
}

plait_status plait_recording_read(plait_recording *recording, plait_range range, void *frames) {
    PLAIT_TRY(plait_description_check_range(recording->description, range));
    if (range.start == range.stop)
        return PLAIT_OK;
    plait_status status = call_reader(recording, range, frames);
    /* A changed file can also look damaged. Report the change, since it is the cause. */
    if (recording->watch && (status == PLAIT_OK || status == PLAIT_ERROR_DATA))
        PLAIT_TRY(plait_watch_check(recording->watch));
    return status;
}

plait_traits plait_recording_traits(const plait_recording *recording) {
    return recording->traits;
}

void plait_recording_set_traits(plait_recording *recording, plait_traits traits) {
    recording->traits = traits;
}

void plait_recording_set_event_source(plait_recording *recording, plait_event_source source) {
    if (recording->events.release)
        recording->events.release(recording->events.context);
    recording->events = source;
}

static plait_status list_kept_events(void *kept, plait_events *events) {
    return plait_events_add_all(events, kept);
}

static void release_kept_events(void *kept) {
    plait_events_release(kept);
}

void plait_recording_set_events(plait_recording *recording, plait_events *events) {
    plait_recording_set_event_source(recording, (plait_event_source){.list = list_kept_events,
                                                                     .release = release_kept_events,
                                                                     .context = events});
}

plait_status plait_recording_events(const plait_recording *recording, plait_events **events) {
    PLAIT_REQUIRE(recording && events);
    PLAIT_TRY(plait_events_create(recording->description, events));
    const plait_event_source *source = &recording->events;
    plait_status status = source->list ? source->list(source->context, *events) : PLAIT_OK;
    if (status != PLAIT_OK) {
        plait_events_release(*events);
        *events = NULL;
    }
    plait_events_sort(*events);
    return status;
}

static plait_status add_timestamps(const plait_recording *recording, plait_events *events) {
    const plait_event_source *source = &recording->events;
    if (source->sample_timestamps)
        return source->sample_timestamps(source->context, events);
    for (size_t i = 0; i < recording->source_count; i++)
        PLAIT_TRY(add_timestamps(recording->sources[i], events));
    return PLAIT_OK;
}

plait_status plait_recording_sample_timestamps(const plait_recording *recording,
                                               plait_events **events) {
    PLAIT_TRY(plait_events_create(recording->description, events));
    plait_status status = add_timestamps(recording, *events);
    if (status != PLAIT_OK) {
        plait_events_release(*events);
        *events = NULL;
    }
    plait_events_sort(*events);
    return status;
}

json_t *plait_recording_origin(const plait_recording *recording) {
    return recording->origin;
}

plait_status plait_recording_set_origin(plait_recording *recording, json_t *origin) {
    json_decref(recording->origin);
    recording->origin = origin;
    return origin ? PLAIT_OK : PLAIT_JSON_OUT_OF_MEMORY;
}

void plait_recording_drop_cache(plait_recording *recording) {
    plait_monitor_enter(&recording->read_lock);
    if (recording->traits.drop_cache)
        recording->traits.drop_cache(recording->reader.context);
    plait_monitor_leave(&recording->read_lock);
    for (size_t i = 0; i < recording->source_count; i++)
        plait_recording_drop_cache(recording->sources[i]);
}

void plait_recording_redescribe(plait_recording *recording, plait_description *description) {
    plait_description_release(recording->description);
    recording->description = description;
}

plait_status plait_recording_add_source(plait_recording *view, plait_recording *source) {
    plait_recording **sources = (plait_recording **)plait_reallocate(
        (void *)view->sources, view->source_count + 1, sizeof(plait_recording *));
    if (!sources)
        return PLAIT_ERROR_MEMORY;
    sources[view->source_count++] = plait_recording_retain(source);
    view->sources = sources;
    view->traits = (plait_traits){.pipe = source->traits.pipe,
                                  .cache_bytes = source->traits.cache_bytes,
                                  .divisible = source->traits.divisible};
    return PLAIT_OK;
}

plait_status plait_recording_keep_warnings(plait_recording *recording, const plait_text *lines) {
    plait_warnings_merge(&recording->warnings, lines);
    return plait_text_status(&recording->warnings);
}

void plait_recording_list_warnings(const plait_recording *recording, plait_text *lines) {
    for (size_t i = 0; i < recording->source_count; i++)
        plait_recording_list_warnings(recording->sources[i], lines);
    plait_warnings_merge(lines, &recording->warnings);
}

plait_status plait_recording_add_file(plait_recording *recording, const char *path) {
    dependency file = {0};
    PLAIT_TRY(plait_path_examine(path, &file.facts));
    if (file.facts.kind == PLAIT_PATH_NOTHING)
        return PLAIT_OK;
    dependency *files =
        plait_reallocate(recording->files, recording->file_count + 1, sizeof *files);
    if (!files)
        return PLAIT_ERROR_MEMORY;
    recording->files = files;
    file.path = plait_path_resolve(path);
    if (!file.path)
        return PLAIT_ERROR_MEMORY;
    files[recording->file_count++] = file;
    return PLAIT_OK;
}

plait_status plait_recording_watch(plait_recording *recording, const char *path) {
    return recording->watch ? PLAIT_OK : plait_watch_create(path, &recording->watch);
}

/* Why writing `path` would harm the file, or NULL. */
static const char *find_harm(dependency file, const char *path, plait_path_facts target) {
    bool folder = file.facts.kind == PLAIT_PATH_FOLDER;
    if (target.kind != PLAIT_PATH_NOTHING && target.device == file.facts.device &&
        target.inode == file.facts.inode)
        return folder ? "it is the input, which is never replaced"
                      : "it is a file of the input, which is never replaced";
    if (folder && plait_path_is_within(path, file.facts))
        return "it is inside the input's folder, which is never changed";
    if (target.kind == PLAIT_PATH_FOLDER && plait_path_is_within(file.path, target))
        return "it is a folder that holds the input, which is never replaced";
    return NULL;
}

plait_status plait_recording_protect(const plait_recording *recording, const char *path) {
    if (!recording)
        return PLAIT_OK;
    plait_path_facts target;
    PLAIT_TRY(plait_path_examine(path, &target));
    for (size_t i = 0; i < recording->file_count; i++) {
        const char *harm = find_harm(recording->files[i], path, target);
        if (harm)
            return PLAIT_FAIL(PLAIT_ERROR_EXISTS, "cannot write '%s': %s", path, harm);
    }
    for (size_t i = 0; i < recording->source_count; i++)
        PLAIT_TRY(plait_recording_protect(recording->sources[i], path));
    return PLAIT_OK;
}

/* Only the first dependency can be a folder of samples. Later folders are skipped: they may hold
 * unrelated files, such as a log. */
plait_status plait_recording_stamp(const plait_recording *recording, plait_stamp *stamp) {
    for (size_t i = 0; i < recording->file_count; i++)
        plait_stamp_add_file(stamp, recording->files[i].facts);
    if (recording->file_count > 0 && recording->files->facts.kind == PLAIT_PATH_FOLDER)
        PLAIT_TRY(plait_stamp_add_folder(stamp, recording->files->path));
    for (size_t i = 0; i < recording->source_count; i++)
        PLAIT_TRY(plait_recording_stamp(recording->sources[i], stamp));
    return PLAIT_OK;
}

bool plait_recording_was_touched(const plait_recording *recording) {
    bool touched = recording->watch && plait_watch_was_touched(recording->watch);
    for (size_t i = 0; i < recording->source_count; i++)
        touched |= plait_recording_was_touched(recording->sources[i]);
    return touched;
}

static plait_digest add_watches(const plait_recording *recording, plait_digest digest) {
    if (recording->watch) {
        plait_digest pair[] = {digest, plait_watch_digest(recording->watch)};
        digest = plait_hash(pair, sizeof pair);
    }
    for (size_t i = 0; i < recording->source_count; i++)
        digest = add_watches(recording->sources[i], digest);
    return digest;
}

plait_status plait_recording_fingerprint(const plait_recording *recording, uint64_t *fingerprint) {
    PLAIT_REQUIRE(recording && fingerprint);
    plait_stamp stamp = {0};
    PLAIT_TRY(plait_recording_stamp(recording, &stamp));
    memcpy(fingerprint, add_watches(recording, stamp.contents).bytes, sizeof *fingerprint);
    return PLAIT_OK;
}
