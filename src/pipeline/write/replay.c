/* Running again from a record. */
#include <plait/replay.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/options.h"
#include "formats/metadata.h"
#include "formats/record.h"
#include "pipeline/plan/storage.h"
#include "pipeline/spec/spec.h"
#include "pipeline/write/reopen.h"
#include "pipeline/write/write.h"
#include "recording/origin.h"

struct plait_replay {
    plait_text path; /* of the record */
    plait_record record;
    plait_range input, output;
    const char *input_digest; /* within the record */
    const char *excuse;       /* NULL, or why the run's bytes need not repeat */
    plait_plan *plan;
};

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
        self->excuse = "was made with --fast";
    else if (json_is_false(json_object_get(device, "same_bytes")))
        self->excuse = "was made on a device that does not give the same bytes as others";
    return PLAIT_OK;
}

/* Turns what the run fitted into given values of the spec's stages. */
static plait_status give_fitted(const json_t *results, const json_t *stages) {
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
        give_fitted(json_object_get(self->record.run, "stages"), json_object_get(json, "stages")));
    plait_status status = plait_spec_from_json(json, "", spec);
    if (status == PLAIT_ERROR_UNSUPPORTED)
        return plait_fail(status, "%s; replay it with %s, which wrote it", plait_last_error(),
                          self->record.written_by);
    return status;
}

static plait_status load(plait_replay *self, const char *path, plait_spec **spec) {
    plait_text output = {0};
    plait_status status = plait_record_locate(path, &output, &self->path);
    plait_text_release(&output);
    PLAIT_TRY(status);
    PLAIT_TRY(plait_record_load(self->path.data, &self->record));
    PLAIT_TRY(plait_origin_from_record(
        json_object_get(json_object_get(self->record.run, "input"), "origin"), self->path.data));
    return plait_metadata_blame(read_spec(self, spec), self->path.data);
}

static plait_status make_plan(plait_replay *self, const plait_spec *spec,
                              const plait_replay_options *options) {
    plait_recording *input = NULL;
    plait_status status = plait_reopen(json_object_get(self->record.run, "input"), options, &input);
    if (status == PLAIT_OK)
        status = plait_plan_create(
            plait_spec_get_output(spec, 0)->pipeline, input,
            PLAIT_PLAN_OPTIONS(.device = options->device,
                               .dtype = plait_description_dtype(self->record.description),
                               .chunk = options->chunk, .memory = options->memory,
                               .observer = options->observer),
            &self->plan);
    plait_recording_release(input);
    if (status == PLAIT_OK && self->excuse)
        plait_observer_warn(self->plan->options.observer,
                            "the record %s, so the last bits may differ", self->excuse);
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

static plait_status write_checked(const plait_replay *self, plait_writing *writing,
                                  plait_checksum *checksum, bool *identical) {
    PLAIT_TRY(plait_storage_restore(self->plan, self->record.description));
    writing->replays = true;
    writing->input = self->input;
    writing->outlets->checksum = checksum;
    PLAIT_TRY(plait_checksum_start(checksum));
    PLAIT_TRY(plait_writing_run(writing));
    if (!plait_digest_is(writing->input_digest, self->input_digest))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "the input is not the recorded one: its samples have changed");
    *identical = plait_digest_is(plait_checksum_finish(checksum), self->record.checksum.text);
    bool whole = self->input.stop - self->input.start ==
                 plait_description_frames(plait_recording_describe(self->plan->input));
    if (!*identical && !self->excuse)
        return PLAIT_FAIL(
            PLAIT_ERROR_DATA, "the result on %s does not have the record's checksum%s",
            self->plan->summary.device,
            whole ? "" : ": the input may have changed outside the range that was written");
    if (!*identical)
        plait_observer_warn(writing->outlets->observer,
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
