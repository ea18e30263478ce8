/* A chain is the list of operators made from a pipeline's stages. A pass takes one range of the
 * input through them; dsp/operator.h explains how passes are planned. */
#ifndef PLAIT_PIPELINE_ENGINE_CHAIN_H
#define PLAIT_PIPELINE_ENGINE_CHAIN_H

#include <plait/description.h>

#include "dsp/codec/digital.h"
#include "pipeline/spec/pipeline.h"

typedef struct plait_chain {
    int count;
    plait_entry *entries; /* borrowed from the pipeline; fitted values are stored in them */
    plait_operator *operators[PLAIT_MAX_STAGES];
    bool absorbed[PLAIT_MAX_STAGES]; /* an earlier operator does its work */
    bool packed[PLAIT_MAX_STAGES];   /* its input has the narrow layout on the tuned device */
    /* The operator after which it runs: itself, or the last filter if it inspects the input. */
    int runs_after[PLAIT_MAX_STAGES];
    /* NULL, or an operator that scales the signal down after that one, to lower its exponent.
     * Scanners and the codec always get values in their own units, whatever the exponent of
     * `output`. */
    plait_operator *rescalers[PLAIT_MAX_STAGES];
    plait_signal input, output;
    int *tables;
    plait_fraction ratio;       /* of the output's rate to the input's */
    plait_digital_rule digital; /* the most permissive rule that any operator asks for */
    /* NULL, or how the operator at `clock` moves the signal to another clock. */
    const plait_retiming *retiming;
    int clock;
    bool *unread;               /* for each input channel: it does not affect the output */
    plait_buffer *main, *spare; /* hold the signal between operators */
    plait_observer observer;
    int warned; /* so many operators already gave their warnings, in an earlier chain */
} plait_chain;

typedef struct plait_pass {
    plait_range input; /* may be more than the first step's, for digital channels and `inspect` */
    int depth;         /* how many operators take part */
    bool delivers;     /* it produces the wanted frames, and does not only prepare state */
    bool takes_tail;   /* as in plait_digital_call */
    plait_step steps[PLAIT_MAX_STAGES];
} plait_pass;

/* `chain` must be zeroed except for `warned`; release it even after a failure. It borrows the
 * pipeline and the description. It stops short after an operator that must be fitted before the
 * next can be created, and plait_chain_ends_early then returns true. */
plait_status plait_chain_make(plait_chain *chain, plait_pipeline *pipeline,
                              const plait_description *input, plait_observer observer);
bool plait_chain_ends_early(const plait_chain *chain);
void plait_chain_release(plait_chain *chain);

/* Whether the operator never asks for input later than its output. */
bool plait_chain_is_causal_at(const plait_chain *chain, int index);

plait_status plait_chain_tune(plait_chain *chain, plait_device *device);

/* About how many seconds one CPU thread would take for so many frames of the input. */
double plait_chain_estimate(const plait_chain *chain, int64_t frames);

/* The output of the first `depth` operators. */
const plait_signal *plait_chain_signal(const plait_chain *chain, int depth);

/* Whether the output of the first `depth` operators is on another clock than the input. */
static inline bool plait_chain_is_retimed(const plait_chain *chain, int depth) {
    return chain->retiming && depth > chain->clock;
}

/* What the whole chain does to digital channels. */
plait_digital_change plait_chain_digital_change(const plait_chain *chain);

/* How many frames the first `depth` operators make of a segment, on the input's clock. */
int64_t plait_chain_length(const plait_chain *chain, int depth, int64_t frames);

/* The longest power-of-two chunk for which the signal, without halos, takes at most `bytes` at
 * every point. It is raised if necessary to the operators' block sizes and halos, since a shorter
 * one wastes work. */
int64_t plait_chain_fit_chunk(const plait_chain *chain, int64_t bytes);

/* The buffer requirements at the output of the first `depth` operators, if the chain delivers
 * chunks of this length. At depth 0 they are the requirements on the recording and on memory. */
plait_demand plait_chain_demand(const plait_chain *chain, int depth, int64_t chunk);

/* The most values that the signal has at any point in the chain, for chunks of this length. */
int64_t plait_chain_buffer_values(const plait_chain *chain, int64_t chunk);

plait_status plait_chain_prepare(plait_chain *chain, plait_stream *stream, int64_t chunk);

/* Starts a segment of the output of the first `depth` operators. `frames` is the length of the
 * input's segment that it comes from. */
plait_status plait_chain_begin(plait_chain *chain, plait_stream *stream, int depth, int64_t segment,
                               int64_t frames);

/* Plans the next pass towards `wanted`, a range of the output of the first `depth` operators.
 * Planning advances the operators' state, so the pass must then be run. */
void plait_chain_plan(plait_chain *chain, int depth, plait_range wanted, plait_pass *pass);

/* Where the input of a pass must be put. */
plait_frames plait_chain_input_frames(const plait_chain *chain, const plait_pass *pass);
plait_status plait_chain_run(plait_chain *chain, plait_stream *stream, const plait_pass *pass,
                             plait_frames *frames);

/* These feed frames to the unfitted operator at `index`, and then complete its fit. */
plait_status plait_chain_observe(plait_chain *chain, int index, plait_stream *stream,
                                 plait_frames frames);
plait_status plait_chain_fit(plait_chain *chain, int index, plait_stream *stream);

#endif
