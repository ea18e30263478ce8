/* Fitting an engine into the memory that the caller allows, and that its device has left. */
#ifndef PLAIT_PIPELINE_ENGINE_BUDGET_H
#define PLAIT_PIPELINE_ENGINE_BUDGET_H

#include "pipeline/engine/engine.h"

/* Sets the engine's chunk and bytes, from its chain, ports and slot count. If not even the shortest
 * chunk fits, the error states the minimum. */
plait_status plait_budget_choose_chunk(plait_engine *engine, const plait_plan_options *options);

/* Fails, stating the minimum, and then the `advice`. */
plait_status plait_budget_refuse(int64_t memory, int64_t needed, const char *advice);

#endif
