/* Choosing the type and the gains in which a plan's result is stored. docs/stages.md has the rules.
 *
 * A plan's own description has the type that was asked for, or else the input's, and the input's
 * gains. A write may store the result otherwise, and the plan's `output` then points to that. */
#ifndef PLAIT_PIPELINE_PLAN_STORAGE_H
#define PLAIT_PIPELINE_PLAN_STORAGE_H

#include "pipeline/plan/levels.h"
#include "pipeline/plan/plan.h"

/* For a write to `path`; NULL stands for a headerless file. It may fit the stages. */
plait_status plait_storage_choose(plait_plan *plan, const char *path);

/* Takes the type, gains and offsets of an earlier run's output, or for NULL the plan's own. */
plait_status plait_storage_restore(plait_plan *plan, const plait_description *earlier);

/* For a read, whose caller has the plan's own description. Fails if no type was asked for and that
 * description would ruin the result. */
plait_status plait_storage_prepare_read(plait_plan *plan);

/* Whether the plan must measure what it writes, since its input cannot be sampled ahead. */
bool plait_storage_is_unforeseen(const plait_plan *plan);

/* After a write: fails if no type was asked for and storing spoilt the result after all. `seen` is
 * NULL, or the levels of what was written. */
plait_status plait_storage_check(const plait_plan *plan, const plait_levels *seen);

#endif
