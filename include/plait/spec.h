/* A spec: what a command line asks for, as JSON. docs/command/specs.md describes the format.
 *
 * Threads may share a spec whose pipelines none of them changes. The library owns the structs here,
 * and may append fields to them. */
#ifndef PLAIT_SPEC_H
#define PLAIT_SPEC_H

#include <plait/plan.h>

/* How to read the input. Each is NULL, or text as the command's option of that name takes it. */
typedef struct plait_spec_input {
    const char *raw, *stream, *probe; /* for plait_open_options */
    const char *channels;             /* for plait_mask_parse */
    const char *start, *stop;         /* for plait_position_parse */
    const char *unit, *kind, *bad;    /* for plait_open_options */
} plait_spec_input;

typedef struct plait_spec_output {
    const char *path;         /* NULL if the spec does not name it */
    plait_pipeline *pipeline; /* owned by the spec; the caller may add stages */
    plait_dtype dtype;        /* none: the input's */
} plait_spec_output;

typedef struct plait_spec plait_spec;

/* Files that its stages name are read now. Those and the probe are relative to a loaded spec's own
 * folder, and outputs to the working directory. A spec that is wrong is PLAIT_ERROR_ARGUMENT; one
 * from a later version of Plait is PLAIT_ERROR_UNSUPPORTED. */
PLAIT_API plait_status plait_spec_parse(const char *json, plait_spec **spec);
PLAIT_API plait_status plait_spec_load(const char *path, plait_spec **spec);
PLAIT_API void plait_spec_release(plait_spec *spec);

/* Valid as long as the spec. There is at least one output; an index past the last gives NULL. */
PLAIT_API const plait_spec_input *plait_spec_get_input(const plait_spec *spec);
PLAIT_API const plait_spec_output *plait_spec_get_output(const plait_spec *spec, size_t index);

/* The JSON Schema (draft 2020-12) of a spec with this library's stages, for plait_json_release. */
PLAIT_API plait_status plait_spec_schema(char **json);

#endif
