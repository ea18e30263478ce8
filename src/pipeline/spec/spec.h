/* Specs as JSON values, which a run's record holds too. */
#ifndef PLAIT_PIPELINE_SPEC_SPEC_H
#define PLAIT_PIPELINE_SPEC_SPEC_H

#include <plait/spec.h>

#include <jansson.h>

enum {
    PLAIT_SPEC_VERSION = 1
};

/* The spec of one output. NULL if memory runs out. */
json_t *plait_spec_to_json(const plait_pipeline *pipeline, plait_dtype dtype);

/* The files that it reads are relative to `folder`, as plait_path_append takes it. */
plait_status plait_spec_from_json(json_t *json, const char *folder, plait_spec **spec);

#endif
