/* Fitting stages, from windows that depend on the recording's length alone. */
#ifndef PLAIT_PIPELINE_FIT_H
#define PLAIT_PIPELINE_FIT_H

#include "pipeline/engine.h"

/* Fits each operator that needs it, in order, to the output of those before it. */
plait_status plait_fit_chain(plait_engine *engine, plait_observer observer);

#endif
