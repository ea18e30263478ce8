/* How a run's result is stored: each channel's gain, offset and unit. docs/stages.md has the rules.
 */
#ifndef PLAIT_PIPELINE_ENGINE_OUTPUT_H
#define PLAIT_PIPELINE_ENGINE_OUTPUT_H

#include <plait/description.h>

#include "dsp/operator.h"

/* `signal` is what the stages have made, and `input` its description; or NULL for a plain
 * conversion. The caller releases the description, also after a failure. */
plait_status plait_output_describe(const plait_description *input, const plait_signal *signal,
                                   plait_dtype dtype, plait_description **output);

#endif
