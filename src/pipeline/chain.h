/* A pipeline's operators, and the passes that go down them. dsp/operator.h explains the scheme. */
#ifndef PLAIT_PIPELINE_CHAIN_H
#define PLAIT_PIPELINE_CHAIN_H

#include <plait/description.h>

#include "pipeline/pipeline.h"

typedef struct plait_chain {
    int count;
    plait_entry entries[PLAIT_MAX_STAGES]; /* a matrix's shape is kept, but not its values */
    plait_operator *operators[PLAIT_MAX_STAGES];
    plait_signal output;
    plait_observer observer;
} plait_chain;

typedef struct plait_pass {
    plait_range input;
    int depth;     /* how many operators take part */
    bool delivers; /* the frames that were wanted */
    plait_step steps[PLAIT_MAX_STAGES];
} plait_pass;

/* `chain` starts as all zero, and is released also after a failure. */
plait_status plait_chain_make(plait_chain *chain, const plait_pipeline *pipeline,
                              const plait_description *input, plait_observer observer);
void plait_chain_release(plait_chain *chain);

plait_status plait_chain_tune(plait_chain *chain, plait_device *device);

/* The shortest chunk that wastes no work. */
int64_t plait_chain_grain(const plait_chain *chain);

/* What delivering chunks of this length asks of the recording, and of memory. */
plait_demand plait_chain_demand(const plait_chain *chain, int64_t chunk);

plait_status plait_chain_prepare(plait_chain *chain, plait_stream *stream, int64_t chunk);
plait_status plait_chain_begin(plait_chain *chain, plait_stream *stream, int64_t frames);

/* Commits to the next pass towards `wanted`, at the output of the first `depth` operators. */
void plait_chain_plan(plait_chain *chain, int depth, plait_range wanted, plait_pass *pass);
plait_status plait_chain_run(plait_chain *chain, plait_stream *stream, const plait_pass *pass,
                             plait_frames *frames);

/* For the operator at `index`, which is unfitted. */
plait_status plait_chain_observe(plait_chain *chain, int index, plait_stream *stream,
                                 plait_frames frames);
plait_status plait_chain_fit(plait_chain *chain, int index, plait_stream *stream);

#endif
