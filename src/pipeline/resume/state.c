#include "pipeline/resume/state.h"

#include <plait/version.h>

#include "base/error.h"
#include "base/integer.h"
#include "formats/metadata.h"
#include "pipeline/output/record.h"
#include "pipeline/plan/storage.h"
#include "pipeline/spec/spec.h"
#include "recording/description_json.h"
#include "recording/origin.h"
#include "recording/recording.h"

#include <inttypes.h>
#include <string.h>

#define STATE_NAME "plait-state"

enum {
    STATE_VERSION = 2
};

static json_t *describe_range(plait_range range) {
    return json_pack("[I,I]", (json_int_t)range.start, (json_int_t)range.stop);
}

/* The device's name if it does not give the same bytes as other devices; otherwise JSON null. */
static json_t *describe_inexact_device(const plait_plan *plan) {
    const plait_device_info *info =
        plan->chain.count > 0 ? plait_device_describe(plan->options.device) : NULL;
    return info && !info->same_bytes ? json_string(info->name) : json_null();
}

static json_t *describe_output(const plait_output_job *job, bool fills) {
    const plait_plan *plan = job->plan;
    return json_pack("{s:b, s:b, s:o, s:s, s:o, s:b, s:o}", "fills", fills, "dtype_given",
                     plan->options.dtype != PLAIT_DTYPE_NONE, "spec",
                     plait_spec_to_json(plan->pipeline, PLAIT_DTYPE_NONE), "dtype",
                     plait_dtype_name(plait_description_dtype(plan->described)), "range",
                     describe_range(job->range), "pinned", !plan->options.fast, "device",
                     describe_inexact_device(plan));
}

/* The input's description without the full scale, which the input's files determine and which an
 * older journal lacks. */
static json_t *describe_input(const plait_recording *input) {
    json_t *description = plait_record_describe(plait_recording_describe(input));
    const json_t *channels = json_object_get(description, "channel_info");
    for (size_t i = 0; i < json_array_size(channels); i++)
        json_object_del(json_array_get(channels, i), "full_scale");
    return description;
}

/* The members of the head that identify a run. They are known before the plans are fitted and the
 * files are opened. */
static plait_status describe_run(const plait_writing *writing, json_t **run) {
    const plait_recording *input = writing->jobs->plan->input;
    plait_stamp stamp = {0};
    PLAIT_TRY(plait_recording_stamp(input, &stamp));
    json_t *outputs = json_array();
    for (int i = 0; i < writing->count; i++)
        outputs = plait_json_append(
            outputs, describe_output(&writing->jobs[i], writing->destinations[i].fills));
    *run = json_pack("{s:s, s:i, s:s+, s:{s:s, s:s, s:o, s:o, s:o}, s:o, s:s*}", "format",
                     STATE_NAME, "version", STATE_VERSION, "written_by", "plait ", plait_version(),
                     "input", "contents", plait_digest_format(stamp.contents).text, "identity",
                     plait_digest_format(stamp.identity).text, "origin",
                     plait_origin_without_paths(input), "description", describe_input(input),
                     "range", describe_range(writing->input), "outputs", outputs, "codec",
                     writing->options.codec);
    return *run ? PLAIT_OK : PLAIT_JSON_OUT_OF_MEMORY;
}

static json_t *describe_fitted(const plait_pipeline *pipeline) {
    json_t *stages = json_array();
    for (int i = 0; i < pipeline->count; i++) {
        const plait_entry *entry = &pipeline->entries[i];
        json_t *arrays = json_object();
        for (int j = 0; j < plait_stage_count_parameters(entry->row); j++)
            if (entry->settings[j].fitted)
                arrays = plait_json_set(arrays, entry->row->parameters[j]->name,
                                        plait_json_pack_setting(&entry->settings[j]));
        stages = plait_json_append(stages, arrays);
    }
    return stages;
}

static json_t *find_output(const json_t *head, int index) {
    return json_array_get(json_object_get(head, "outputs"), (size_t)index);
}

plait_status plait_state_make_head(const plait_writing *writing, json_t **head) {
    PLAIT_TRY(describe_run(writing, head));
    for (int i = 0; i < writing->count; i++) {
        json_t *output = find_output(*head, i);
        const char *draft =
            plait_path_name(plait_draft_temporary(writing->destinations[i].output->draft));
        if (json_object_set_new(output, "draft", json_string(draft)) != 0 ||
            json_object_set_new(output, "stored",
                                plait_record_describe(writing->jobs[i].plan->output)) != 0 ||
            json_object_set_new(output, "fitted",
                                describe_fitted(writing->jobs[i].plan->pipeline)) != 0) {
            json_decref(*head);
            *head = NULL;
            return PLAIT_JSON_OUT_OF_MEMORY;
        }
    }
    return PLAIT_OK;
}

static bool agree(const json_t *one, const json_t *other, const char *key) {
    return json_equal(json_object_get(one, key), json_object_get(other, key));
}

/* Names the first difference between two runs, or returns NULL if there is none. */
static const char *find_difference(const json_t *then, const json_t *now, int count) {
    const json_t *before = json_object_get(then, "input"), *input = json_object_get(now, "input");
    if (!agree(before, input, "contents"))
        return "the input's files have changed since, or are others";
    if (!agree(before, input, "description") || !agree(before, input, "origin"))
        return "the input was read with other options";
    if (json_array_size(json_object_get(then, "outputs")) != (size_t)count)
        return "it had other outputs";
    if (strcmp(plait_metadata_string(then, "codec"), plait_metadata_string(now, "codec")) != 0)
        return "it had another codec";
    if (!agree(before, input, "range"))
        return "it had another option `start` or option `stop`";
    static const char *const members[][2] = {
        {"spec", "it had other stages"},
        {"dtype", "it had another option `dtype`"},
        {"dtype_given", "it had another option `dtype`"},
        {"range", "it had another option `start` or option `stop`"},
        {"pinned", "only one of the two runs has option `fast`"},
        {"device", "its device and this one do not give the same bytes"}};
    for (int i = 0; i < count; i++)
        for (size_t j = 0; j < sizeof members / sizeof *members; j++)
            if (!agree(find_output(then, i), find_output(now, i), members[j][0]))
                return members[j][1];
    /* An earlier release filled no gap, and its run goes on in the same way. */
    for (int i = 0; i < count; i++)
        if (json_object_get(find_output(then, i), "fills") &&
            !agree(find_output(then, i), find_output(now, i), "fills"))
            return "only one of the two runs has option `close_gaps`";
    return NULL;
}

static int64_t find_version(const json_t *head) {
    return json_integer_value(json_object_get(head, "version"));
}

/* Copies each setting for which the `current` pipeline has the default. */
static void copy_defaults(plait_pipeline *to, const plait_pipeline *from,
                          const plait_pipeline *current) {
    for (int i = 0; i < plait_min(to->count, from->count); i++) {
        const plait_stage_row *row = to->entries[i].row;
        for (int j = 0; row == from->entries[i].row && j < plait_stage_count_parameters(row); j++)
            if (plait_setting_is_default(row->parameters[j], &current->entries[i].settings[j]))
                to->entries[i].settings[j].number = from->entries[i].settings[j].number;
    }
}

/* A run that an earlier release began has that release's defaults in its spec. This replaces them
 * with the current ones, so that the same command compares equal. An unreadable spec is left alone,
 * and so counts as different. */
static plait_status upgrade_output(json_t *then, const json_t *now, const plait_plan *plan) {
    plait_spec *spec = NULL;
    plait_status status = plait_spec_from_json(json_object_get(then, "spec"), "", &spec);
    if (status != PLAIT_OK)
        return status == PLAIT_ERROR_MEMORY ? status : PLAIT_OK;
    plait_pipeline *saved = plait_spec_get_output(spec, 0)->pipeline;
    copy_defaults(saved, plan->pipeline, plan->pipeline);
    bool failed =
        json_object_set_new(then, "spec", plait_spec_to_json(saved, PLAIT_DTYPE_NONE)) != 0 ||
        json_object_set(then, "dtype_given", json_object_get(now, "dtype_given")) != 0;
    plait_spec_release(spec);
    return failed ? PLAIT_JSON_OUT_OF_MEMORY : PLAIT_OK;
}

static plait_status compare_runs(const plait_writing *writing, json_t *then, const json_t *now) {
    for (int i = 0; find_version(then) < STATE_VERSION && i < writing->count; i++)
        PLAIT_TRY(upgrade_output(find_output(then, i), find_output(now, i), writing->jobs[i].plan));
    const char *difference = find_difference(then, now, writing->count);
    return difference ? PLAIT_FAIL(PLAIT_ERROR_DATA, "%s", difference) : PLAIT_OK;
}

plait_status plait_state_check_head(const plait_writing *writing, const json_t *head,
                                    bool *same_files) {
    int64_t version = find_version(head);
    if (strcmp(plait_metadata_string(head, "format"), STATE_NAME) != 0 || version < 1 ||
        version > STATE_VERSION)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "its state has version %" PRId64
                          ", and this Plait reads version %d and older",
                          version, STATE_VERSION);
    json_t *now = NULL;
    PLAIT_TRY(describe_run(writing, &now));
    json_t *then = json_deep_copy(head);
    plait_status status = then ? compare_runs(writing, then, now) : PLAIT_JSON_OUT_OF_MEMORY;
    *same_files = agree(json_object_get(head, "input"), json_object_get(now, "input"), "identity");
    json_decref(then);
    json_decref(now);
    return status;
}

static plait_status restore_defaults(plait_plan *plan, json_t *output) {
    plait_spec *spec = NULL;
    PLAIT_TRY(plait_spec_from_json(json_object_get(output, "spec"), "", &spec));
    copy_defaults(plan->pipeline, plait_spec_get_output(spec, 0)->pipeline, plan->pipeline);
    plait_spec_release(spec);
    PLAIT_TRY(plait_plan_remake_chain(plan));
    return plan->chain.count > 0 ? plait_plan_start(plan) : PLAIT_OK;
}

plait_status plait_state_restore_plan(const json_t *head, int index, plait_plan *plan) {
    json_t *output = find_output(head, index);
    if (find_version(head) < STATE_VERSION) {
        PLAIT_TRY(restore_defaults(plan, output));
        return plait_storage_restore(plan, NULL);
    }
    plait_description *stored = NULL;
    plait_status status = plait_description_from_json(json_object_get(output, "stored"), &stored);
    if (status == PLAIT_OK)
        status = plait_storage_restore(plan, stored);
    else if (status != PLAIT_ERROR_MEMORY)
        status = PLAIT_FAIL(PLAIT_ERROR_DATA, "its state is damaged");
    plait_description_release(stored);
    return status;
}

/* The settings that were filled in, so that a failure can clear them again. */
typedef struct restored_settings {
    plait_setting *settings[PLAIT_MAX_STAGES * PLAIT_MAX_PARAMETERS];
    int count;
} restored_settings;

static plait_status restore_stage_fit(plait_entry *entry, const json_t *arrays,
                                      restored_settings *restored) {
    for (int i = 0; i < plait_stage_count_parameters(entry->row); i++) {
        const plait_stage_parameter *parameter = entry->row->parameters[i];
        json_t *array = json_object_get(arrays, parameter->name);
        plait_setting *setting = &entry->settings[i];
        if (!array || setting->present || parameter->type != PLAIT_TAKES_ARRAY)
            continue;
        restored->settings[restored->count++] = setting;
        PLAIT_TRY(plait_json_to_array(array, setting));
        setting->fitted = true;
    }
    return PLAIT_OK;
}

plait_status plait_state_restore_fit(const json_t *head, int index, plait_plan *plan) {
    const json_t *stages = json_object_get(find_output(head, index), "fitted");
    restored_settings restored = {0};
    plait_status status = PLAIT_OK;
    for (int i = 0; status == PLAIT_OK && i < plan->pipeline->count; i++)
        status = restore_stage_fit(&plan->pipeline->entries[i], json_array_get(stages, (size_t)i),
                                   &restored);
    if (status == PLAIT_OK && restored.count > 0)
        status = plait_plan_remake_chain(plan);
    while (status != PLAIT_OK && restored.count > 0)
        plait_setting_clear(restored.settings[--restored.count]);
    return status;
}

bool plait_state_fills(const json_t *head, int index) {
    return json_is_true(json_object_get(find_output(head, index), "fills"));
}

const char *plait_state_draft(const json_t *head, int index) {
    const char *name = plait_metadata_string(find_output(head, index), "draft");
    return plait_starts_with(name, "plait-") && !strchr(name, '/') ? name : "";
}

#define OUTPUT_CHECKPOINT_FIELDS "s:I, s:I, s:I, s:I, s:b, s:s"

json_t *plait_checkpoint_to_json(const plait_checkpoint *checkpoint, int count) {
    json_t *outputs = json_array();
    for (const plait_output_checkpoint *each = checkpoint->outputs; count-- > 0; each++)
        outputs = plait_json_append(
            outputs,
            json_pack("{" OUTPUT_CHECKPOINT_FIELDS ", s:O*}", "frames",
                      (json_int_t)each->mark.frames, "stored", (json_int_t)each->mark.stored,
                      "bytes", (json_int_t)each->mark.bytes, "clipped", (json_int_t)each->clipped,
                      "all_zero", each->all_zero, "digests", each->digests, "edits", each->edits));
    return json_pack("{s:s, s:o}", "input_digests", checkpoint->input_digests, "outputs", outputs);
}

static plait_status read_output_checkpoint(json_t *json, plait_output_checkpoint *saved) {
    json_int_t frames = 0, stored = 0, bytes = 0, clipped = 0;
    int all_zero = 0;
    const char *digests = NULL;
    PLAIT_TRY(plait_json_unpack(json, "{" OUTPUT_CHECKPOINT_FIELDS "}", "frames", &frames, "stored",
                                &stored, "bytes", &bytes, "clipped", &clipped, "all_zero",
                                &all_zero, "digests", &digests));
    *saved = (plait_output_checkpoint){.mark = {.frames = frames, .stored = stored, .bytes = bytes},
                                       .clipped = clipped,
                                       .all_zero = all_zero,
                                       .digests = digests,
                                       .edits = json_object_get(json, "edits")};
    bool valid = stored >= 0 && stored <= frames && bytes >= 0 && clipped >= 0 &&
                 clipped <= INT64_MAX / 2; /* leaves room to add to it without overflow */
    return valid ? PLAIT_OK : PLAIT_ERROR_DATA;
}

plait_status plait_checkpoint_from_json(json_t *json, int count, plait_checkpoint *checkpoint) {
    plait_status status =
        plait_json_unpack(json, "{s:s}", "input_digests", &checkpoint->input_digests);
    for (int i = 0; status == PLAIT_OK && i < count; i++)
        status = read_output_checkpoint(find_output(json, i), &checkpoint->outputs[i]);
    return status == PLAIT_ERROR_DATA ? PLAIT_FAIL(status, "its state is damaged") : status;
}
