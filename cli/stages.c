#include "help.h"
#include "print.h"

#include <stdio.h>

static json_t *describe_parameter(const plait_stage_parameter *parameter) {
    static const char *const types[] = {
        [PLAIT_TAKES_POSITIVE] = "positive", [PLAIT_TAKES_COUNT] = "count",
        [PLAIT_TAKES_CHOICE] = "choice",     [PLAIT_TAKES_ARRAY] = "array",
        [PLAIT_TAKES_REAL] = "real",         [PLAIT_TAKES_CHANNELS] = "channels",
        [PLAIT_TAKES_DURATION] = "duration"};
    json_t *choices = json_array();
    for (const char *const *choice = parameter->choices; choice && *choice; choice++)
        choices = append_json(choices, json_string(*choice));
    return json_pack("{s:s, s:s, s:b, s:s?, s:o, s:s}", "name", parameter->name, "type",
                     types[parameter->type], "required", parameter->required, "default",
                     parameter->default_value, "choices", choices, "help", parameter->help);
}

static json_t *describe_stage(const plait_stage *stage) {
    json_t *parameters = json_array();
    for (size_t i = 0; plait_stage_get_parameter(stage, i); i++)
        parameters =
            append_json(parameters, describe_parameter(plait_stage_get_parameter(stage, i)));
    return json_pack("{s:s, s:s, s:s, s:i, s:o}", "name", stage->name, "help", stage->help,
                     "example", stage->example, "arithmetic", stage->arithmetic, "parameters",
                     parameters);
}

static plait_status print_schema(void) {
    char *schema = NULL;
    plait_status status = plait_spec_schema(&schema);
    if (status == PLAIT_OK)
        puts(schema);
    plait_json_release(schema);
    return status;
}

static plait_status run(const arguments *parsed) {
    if (parsed->options[OPTION_SCHEMA])
        return print_schema();
    if (parsed->options[OPTION_JSON]) {
        json_t *stages = json_array();
        for (size_t i = 0; plait_stage_get(i); i++)
            stages = append_json(stages, describe_stage(plait_stage_get(i)));
        return print_json(stages);
    }
    help_stages();
    return PLAIT_OK;
}

static const option options[] = {
    JSON_OPTION, {OPTION_SCHEMA, NULL, "print the JSON Schema of a spec"}, {0}};

const command stages_command = {
    .name = "stages",
    .operands = "",
    .help = "List the stages, their parameters and the presets",
    .example = "plait stages\n"
               "# For an editor to check specs with\n"
               "plait stages --schema > spec.schema.json",
    .options = options,
    .run = run,
};
