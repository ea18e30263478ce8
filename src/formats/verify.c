/* Comparing an output with its record, and a file with its own SHA-1, the cheapest things first. */
#include <plait/record.h>

#include <plait/cursor.h>
#include <plait/file.h>

#include "base/error.h"
#include "base/file.h"
#include "base/options.h"
#include "base/path.h"
#include "formats/checksum.h"
#include "formats/events/companion.h"
#include "formats/format.h"
#include "formats/geometry/geometry.h"
#include "formats/metadata.h"
#include "formats/record.h"
#include "formats/verify_sha1.h"
#include "recording/description.h"

#include <inttypes.h>
#include <string.h>

typedef struct inspection {
    plait_verify_options options;
    plait_text path, record_path;
    plait_record record;
    plait_recording *recording;
    plait_cursor *cursor;
    plait_checksum checksum;
    plait_sha1_check *sha1;
} inspection;

#define DIFFERS(self, format, ...)                                                                 \
    PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' does not match its record: " format, (self)->path.data,     \
               __VA_ARGS__)

static plait_status compare_size(const inspection *self) {
    int64_t bytes = 0;
    PLAIT_TRY(plait_record_measure(self->path.data, &bytes));
    if (bytes != self->record.bytes)
        return DIFFERS(self, "it has %" PRId64 " bytes, and was written with %" PRId64, bytes,
                       self->record.bytes);
    return PLAIT_OK;
}

static plait_status compare_file(const inspection *self, const char *path, const char *name,
                                 const char *digest, int64_t limit) {
    plait_text contents = {0};
    plait_status status = plait_file_load(path, limit, &contents);
    if (status == PLAIT_OK &&
        !plait_digest_is(plait_hash(plait_text_string(&contents), contents.length), digest))
        status = DIFFERS(self, "its '%s' has changed", name);
    plait_text_release(&contents);
    return status;
}

static plait_status compare_member(const inspection *self, const char *name, const char *digest) {
    plait_text path = {0};
    plait_text_format(&path, "%s/%s", self->path.data, name);
    /* An output that is no folder has its members beside it, and names them by their extensions. */
    plait_status status = plait_encoder_for_output(self->path.data)->samples_extension
                              ? plait_find_partner(self->path.data, name, &path)
                              : plait_text_status(&path);
    if (status == PLAIT_OK && !(digest && plait_metadata_path_is_safe(name)))
        status = DIFFERS(self, "the record's entry for '%s' is damaged", name);
    else if (status == PLAIT_OK)
        status = compare_file(self, path.data, name, digest, PLAIT_METADATA_BYTES);
    plait_text_release(&path);
    return status;
}

static plait_status compare_members(const inspection *self) {
    const char *name = NULL;
    json_t *digest = NULL;
    json_object_foreach(self->record.members, name, digest) {
        PLAIT_TRY(compare_member(self, name, json_string_value(digest)));
    }
    return PLAIT_OK;
}

static plait_status compare_events(const inspection *self) {
    if (!*self->record.events.text)
        return PLAIT_OK;
    plait_text path = {0};
    plait_text_format(&path, "%s" PLAIT_EVENTS_SUFFIX, self->path.data);
    plait_status status = plait_text_status(&path);
    if (status == PLAIT_OK && plait_path_is_absent(path.data))
        status = DIFFERS(self, "its '%s' is missing", plait_path_name(path.data));
    else if (status == PLAIT_OK)
        status = compare_file(self, path.data, plait_path_name(path.data), self->record.events.text,
                              INT64_MAX);
    plait_text_release(&path);
    return status;
}

static plait_status compare_shape(const inspection *self) {
    const plait_description *own = plait_recording_describe(self->recording);
    const plait_description *recorded = self->record.description;
    if (own->channels != recorded->channels || own->frames != recorded->frames ||
        own->dtype != recorded->dtype)
        return DIFFERS(self, "it has %" PRId64 " samples of %d channels of %s", own->frames,
                       own->channels, plait_dtype_name(own->dtype));
    if (strcmp(plait_record_hash_header(own).text, self->record.header.text) != 0)
        return DIFFERS(self, "%s", "its .meta has changed, or is missing");
    return PLAIT_OK;
}

/* Compares the probe file for Kilosort. It is optional, so a missing one is no error. */
static plait_status compare_probe(const inspection *self) {
    if (!plait_geometry_has_kilosort(self->record.description))
        return PLAIT_OK;
    plait_text path = {0};
    bool same = true;
    plait_text_format(&path, "%s" PLAIT_KILOSORT_SUFFIX, self->path.data);
    plait_status status = plait_text_status(&path);
    if (status == PLAIT_OK && !plait_path_is_absent(path.data))
        status = plait_geometry_compare_kilosort(path.data, self->record.description, &same);
    if (status == PLAIT_OK && !same)
        status = DIFFERS(self, "its '%s' has changed", plait_path_name(path.data));
    plait_text_release(&path);
    return status;
}

/* One pass over the samples serves the record, if there is one, and any SHA-1. */
static plait_status compare_samples(inspection *self) {
    const plait_description *description = plait_recording_describe(self->recording);
    bool recorded = self->record.description != NULL;
    PLAIT_TRY(plait_sha1_check_start(self->path.data, description, recorded, self->options.observer,
                                     &self->sha1));
    if (!recorded && !self->sha1)
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND,
                          "there is no record '%s', and the file's own metadata give no SHA-1",
                          self->record_path.data);
    PLAIT_TRY(plait_checksum_start(&self->checksum));
    PLAIT_TRY(plait_cursor_create(
        self->recording, PLAIT_CURSOR_OPTIONS(.read_ahead = 2, .observer = self->options.observer),
        &self->cursor));
    const plait_window *window = NULL;
    plait_status status = PLAIT_OK;
    while ((status = plait_cursor_next(self->cursor, &window)) == PLAIT_OK && window) {
        size_t bytes = (size_t)window->block.frames * plait_description_frame_bytes(description);
        if (recorded)
            plait_checksum_add(&self->checksum, window->block.data, bytes);
        plait_sha1_check_add(self->sha1, window->block.data, bytes);
    }
    PLAIT_TRY(status);
    if (recorded &&
        !plait_digest_is(plait_checksum_finish(&self->checksum), self->record.checksum.text))
        return DIFFERS(self, "%s", "its samples have changed");
    return plait_sha1_check_finish(self->sha1);
}

/* No observer: anything that opening would warn of is reported as an error below. */
static plait_status open_samples(inspection *self) {
    return plait_recording_open(
        self->path.data, PLAIT_OPEN_OPTIONS(.threads = self->options.threads), &self->recording);
}

/* Whether the path is a .cbin, or a .bin that has a .meta. */
static plait_status may_have_sha1(const char *path, bool *may) {
    *may = plait_ends_with_ignoring_case(path, ".cbin");
    if (!plait_ends_with_ignoring_case(path, ".bin"))
        return PLAIT_OK;
    plait_text meta = {0};
    plait_status status = plait_find_partner(path, ".meta", &meta);
    *may = status == PLAIT_OK && plait_path_exists(meta.data);
    plait_text_release(&meta);
    return status;
}

/* Compares an output with its record, ending with the samples, which cost the most. A file without
 * a record is still checked if its own metadata may give a SHA-1. */
static plait_status inspect(inspection *self, const char *path) {
    bool may = false;
    PLAIT_TRY(may_have_sha1(path, &may));
    plait_status status = plait_record_locate(path, &self->path, &self->record_path);
    if (status == PLAIT_ERROR_NOT_FOUND && may) {
        PLAIT_TRY(open_samples(self));
        return compare_samples(self);
    }
    PLAIT_TRY(status);
    PLAIT_TRY(plait_record_load(self->record_path.data, &self->record));
    PLAIT_TRY(compare_size(self));
    PLAIT_TRY(compare_members(self));
    PLAIT_TRY(compare_events(self));
    PLAIT_TRY(open_samples(self));
    PLAIT_TRY(compare_shape(self));
    PLAIT_TRY(compare_probe(self));
    return compare_samples(self);
}

plait_status plait_record_verify(const char *path, const plait_verify_options *options) {
    PLAIT_REQUIRE(path);
    inspection self = {0};
    PLAIT_TRY(plait_options_read(&self.options, sizeof self.options, options));
    plait_status status = inspect(&self, path);
    plait_sha1_check_release(self.sha1);
    plait_checksum_release(&self.checksum);
    plait_cursor_release(self.cursor);
    plait_recording_release(self.recording);
    plait_record_release(&self.record);
    plait_text_release(&self.record_path);
    plait_text_release(&self.path);
    return status;
}
