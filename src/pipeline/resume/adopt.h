/* Giving a plan the values that an earlier run fitted. */
#ifndef PLAIT_PIPELINE_RESUME_ADOPT_H
#define PLAIT_PIPELINE_RESUME_ADOPT_H

#include "pipeline/plan/plan.h"
#include "pipeline/spec/json.h"

/* `stages` has an object for each stage, of arrays by their parameters' names. They then count as
 * fitted by this plan. What it has fitted itself stays. */
plait_status plait_plan_adopt(plait_plan *plan, json_t *stages);

#endif
