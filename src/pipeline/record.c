#include "pipeline/record.h"

#include <plait/version.h>

#include "base/error.h"
#include "base/memory.h"

#include <jansson.h>

/* Each of these returns NULL when memory runs out, and jansson passes that on. */

/* Base64 keeps every bit, and a matrix of 384 channels under a megabyte. */
static json_t *encode_base64(const unsigned char *bytes, size_t count) {
    static const char digits[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/=";
    size_t length = (count + 2) / 3 * 4;
    char *text = plait_allocate(length, 1);
    if (!text)
        return NULL;
    for (size_t at = 0; at < count; at += 3) {
        uint32_t bits = 0;
        for (size_t i = 0; i < 3; i++)
            bits = bits << 8 | (at + i < count ? bytes[at + i] : 0);
        for (size_t i = 0; i < 4; i++)
            text[at / 3 * 4 + i] = digits[at + i <= count ? bits >> (18 - 6 * i) & 63 : 64];
    }
    json_t *string = json_stringn_nocheck(text, length);
    plait_free(text);
    return string;
}

static json_t *describe_arrays(plait_coefficients array) {
    if (!array.name)
        return json_object();
    size_t bytes = (size_t)(array.rows * array.columns) * sizeof(float);
    return json_pack("{s:{s:[I,I], s:s, s:o}}", array.name, "shape", (json_int_t)array.rows,
                     (json_int_t)array.columns, "dtype", "float32", "base64",
                     encode_base64((const unsigned char *)array.values, bytes));
}

static json_t *describe_setting(const plait_stage_parameter *parameter, plait_setting setting) {
    if (!setting.present)
        return json_null();
    switch (parameter->type) {
    case PLAIT_TAKES_REAL:
    case PLAIT_TAKES_NUMBER:
        return json_real(setting.number);
    case PLAIT_TAKES_COUNT:
        return json_integer((json_int_t)setting.number);
    case PLAIT_TAKES_CHOICE:
        return json_string(parameter->choices[(int)setting.number]);
    case PLAIT_TAKES_CHANNELS:
        return json_string(setting.text);
    case PLAIT_TAKES_ARRAY:
        break;
    }
    return json_string(setting.fitted ? "fitted" : "given");
}

static json_t *describe_settings(const plait_entry *entry) {
    json_t *settings = json_object();
    for (int i = 0; i < plait_stage_count_parameters(entry->row); i++) {
        const plait_stage_parameter *parameter = entry->row->parameters[i];
        if (json_object_set_new(settings, parameter->name,
                                describe_setting(parameter, entry->settings[i])) != 0) {
            json_decref(settings);
            return NULL;
        }
    }
    return settings;
}

static json_t *describe_stages(const plait_chain *chain) {
    json_t *stages = json_array();
    for (int i = 0; i < chain->count; i++) {
        const plait_stage *stage = &chain->entries[i].row->stage;
        json_t *item =
            json_pack("{s:s, s:i, s:o, s:o}", "name", stage->name, "arithmetic", stage->arithmetic,
                      "settings", describe_settings(&chain->entries[i]), "arrays",
                      describe_arrays(chain->operators[i]->coefficients));
        if (json_array_append_new(stages, item) != 0) {
            json_decref(stages);
            return NULL;
        }
    }
    return stages;
}

static json_t *describe_device(const plait_device *device) {
    if (!device)
        return json_null();
    const plait_device_info *info = plait_device_describe(device);
    return json_pack("{s:s, s:s, s:s, s:b}", "id", info->id, "name", info->name, "driver",
                     info->driver, "same_bytes", info->same_bytes);
}

static int append(const char *bytes, size_t count, void *text) {
    plait_text_append_bytes(text, bytes, count);
    return 0;
}

plait_status plait_record_write(const plait_chain *chain, const plait_description *input,
                                plait_range range, const plait_plan_options *options,
                                int64_t clipped, plait_text *text) {
    int64_t frames = plait_description_frames(input);
    json_t *of_input =
        json_pack("{s:s, s:s, s:o, s:I, s:I}", "format", plait_description_format(input), "dtype",
                  plait_dtype_name(plait_description_dtype(input)), "samples",
                  frames == PLAIT_UNKNOWN_FRAMES ? json_null() : json_integer(frames), "start",
                  (json_int_t)range.start, "stop", (json_int_t)range.stop);
    json_t *record = json_pack(
        "{s:s, s:b, s:o, s:o, s:o, s:I}", "plait", plait_version(), "pinned", !options->fast,
        "device", describe_device(chain->count ? options->device : NULL), "input", of_input,
        "stages", describe_stages(chain), "clipped", (json_int_t)clipped);
    int failed = json_dump_callback(record, append, text, JSON_COMPACT);
    json_decref(record);
    return failed ? PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for the run's record")
                  : plait_text_status(text);
}
