/* The part of a record that says how its output was made, as docs/reproducibility.md lists it. */
#ifndef PLAIT_PIPELINE_OUTPUT_RECORD_H
#define PLAIT_PIPELINE_OUTPUT_RECORD_H

#include "base/hash.h"
#include "pipeline/plan/plan.h"
#include "pipeline/spec/json.h"

/* The plan's device, or JSON null for a plan without stages. */
json_t *plait_record_describe_device(const plait_plan *plan);
json_t *plait_record_describe_warnings(const plait_plan *plan);

json_t *plait_record_describe(const plait_description *source);

/* Describes the plan's latest run as a JSON object, to be freed with plait_json_release. The run
 * wrote `path`, starting at frame `start` of the plan's output. `digest` is the checksum of the
 * corresponding `input` range. If `device` is not NULL, it replaces the plan's device. */
plait_status plait_record_describe_run(const plait_plan *plan, const char *path, int64_t start,
                                       plait_range input, plait_digest digest, json_t *device,
                                       char **json);

#endif
