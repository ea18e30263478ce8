/* The inside of a pipeline: a list of stages with their settings. */
#ifndef PLAIT_PIPELINE_SPEC_PIPELINE_H
#define PLAIT_PIPELINE_SPEC_PIPELINE_H

#include <plait/pipeline.h>

#include "pipeline/spec/stages.h"

/* A stage with every setting filled in. */
typedef struct plait_entry {
    const plait_stage_row *row;
    plait_setting settings[PLAIT_MAX_PARAMETERS];
} plait_entry;

struct plait_pipeline {
    int count;
    plait_entry entries[PLAIT_MAX_STAGES];
    char *spec_path;               /* NULL, or the file that it was read from */
    struct plait_recording *clock; /* NULL, or the recording whose clock a stage leads to */
};

/* Fills in a stage's settings from `source`. Relative paths of arrays start from `folder`, as in
 * plait_path_append. If it is NULL, no file may be named. */
typedef plait_status plait_entry_filler(plait_entry *entry, void *source, const char *folder);

/* Appends the stage of that name, whose settings `fill` reads from `source`. */
plait_status plait_pipeline_append(plait_pipeline *pipeline, const char *name,
                                   plait_entry_filler *fill, void *source, const char *folder);
plait_status plait_pipeline_add_text(plait_pipeline *pipeline, const char *stage,
                                     const char *folder);

/* Fails if writing `path` would replace the pipeline's spec, a file that an array came from, or the
 * recording that is its clock. */
plait_status plait_pipeline_protect(const plait_pipeline *pipeline, const char *path);

/* Leaves only the first `count` stages. */
void plait_pipeline_cut(plait_pipeline *pipeline, int count);

/* Parses a value in command-line form. NULL selects the default, if there is one. `setting` must be
 * zeroed; clear it even after a failure. */
plait_status plait_setting_parse(const plait_stage_parameter *parameter, const char *text,
                                 const char *folder, plait_setting *setting);
void plait_setting_clear(plait_setting *setting);
bool plait_setting_is_default(const plait_stage_parameter *parameter, const plait_setting *setting);

plait_status plait_setting_check_finite(const plait_stage_parameter *parameter,
                                        const plait_setting *array);

/* Fails if a required array, which may follow the stage's text, has not been given. */
plait_status plait_entry_check(const plait_entry *entry);

/* Stores a copy of an operator's fitted values in the array parameter of the same name. */
plait_status plait_entry_store_fit(plait_entry *entry, plait_coefficients fitted);

#endif
