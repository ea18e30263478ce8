/* A pipeline's stages to and from JSON, by the stage table. */
#ifndef PLAIT_PIPELINE_SPEC_ENTRY_JSON_H
#define PLAIT_PIPELINE_SPEC_ENTRY_JSON_H

#include "pipeline/spec/json.h"
#include "pipeline/spec/pipeline.h"

/* An object with `stage`, `arithmetic` and each setting that is present, except those that a plan
 * fitted. */
json_t *plait_entry_to_json(const plait_entry *entry);
json_t *plait_setting_to_json(const plait_stage_parameter *parameter, const plait_setting *setting);

/* Appends a stage: such an object, or text as plait_pipeline_add takes it. */
plait_status plait_pipeline_add_json(plait_pipeline *pipeline, json_t *stage, const char *folder);

/* Appends the command-line form of a number, a string, or a list of those. */
plait_status plait_json_to_words(const json_t *json, const char *name, plait_text *words);

#endif
