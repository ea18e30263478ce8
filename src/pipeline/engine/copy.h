/* A run without stages: samples are converted on the host, exactly and at any width. */
#ifndef PLAIT_PIPELINE_ENGINE_COPY_H
#define PLAIT_PIPELINE_ENGINE_COPY_H

#include <plait/recording.h>

#include "pipeline/engine/job.h"

/* Sends the job's one range to its sink. `chunk` and `memory` are as in plait_plan_options. */
plait_status plait_copy_run(plait_recording *input, const plait_description *output, int64_t chunk,
                            int64_t memory, plait_job *job);

/* Replaces `*chunk` with the chunk that such a run would use, and gives the size of its buffers. */
plait_status plait_copy_measure(const plait_recording *input, const plait_description *output,
                                int64_t memory, int64_t *chunk, int64_t *bytes);

/* The least `memory` that such a run accepts. */
int64_t plait_copy_least_bytes(const plait_recording *input, const plait_description *output);

#endif
