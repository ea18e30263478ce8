/* The JSON Schema of a spec, made from the stage table. */
#include "pipeline/spec/spec.h"

#include "base/error.h"
#include "pipeline/spec/entry_json.h"

static json_t *refer_to(const char *definition) {
    return json_pack("{s:s+}", "$ref", "#/$defs/", definition);
}

/* An object with these properties and no others. */
static json_t *closed(json_t *properties, json_t *required) {
    return json_pack("{s:s, s:o, s:o, s:b}", "type", "object", "properties", properties, "required",
                     required, "additionalProperties", false);
}

static json_t *list_of(json_t *items, int least, int most) {
    json_t *list = json_pack("{s:s, s:o, s:i}", "type", "array", "items", items, "minItems", least);
    return most > 0 ? plait_json_set(list, "maxItems", json_integer(most)) : list;
}

static json_t *of_type(const char *type) {
    return json_pack("{s:s}", "type", type);
}

static json_t *describe_type(const plait_stage_parameter *parameter) {
    switch (parameter->type) {
    case PLAIT_TAKES_REAL:
        return of_type("number");
    case PLAIT_TAKES_POSITIVE:
        return json_pack("{s:s, s:i}", "type", "number", "exclusiveMinimum", 0);
    case PLAIT_TAKES_COUNT:
        return json_pack("{s:s, s:i}", "type", "integer", "minimum", 1);
    case PLAIT_TAKES_DURATION:
        return json_pack("{s:[s, s], s:i, s:s}", "type", "integer", "string", "minimum", 0,
                         "pattern", "^[0-9.eE+-]+([mu]?s)?$");
    case PLAIT_TAKES_CHANNELS:
        return refer_to("channels");
    case PLAIT_TAKES_ARRAY:
        return refer_to("array");
    case PLAIT_TAKES_CHOICE:
        break;
    }
    json_t *choices = json_array();
    for (const char *const *choice = parameter->choices; *choice; choice++)
        choices = plait_json_append(choices, json_string(*choice));
    return json_pack("{s:o}", "enum", choices);
}

static json_t *describe_parameter(const plait_stage_parameter *parameter) {
    json_t *json =
        plait_json_set(describe_type(parameter), "description", json_string(parameter->help));
    plait_setting usual = {0};
    plait_status status = plait_setting_parse(parameter, NULL, "", &usual);
    if (usual.present)
        json = plait_json_set(json, "default",
                              status == PLAIT_OK ? plait_setting_to_json(parameter, &usual) : NULL);
    plait_setting_clear(&usual);
    return json;
}

/* With `if`, a validator's error is about the stage that was named, and not about all of them. */
static json_t *describe_stage(const plait_stage *stage) {
    json_t *required = json_array();
    json_t *properties = json_pack("{s:{s:s}, s:{s:i}}", "stage", "description", stage->help,
                                   "arithmetic", "const", stage->arithmetic);
    const plait_stage_parameter *parameter = NULL;
    for (size_t i = 0; (parameter = plait_stage_get_parameter(stage, i)); i++) {
        properties = plait_json_set(properties, parameter->name, describe_parameter(parameter));
        if (parameter->required)
            required = plait_json_append(required, json_string(parameter->name));
    }
    return json_pack("{s:{s:s, s:{s:{s:s}}, s:[s]}, s:o}", "if", "type", "object", "properties",
                     "stage", "const", stage->name, "required", "stage", "then",
                     closed(properties, required));
}

static json_t *describe_stages(void) {
    json_t *names = json_array(), *cases = json_array();
    for (size_t i = 0; plait_stage_get(i); i++) {
        names = plait_json_append(names, json_string(plait_stage_get(i)->name));
        cases = plait_json_append(cases, describe_stage(plait_stage_get(i)));
    }
    return list_of(json_pack("{s:[s,s], s:{s:{s:o}}, s:[s], s:o}", "type", "string", "object",
                             "properties", "stage", "enum", names, "required", "stage", "allOf",
                             cases),
                   0, PLAIT_MAX_STAGES);
}

static json_t *describe_array(void) {
    json_t *packed =
        json_pack("{s:o, s:{s:[s,s]}, s:o}", "shape", list_of(of_type("integer"), 2, 2), "dtype",
                  "enum", "float32", "float64", "base64", of_type("string"));
    return json_pack("{s:[o,o,o,o,o]}", "anyOf", of_type("string"), of_type("number"),
                     list_of(of_type("number"), 1, 0),
                     list_of(list_of(of_type("number"), 1, 0), 1, 0),
                     closed(packed, json_pack("[s,s,s]", "shape", "dtype", "base64")));
}

static json_t *describe_word(void) {
    return json_pack("{s:[s,s]}", "type", "string", "integer");
}

static json_t *describe_dtype(void) {
    json_t *names = json_array();
    for (plait_dtype each = PLAIT_INT8; each <= PLAIT_FLOAT64; each++)
        names = plait_json_append(names, json_string(plait_dtype_name(each)));
    return json_pack("{s:o}", "enum", names);
}

static json_t *describe_preset(void) {
    json_t *names = json_array();
    for (size_t i = 0; plait_preset_get(i); i++)
        names = plait_json_append(names, json_string(plait_preset_get(i)->name));
    return json_pack("{s:o}", "enum", names);
}

/* Lists of channels by their unit or kind, or the same as the command's text. */
static json_t *describe_groups(void) {
    return json_pack("{s:[s,s], s:o}", "type", "string", "object", "additionalProperties",
                     refer_to("channels"));
}

static json_t *describe_input(void) {
    return closed(json_pack("{s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o, s:o}", "raw",
                            of_type("string"), "stream", of_type("string"), "probe",
                            of_type("string"), "unit", describe_groups(), "kind", describe_groups(),
                            "bad", refer_to("channels"), "channels", refer_to("channels"), "start",
                            describe_word(), "stop", describe_word()),
                  json_array());
}

/* Adds the properties that both the whole spec and each output can have. */
static json_t *add_work(json_t *properties) {
    static const char *const keys[] = {"preset", "stages", "dtype", NULL};
    for (const char *const *key = keys; *key; key++)
        properties = plait_json_set(properties, *key, refer_to(*key));
    return properties;
}

plait_status plait_spec_schema(char **json) {
    if (!json)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_spec_schema was given NULL");
    json_t *output = closed(add_work(json_pack("{s:o}", "path", of_type("string"))), json_array());
    json_t *whole =
        add_work(json_pack("{s:o, s:{s:i}, s:o, s:o}", "$schema", of_type("string"), "version",
                           "const", PLAIT_SPEC_VERSION, "input", describe_input(), "outputs",
                           list_of(output, 1, PLAIT_MAX_OUTPUTS)));
    json_t *definitions =
        json_pack("{s:o, s:o, s:o, s:{s:[o,o]}, s:o}", "preset", describe_preset(), "dtype",
                  describe_dtype(), "array", describe_array(), "channels", "anyOf", describe_word(),
                  list_of(describe_word(), 1, 0), "stages", describe_stages());
    return plait_json_lay_out(
        json_pack("{s:s, s:s, s:[o], s:o}", "$schema",
                  "https://json-schema.org/draft/2020-12/schema", "title", "A Plait spec", "allOf",
                  closed(whole, json_pack("[s]", "version")), "$defs", definitions),
        json);
}
