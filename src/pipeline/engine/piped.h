/* Running on a pipe, whose length is not known until it ends.
 *
 * The work is done in batches. Before each, the pipe is read far enough ahead that no pass of the
 * batch can reach an undiscovered end. Until the end is found, the chain treats the signal as
 * endless. Then it restarts with the true length, and computes the rest as an ordinary range. So a
 * pipe gives the same bytes as a file. For that restart, the pipe keeps its first frames, and some
 * before the batch. */
#ifndef PLAIT_PIPELINE_ENGINE_PIPED_H
#define PLAIT_PIPELINE_ENGINE_PIPED_H

#include "pipeline/engine/chain.h"
#include "pipeline/engine/job.h"
#include "recording/pipe.h"

enum {
    PLAIT_PIPE_BATCH_CHUNKS = 4,
    PLAIT_PIPE_MEMORY = 512 << 20 /* unless the caller gives a limit */
};

/* The demand of a run without stages. `chunk` and `memory` are as in plait_plan_options. */
plait_demand plait_piped_plain_demand(const plait_pipe *pipe, int64_t chunk, int64_t memory);

/* The bytes that a pipe must buffer for a chain with this demand, and the call that allocates
 * them. */
int64_t plait_piped_bytes(const plait_pipe *pipe, plait_demand demand);
plait_status plait_piped_reserve(plait_pipe *pipe, plait_demand demand);

/* Runs the job's one range, which may stop at PLAIT_UNKNOWN_FRAMES, by giving `run` a job for each
 * batch. `*stop` is where the range did stop. */
plait_status plait_piped_run(plait_pipe *pipe, const plait_chain *chain, plait_demand demand,
                             plait_job *job, plait_status (*run)(void *context, plait_job *batch),
                             void *context, int64_t *stop);

#endif
