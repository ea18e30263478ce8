/* The targets that read a text. */
#include "fuzz.h"

#include "base/integer.h"
#include "base/number.h"
#include "lang/lang.h"
#include "runtime/device.h"

#include "../../cli/arguments.h"

#include <string.h>

/* Electrodes with positions and shifts, and a sync channel. */
static plait_recording *probe(void) {
    static plait_recording *made;
    if (!made)
        REQUIRE(plait_recording_synthesize(PLAIT_SYNTH_OPTIONS(.channels = 16, .seconds = {1, 50}),
                                           &made) == PLAIT_OK);
    return made;
}

static bool try_in_library(const char *text) {
    plait_mask *mask = NULL;
    int64_t number = 0;
    int taken = accepted(plait_mask_parse(text, plait_recording_describe(probe()), &mask));
    plait_mask_release(mask);
    taken += accepted(plait_position_parse(text, (plait_fraction){750003, 25}, &number));
    taken += accepted(plait_fraction_parse(text, &(plait_fraction){0}));
    taken += accepted(plait_device_parse_id(text, "", &(plait_target){0}, &number));
    return taken + accepted(plait_memory_parse_size(text, &number)) > 0;
}

static bool try_in_command(const arguments *parsed, option_name name) {
    int64_t number = 0;
    int taken = accepted(arguments_integer(parsed, name, 1, INT32_MAX, &number));
    taken += accepted(arguments_number(parsed, name, &(double){0}));
    taken += accepted(arguments_choice(parsed, name, "this, that or other", &(int){0}));
    return taken + accepted(arguments_bytes(parsed, name, &number)) > 0;
}

bool fuzz_options(char *text) {
    static const option known[] = {{OPTION_CHANNELS, "LIST", ""}, {OPTION_START, "TIME", ""},
                                   {OPTION_MEMORY, "SIZE", ""},   {OPTION_THEN, "FILE", ""},
                                   {OPTION_FORCE, NULL, ""},      {0}};
    char *words[2 * MOST_LATER_PARTS];
    int count = 0;
    while (text && count < (int)PLAIT_COUNT(words))
        words[count++] = strsep(&text, "\n");
    arguments parsed;
    bool taken = accepted(arguments_parse(words, count, known, &parsed));
    for (const option *each = known; each->value; each++) {
        const char *value = parsed.options[each->name];
        bool in_library = !value || try_in_library(value);
        taken &= try_in_command(&parsed, each->name) || in_library;
    }
    return taken;
}

static void require_round_trip(const plait_pipeline *pipeline) {
    char *first = NULL, *second = NULL;
    plait_pipeline *again = NULL;
    if (!accepted(plait_pipeline_to_json(pipeline, &first)))
        return;
    REQUIRE(plait_pipeline_from_json(first, &again) == PLAIT_OK);
    REQUIRE(plait_pipeline_to_json(again, &second) == PLAIT_OK);
    REQUIRE(strcmp(first, second) == 0);
    plait_json_release(second);
    plait_pipeline_release(again);
    plait_json_release(first);
}

/* Most values are checked only against a recording. */
static bool try_pipeline(const plait_pipeline *pipeline) {
    require_round_trip(pipeline);
    plait_device *device = open_cpu();
    plait_plan *plan = NULL;
    bool planned = accepted(plait_plan_create(
        pipeline, probe(), PLAIT_PLAN_OPTIONS(.device = device, .memory = MEMORY), &plan));
    plait_plan_release(plan);
    plait_device_release(device);
    return planned;
}

bool fuzz_stages(char *text) {
    plait_pipeline *pipeline = NULL;
    REQUIRE(plait_pipeline_create(&pipeline) == PLAIT_OK);
    bool taken = stays_inside(text);
    for (const char *stage; taken && (stage = next_line(&text));)
        taken = accepted(plait_pipeline_add(pipeline, stage));
    taken = taken && try_pipeline(pipeline);
    plait_pipeline_release(pipeline);
    return taken;
}

bool fuzz_spec(char *text) {
    plait_spec *spec = NULL;
    bool taken = stays_inside(text) && accepted(plait_spec_parse(text, &spec));
    for (size_t i = 0; taken && plait_spec_get_output(spec, i); i++)
        taken = try_pipeline(plait_spec_get_output(spec, i)->pipeline);
    plait_spec_release(spec);
    return taken;
}

static bool try_kernel(const char *source, const char *name) {
    plait_program_request request = {source, "a.plk", name, .subgroup_size = 32};
    plait_program *program = NULL;
    plait_status status = plait_program_create(&request, &program);
    REQUIRE(status == PLAIT_OK || plait_starts_with(plait_last_error(), "a.plk:"));
    for (plait_dialect each = PLAIT_DIALECT_C; program && each <= PLAIT_DIALECT_WGSL; each++) {
        plait_text emitted = {0};
        plait_status outcome = plait_program_emit(program, each, &emitted);
        REQUIRE(outcome == PLAIT_OK || outcome == PLAIT_ERROR_UNSUPPORTED);
        plait_text_release(&emitted);
    }
    plait_program_release(program);
    return status == PLAIT_OK;
}

bool fuzz_kernel(char *text) {
    plait_text names = {0};
    plait_status status = plait_source_list_kernels(text, "a.plk", &names);
    REQUIRE(status == PLAIT_OK || status == PLAIT_ERROR_KERNEL);
    bool taken = false;
    char *rest = names.data;
    for (const char *name; status == PLAIT_OK && (name = next_line(&rest));)
        taken |= try_kernel(text, name);
    plait_text_release(&names);
    return taken;
}

static bool evaluate(plait_device *device, const char *expression, plait_array **result) {
    static const struct {
        const char *name;
        plait_dtype dtype;
    } kinds[] = {{"b", PLAIT_BOOL},      {"i8", PLAIT_INT8},     {"u8", PLAIT_UINT8},
                 {"i16", PLAIT_INT16},   {"i32", PLAIT_INT32},   {"u32", PLAIT_UINT32},
                 {"i64", PLAIT_INT64},   {"u64", PLAIT_UINT64},  {"f16", PLAIT_FLOAT16},
                 {"bf", PLAIT_BFLOAT16}, {"f32", PLAIT_FLOAT32}, {"f64", PLAIT_FLOAT64},
                 {"c", PLAIT_COMPLEX64}, {"z", PLAIT_COMPLEX128}};
    static _Alignas(16) unsigned char values[48] = {1, 0, 1, 0x80, 0xFF, 0xFF, 0xFF, 0x7F};
    plait_array_storage storage[PLAIT_COUNT(kinds)];
    plait_operand operands[3 + PLAIT_COUNT(kinds)] = {plait_operand_integer("n", INT64_MIN),
                                                      plait_operand_float("a", 0.5),
                                                      plait_operand_complex("w", 1, -2)};
    plait_array *arrays[PLAIT_COUNT(kinds)];
    for (size_t i = 0; i < PLAIT_COUNT(kinds); i++) {
        REQUIRE(plait_array_wrap(&storage[i], device, kinds[i].dtype, PLAIT_SHAPE(3), values,
                                 &arrays[i]) == PLAIT_OK);
        operands[3 + i] = plait_operand_array(kinds[i].name, arrays[i]);
    }
    bool taken =
        accepted(plait_array_evaluate(NULL, result, expression, operands, PLAIT_COUNT(operands)));
    for (size_t i = 0; i < PLAIT_COUNT(kinds); i++)
        plait_array_release(arrays[i]);
    return taken;
}

bool fuzz_expression(char *text) {
    const char *expression = next_line(&text), *type = next_line(&text);
    plait_device *device = open_cpu();
    plait_array *result = NULL;
    plait_dtype dtype = PLAIT_DTYPE_NONE;
    if (type && accepted(plait_dtype_parse(type, &dtype)))
        REQUIRE(plait_array_create(device, dtype, PLAIT_SHAPE(3), &result) == PLAIT_OK);
    bool taken = expression && evaluate(device, expression, &result);
    plait_array_release(result);
    plait_device_release(device);
    return taken;
}
