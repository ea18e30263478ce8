#include "pipeline/spec/spec.h"

#include "base/error.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/path.h"
#include "formats/metadata.h"
#include "formats/record.h"
#include "pipeline/spec/entry_json.h"

#include <string.h>

enum {
    INPUT_KEYS = 9
};

struct plait_spec {
    plait_spec_input input;
    plait_text input_words[INPUT_KEYS];
    size_t count;
    plait_spec_output outputs[PLAIT_MAX_OUTPUTS];
};

json_t *plait_spec_to_json(const plait_pipeline *pipeline, plait_dtype dtype) {
    json_t *stages = json_array();
    for (int i = 0; i < pipeline->count; i++)
        stages = plait_json_append(stages, plait_entry_to_json(&pipeline->entries[i]));
    json_t *spec = json_pack("{s:i, s:o}", "version", PLAIT_SPEC_VERSION, "stages", stages);
    return dtype ? plait_json_set(spec, "dtype", json_string(plait_dtype_name(dtype))) : spec;
}

/* Checks a spec's version and top-level fields. Records and newer versions are recognised first, so
 * that they get their own messages and not one about an unknown field. */
static plait_status check_version(json_t *json) {
    const json_t *version = json_object_get(json, "version");
    if (strcmp(plait_metadata_string(json, "format"), PLAIT_RECORD_NAME) == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "it is a record: use plait replay, or take its member run.spec");
    if (json_number_value(version) > PLAIT_SPEC_VERSION)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "it has version %g, and this Plait reads version %d",
                          json_number_value(version), PLAIT_SPEC_VERSION);
    PLAIT_TRY(plait_json_check_keys(json, "a spec",
                                    (const char *const[]){"version", "input", "preset", "stages",
                                                          "dtype", "outputs", "$schema", NULL}));
    if (json_number_value(version) != PLAIT_SPEC_VERSION)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a spec needs \"version\": %d, as a number",
                          PLAIT_SPEC_VERSION);
    return PLAIT_OK;
}

/* {"aux": [3, "ECG"], "digital": 32} becomes "aux=3,ECG;digital=32". */
static plait_status read_groups(json_t *groups, const char *name, plait_text *words) {
    const char *value = NULL;
    json_t *channels = NULL;
    json_object_foreach(groups, value, channels) {
        plait_text_format(words, "%s%s=", words->length > 0 ? ";" : "", value);
        PLAIT_TRY(plait_json_to_words(channels, name, words));
    }
    return PLAIT_OK;
}

/* Converts the fields of a spec's `input` to the strings that the input options take, which the
 * spec owns. A probe's path is relative to `folder`, and an empty `bad` list counts as absent. */
static plait_status read_input(json_t *json, const char *folder, plait_spec *spec) {
    static const char *const keys[INPUT_KEYS + 1] = {"raw",  "stream", "probe", "channels", "start",
                                                     "stop", "unit",   "kind",  "bad"};
    plait_spec_input *input = &spec->input;
    const char **fields[INPUT_KEYS] = {&input->raw,      &input->stream, &input->probe,
                                       &input->channels, &input->start,  &input->stop,
                                       &input->unit,     &input->kind,   &input->bad};
    PLAIT_TRY(plait_json_check_keys(json, "input", keys));
    for (int i = 0; i < INPUT_KEYS; i++) {
        json_t *value = json_object_get(json, keys[i]);
        if (!value || (fields[i] == &input->bad && json_is_array(value) && !json_array_size(value)))
            continue;
        if (fields[i] == &input->probe && json_is_string(value))
            plait_path_append(&spec->input_words[i], folder, json_string_value(value));
        else if ((fields[i] == &input->unit || fields[i] == &input->kind) && json_is_object(value))
            PLAIT_TRY(read_groups(value, keys[i], &spec->input_words[i]));
        else
            PLAIT_TRY(plait_json_to_words(value, keys[i], &spec->input_words[i]));
        PLAIT_TRY(plait_text_status(&spec->input_words[i]));
        *fields[i] = plait_text_string(&spec->input_words[i]);
    }
    return PLAIT_OK;
}

/* `*string` becomes NULL if there is no such member. */
static plait_status read_string(const json_t *object, const char *key, const char **string) {
    const json_t *member = json_object_get(object, key);
    *string = json_string_value(member);
    return *string || !member ? PLAIT_OK
                              : PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "%s must be a string", key);
}

/* Reads the members that both the whole spec and each output can have. */
static plait_status read_work(const json_t *object, const char *folder, plait_spec_output *output) {
    const char *dtype = NULL, *preset = NULL;
    PLAIT_TRY(read_string(object, "preset", &preset));
    if (preset)
        PLAIT_TRY(plait_pipeline_add_preset(output->pipeline, preset));
    PLAIT_TRY(read_string(object, "dtype", &dtype));
    if (dtype)
        PLAIT_TRY(plait_dtype_parse_sample(dtype, &output->dtype));
    const json_t *stages = json_object_get(object, "stages");
    if (stages && !json_is_array(stages))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "stages must be a list");
    for (size_t i = 0; i < json_array_size(stages); i++) {
        plait_status status =
            plait_pipeline_add_json(output->pipeline, json_array_get(stages, i), folder);
        if (status != PLAIT_OK)
            return plait_fail(status, "stage %zu: %s", i + 1, plait_last_error());
    }
    return PLAIT_OK;
}

static plait_status read_output(json_t *json, const char *folder, plait_spec_output *output) {
    const char *path = NULL;
    PLAIT_TRY(plait_json_check_keys(
        json, "an output", (const char *const[]){"path", "preset", "stages", "dtype", NULL}));
    PLAIT_TRY(read_string(json, "path", &path));
    output->path = path ? plait_copy_string(path) : NULL;
    return path && !output->path ? PLAIT_ERROR_MEMORY : read_work(json, folder, output);
}

/* Reads a whole spec. Every output starts with a copy of the top-level pipeline and type, before
 * its own entry is read. A spec without `outputs` has one. */
static plait_status read_spec(json_t *json, const char *folder, plait_spec *spec) {
    PLAIT_TRY(check_version(json));
    json_t *input = json_object_get(json, "input"), *outputs = json_object_get(json, "outputs");
    size_t count = json_array_size(outputs);
    if (input)
        PLAIT_TRY(read_input(input, folder, spec));
    if (outputs && (count < 1 || count > PLAIT_MAX_OUTPUTS))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "outputs must be a list of 1 to %d",
                          PLAIT_MAX_OUTPUTS);
    plait_spec_output *first = &spec->outputs[spec->count++];
    PLAIT_TRY(plait_pipeline_create(&first->pipeline));
    PLAIT_TRY(read_work(json, folder, first));
    while (spec->count < count) {
        plait_spec_output *next = &spec->outputs[spec->count++];
        next->dtype = first->dtype;
        PLAIT_TRY(plait_pipeline_copy(first->pipeline, &next->pipeline));
    }
    for (size_t i = 0; i < count; i++) {
        plait_status status = read_output(json_array_get(outputs, i), folder, &spec->outputs[i]);
        if (status != PLAIT_OK)
            return plait_fail(status, "output %zu: %s", i + 1, plait_last_error());
    }
    return PLAIT_OK;
}

plait_status plait_spec_from_json(json_t *json, const char *folder, plait_spec **spec) {
    *spec = plait_allocate(1, sizeof **spec);
    plait_status status = *spec ? read_spec(json, folder, *spec) : PLAIT_ERROR_MEMORY;
    if (status != PLAIT_OK) {
        plait_spec_release(*spec);
        *spec = NULL;
    }
    return status;
}

static plait_status parse(const plait_text *text, const char *folder, plait_spec **spec) {
    json_t *json = NULL;
    plait_status status = plait_metadata_parse_json(text, &json);
    if (status == PLAIT_OK)
        status = plait_spec_from_json(json, folder, spec);
    else if (status == PLAIT_ERROR_DATA)
        status = PLAIT_ERROR_ARGUMENT;
    json_decref(json);
    return status;
}

plait_status plait_spec_parse(const char *json, plait_spec **spec) {
    if (!json || !spec)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_spec_parse was given NULL");
    *spec = NULL;
    return parse(&(plait_text){.data = (char *)json, .length = strlen(json)}, "", spec);
}

/* Records the spec's path in its pipelines, so that no output overwrites it. Releases the spec
 * after a failure. */
static plait_status note_path(const char *path, plait_spec **spec) {
    for (size_t i = 0; i < (*spec)->count; i++)
        if (!((*spec)->outputs[i].pipeline->spec_path = plait_path_resolve(path))) {
            plait_spec_release(*spec);
            *spec = NULL;
            return PLAIT_ERROR_MEMORY;
        }
    return PLAIT_OK;
}

plait_status plait_spec_load(const char *path, plait_spec **spec) {
    if (!path || !spec)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_spec_load was given NULL");
    *spec = NULL;
    plait_text text = {0}, folder = {0};
    plait_text_append_bytes(&folder, path, (size_t)(plait_path_name(path) - path));
    PLAIT_TRY(plait_text_status(&folder));
    plait_status status = plait_file_load(path, PLAIT_LARGEST_RECORD, &text);
    if (status == PLAIT_OK) {
        status = parse(&text, plait_text_string(&folder), spec);
        if (status != PLAIT_OK)
            plait_fail(status, "the spec '%s': %s", path, plait_last_error());
    }
    plait_text_release(&text);
    plait_text_release(&folder);
    return status == PLAIT_OK ? note_path(path, spec) : status;
}

void plait_spec_release(plait_spec *spec) {
    if (!spec)
        return;
    for (size_t i = 0; i < spec->count; i++) {
        plait_free((char *)spec->outputs[i].path);
        plait_pipeline_release(spec->outputs[i].pipeline);
    }
    for (int i = 0; i < INPUT_KEYS; i++)
        plait_text_release(&spec->input_words[i]);
    plait_free(spec);
}

const plait_spec_input *plait_spec_get_input(const plait_spec *spec) {
    return &spec->input;
}

const plait_spec_output *plait_spec_get_output(const plait_spec *spec, size_t index) {
    return index < spec->count ? &spec->outputs[index] : NULL;
}

plait_status plait_pipeline_to_json(const plait_pipeline *pipeline, char **json) {
    if (!pipeline || !json)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_pipeline_to_json was given NULL");
    *json = NULL;
    for (int i = 0; i < pipeline->count; i++)
        PLAIT_TRY(plait_entry_check(&pipeline->entries[i]));
    return plait_json_lay_out(plait_spec_to_json(pipeline, PLAIT_DTYPE_NONE), json);
}

static bool has_only_stages(const plait_spec *spec) {
    bool only = spec->count == 1 && !spec->outputs->path && !spec->outputs->dtype;
    for (int i = 0; i < INPUT_KEYS; i++)
        only &= spec->input_words[i].length == 0;
    return only;
}

plait_status plait_pipeline_from_json(const char *json, plait_pipeline **pipeline) {
    if (!json || !pipeline)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_pipeline_from_json was given NULL");
    *pipeline = NULL;
    plait_spec *spec = NULL;
    PLAIT_TRY(plait_spec_parse(json, &spec));
    plait_status status =
        has_only_stages(spec)
            ? plait_pipeline_copy(spec->outputs->pipeline, pipeline)
            : PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a pipeline holds only stages, and this spec also "
                                               "has an input, a dtype or outputs");
    plait_spec_release(spec);
    return status;
}
