/* The inside of a batch: its patterns, and the results that are named from them. */
#ifndef PLAIT_PIPELINE_BATCH_RESULTS_H
#define PLAIT_PIPELINE_BATCH_RESULTS_H

#include <plait/batch.h>

#include "formats/runs.h"

typedef struct plait_batch_output {
    char *pattern;
    plait_pipeline *pipeline;
    plait_dtype dtype;
} plait_batch_output;

struct plait_batch {
    plait_batch_output outputs[PLAIT_MAX_OUTPUTS];
    int output_count;
    plait_batch_result *results; /* each owns its strings */
    int count;
};

/* What a result is about, which also gives a pattern its values. */
typedef struct plait_batch_subject {
    const char *input;
    const plait_run_stream *source; /* NULL for the input as a whole */
    const char *stream;             /* the output's own: an LFP has another than its source */
    int shank;
} plait_batch_subject;

/* Appends a result, which is planned. `pattern` may be NULL. If an earlier result has the same
 * path, this one has failed. */
plait_status plait_batch_add_result(plait_batch *batch, plait_batch_subject subject,
                                    const char *pattern);

/* Makes a failure and the latest error that result's outcome. Returns `status` if it is one that
 * ends the batch, and otherwise PLAIT_OK. */
plait_status plait_batch_note_failure(plait_batch *batch, int index, plait_status status);

#endif
