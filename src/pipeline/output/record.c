#include "pipeline/output/record.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/path.h"
#include "pipeline/spec/json.h"
#include "pipeline/spec/spec.h"
#include "recording/origin.h"

#include <string.h>

/* A stage's entry in the record: its name, the names of its fitted parameters, and the packed
 * arrays of those parameters and of its own coefficients, if it has any. */
static json_t *describe_stage(const plait_entry *entry, plait_coefficients own) {
    json_t *fitted = json_array(), *arrays = json_object();
    if (own.name)
        arrays =
            plait_json_set(arrays, own.name,
                           plait_json_pack_array(own.values, PLAIT_FLOAT32, own.rows, own.columns));
    for (int i = 0; i < plait_stage_count_parameters(entry->row); i++) {
        const plait_setting *setting = &entry->settings[i];
        const char *name = entry->row->parameters[i]->name;
        if (!setting->fitted)
            continue;
        fitted = plait_json_append(fitted, json_string(name));
        arrays = plait_json_set(arrays, name, plait_json_pack_setting(setting));
    }
    return json_pack("{s:s, s:o, s:o}", "name", entry->row->stage.name, "fitted", fitted, "arrays",
                     arrays);
}

static json_t *describe_stages(const plait_chain *chain) {
    json_t *stages = json_array();
    for (int i = 0; i < chain->count; i++)
        stages = plait_json_append(
            stages, describe_stage(&chain->entries[i], chain->operators[i]->coefficients));
    return stages;
}

json_t *plait_record_describe_device(const plait_plan *plan) {
    if (plan->chain.count == 0)
        return json_null();
    const plait_device_info *info = plait_device_describe(plan->options.device);
    return json_pack("{s:s, s:s, s:s, s:b}", "id", info->id, "name", info->name, "driver",
                     info->driver, "same_bytes", info->same_bytes);
}

json_t *plait_record_describe(const plait_description *source) {
    char *text = NULL;
    plait_description_to_json(source, &text);
    json_t *description = json_loads(text, 0, NULL);
    plait_json_release(text);
    return description;
}

json_t *plait_record_describe_warnings(const plait_plan *plan) {
    plait_text lines = {0};
    plait_plan_list_warnings(plan, &lines);
    json_t *warnings = lines.failed ? NULL : json_array();
    for (const char *at = plait_text_string(&lines); *at; at = strchr(at, '\n') + 1)
        warnings = plait_json_append(warnings, json_stringn(at, strcspn(at, "\n")));
    plait_text_release(&lines);
    return warnings;
}

static json_t *describe_input(const plait_recording *input, const char *path, plait_range range,
                              plait_digest digest) {
    return json_pack("{s:o, s:I, s:I, s:s, s:o}", "origin", plait_origin_for_record(input, path),
                     "start", (json_int_t)range.start, "stop", (json_int_t)range.stop, "checksum",
                     plait_digest_format(digest).text, "description",
                     plait_record_describe(plait_recording_describe(input)));
}

plait_status plait_record_describe_run(const plait_plan *plan, const char *path, int64_t start,
                                       plait_range input, plait_digest digest, json_t *device,
                                       char **json) {
    char *full_path = NULL;
    PLAIT_TRY(plait_path_resolve_folder(path, &full_path));
    json_t *source = describe_input(plan->input, full_path, input, digest);
    plait_free(full_path);
    json_t *output = json_pack("{s:I, s:I, s:I}", "start", (json_int_t)start, "stop",
                               (json_int_t)start + plan->summary.frames, "clipped",
                               (json_int_t)plan->summary.clipped);
    return plait_json_lay_out(
        json_pack("{s:b, s:o, s:o, s:o, s:o, s:o, s:o}", "pinned", !plan->options.fast, "warnings",
                  plait_record_describe_warnings(plan), "device",
                  device ? json_incref(device) : plait_record_describe_device(plan), "spec",
                  plait_spec_to_json(plan->pipeline, plan->options.dtype), "output", output,
                  "input", source, "stages", describe_stages(&plan->chain)),
        json);
}
