/* Runs several plans on one pass over their input.
 *
 * The input is divided into batches, and the plans run round robin on each batch. The frames that
 * the first plan reads stay in a read cache, or in the pipe's buffer, for the others. A plan needs
 * no support for this: it just runs one range after another. */
#ifndef PLAIT_PIPELINE_OUTPUT_ROUND_ROBIN_H
#define PLAIT_PIPELINE_OUTPUT_ROUND_ROBIN_H

#include "pipeline/plan/plan.h"

/* The work for one output: a plan, the frames to compute, and the sink that takes them. */
typedef struct plait_output_job {
    plait_plan *plan;
    plait_range range; /* of its output */
    plait_sink *sink;
    void *context;
    int64_t *clipped_counter;  /* see plait_job */
    struct plait_edits *edits; /* likewise */
} plait_output_job;

/* How much of the input is cached. */
typedef struct plait_input_cache_size {
    plait_demand demand; /* the largest demand of any plan */
    int64_t batch;
    int64_t bytes;
    bool holds_halos; /* if false, plans with a long look-ahead read it from the input */
} plait_input_cache_size;

/* Sizes the batches and the cache. `memory` is the limit in plait_write_options; a pipe's buffer is
 * bounded by the limits of its plans instead. */
plait_input_cache_size plait_round_robin_measure(const plait_output_job *jobs, int count,
                                                 int64_t memory);

/* Runs the jobs, whose ranges lie within the `input` range. They read `recording`, a view of their
 * plans' input. Afterwards each plan's summary covers its whole range. */
plait_status plait_round_robin_run(const plait_output_job *jobs, int count,
                                   plait_recording *recording, plait_range input, int64_t memory);

#endif
