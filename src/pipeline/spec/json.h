/* JSON helpers for specs and records. A function that creates a value returns NULL when memory runs
 * out, and one that takes ownership of a value accepts NULL. */
#ifndef PLAIT_PIPELINE_SPEC_JSON_H
#define PLAIT_PIPELINE_SPEC_JSON_H

#include "dsp/stage.h"
#include "recording/json.h"

/* Formats `json` for people to read, and releases it. A list or object with no nested ones takes
 * one line, and numbers have the fewest digits that keep them exact. Free the text with
 * plait_json_release. */
plait_status plait_json_lay_out(json_t *json, char **text);

/* Fails unless `json` is an object whose keys are all among `keys`, which end with NULL. */
plait_status plait_json_check_keys(json_t *json, const char *what, const char *const *keys);

/* Packs an array exactly, as {shape, dtype, base64}. A setting is packed as float32 if that loses
 * nothing. */
json_t *plait_json_pack_array(const void *values, plait_dtype dtype, int64_t rows, int64_t columns);
json_t *plait_json_pack_setting(const plait_setting *array);

/* As plait_json_pack_setting, but a small array becomes a list of rows. */
json_t *plait_json_from_array(const plait_setting *array);

/* Reads either form, or a list of numbers as one row. The caller frees the setting's values, also
 * after a failure. */
plait_status plait_json_to_array(json_t *json, plait_setting *setting);

#endif
