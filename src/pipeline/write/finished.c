#include "pipeline/write/finished.h"

#include <plait/cursor.h>
#include <plait/record.h>

#include "base/error.h"
#include "base/machine.h"
#include "base/path.h"
#include "base/standard.h"
#include "formats/metadata.h"
#include "formats/record.h"
#include "formats/spikeinterface/facts.h"
#include "pipeline/output/record.h"
#include "pipeline/plan/storage.h"
#include "pipeline/spec/spec.h"
#include "recording/description.h"
#include "recording/json.h"
#include "recording/observer.h"
#include "recording/recording.h"

typedef struct comparison {
    const plait_writing *writing;
    const plait_output_job *job;
    const plait_destination *destination;
    plait_text record_path, workspace_path;
    plait_record record;
    json_t *expected; /* what a new record would have in place of parts of that one */
    plait_filler *filler;
} comparison;

/* It goes through text as a record does, which decides whether a number is an integer. */
static plait_status describe_expected(comparison *self) {
    const plait_plan *plan = self->job->plan;
    plait_range input = self->writing->input;
    char *text = NULL;
    PLAIT_TRY(plait_json_lay_out(
        json_pack("{s:b, s:o, s:I, s:I, s:o}", "pinned", !plan->options.fast, "spec",
                  plait_spec_to_json(plan->pipeline, plan->options.dtype), "start",
                  (json_int_t)input.start, "stop", (json_int_t)input.stop, "description",
                  plait_record_describe(plait_recording_describe(plan->input))),
        &text));
    plait_status status = plait_json_parse(text, &self->expected);
    plait_json_release(text);
    return status;
}

static bool has_expected(const comparison *self, const json_t *recorded, const char *key) {
    return json_equal(json_object_get(recorded, key), json_object_get(self->expected, key));
}

/* What the record shows to be different, or NULL. */
static const char *find_difference(const comparison *self) {
    const json_t *run = self->record.run, *input = json_object_get(run, "input");
    if (!has_expected(self, input, "description"))
        return "it was made from another input, or one that was read with other options";
    if (!has_expected(self, run, "spec"))
        return "it was made with other stages or another type";
    if (!has_expected(self, input, "start") || !has_expected(self, input, "stop"))
        return "it was made from another range of the input";
    if (!has_expected(self, run, "pinned") && !self->job->plan->options.fast)
        return "it was made with option `fast`";
    if (self->record.description->frames != plait_filler_describe(self->filler)->frames)
        return "its gaps were not treated in the same way";
    const char *path = self->destination->path;
    if (plait_writer_has_codecs(path) &&
        plait_si_zarr_has_other_codec(path, self->writing->options.codec))
        return "it was made with another codec";
    return NULL;
}

static plait_status hash_input(const comparison *self, plait_input_checksum *input) {
    const plait_plan *plan = self->job->plan;
    size_t frame_bytes = plait_description_frame_bytes(plait_recording_describe(plan->input));
    plait_recording *part = NULL;
    plait_cursor *cursor = NULL;
    plait_checksum checksum = {0};
    const plait_window *window = NULL;
    plait_status status = plait_recording_slice(plan->input, self->writing->input, &part);
    if (status == PLAIT_OK)
        status = plait_checksum_start(&checksum);
    if (status == PLAIT_OK)
        status = plait_cursor_create(
            part, PLAIT_CURSOR_OPTIONS(.read_ahead = 2, .observer = plan->log.next), &cursor);
    while (status == PLAIT_OK && (status = plait_cursor_next(cursor, &window)) == PLAIT_OK &&
           window)
        plait_checksum_add(&checksum, window->block.data,
                           (size_t)window->block.frames * frame_bytes);
    if (status == PLAIT_OK)
        *input =
            (plait_input_checksum){.is_known = true, .digest = plait_checksum_finish(&checksum)};
    plait_cursor_release(cursor);
    plait_checksum_release(&checksum);
    plait_recording_release(part);
    return status;
}

/* A difference is PLAIT_ERROR_EXISTS. The cheapest comparisons come first. */
static plait_status compare(comparison *self, plait_input_checksum *input) {
    const plait_plan *plan = self->job->plan;
    plait_status status = plait_record_load(self->record_path.data, &self->record);
    if (status != PLAIT_OK)
        return status == PLAIT_ERROR_MEMORY ? status : PLAIT_ERROR_EXISTS;
    PLAIT_TRY(describe_expected(self));
    PLAIT_TRY(plait_filler_create(plan->output, self->job->range, self->destination->fills,
                                  &self->filler));
    const char *difference = find_difference(self);
    if (difference)
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS, "%s", difference);
    if (!input->is_known)
        PLAIT_TRY(hash_input(self, input));
    const json_t *recorded = json_object_get(self->record.run, "input");
    if (!plait_digest_is(input->digest, plait_metadata_string(recorded, "checksum")))
        return PLAIT_FAIL(PLAIT_ERROR_EXISTS, "it was made from other samples");
    status = plait_record_verify(self->destination->path,
                                 PLAIT_VERIFY_OPTIONS(.threads = self->writing->options.threads,
                                                      .observer = plan->log.next));
    return status == PLAIT_ERROR_DATA || status == PLAIT_ERROR_NOT_FOUND ? PLAIT_ERROR_EXISTS
                                                                         : status;
}

/* Restores the plan's storage, warnings and summary from the record of an output that is already
 * finished. All its frames count as resumed. */
static plait_status summarize(const comparison *self) {
    plait_plan *plan = self->job->plan;
    PLAIT_TRY(plait_storage_restore(plan, self->record.description));
    const json_t *warnings = json_object_get(self->record.run, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            plait_warnings_add(&plan->write_log.lines,
                               json_string_value(json_array_get(warnings, i)));
    const json_t *output = json_object_get(self->record.run, "output");
    int64_t frames = self->job->range.stop - self->job->range.start;
    plan->summary =
        (plait_summary){.device = plan->summary.device,
                        .frames = frames,
                        .clipped = json_integer_value(json_object_get(output, "clipped")),
                        .seconds = plait_clock_seconds() - self->writing->started,
                        .resumed = frames,
                        .stored = plan->output,
                        .filled = plait_filler_totals(self->filler).frames};
    return PLAIT_OK;
}

/* Sets `is_finished` if the output exists and, by its record and checksums, is what this run would
 * write. An output whose record differs is an error, unless `force` allows replacing it. */
static plait_status examine(comparison *self, plait_input_checksum *input, bool *is_finished) {
    const char *path = self->destination->path;
    int length = (int)plait_path_trimmed_length(path);
    plait_text_format(&self->record_path, "%.*s" PLAIT_RECORD_SUFFIX, length, path);
    plait_text_format(&self->workspace_path, "%.*s" PLAIT_WORKSPACE_SUFFIX, length, path);
    PLAIT_TRY(plait_text_status(&self->record_path));
    PLAIT_TRY(plait_text_status(&self->workspace_path));
    bool replaces = self->writing->options.force;
    /* A run that was replacing the output goes on with that. */
    if (plait_path_is_standard(path) || self->job->plan->pipe || plait_path_is_absent(path) ||
        plait_path_is_absent(self->record_path.data) ||
        (replaces && plait_path_exists(self->workspace_path.data)))
        return PLAIT_OK;
    PLAIT_TRY(plait_recording_protect(self->job->plan->input, path));
    plait_status status = compare(self, input);
    if (status == PLAIT_ERROR_EXISTS)
        return replaces
                   ? PLAIT_OK
                   : plait_fail(status, "'%s' already exists, but %s: option `force` replaces it",
                                path, plait_last_error());
    PLAIT_TRY(status);
    *is_finished = true;
    return summarize(self);
}

plait_status plait_writing_is_finished(const plait_writing *writing, int index,
                                       plait_input_checksum *input, bool *is_finished) {
    comparison self = {.writing = writing,
                       .job = &writing->jobs[index],
                       .destination = &writing->destinations[index]};
    *is_finished = false;
    plait_status status = examine(&self, input, is_finished);
    plait_filler_release(self.filler);
    json_decref(self.expected);
    plait_record_release(&self.record);
    plait_text_release(&self.workspace_path);
    plait_text_release(&self.record_path);
    return status;
}
