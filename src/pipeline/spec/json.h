/* What specs and records need of JSON, beyond jansson. A function that makes a value returns NULL
 * when memory runs out, and one that takes over a value accepts that. */
#ifndef PLAIT_PIPELINE_SPEC_JSON_H
#define PLAIT_PIPELINE_SPEC_JSON_H

#include "dsp/stage.h"
#include "recording/json.h"

/* Takes over `json`, and gives text for plait_json_release that people can read: a list or object
 * that holds no other takes one line, and numbers have no more digits than keep them exact. */
plait_status plait_json_lay_out(json_t *json, char **text);

/* Fails unless `json` is an object whose keys are all among `keys`, which end with NULL. */
plait_status plait_json_check_keys(json_t *json, const char *what, const char *const *keys);

/* An array to the bit, as {shape, dtype, base64}. A setting is packed as float32 if that is exact.
 */
json_t *plait_json_pack_array(const void *values, plait_dtype dtype, int64_t rows, int64_t columns);
json_t *plait_json_pack_setting(const plait_setting *array);

/* Likewise, but a small one is a list of rows. */
json_t *plait_json_from_array(const plait_setting *array);

/* Reads either form, or a list of numbers as one row. The caller frees the setting's values, also
 * after a failure. */
plait_status plait_json_to_array(json_t *json, plait_setting *setting);

#endif
