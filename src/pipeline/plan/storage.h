/* Choosing the type and the gains in which a plan's result is stored. docs/stages.md has the rules.
 *
 * A plan's own description has the type that was asked for, or else the input's, and the input's
 * gains. A write may store the result otherwise, and the plan's `output` then points to that. */
#ifndef PLAIT_PIPELINE_PLAN_STORAGE_H
#define PLAIT_PIPELINE_PLAN_STORAGE_H

#include "pipeline/plan/levels.h"
#include "pipeline/plan/plan.h"

/* Chooses the type and gains for a write to `path`; NULL means a headerless file. It may fit the
 * stages. */
plait_status plait_storage_choose(plait_plan *plan, const char *path);

/* Takes the type, gains and offsets of an earlier run's output, or for NULL the plan's own. */
plait_status plait_storage_restore(plait_plan *plan, const plait_description *earlier);

/* Prepares for a read, which always delivers the plan's own description. Fails if no type was
 * requested, and that description would clip the result or round it too coarsely. */
plait_status plait_storage_prepare_read(plait_plan *plan);

/* Whether the storage could not be checked in advance, as for a pipe, so that levels must be
 * measured during the write. */
bool plait_storage_is_unchecked(const plait_plan *plan);

/* After a write: fails if no type was requested, and the result was nevertheless clipped or rounded
 * too coarsely. `seen` is NULL, or the levels of what was written. */
plait_status plait_storage_check(const plait_plan *plan, const plait_levels *seen);

#endif
