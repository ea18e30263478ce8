/* The stage table, which the command line, the record and the reference page all draw on. */
#ifndef PLAIT_PIPELINE_SPEC_STAGES_H
#define PLAIT_PIPELINE_SPEC_STAGES_H

#include "dsp/stage.h"

/* These look up a name, ignoring case. The error suggests a similar name, or lists them all. */
plait_status plait_find_name(const char *what, const char *name, const char *const *names,
                             int count, int *index);
plait_status plait_stage_find(const char *name, const plait_stage_row **row);
plait_status plait_stage_find_parameter(const plait_stage_row *row, const char *name, int *index);

int plait_stage_count_parameters(const plait_stage_row *row);

#endif
