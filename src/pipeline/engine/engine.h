/* The engine: the streams and buffers that a plan holds on its device, and the running of jobs on
 * them. engine.c creates it, budget.c sizes it, run.c runs a job, and fit.c fits the stages. */
#ifndef PLAIT_PIPELINE_ENGINE_ENGINE_H
#define PLAIT_PIPELINE_ENGINE_ENGINE_H

#include <plait/array.h>
#include <plait/plan.h>

#include "dsp/codec/codec.h"
#include "pipeline/engine/chain.h"
#include "pipeline/engine/job.h"

enum {
    PLAIT_MAX_SLOTS = 4
};

/* A host buffer and its copy on the device. On the CPU, `device` is NULL and kernels use `host`. */
typedef struct plait_buffer_pair {
    plait_buffer *host, *device;
} plait_buffer_pair;

_Static_assert((int)PLAIT_MAX_SLOTS <= (int)PLAIT_FLAG_COPIES, "each slot has a copy of the flags");

/* A host copy of the flags that an operator set in a pass. */
typedef struct plait_slot_flags {
    plait_buffer *host; /* made when it is first needed */
    plait_range frames; /* counted from the start of the signal; empty if it did not run */
} plait_slot_flags;

/* The buffers and events of one pass in flight, from the recording to the sink. */
typedef struct plait_slot {
    plait_buffer_pair input, output, counters;
    plait_event *uploaded, *computed, *downloaded;
    uint32_t clipped; /* the device's running count when the last pass was retired */
    plait_slot_flags flags[PLAIT_MAX_STAGES];
    plait_pass pass;
    plait_range wanted;
} plait_slot;

/* The conversion of samples at the engine's input or output. Devices handle int16 and float32; for
 * any other `stored` type, the host converts to or from physical values in float32, which `staged`
 * describes. */
typedef struct plait_converter {
    const plait_description *stored;
    plait_description *staged;
    void *unconverted; /* a buffer of the stored type; NULL if no conversion is needed */
} plait_converter;

static inline bool plait_converter_is_active(const plait_converter *converter) {
    return plait_description_dtype(converter->staged) != plait_description_dtype(converter->stored);
}

typedef struct plait_engine {
    plait_recording *recording;
    plait_chain *chain;
    plait_converter input, output;
    plait_span resident; /* the recording's samples, if kernels can read them where they are */
    int64_t chunk;
    int64_t long_chunk;  /* longer only with a resident recording, for jobs that stay on a GPU */
    int64_t bytes;       /* the memory that counts against the limit */
    int64_t least_bytes; /* what `bytes` would be with the shortest chunk */
    plait_stream *upload, *compute, *download;
    plait_codec *codec;
    int slot_count;
    plait_slot slots[PLAIT_MAX_SLOTS];
    /* The segment that the chain's state is for; NULL if it must begin again. */
    const plait_segment *segment;
    int64_t length;      /* the job's `length` when the chain began */
    bool used_job_input; /* the latest job supplied its own input samples */
} plait_engine;

/* `engine` must be zeroed; release it even after a failure. It borrows the other arguments. */
plait_status plait_engine_make(plait_engine *engine, plait_chain *chain, plait_recording *input,
                               const plait_description *output, const plait_plan_options *options);
void plait_engine_release(plait_engine *engine);

/* Wraps frames in host memory as an array, if kernels can use them at that end of the engine with
 * no copy or conversion. Otherwise returns NULL. */
plait_array *plait_engine_wrap(const plait_engine *engine, const plait_converter *converter,
                               void *frames, int64_t count, plait_array_storage *storage);

/* Allocates the slots' input buffers. With a resident recording, this is deferred until a job needs
 * them. */
plait_status plait_engine_make_input_buffers(plait_engine *engine);

/* Runs a job, and blocks until no work is left queued, even after a failure. */
plait_status plait_engine_run(plait_engine *engine, plait_job *job);

/* Sets the engine's chunk and bytes: halves the preferred chunk until the buffers fit the caller's
 * limit and the device's free memory. If the shortest chunk does not fit, the error states the
 * minimum. */
plait_status plait_budget_choose_chunk(plait_engine *engine, const plait_plan_options *options);

/* Fails with a message that states the `needed` memory, followed by `advice`. */
plait_status plait_budget_refuse(int64_t memory, int64_t needed, const char *advice);

/* Places up to `most` windows of `length` frames evenly from a range's first frame to its last, and
 * returns how many. They cover a short range exactly. */
int plait_place_windows(plait_range range, int64_t most, int64_t length, plait_range *windows);

/* Fits each unfitted operator, in order, to windows of its input. The windows depend only on the
 * recording's length. */
plait_status plait_fit_chain(plait_engine *engine, plait_observer observer);

#endif
