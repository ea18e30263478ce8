#include "formats/output.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/listing.h"
#include "base/memory.h"
#include "base/path.h"
#include "base/space.h"
#include "base/standard.h"
#include "formats/events/companion.h"
#include "formats/format.h"
#include "formats/geometry/geometry.h"
#include "formats/record.h"
#include "recording/description.h"
#include "recording/json.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <string.h>

static plait_status check_free(const plait_writer_options *options, const char *path) {
    if (options->force || !plait_path_exists(path))
        return PLAIT_OK;
    PLAIT_TRY(plait_path_examine(path, &(plait_path_facts){0}));
    return PLAIT_FAIL(PLAIT_ERROR_EXISTS, "'%s' already exists: use option `force` to replace it",
                      path);
}

/* An existing sidecar file (such as a record or a .meta) whose name the new output needs. */
typedef struct sidecar {
    const char *path, *output;
    const char *events_digest; /* of the events that the new output has */
    plait_text contents;
    plait_record record; /* of the older output; it has no description unless it could be read */
    plait_text other;    /* scratch space for a path */
} sidecar;

static plait_status refuse_sidecar(const sidecar *self) {
    return PLAIT_FAIL(PLAIT_ERROR_EXISTS,
                      "cannot write '%s': '%s' is in the way, and is no part of an older output of "
                      "that name: move it, or choose another name",
                      self->output, self->path);
}

static plait_status load_older_record(sidecar *self) {
    plait_text_format(&self->other, "%s" PLAIT_RECORD_SUFFIX, self->output);
    PLAIT_TRY(plait_text_status(&self->other));
    if (plait_path_is_absent(self->other.data))
        return PLAIT_OK;
    plait_status status = plait_record_load_head(self->other.data, &self->record);
    return plait_metadata_is_unreadable(status, self->other.data) ? status : PLAIT_OK;
}

/* Fails unless an existing X.meta belongs to the older output. It could describe any X.*
 * instead. */
static plait_status check_meta(sidecar *self) {
    const char *text = plait_text_string(&self->contents);
    if (plait_digest_is(plait_hash(text, self->contents.length), self->record.header.text))
        return PLAIT_OK;
    static const char *const extensions[] = {".dat", ".raw", ".cbin"};
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
        PLAIT_TRY(plait_find_partner(self->path, extensions[i], &self->other));
        if (plait_path_exists(self->other.data) && strcmp(self->other.data, self->output) != 0)
            return PLAIT_FAIL(PLAIT_ERROR_EXISTS,
                              "cannot write '%s': '%s' may describe '%s', so choose another name",
                              self->output, self->path, self->other.data);
    }
    /* If the output itself was deleted, Plait's .meta is recognised by its fileSHA1=0: SpikeGLX
     * always writes a hash. */
    bool belongs = plait_path_exists(self->output) ? !self->record.headerless
                                                   : strstr(text, "\nfileSHA1=0\n") != NULL;
    return belongs ? PLAIT_OK : refuse_sidecar(self);
}

/* Fails unless the existing sidecar was written for an older output of the same name. The evidence
 * depends on the kind of file: a key that its format has, the output's name in it, or a match with
 * the older output's record (OUT.plait.json). */
static plait_status check_owner(sidecar *self) {
    bool belongs = false;
    if (plait_ends_with_ignoring_case(self->path, PLAIT_RECORD_SUFFIX)) {
        PLAIT_TRY(plait_file_load(self->path, INT64_MAX, &self->contents));
        belongs = strstr(plait_text_string(&self->contents), "\"" PLAIT_RECORD_NAME "\"") != NULL;
    } else if (plait_ends_with_ignoring_case(self->path, PLAIT_EVENTS_SUFFIX)) {
        PLAIT_TRY(load_older_record(self));
        PLAIT_TRY(plait_file_load(self->path, INT64_MAX, &self->contents));
        plait_digest digest = plait_hash(plait_text_string(&self->contents), self->contents.length);
        belongs = plait_digest_is(digest, self->record.events.text) ||
                  plait_digest_is(digest, self->events_digest);
    } else if (plait_has_extension(self->path, (const char *const[]){".vhdr", ".vmrk", NULL})) {
        PLAIT_TRY(plait_file_load(self->path, INT64_MAX, &self->contents));
        plait_text_format(&self->other, "DataFile=%s", plait_path_name(self->output));
        PLAIT_TRY(plait_text_status(&self->other));
        belongs = strstr(plait_text_string(&self->contents), self->other.data) != NULL;
    } else if (plait_ends_with_ignoring_case(self->path, ".ch")) {
        PLAIT_TRY(plait_file_load(self->path, PLAIT_METADATA_BYTES, &self->contents));
        belongs = strstr(plait_text_string(&self->contents), "\"chunk_offsets\"") != NULL;
    } else if (plait_ends_with_ignoring_case(self->path, PLAIT_KILOSORT_SUFFIX)) {
        PLAIT_TRY(load_older_record(self));
        if (self->record.description)
            PLAIT_TRY(
                plait_geometry_compare_kilosort(self->path, self->record.description, &belongs));
    } else { /* a SpikeGLX .meta */
        PLAIT_TRY(load_older_record(self));
        PLAIT_TRY(plait_file_load(self->path, PLAIT_METADATA_BYTES, &self->contents));
        return check_meta(self);
    }
    return belongs ? PLAIT_OK : refuse_sidecar(self);
}

/* The caller named only the output, so `force` must not replace an unrelated file at `path`. */
static plait_status check_sidecar(const plait_output *output, const char *path) {
    sidecar self = {
        .path = path, .output = output->files->path, .events_digest = output->events_digest.text};
    plait_status status = check_owner(&self);
    plait_record_release(&self.record);
    plait_text_release(&self.contents);
    plait_text_release(&self.other);
    return status;
}

static plait_status check_name(const plait_output *output, const char *path) {
    const plait_writer_options *options = &output->options;
    plait_path_facts facts;
    PLAIT_TRY(plait_path_examine(path, &facts));
    plait_path_kind kind = facts.kind;
    PLAIT_TRY(plait_recording_protect(options->source, path));
    if (kind == PLAIT_PATH_FOLDER || kind == PLAIT_PATH_SPECIAL)
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS, "cannot write '%s': it is %s", path,
                          kind == PLAIT_PATH_FOLDER ? "a folder" : "a device or a pipe");
    if (kind == PLAIT_PATH_FILE && output->file_count > 0)
        PLAIT_TRY(check_sidecar(output, path));
    return check_free(options, path);
}

static plait_status claim_workspace(plait_output *output, const char *path) {
    plait_text folder = {0};
    plait_text_format(&folder, "%s" PLAIT_WORKSPACE_SUFFIX, path);
    plait_status status = folder.failed
                              ? PLAIT_ERROR_MEMORY
                              : plait_recording_protect(output->options.source, folder.data);
    plait_text_release(&folder);
    return status == PLAIT_OK ? plait_workspace_claim(path, &output->workspace) : status;
}

/* The first file is the output itself, and the workspace is named after it. */
static plait_status create_draft(plait_output *output, plait_output_file *file, bool folder) {
    if (file == output->files && !output->workspace)
        PLAIT_TRY(claim_workspace(output, file->path));
    if (file == output->files && output->resumed)
        return plait_draft_reopen(file->path, output->resumed, &file->draft);
    return plait_draft_create_in(plait_workspace_folder(output->workspace), file->path, folder,
                                 &file->draft);
}

/* Registers a file or folder as part of the output. A draft is created only if `draft` is given and
 * this is not a dry run; the output owns it. */
static plait_status add_file(plait_output *output, const char *path, bool folder,
                             plait_draft **draft) {
    plait_output_file *files =
        plait_reallocate(output->files, output->file_count + 1, sizeof *files);
    if (!files)
        return PLAIT_ERROR_MEMORY;
    output->files = files;
    plait_output_file *file = &files[output->file_count++];
    *file = (plait_output_file){.path = plait_copy_string(path), .folder = folder};
    if (!file->path)
        return PLAIT_ERROR_MEMORY;
    if (draft && !output->dry_run) {
        PLAIT_TRY(create_draft(output, file, folder));
        *draft = file->draft;
    }
    return PLAIT_OK;
}

plait_status plait_output_add(plait_output *output, const char *path, plait_draft **draft) {
    PLAIT_TRY(check_name(output, path));
    return add_file(output, path, false, draft);
}

plait_status plait_output_add_as(plait_output *output, const char *path, const char *extension) {
    plait_text own = {0};
    plait_status status = plait_find_partner(path, extension, &own);
    if (status == PLAIT_OK)
        status = check_name(output, own.data);
    if (status == PLAIT_OK && !output->dry_run)
        status = claim_workspace(output, path);
    if (status == PLAIT_OK)
        status = add_file(output, own.data, false, &output->draft);
    plait_text_release(&own);
    return status;
}

plait_status plait_output_claim_alone(plait_output *output, const char *path) {
    if (plait_path_is_standard(path))
        return plait_path_inspect(PLAIT_STANDARD_OUTPUT_PATH).kind == PLAIT_PATH_FILE
                   ? plait_recording_protect(output->options.source, PLAIT_STANDARD_OUTPUT_PATH)
                   : PLAIT_OK;
    PLAIT_TRY(plait_output_add(output, path, &output->draft));
    plait_output_remove_stale(output, NULL);
    return PLAIT_OK;
}

plait_status plait_output_append(plait_output *output, plait_text *text) {
    PLAIT_TRY(plait_text_status(text));
    PLAIT_TRY(output->draft
                  ? plait_draft_write(output->draft, output->bytes, text->data, text->length)
                  : plait_standard_write(text->data, text->length));
    output->bytes += (int64_t)text->length;
    plait_text_release(text);
    return PLAIT_OK;
}

static bool is_expected(const char *name, const char *const *entries) {
    while (*entries && !plait_starts_with(name, *entries))
        entries++;
    return *entries || strcmp(name, PLAIT_FINDER_FILE) == 0;
}

/* Checks that an existing folder is safe to replace: it must have Plait's record, only the expected
 * `entries`, and no more bytes than the record says. This protects a user's own files from
 * deletion. */
static plait_status check_contents(const plait_listing *listing, const char *path,
                                   const char *const *entries) {
    bool recorded = false;
    PLAIT_TRY(plait_record_exists(path, &recorded));
    if (!recorded)
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS,
                          "cannot write '%s': it is a folder without a record, and only Plait's "
                          "own outputs are replaced: move it, or choose another name",
                          path);
    for (size_t i = 0; i < listing->count; i++)
        if (!is_expected(listing->names[i], entries))
            return PLAIT_FAIL(PLAIT_ERROR_EXISTS,
                              "cannot write '%s': it holds '%s', which is no part of an output: "
                              "move that, or choose another name",
                              path, listing->names[i]);
    int64_t excess = 0;
    PLAIT_TRY(plait_record_compare_folder(path, &excess));
    if (excess > 0)
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS,
                          "cannot write '%s': it holds more than its record says, so something "
                          "was added to it: move it, or choose another name",
                          path);
    return PLAIT_OK;
}

static plait_status check_older_output(const char *path, const char *const *entries) {
    plait_path_facts facts;
    PLAIT_TRY(plait_path_examine(path, &facts));
    if (facts.kind != PLAIT_PATH_FOLDER)
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS, "cannot write '%s': it exists, and is not a folder",
                          path);
    plait_listing listing = {0};
    plait_status status = plait_listing_read(path, &listing);
    if (status == PLAIT_OK && listing.count > 0)
        status = check_contents(&listing, path, entries);
    plait_listing_release(&listing);
    return status;
}

plait_status plait_output_add_folder(plait_output *output, const char *path,
                                     const char *const *entries) {
    PLAIT_TRY(plait_recording_protect(output->options.source, path));
    if (plait_path_exists(path))
        PLAIT_TRY(check_older_output(path, entries));
    PLAIT_TRY(check_free(&output->options, path));
    return add_file(output, path, true, &output->draft);
}

static plait_status add_member(plait_output *output, const char *name, const plait_text *contents) {
    PLAIT_TRY(plait_text_status(contents));
    output->members = output->members ? output->members : json_object();
    plait_digest digest = plait_hash(plait_text_string(contents), contents->length);
    if (json_object_set_new(output->members, name, json_string(plait_digest_format(digest).text)))
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for '%s'", name);
    return PLAIT_OK;
}

plait_status plait_output_put(plait_output *output, const char *name, const plait_text *contents) {
    PLAIT_TRY(add_member(output, name, contents));
    output->bytes += (int64_t)contents->length;
    return plait_draft_put_within(output->draft, name, contents->data, contents->length);
}

plait_status plait_output_put_partner(plait_output *output, const char *extension,
                                      const plait_text *contents) {
    PLAIT_TRY(add_member(output, extension, contents));
    plait_text path = {0};
    plait_draft *draft = NULL;
    plait_status status = plait_find_partner(output->path, extension, &path);
    if (status == PLAIT_OK)
        status = plait_output_add(output, path.data, &draft);
    plait_text_release(&path);
    return status == PLAIT_OK ? plait_draft_write(draft, 0, contents->data, contents->length)
                              : status;
}

plait_status plait_output_open_saved(const plait_output *output, const char *name,
                                     plait_file **file) {
    plait_text path = {0};
    plait_text_format(&path, "%s/%s", output->resumed, name);
    plait_status status = path.failed ? PLAIT_ERROR_MEMORY : plait_file_open(path.data, file);
    plait_text_release(&path);
    return status;
}

plait_status plait_output_lacks_saved(const plait_output *output, const char *name, bool *lacks) {
    plait_text path = {0};
    if (output->resumed)
        plait_text_format(&path, "%s/%s", output->resumed, name);
    plait_status status = plait_text_status(&path);
    *lacks = status == PLAIT_OK && output->resumed && plait_path_is_absent(path.data);
    plait_text_release(&path);
    return status;
}

plait_status plait_output_put_json(plait_output *output, const char *name, const json_t *json) {
    plait_text text = {0};
    /* Escape all but ASCII, because Python reads these files in the locale's encoding. */
    bool made = json_dump_callback(json, plait_json_append_piece, &text, JSON_ENSURE_ASCII) == 0;
    plait_text_append(&text, "\n");
    plait_status status = made ? plait_output_put(output, name, &text)
                               : PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for '%s'", name);
    plait_text_release(&text);
    return status;
}

plait_status plait_output_check_paths_apart(const char *one, const char *other) {
    char *first = NULL, *second = NULL;
    PLAIT_TRY(plait_path_resolve_folder(one, &first));
    plait_status status = plait_path_resolve_folder(other, &second);
    if (status == PLAIT_OK &&
        (strcmp(first, second) == 0 || plait_path_is_within(one, plait_path_inspect(other)) ||
         plait_path_is_within(other, plait_path_inspect(one))))
        status = PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "two outputs would both write '%s'", other);
    plait_free(second);
    plait_free(first);
    return status;
}

plait_status plait_output_check_apart(const plait_output *one, const plait_output *other) {
    for (size_t i = 0; i < one->file_count; i++)
        for (size_t j = 0; j < other->file_count; j++)
            if (one->files[i].draft || other->files[j].draft)
                PLAIT_TRY(plait_output_check_paths_apart(one->files[i].path, other->files[j].path));
    return PLAIT_OK;
}

void plait_output_remove_stale(plait_output *output, const char *spared) {
    const char *names[] = {output->resumed ? plait_path_name(output->resumed) : NULL, spared, NULL};
    if (output->workspace && plait_workspace_remove_stale(output->workspace, names) &&
        !output->resumed)
        plait_observer_warn(output->options.observer,
                            "starting '%s' afresh: what an interrupted run left of it was removed",
                            output->files->path);
}

void plait_output_release(plait_output *output) {
    for (size_t i = 0; i < output->file_count; i++) {
        plait_draft_release(output->files[i].draft);
        plait_free(output->files[i].path);
    }
    plait_free(output->files);
    plait_workspace_release(output->workspace);
    json_decref(output->members);
    plait_events_release(output->events);
    plait_description_release(output->description);
}

/* Whether outputs will fit on their disks. */

/* The disk space that these frames will take; 0 if that is unknown, or if no file is written. */
static int64_t count_bytes(const plait_output *output, plait_range frames) {
    if (!output->draft || output->compressed || frames.stop == PLAIT_UNKNOWN_FRAMES)
        return 0;
    return (frames.stop - frames.start) *
           (int64_t)plait_description_frame_bytes(output->description);
}

/* Adds the space that the output still needs. A resumed draft has some of it already. */
static plait_status add_missing_bytes(const plait_output *output, int64_t *bytes) {
    int64_t all = count_bytes(output, (plait_range){0, output->description->frames});
    int64_t present = 0;
    if (all > 0 && output->resumed)
        PLAIT_TRY(plait_record_measure(output->resumed, &present));
    *bytes += plait_clamp(all - present, 0, INT64_MAX - *bytes);
    return PLAIT_OK;
}

/* Checks the limit on file size. In a folder, each segment is a separate file. */
static plait_status check_limit(const plait_output *output) {
    const plait_description *description = output->description;
    for (int64_t i = 0; i < description->segment_count; i++) {
        plait_range frames = description->segments[i].frames;
        frames.start = output->files->folder ? frames.start : 0;
        PLAIT_TRY(plait_space_check_limit(count_bytes(output, frames), output->path));
    }
    return PLAIT_OK;
}

static uint64_t find_disk(const plait_output *output) {
    return plait_path_inspect(plait_workspace_folder(output->workspace)).device;
}

plait_status plait_outputs_check_space(plait_output *const *outputs, int count) {
    for (int i = 0; i < count; i++) {
        const plait_output *output = outputs[i];
        int64_t bytes = 0;
        if (!output->workspace)
            continue;
        for (int j = 0; j <= i; j++)
            if (outputs[j]->workspace && find_disk(outputs[j]) == find_disk(output))
                PLAIT_TRY(add_missing_bytes(outputs[j], &bytes));
        PLAIT_TRY(check_limit(output));
        PLAIT_TRY(
            plait_space_check_free(plait_workspace_folder(output->workspace), bytes, output->path));
    }
    return PLAIT_OK;
}

/* Publishing outputs as one transaction: either all files get their final names, or none does. */

static plait_status sync_files(const plait_output *output) {
    for (size_t i = 0; i < output->file_count; i++)
        if (output->files[i].draft)
            PLAIT_TRY(plait_draft_sync(output->files[i].draft));
    return PLAIT_OK;
}

/* Old sidecars are moved away first, so that a crash cannot leave them beside new samples. */
static plait_status publish_files(plait_output *output) {
    bool force = output->options.force;
    for (size_t i = output->file_count; force && i-- > 0;) {
        plait_output_file *file = &output->files[i];
        /* Never replace a folder that has appeared under a file's name during the run. */
        if (file->folder || plait_path_inspect(file->path).kind != PLAIT_PATH_FOLDER)
            PLAIT_TRY(plait_backup_create(file->path, i > 0, &file->older));
    }
    for (size_t i = 0; i < output->file_count; i++) {
        plait_output_file *file = &output->files[i];
        if (file->draft)
            PLAIT_TRY(plait_draft_publish(file->draft, force));
        file->published = file->draft != NULL;
    }
    return output->workspace ? plait_path_sync_name(output->files->path) : PLAIT_OK;
}

static void roll_back(plait_output *output) {
    for (size_t i = output->file_count; i-- > 0;)
        if (output->files[i].published)
            plait_draft_retract(output->files[i].draft);
    for (size_t i = 0; i < output->file_count; i++)
        plait_backup_restore(output->files[i].path, &output->files[i].older);
}

static void discard_backups(plait_output *output) {
    for (size_t i = 0; i < output->file_count; i++)
        plait_backup_discard(&output->files[i].older);
}

plait_status plait_outputs_publish(plait_output *const *outputs, int count) {
    for (int i = 0; i < count; i++)
        PLAIT_TRY(sync_files(outputs[i]));
    plait_status status = PLAIT_OK;
    for (int i = 0; i < count && status == PLAIT_OK; i++)
        status = publish_files(outputs[i]);
    for (int i = 0; i < count; i++)
        (status == PLAIT_OK ? discard_backups : roll_back)(outputs[i]);
    return status;
}
