#include "command.h"
#include "print.h"

#include <stdio.h>

static void print_stage(const plait_stage *stage) {
    printf("%-12s %s\n", stage->name, stage->help);
    const plait_stage_parameter *parameter = NULL;
    for (size_t i = 0; (parameter = plait_stage_get_parameter(stage, i)); i++) {
        printf("    %-15s %s", parameter->name, parameter->help);
        if (parameter->default_value)
            printf("; default %s", parameter->default_value);
        putchar('\n');
    }
    if (plait_stage_get_parameter(stage, 0))
        printf("    for example %s\n", stage->example);
}

static void print_preset(const plait_preset *preset) {
    printf("%-9s %s\n         ", preset->name, preset->help);
    for (const char *const *stage = preset->stages; *stage; stage++)
        printf(" %s", *stage);
    putchar('\n');
}

static json_t *describe_parameter(const plait_stage_parameter *parameter) {
    static const char *const types[] = {
        [PLAIT_TAKES_NUMBER] = "number", [PLAIT_TAKES_COUNT] = "count",
        [PLAIT_TAKES_CHOICE] = "choice", [PLAIT_TAKES_ARRAY] = "array",
        [PLAIT_TAKES_REAL] = "real",     [PLAIT_TAKES_CHANNELS] = "channels"};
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
    puts("A stage is written name[:value,...][,key=value...].\n");
    for (size_t i = 0; plait_stage_get(i); i++)
        print_stage(plait_stage_get(i));
    puts("\n--preset NAME stands for a chain of them.\n");
    for (size_t i = 0; plait_preset_get(i); i++)
        print_preset(plait_preset_get(i));
    return PLAIT_OK;
}

static const option options[] = {
    JSON_OPTION, {OPTION_SCHEMA, NULL, "print the JSON Schema of a spec"}, {0}};

const command stages_command = {
    .name = "stages",
    .operands = "",
    .help = "List the stages, their parameters and the presets",
    .example = "plait stages",
    .options = options,
    .run = run,
};
