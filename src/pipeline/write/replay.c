/* Replaying a run: reopens the input that its record names, rebuilds the plan with the recorded
 * fitted values, and checks the result against the recorded checksums. */
#include <plait/catalog.h>
#include <plait/replay.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"
#include "base/path.h"
#include "base/standard.h"
#include "formats/metadata.h"
#include "formats/record.h"
#include "pipeline/output/writing.h"
#include "pipeline/plan/storage.h"
#include "pipeline/spec/spec.h"
#include "recording/description_json.h"
#include "recording/json.h"
#include "recording/observer.h"
#include "recording/origin.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <string.h>

struct plait_replay {
    plait_text path; /* of the record */
    plait_record record;
    plait_range input, output;
    const char *input_digest; /* points into `record` */
    const char *caveat;       /* why the bytes may differ from the recorded ones; or NULL */
    bool held_gaps;           /* the recorded output's format can store gaps */
    plait_plan *plan;
};

#define DAMAGED PLAIT_FAIL(PLAIT_ERROR_DATA, "the record's account of its input is damaged")

/* Opens one file with its recorded options. The probe file is not needed: the recorded description
 * has the positions. */
static plait_status open_file(const json_t *file, const char *path,
                              const plait_replay_options *options, plait_recording **recording) {
    const char *stream = json_string_value(json_object_get(file, "stream"));
    if (!path)
        return DAMAGED;
    if (!options->paths && plait_path_is_standard(path))
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            "the run read standard input: give option `input` a file of those bytes, or -");
    if (!options->paths && plait_path_is_absent(path))
        return PLAIT_FAIL(PLAIT_ERROR_NOT_FOUND,
                          "the input '%s' is not there: name it with option `input`", path);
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

/* Opens the files that the record's `origin` lists, or the caller's paths in their place, and
 * concatenates them as the recorded run did. */
static plait_status open_files(const json_t *origin, const plait_replay_options *options,
                               plait_recording **recording) {
    const json_t *files = json_object_get(origin, "files");
    size_t count = json_array_size(files), path_count = 0;
    while (options->paths && options->paths[path_count])
        path_count++;
    if (count == 0 && path_count == 0)
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            "the run's input was no file: name one that has its samples with option `input`");
    /* The caller may name one folder for all the files. Each is then found by its stream's name. */
    bool one_folder = path_count == 1 && count > 1 &&
                      plait_path_inspect(*options->paths).kind == PLAIT_PATH_FOLDER;
    if (count > 0 && options->paths && path_count != count && !one_folder)
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            "the run's input has %zu part%s, and %zu %s named: give option `input` for the "
            "first, and option `then` for each other",
            count, count == 1 ? "" : "s", path_count, path_count == 1 ? "is" : "are");
    count = count ? count : path_count;
    int64_t *overlaps = plait_allocate(count, sizeof *overlaps);
    plait_recording **parts = (plait_recording **)plait_allocate(count, sizeof(plait_recording *));
    plait_status status = parts && overlaps ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    for (size_t i = 0; i < count && status == PLAIT_OK; i++) {
        const json_t *file = json_array_get(files, i);
        const char *path = path_count ? options->paths[one_folder ? 0 : i]
                                      : json_string_value(json_object_get(file, "path"));
        const json_t *overlap = json_object_get(json_object_get(file, "offset"), "overlap");
        overlaps[i] = i > 0 ? json_integer_value(overlap) : 0;
        status = open_file(file, path, options, &parts[i]);
    }
    bool contiguous = json_is_true(json_object_get(origin, "contiguous"));
    if (status == PLAIT_OK)
        status = plait_recording_join_again(parts, overlaps, (int)count, contiguous, recording);
    for (size_t i = 0; parts && i < count; i++)
        plait_recording_release(parts[i]);
    plait_free((void *)parts);
    plait_free(overlaps);
    return status;
}

/* These two replace `*recording` with a view of it. */

static plait_status apply_slice(json_t *slice, plait_recording **recording) {
    json_int_t start = 0, stop = 0;
    if (json_unpack(slice, "[I,I!]", &start, &stop) != 0)
        return DAMAGED;
    plait_recording *whole = *recording;
    plait_status status = plait_recording_slice(whole, (plait_range){start, stop}, recording);
    plait_recording_release(whole);
    return status;
}

static plait_status apply_remap(json_t *list, plait_recording **recording) {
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
    plait_status status = json_is_array(slice) ? apply_slice(slice, recording) : PLAIT_OK;
    if (status == PLAIT_OK && json_is_array(channels))
        status = apply_remap(channels, recording);
    return status == PLAIT_ERROR_ARGUMENT
               ? PLAIT_FAIL(PLAIT_ERROR_DATA, "the input is not the recorded one: %s",
                            plait_last_error())
               : status;
}

/* Parses the recorded description, and checks that the reopened input, described by `own`, has the
 * same shape. If either input is a pipe, whose length is unknown, lengths are not compared. */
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

/* Warns if the input is now described differently. The full scale is compared only if the record
 * has one. */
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

/* Opens the run's input again; `input` is the record's member of that name. The recording gets the
 * recorded description, since gains and positions affect the output as the samples do. The caller
 * releases it, even after a failure. */
static plait_status reopen_input(json_t *input, const plait_replay_options *options,
                                 plait_recording **recording) {
    const json_t *origin = json_object_get(input, "origin");
    PLAIT_TRY(options->recording ? plait_recording_view_all(options->recording, recording)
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

/* Reads the ranges and the input's checksum from the record's run. Sets `caveat` if the run's
 * arithmetic was not reproducible, so that a replay may differ in the last bits. */
static plait_status read_run(plait_replay *self) {
    json_int_t first = 0, last = 0, start = 0, stop = 0;
    json_t *run = self->record.run, *device = NULL;
    int pinned = 0;
    if (!json_object_get(run, "spec"))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "it has no spec, so its output did not come from a run");
    PLAIT_TRY(plait_json_unpack(run, "{s:b, s:o, s:{s:I, s:I, s:s}, s:{s:I, s:I}, s:[]}", "pinned",
                                &pinned, "device", &device, "input", "start", &first, "stop", &last,
                                "checksum", &self->input_digest, "output", "start", &start, "stop",
                                &stop, "stages"));
    if (first < 0 || last < first || start < 0 || stop <= start)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its ranges of samples are damaged");
    self->input = (plait_range){first, last};
    self->output = (plait_range){start, stop};
    if (!pinned && !json_is_null(device))
        self->caveat = "was made with option `fast`";
    else if (json_is_false(json_object_get(device, "same_bytes")))
        self->caveat = "was made on a device that does not give the same bytes as others";
    return PLAIT_OK;
}

/* Copies the recorded fitted values into the spec's stages as parameters, so that nothing is fitted
 * again. */
static plait_status restore_fit(const json_t *results, const json_t *stages) {
    if (json_array_size(results) != json_array_size(stages))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its stages are not those of its spec");
    for (size_t i = 0; i < json_array_size(results); i++) {
        const json_t *result = json_array_get(results, i),
                     *names = json_object_get(result, "fitted");
        for (size_t j = 0; j < json_array_size(names); j++) {
            const char *name = json_string_value(json_array_get(names, j));
            json_t *values = json_object_get(json_object_get(result, "arrays"), name);
            if (!values || !json_is_object(json_array_get(stages, i)))
                return PLAIT_FAIL(PLAIT_ERROR_DATA, "the fitted values of stage %zu are missing",
                                  i + 1);
            if (json_object_set(json_array_get(stages, i), name, values) != 0)
                return PLAIT_JSON_OUT_OF_MEMORY;
        }
    }
    return PLAIT_OK;
}

static plait_status read_spec(plait_replay *self, plait_spec **spec) {
    PLAIT_TRY(read_run(self));
    json_t *json = json_object_get(self->record.run, "spec");
    PLAIT_TRY(
        restore_fit(json_object_get(self->record.run, "stages"), json_object_get(json, "stages")));
    plait_status status = plait_spec_from_json(json, "", spec);
    if (status == PLAIT_ERROR_UNSUPPORTED)
        return plait_fail(status, "%s; replay it with %s, which wrote it", plait_last_error(),
                          self->record.written_by);
    return status;
}

static plait_status load(plait_replay *self, const char *path, plait_spec **spec) {
    plait_text output = {0};
    plait_status status = plait_record_locate(path, &output, &self->path);
    self->held_gaps = plait_writer_holds_gaps(output.data);
    plait_text_release(&output);
    PLAIT_TRY(status);
    PLAIT_TRY(plait_record_load(self->path.data, &self->record));
    PLAIT_TRY(plait_origin_from_record(
        json_object_get(json_object_get(self->record.run, "input"), "origin"), self->path.data));
    return plait_metadata_wrap_error(read_spec(self, spec), self->path.data);
}

static plait_status make_plan(plait_replay *self, const plait_spec *spec,
                              const plait_replay_options *options) {
    plait_recording *input = NULL;
    plait_status status = reopen_input(json_object_get(self->record.run, "input"), options, &input);
    if (status == PLAIT_OK)
        status = plait_plan_create(
            plait_spec_get_output(spec, 0)->pipeline, input,
            PLAIT_PLAN_OPTIONS(.device = options->device,
                               .dtype = plait_description_dtype(self->record.description),
                               .chunk = options->chunk, .memory = options->memory,
                               .observer = options->observer),
            &self->plan);
    plait_recording_release(input);
    if (status == PLAIT_OK && self->caveat)
        plait_observer_warn(self->plan->options.observer,
                            "the record %s, so the last bits may differ", self->caveat);
    return status;
}

plait_status plait_replay_create(const char *path, const plait_replay_options *options,
                                 plait_replay **replay) {
    if (!path || !replay)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_replay_create was given NULL");
    *replay = NULL;
    plait_replay_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    plait_spec *spec = NULL;
    plait_replay *made = plait_allocate(1, sizeof *made);
    plait_status status = made ? load(made, path, &spec) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = make_plan(made, spec, &chosen);
    plait_spec_release(spec);
    if (status == PLAIT_OK)
        *replay = made;
    else
        plait_replay_release(made);
    return status;
}

void plait_replay_release(plait_replay *replay) {
    if (!replay)
        return;
    plait_plan_release(replay->plan);
    plait_record_release(&replay->record);
    plait_text_release(&replay->path);
    plait_free(replay);
}

plait_plan *plait_replay_plan(plait_replay *replay) {
    return replay->plan;
}

/* Writes the replay, and compares the checksums of its input and output with the record's. A
 * different input is an error. So is a different output, unless `caveat` explains it: that gives a
 * warning. */
static plait_status write_checked(const plait_replay *self, plait_writing *writing,
                                  plait_checksum *checksum, bool *identical) {
    if (writing->options.resume)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a replay cannot be resumed");
    PLAIT_TRY(plait_storage_restore(self->plan, self->record.description));
    writing->replays = true;
    writing->input = self->input;
    /* If the recorded output has more frames than were computed, its gaps were filled and its
     * checksum includes the fills. Fill gaps as that run did, whatever the format now. If it left
     * them unfilled in a format that stores gaps, the new format decides, and fills are not hashed.
     */
    plait_destination *destination = writing->destinations;
    destination->checksum = checksum;
    destination->hashes_fills =
        self->record.description->frames > self->output.stop - self->output.start;
    if (destination->hashes_fills || !self->held_gaps) {
        destination->fills = destination->hashes_fills;
        writing->options.max_gap = (double)self->record.description->frames /
                                   plait_fraction_to_double(self->plan->output->rate);
    }
    PLAIT_TRY(plait_checksum_start(checksum));
    PLAIT_TRY(plait_writing_start(writing));
    PLAIT_TRY(plait_writing_run(writing));
    PLAIT_TRY(plait_writing_hash_input(writing));
    if (!plait_digest_is(writing->input_digest, self->input_digest))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "the input is not the recorded one: its samples have changed");
    *identical = plait_digest_is(plait_checksum_finish(checksum), self->record.checksum.text);
    bool whole = self->input.stop - self->input.start ==
                 plait_description_frames(plait_recording_describe(self->plan->input));
    if (!*identical && !self->caveat)
        return PLAIT_FAIL(
            PLAIT_ERROR_DATA, "the result on %s does not have the record's checksum%s",
            self->plan->summary.device,
            whole ? "" : ": the input may have changed outside the range that was written");
    if (!*identical)
        plait_observer_warn(writing->destinations->observer,
                            "the samples are not the same as the recorded ones");
    return plait_writing_finish(writing);
}

plait_status plait_replay_write(plait_replay *replay, const char *output,
                                const plait_write_options *options, bool *identical) {
    if (!replay || !output || !identical)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_replay_write was given NULL");
    *identical = false;
    plait_writing writing = {0};
    plait_checksum checksum = {0};
    plait_status status =
        plait_writing_for_plan(&writing, replay->plan, replay->output, output, options);
    if (status == PLAIT_OK)
        status = write_checked(replay, &writing, &checksum, identical);
    plait_checksum_release(&checksum);
    plait_writing_release(&writing);
    return status;
}
