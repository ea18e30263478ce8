/* The default gain, offset and unit of each output channel, for a sample type. docs/stages.md has
 * the rules. */
#ifndef PLAIT_PIPELINE_ENGINE_SCALING_H
#define PLAIT_PIPELINE_ENGINE_SCALING_H

#include <plait/description.h>

#include "dsp/operator.h"

/* Describes the output stored as `dtype`. `signal` is the result of the stages and `input` its
 * description; for a plain conversion, `signal` is NULL. The caller releases the description, even
 * after a failure. */
plait_status plait_describe_stored(const plait_description *input, const plait_signal *signal,
                                   plait_dtype dtype, plait_description **output);

#endif
