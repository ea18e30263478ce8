#include "formats/record.h"

#include "base/error.h"
#include "base/file.h"
#include "base/listing.h"
#include "base/path.h"
#include "formats/checksum.h"
#include "formats/format.h"
#include "recording/description.h"
#include "recording/description_json.h"
#include "recording/json.h"

#include <plait/version.h>

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define OPENING "{\n  \"format\": \"" PLAIT_RECORD_NAME "\",\n"
#define BEFORE_DESCRIPTION "\n  },\n  \"description\": "
#define BEFORE_RUN ",\n  \"run\": "
#define CLOSING "\n}\n"

enum {
    DEEPEST_FOLDER = 4, /* deeper than any output; also ends a loop of links */
    RECORD_VERSION = 2
};

plait_digest_text plait_record_hash_header(const plait_description *description) {
    const char *header = description->header ? description->header : "";
    return plait_digest_format(plait_hash(header, strlen(header)));
}

static plait_status check_provenance(const char *provenance) {
    json_t *json = NULL;
    plait_status status = plait_json_parse(provenance, &json);
    if (status != PLAIT_ERROR_MEMORY && !json_is_object(json))
        status = PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the provenance is not a JSON object: %s",
                            json ? "it is a list" : plait_last_error());
    json_decref(json);
    return status;
}

/* Appends JSON text with each line indented, which keeps the caller's digits and layout. This is
 * safe because JSON has no line break inside a string. */
static void append_indented(plait_text *text, const char *json) {
    for (const char *end; (end = strchr(json, '\n')); json = end + 1) {
        plait_text_append_bytes(text, json, (size_t)(end - json));
        plait_text_append(text, end[1] ? "\n  " : "");
    }
    plait_text_append(text, json);
}

/* The names are the library's own, and need no escapes. */
static void append_members(plait_text *text, json_t *members) {
    const char *name = NULL, *comma = "";
    json_t *digest = NULL;
    json_object_foreach(members, name, digest) {
        plait_text_format(text, "%s\n      \"%s\": \"%s\"", comma, name, json_string_value(digest));
        comma = ",";
    }
    plait_text_append(text, *comma ? "\n    " : "");
}

plait_status plait_record_format(const plait_record *record, const char *provenance,
                                 plait_text *text) {
    if (provenance)
        PLAIT_TRY(check_provenance(provenance));
    plait_text_format(text,
                      OPENING "  \"version\": %d,\n"
                              "  \"written_by\": \"plait %s\",\n"
                              "  \"bytes\": %" PRId64 ",\n"
                              "  \"checksum\": {\n"
                              "    \"algorithm\": \"xxh3-128-tree\",\n"
                              "    \"block_bytes\": %d,\n"
                              "    \"samples\": \"%s\",\n"
                              "    \"first_block\": \"%s\",\n"
                              "    \"header\": \"%s\",\n",
                      RECORD_VERSION, plait_version(), record->bytes, PLAIT_CHECKSUM_BLOCK_BYTES,
                      record->checksum.text, record->first_block.text, record->header.text);
    if (*record->events.text)
        plait_text_format(text, "    \"events\": \"%s\",\n", record->events.text);
    plait_text_append(text, "    \"members\": {");
    append_members(text, record->members);
    plait_text_append(text, "}" BEFORE_DESCRIPTION);
    plait_description_append_json(record->description, "  ", text);
    plait_text_append(text, BEFORE_RUN);
    append_indented(text, provenance ? provenance : "null");
    plait_text_append(text, CLOSING);
    return plait_text_status(text);
}

static plait_digest_text copy_digest(const char *text) {
    plait_digest_text digest;
    snprintf(digest.text, sizeof digest.text, "%s", text);
    return digest;
}

/* Fills a record from its JSON, checking the format and version first. The record takes its own
 * references to the "members" and "run" objects, which may be absent. */
static plait_status unpack(json_t *json, plait_record *record) {
    const char *samples = NULL, *first_block = NULL, *header = NULL, *format = NULL;
    const json_t *given = json_object_get(json, "version");
    json_int_t version = json_integer_value(given), bytes = 0;
    if (!json_is_integer(given) ||
        strcmp(plait_metadata_string(json, "format"), PLAIT_RECORD_NAME) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it needs \"format\": \"" PLAIT_RECORD_NAME
                                            "\" and an integer \"version\"");
    if (version < 1 || version > RECORD_VERSION)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "it has version %" PRId64 ", and this Plait reads version %d and older",
                          (int64_t)version, RECORD_VERSION);
    PLAIT_TRY(plait_json_unpack(json, "{s:I, s:{s:s, s:s, s:s}, s:{s:s}}", "bytes", &bytes,
                                "checksum", "samples", &samples, "first_block", &first_block,
                                "header", &header, "description", "format", &format));
    record->headerless = strcmp(format, "raw") == 0;
    record->bytes = bytes;
    snprintf(record->written_by, sizeof record->written_by, "%s",
             plait_metadata_string(json, "written_by"));
    record->checksum = copy_digest(samples);
    record->first_block = copy_digest(first_block);
    record->header = copy_digest(header);
    record->events =
        copy_digest(plait_metadata_string(json_object_get(json, "checksum"), "events"));
    record->members = json_incref(json_object_get(json_object_get(json, "checksum"), "members"));
    record->run = json_incref(json_object_get(json, "run"));
    return plait_description_from_json(json_object_get(json, "description"), &record->description);
}

static plait_status parse(const plait_text *text, plait_record *record) {
    json_t *json = NULL;
    PLAIT_TRY(plait_metadata_parse_json(text, &json));
    plait_status status = unpack(json, record);
    json_decref(json);
    return status;
}

/* Chooses the size limit for loading a record. One that starts as Plait's own do has none, because
 * a fitted matrix grows as the square of the channels. */
static plait_status find_limit(const char *path, int64_t *limit) {
    char opening[sizeof OPENING] = "";
    plait_file *file = NULL;
    plait_status status = plait_file_open(path, &file);
    if (status == PLAIT_OK && plait_file_size(file) > PLAIT_LARGEST_RECORD)
        status = plait_file_read(file, 0, opening, sizeof opening - 1);
    plait_file_close(file);
    *limit = strcmp(opening, OPENING) == 0 ? INT64_MAX : PLAIT_LARGEST_RECORD;
    return status;
}

/* Cuts the "run" member out of the text, to save parsing it. It does so only if the record is
 * complete and has the layout of plait_record_format. */
static void drop_run(plait_text *text) {
    const char *all = plait_text_string(text), *description = strstr(all, BEFORE_DESCRIPTION);
    const char *run = description ? strstr(description, BEFORE_RUN) : NULL;
    if (!run || !plait_starts_with(all, OPENING) || !strstr(run, CLOSING))
        return;
    text->length = (size_t)(run - all);
    plait_text_append(text, CLOSING);
}

/* Reads and parses a record; without `with_run`, its "run" member may be dropped unparsed. An
 * invalid value is the file's fault, so argument errors are reported as data errors. */
static plait_status load(const char *path, bool with_run, plait_record *record) {
    plait_text text = {0};
    int64_t limit = 0;
    PLAIT_TRY(find_limit(path, &limit));
    plait_status status = plait_file_load(path, limit, &text);
    if (status == PLAIT_OK) {
        if (!with_run)
            drop_run(&text);
        status = parse(&text, record);
        if (status != PLAIT_OK)
            status = plait_fail(status == PLAIT_ERROR_ARGUMENT ? PLAIT_ERROR_DATA : status,
                                "cannot read the record '%s': %s", path, plait_last_error());
    }
    plait_text_release(&text);
    return status;
}

plait_status plait_record_load(const char *path, plait_record *record) {
    return load(path, true, record);
}

plait_status plait_record_load_head(const char *path, plait_record *record) {
    return load(path, false, record);
}

void plait_record_release(plait_record *record) {
    plait_description_release(record->description);
    json_decref(record->members);
    json_decref(record->run);
}

plait_status plait_record_locate(const char *path, plait_text *output, plait_text *record) {
    size_t length = plait_path_trimmed_length(path);
    bool named = plait_ends_with_ignoring_case(path, ".json");
    if (plait_ends_with_ignoring_case(path, PLAIT_RECORD_SUFFIX))
        length -= strlen(PLAIT_RECORD_SUFFIX);
    plait_text_format(output, "%.*s", (int)length, path);
    PLAIT_TRY(plait_text_status(output));
    const char *extension = plait_encoder_for_output(path)->samples_extension;
    if (extension)
        PLAIT_TRY(plait_find_partner(path, extension, output));
    plait_text_format(record, "%s%s", named ? path : output->data,
                      named ? "" : PLAIT_RECORD_SUFFIX);
    PLAIT_TRY(plait_text_status(record));
    if (plait_path_is_absent(record->data))
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND, "there is no record '%s'", record->data);
    return PLAIT_OK;
}

plait_status plait_record_exists(const char *path, bool *exists) {
    plait_text name = {0};
    plait_text_format(&name, "%s" PLAIT_RECORD_SUFFIX, path);
    plait_status status = plait_text_status(&name);
    *exists = status == PLAIT_OK && plait_path_exists(name.data);
    plait_text_release(&name);
    return status;
}

/* Adds the size of a file, or of all that a folder holds, to `*bytes`. It descends no further than
 * DEEPEST_FOLDER, and ignores the file that macOS's Finder leaves in folders. */
static plait_status add_bytes(const char *path, int depth, int64_t *bytes) {
    plait_path_facts facts;
    PLAIT_TRY(plait_path_examine(path, &facts));
    if (facts.kind != PLAIT_PATH_FOLDER || depth == DEEPEST_FOLDER) {
        *bytes += facts.bytes;
        return PLAIT_OK;
    }
    plait_listing listing = {0};
    plait_status status = plait_listing_read(path, &listing);
    for (size_t i = 0; status == PLAIT_OK && i < listing.count; i++) {
        plait_text member = {0};
        plait_text_format(&member, "%s/%s", path, listing.names[i]);
        status = plait_text_status(&member);
        if (status == PLAIT_OK && strcmp(listing.names[i], PLAIT_FINDER_FILE) != 0)
            status = add_bytes(member.data, depth + 1, bytes);
        plait_text_release(&member);
    }
    plait_listing_release(&listing);
    return status;
}

plait_status plait_record_measure(const char *path, int64_t *bytes) {
    *bytes = 0;
    if (plait_path_is_absent(path))
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND, "there is no output '%s' beside the record", path);
    return add_bytes(path, 0, bytes);
}

plait_status plait_record_compare_folder(const char *folder, int64_t *excess) {
    plait_text name = {0};
    plait_record record = {0};
    plait_text_format(&name, "%s" PLAIT_RECORD_SUFFIX, folder);
    plait_status status =
        name.failed ? PLAIT_ERROR_MEMORY : plait_record_load_head(name.data, &record);
    plait_record_release(&record);
    plait_text_release(&name);
    *excess = record.bytes > 0 ? -record.bytes : 0;
    return status == PLAIT_OK ? add_bytes(folder, 0, excess) : status;
}
