/* Listing a recording's streams, and opening one. */
#include "formats/openephys/openephys.h"

#include "base/listing.h"
#include "base/path.h"
#include "formats/format.h"
#include "formats/raw.h"
#include "recording/recording.h"

#include <string.h>

#define STRUCTURE "structure.oebin"
#define SAMPLES "continuous.dat"

typedef struct files {
    plait_text folder; /* of the recording */
    plait_text structure, stream, samples, numbers, settings;
    json_t *json;
    plait_description *description;
} files;

static void release(files *self) {
    plait_text *texts[] = {&self->folder,  &self->structure, &self->stream, &self->samples,
                           &self->numbers, &self->settings,  NULL};
    for (plait_text **each = texts; *each; each++)
        plait_text_release(*each);
    json_decref(self->json);
    plait_description_release(self->description);
}

static plait_status set_parent(plait_text *parent, const char *path) {
    int length = (int)(plait_path_name(path) - path);
    plait_text_release(parent);
    plait_text_format(parent, "%.*s", length > 1 ? length - 1 : 1, length ? path : ".");
    return plait_text_status(parent);
}

/* Sets the paths of a stream's folder and of its samples. */
static plait_status find_samples(files *self, const json_t *stream) {
    const char *name = plait_metadata_string(stream, "folder_name");
    if (!plait_metadata_path_is_safe(name))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "the folder_name '%s' is not within the recording",
                          name);
    plait_text_release(&self->stream);
    plait_text_format(&self->stream, "%s/continuous/%.*s", self->folder.data,
                      (int)strlen(name) - (strchr("/\\", name[strlen(name) - 1]) != NULL), name);
    PLAIT_TRY(plait_listing_respell(&self->stream));
    return plait_listing_find(self->stream.data, SAMPLES, &self->samples);
}

/* Lists the streams that have samples: all, or only the one at the path `only`. */
static plait_status list_streams(files *self, const char *only, plait_catalog *catalog) {
    PLAIT_TRY(plait_metadata_load_json(self->structure.data, &self->json));
    const json_t *streams = json_object_get(self->json, "continuous");
    for (size_t i = 0; i < json_array_size(streams); i++) {
        const json_t *stream = json_array_get(streams, i);
        PLAIT_TRY(plait_metadata_wrap_error(find_samples(self, stream), self->structure.data));
        bool named = only && plait_path_same_file(only, self->samples.data);
        plait_path_facts facts;
        PLAIT_TRY(plait_path_examine(self->samples.data, &facts));
        if (only ? named || plait_path_same_file(only, self->stream.data) : facts.bytes > 0)
            PLAIT_TRY(plait_catalog_add(
                catalog, (plait_location){named ? only : self->samples.data, self->structure.data,
                                          plait_path_name(self->stream.data), (int64_t)i,
                                          plait_openephys_is_principal(stream)}));
    }
    if (!only && !catalog->claimed)
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND,
                          "no stream of '%s' has samples in continuous/*/" SAMPLES,
                          self->structure.data);
    return PLAIT_OK;
}

/* The path may be a recording's folder, its .oebin, a stream's folder or its samples. */
static plait_status find_streams(files *self, const char *path, plait_catalog *catalog) {
    plait_path_facts facts;
    PLAIT_TRY(plait_path_examine(path, &facts));
    bool folder = facts.kind == PLAIT_PATH_FOLDER;
    bool samples = plait_equal_ignoring_case(plait_path_name(path), SAMPLES);
    if (folder)
        plait_text_append(&self->folder, path);
    else if (samples || plait_equal_ignoring_case(plait_path_name(path), STRUCTURE))
        PLAIT_TRY(set_parent(&self->folder, path));
    else
        return PLAIT_OK;
    PLAIT_TRY(plait_listing_find(plait_text_string(&self->folder), STRUCTURE, &self->structure));
    if (!samples && plait_path_exists(self->structure.data))
        return list_streams(self, NULL, catalog);
    plait_text_append(&self->folder, "/../..");
    PLAIT_TRY(plait_text_status(&self->folder));
    PLAIT_TRY(plait_listing_find(self->folder.data, STRUCTURE, &self->structure));
    return plait_path_exists(self->structure.data) ? list_streams(self, path, catalog) : PLAIT_OK;
}

static plait_status detect(const char *path, plait_catalog *catalog) {
    files self = {0};
    plait_status status = find_streams(&self, path, catalog);
    release(&self);
    return status;
}

/* Opens one continuous stream: its channels from the .oebin, its length from the size of the
 * samples, its gaps from the sample numbers, its positions from the settings, and then its
 * events. */
static plait_status open_files(files *self, const plait_location *location, plait_observer observer,
                               plait_recording **recording) {
    PLAIT_TRY(set_parent(&self->folder, location->metadata));
    PLAIT_TRY(set_parent(&self->stream, location->samples));
    PLAIT_TRY(plait_metadata_load_json(location->metadata, &self->json));
    const json_t *stream =
        json_array_get(json_object_get(self->json, "continuous"), (size_t)location->number);
    int channels = 0;
    int64_t frames = 0;
    PLAIT_TRY(plait_metadata_wrap_error(plait_openephys_count_channels(stream, &channels),
                                        location->metadata));
    PLAIT_TRY(plait_raw_count_frames(location->samples, 0, (size_t)channels * sizeof(int16_t),
                                     observer, &frames));
    PLAIT_TRY(plait_metadata_wrap_error(
        plait_openephys_describe(stream, frames, &self->description), location->metadata));
    PLAIT_TRY(plait_openephys_find_gaps(self->stream.data, location->samples, observer,
                                        self->description, &self->numbers));
    PLAIT_TRY(plait_openephys_place(self->folder.data, stream,
                                    plait_metadata_string(self->json, "GUI version"), observer,
                                    self->description, &self->settings));
    PLAIT_TRY(plait_raw_open_described(location->samples, self->description, recording));
    PLAIT_TRY(plait_openephys_attach_events(*recording, self->folder.data, self->stream.data,
                                            self->json, (size_t)location->number));
    PLAIT_TRY(plait_recording_add_file(*recording, self->numbers.data));
    return plait_recording_add_file(*recording, plait_text_string(&self->settings));
}

static plait_status open_openephys(const plait_location *location,
                                   const plait_open_options *options, plait_recording **recording) {
    files self = {0};
    plait_status status = open_files(&self, location, options->observer, recording);
    release(&self);
    return status;
}

const plait_format plait_openephys_format = {.detect = detect, .open = open_openephys};
