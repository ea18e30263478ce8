/* One request to a plan: which frames, and where they go. */
#ifndef PLAIT_PIPELINE_ENGINE_JOB_H
#define PLAIT_PIPELINE_ENGINE_JOB_H

#include <plait/observer.h>
#include <plait/recording.h>

#include "dsp/signal.h"

/* Receives stored frames of the output, in order. It may be called on the writer thread. */
typedef plait_status plait_sink(void *context, const void *frames, int64_t count);

/* Receives float32 frames on the device, in order and in parts of any length, on the caller's
 * thread. Frame numbers count from the start of the segment. It may overwrite the frames. */
typedef plait_status plait_scanner(void *context, plait_stream *stream, plait_frames frames,
                                   const plait_segment *segment);

typedef struct plait_job {
    const char *activity;
    plait_observer observer;
    int skipped; /* operators to leave out at the end of the chain; only for a scanner */
    const plait_range *ranges; /* in ascending order */
    int range_count;
    /* NULL, or the part that a pipe must supply; the rest is optional. */
    const plait_range *required;
    plait_span input; /* if it has a buffer, samples to use in place of the recording's */
    plait_recording *input_view; /* NULL, or a view through which to read the recording */
    bool silent;                 /* report no progress: a larger job does */
    int64_t length; /* 0, or the length to assume for a recording whose length is unknown */

    /* Exactly one of these three takes the result. */
    plait_sink *sink;
    plait_span output; /* for the first range, which is the only one */
    plait_scanner *scanner;

    void *context;   /* of the sink or the scanner */
    int64_t clipped; /* the job adds its clipped samples to this */
    /* NULL, or a second counter of clipped samples, which is updated just before each call of the
     * sink, so that a checkpoint taken there is consistent. */
    int64_t *clipped_counter;
    /* NULL, or where to add the frames that stages replace, before the sink gets those frames. */
    struct plait_edits *edits;
} plait_job;

static inline plait_status plait_job_deliver(plait_job *job, const void *frames, int64_t count,
                                             int64_t clipped) {
    job->clipped += clipped;
    if (job->clipped_counter)
        *job->clipped_counter += clipped;
    return job->sink(job->context, frames, count);
}

#endif
