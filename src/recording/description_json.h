/* Descriptions to and from JSON. */
#ifndef PLAIT_RECORDING_DESCRIPTION_JSON_H
#define PLAIT_RECORDING_DESCRIPTION_JSON_H

#include "base/text.h"

#include <plait/description.h>

#include <jansson.h>

/* Every line but the first starts with `indent`. */
void plait_description_append_json(const plait_description *description, const char *indent,
                                   plait_text *text);

/* Reads all but the format. The caller releases `*description`, even after a failure. */
plait_status plait_description_from_json(json_t *json, plait_description **description);

#endif
