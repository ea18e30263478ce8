/* Fitting stages, from windows that depend on the recording's length alone. */
#ifndef PLAIT_PIPELINE_ENGINE_FIT_H
#define PLAIT_PIPELINE_ENGINE_FIT_H

#include "pipeline/engine/engine.h"

/* Places up to `most` windows of `length` frames evenly from a range's first frame to its last, and
 * returns how many. They cover a short range exactly. */
int plait_place_windows(plait_range range, int64_t most, int64_t length, plait_range *windows);

/* Fits each operator that needs it, in order, to the output of those before it. */
plait_status plait_fit_chain(plait_engine *engine, plait_observer observer);

#endif
