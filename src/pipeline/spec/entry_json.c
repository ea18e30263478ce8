#include "pipeline/spec/entry_json.h"

#include "base/error.h"
#include "base/number.h"

json_t *plait_setting_to_json(const plait_stage_parameter *parameter,
                              const plait_setting *setting) {
    switch (parameter->type) {
    case PLAIT_TAKES_REAL:
    case PLAIT_TAKES_POSITIVE:
        return json_real(setting->number);
    case PLAIT_TAKES_COUNT: /* as doubles, the largest counts round up to 2^63 */
        return json_integer(setting->number < 0x1p63 ? (json_int_t)setting->number : INT64_MAX);
    case PLAIT_TAKES_DURATION:
        return setting->in_seconds ? json_sprintf("%ss", plait_format_double(setting->number).text)
                                   : json_real(setting->number);
    case PLAIT_TAKES_CHOICE:
        return json_string(parameter->choices[(int)setting->number]);
    case PLAIT_TAKES_CHANNELS:
        return json_string(setting->text);
    case PLAIT_TAKES_ARRAY:
        break;
    }
    return plait_json_from_array(setting);
}

json_t *plait_entry_to_json(const plait_entry *entry) {
    const plait_stage_row *row = entry->row;
    json_t *json = json_pack("{s:s}", "stage", row->stage.name);
    for (int i = 0; i < plait_stage_count_parameters(row); i++)
        if (entry->settings[i].present && !entry->settings[i].fitted)
            json = plait_json_set(json, row->parameters[i]->name,
                                  plait_setting_to_json(row->parameters[i], &entry->settings[i]));
    return plait_json_set(json, "arithmetic", json_integer(row->stage.arithmetic));
}

static plait_status append_word(const json_t *json, const char *name, plait_text *words) {
    if (json_is_string(json))
        plait_text_append(words, json_string_value(json));
    else if (json_is_integer(json))
        plait_text_format(words, "%" JSON_INTEGER_FORMAT, json_integer_value(json));
    else if (json_is_real(json))
        plait_text_append(words, plait_format_double(json_real_value(json)).text);
    else
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            "%s has no value: it needs a finite number or a string, or a list of those", name);
    return plait_text_status(words);
}

plait_status plait_json_to_words(const json_t *json, const char *name, plait_text *words) {
    if (json_array_size(json) == 0)
        return append_word(json, name, words);
    for (size_t i = 0; i < json_array_size(json); i++) {
        plait_text_append(words, i ? "," : "");
        PLAIT_TRY(append_word(json_array_get(json, i), name, words));
    }
    return PLAIT_OK;
}

/* Every setting except an array is converted to command-line text and parsed, so that both forms
 * get the same checks. */
static plait_status read_setting(const plait_stage_parameter *parameter, json_t *json,
                                 const char *folder, plait_setting *setting) {
    if (parameter->type == PLAIT_TAKES_ARRAY && (json_is_array(json) || json_is_object(json))) {
        plait_status status = plait_json_to_array(json, setting);
        return status == PLAIT_OK
                   ? status
                   : plait_fail(status, "%s: %s", parameter->name, plait_last_error());
    }
    plait_text words = {0};
    plait_status status = plait_json_to_words(json, parameter->name, &words);
    if (status == PLAIT_OK)
        status = plait_setting_parse(parameter, plait_text_string(&words), folder, setting);
    plait_text_release(&words);
    return status;
}

static plait_status check_arithmetic(const plait_stage *stage, const json_t *version) {
    if (version && !json_is_integer(version))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "arithmetic must be a whole number");
    if (version && json_integer_value(version) != stage->arithmetic)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "it asks for version %" JSON_INTEGER_FORMAT
                          " of the arithmetic, and this Plait has version %d",
                          json_integer_value(version), stage->arithmetic);
    return PLAIT_OK;
}

/* Reads a stage's parameters from its JSON object, rejecting unknown fields. An omitted parameter
 * takes its default or, if the object states `arithmetic` as a record's does, its implied value. */
static plait_status read_settings(plait_entry *entry, void *json, const char *folder) {
    const plait_stage_row *row = entry->row;
    int count = plait_stage_count_parameters(row);
    const char *keys[PLAIT_MAX_PARAMETERS + 3] = {"stage", "arithmetic"};
    for (int i = 0; i < count; i++)
        keys[2 + i] = row->parameters[i]->name;
    const json_t *arithmetic = json_object_get(json, "arithmetic");
    PLAIT_TRY(check_arithmetic(&row->stage, arithmetic));
    PLAIT_TRY(plait_json_check_keys(json, "a stage", keys));
    for (int i = 0; i < count; i++) {
        const plait_stage_parameter *parameter = row->parameters[i];
        json_t *value = json_object_get(json, parameter->name);
        if (!value && parameter->required)
            return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the field '%s' (%s) is missing",
                              parameter->name, parameter->help);
        if (value)
            PLAIT_TRY(read_setting(parameter, value, folder, &entry->settings[i]));
        else
            PLAIT_TRY(plait_setting_parse(parameter, arithmetic ? row->implied[i] : NULL, folder,
                                          &entry->settings[i]));
    }
    return PLAIT_OK;
}

plait_status plait_pipeline_add_json(plait_pipeline *pipeline, json_t *stage, const char *folder) {
    if (json_is_string(stage))
        return plait_pipeline_add_text(pipeline, json_string_value(stage), folder);
    const char *name = json_string_value(json_object_get(stage, "stage"));
    if (!name)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "write a stage like \"highpass:300\", or like "
                                                "{\"stage\": \"highpass\", \"cutoff\": 300}");
    return plait_pipeline_append(pipeline, name, read_settings, stage, folder);
}
