/* The part of a record that says how its output was made, as docs/reproducibility.md lists it. */
#ifndef PLAIT_PIPELINE_WRITE_RECORD_H
#define PLAIT_PIPELINE_WRITE_RECORD_H

#include "base/hash.h"
#include "pipeline/plan/plan.h"
#include "pipeline/spec/json.h"

/* JSON's null for a plan without stages. */
json_t *plait_record_describe_device(const plait_plan *plan);
json_t *plait_record_describe_warnings(const plait_plan *plan);

json_t *plait_record_describe(const plait_description *source);

/* A JSON object, for plait_json_release, about the plan's latest run, to `path`: that started at
 * `start` of its output, and stands for the `input` range, whose checksum is `digest`. The `device`
 * is NULL for the plan's own. */
plait_status plait_record_describe_run(const plait_plan *plan, const char *path, int64_t start,
                                       plait_range input, plait_digest digest, json_t *device,
                                       char **json);

#endif
