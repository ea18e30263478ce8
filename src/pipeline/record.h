/* The part of an output's record that says how it was made. docs/stages.md lists the fields. */
#ifndef PLAIT_PIPELINE_RECORD_H
#define PLAIT_PIPELINE_RECORD_H

#include <plait/plan.h>

#include "base/text.h"
#include "pipeline/chain.h"

/* Appends a JSON object. The device is NULL for a run without stages. */
plait_status plait_record_write(const plait_chain *chain, const plait_description *input,
                                plait_range range, const plait_plan_options *options,
                                int64_t clipped, plait_text *text);

#endif
