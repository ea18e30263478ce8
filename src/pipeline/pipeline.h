#ifndef PLAIT_PIPELINE_PIPELINE_H
#define PLAIT_PIPELINE_PIPELINE_H

#include <plait/pipeline.h>

#include "pipeline/stages.h"

/* A stage with every setting filled in. */
typedef struct plait_entry {
    const plait_stage_row *row;
    plait_setting settings[PLAIT_MAX_PARAMETERS];
} plait_entry;

struct plait_pipeline {
    int count;
    plait_entry entries[PLAIT_MAX_STAGES];
};

/* Gives the array parameter of that name a copy of an operator's fitted values. */
plait_status plait_entry_adopt(plait_entry *entry, plait_coefficients fitted);

#endif
