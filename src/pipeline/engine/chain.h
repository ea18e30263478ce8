/* A pipeline's operators, and the passes that go down them. dsp/operator.h explains the scheme. */
#ifndef PLAIT_PIPELINE_ENGINE_CHAIN_H
#define PLAIT_PIPELINE_ENGINE_CHAIN_H

#include <plait/description.h>

#include "dsp/codec/digital.h"
#include "pipeline/spec/pipeline.h"

typedef struct plait_chain {
    int count;
    plait_entry *entries; /* borrowed; they adopt what is fitted */
    plait_operator *operators[PLAIT_MAX_STAGES];
    bool absorbed[PLAIT_MAX_STAGES];  /* by an operator before */
    bool packed[PLAIT_MAX_STAGES];    /* its input is, on the device that it was tuned for */
    int runs_after[PLAIT_MAX_STAGES]; /* the operator's own index, unless it inspects */
    /* NULL, or what lowers the signal's exponent after that operator. Scanners and the codec get
     * values in their own units, whatever the exponent of `output`. */
    plait_operator *rescalers[PLAIT_MAX_STAGES];
    plait_signal input, output;
    int *tables;
    plait_fraction ratio;       /* of the output's rate to the input's */
    plait_digital_rule digital; /* the laxest that an operator asks for */
    bool *unread;               /* for each channel of the input: it has no bearing on the output */
    plait_buffer *main, *spare; /* for the signal on its way */
    plait_observer observer;
    int muted; /* how many operators have given their warnings already, in an earlier chain */
} plait_chain;

typedef struct plait_pass {
    plait_range input; /* may be more than the first step's, for digital channels and `inspect` */
    int depth;         /* how many operators take part */
    bool delivers;     /* the frames that were wanted */
    bool takes_tail;   /* as in plait_digital_call */
    plait_step steps[PLAIT_MAX_STAGES];
} plait_pass;

/* `chain` starts as all zero but for `muted` and `input.peak`, and is released also after a
 * failure. It borrows the pipeline and the description. It ends early, with an operator that waits
 * to be `fitted_early`. */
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

/* How many frames the first `depth` operators make of a segment. */
int64_t plait_chain_length(const plait_chain *chain, int depth, int64_t frames);

/* The longest power of two for which the signal nowhere takes more than `bytes`, halos apart. But
 * it is never so short that work is wasted. */
int64_t plait_chain_fit_chunk(const plait_chain *chain, int64_t bytes);

/* What delivering chunks of this length asks of the first `depth` operators, or at depth 0 of the
 * recording and of memory. */
plait_demand plait_chain_demand(const plait_chain *chain, int depth, int64_t chunk);

/* The most values that the signal then has at any point. */
int64_t plait_chain_room(const plait_chain *chain, int64_t chunk);

plait_status plait_chain_prepare(plait_chain *chain, plait_stream *stream, int64_t chunk);
plait_status plait_chain_begin(plait_chain *chain, plait_stream *stream, int64_t segment,
                               int64_t frames);

/* Commits to the next pass towards `wanted`, at the output of the first `depth` operators. */
void plait_chain_plan(plait_chain *chain, int depth, plait_range wanted, plait_pass *pass);

/* Where the input of a pass must be put. */
plait_frames plait_chain_entrance(const plait_chain *chain, const plait_pass *pass);
plait_status plait_chain_run(plait_chain *chain, plait_stream *stream, const plait_pass *pass,
                             plait_frames *frames);

/* For the operator at `index`, which is unfitted. */
plait_status plait_chain_observe(plait_chain *chain, int index, plait_stream *stream,
                                 plait_frames frames);
plait_status plait_chain_fit(plait_chain *chain, int index, plait_stream *stream);

#endif
