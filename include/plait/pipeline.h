/* A list of stages with their settings, which belongs to no recording and no device.
 *
 * Threads may share a pipeline that none of them changes. A change that fails changes nothing. */
#ifndef PLAIT_PIPELINE_H
#define PLAIT_PIPELINE_H

#include <plait/status.h>

#define PLAIT_MAX_STAGES 64

typedef struct plait_pipeline plait_pipeline;

PLAIT_API plait_status plait_pipeline_create(plait_pipeline **pipeline);
PLAIT_API plait_status plait_pipeline_copy(const plait_pipeline *pipeline, plait_pipeline **copy);
PLAIT_API void plait_pipeline_release(plait_pipeline *pipeline);

/* Appends a stage, written as on the command line: name[:value,...][,key=value...]. A list of
 * channels or numbers goes on up to the next key. A file that it names is read now; its path goes
 * in double quotes if it has , or =. */
PLAIT_API plait_status plait_pipeline_add(plait_pipeline *pipeline, const char *stage);

/* The same, but a stage that names a file is PLAIT_ERROR_ARGUMENT, and the file is not touched. Use
 * it for text from someone who may not read this process's files. */
PLAIT_API plait_status plait_pipeline_add_without_files(plait_pipeline *pipeline,
                                                        const char *stage);

/* Appends the stages of a preset, such as "ibl". plait_preset_get lists them. */
PLAIT_API plait_status plait_pipeline_add_preset(plait_pipeline *pipeline, const char *name);

/* Gives an array parameter of the last stage a copy of `values`, row after row. The stage's text
 * may have left it out, even if it is required. */
PLAIT_API plait_status plait_pipeline_set_array(plait_pipeline *pipeline, const char *parameter,
                                                const double *values, int64_t rows,
                                                int64_t columns);

/* Writes a spec (plait/spec.h) with every setting, from which exactly the same pipeline can be read
 * back. Release the text with plait_json_release. */
PLAIT_API plait_status plait_pipeline_to_json(const plait_pipeline *pipeline, char **json);

/* Reads a spec that has nothing but stages. */
PLAIT_API plait_status plait_pipeline_from_json(const char *json, plait_pipeline **pipeline);

#endif
