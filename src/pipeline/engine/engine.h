/* Everything that a plan with stages holds on its device, and the running of jobs on it. */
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

/* Memory that both sides use: two buffers to copy between, or on the CPU the host's alone. */
typedef struct plait_mirror {
    plait_buffer *host, *device;
} plait_mirror;

/* What one pass needs on its way from the recording to the sink. */
typedef struct plait_slot {
    plait_mirror input, output, tally;
    plait_event *uploaded, *computed, *downloaded;
    uint32_t clipped; /* as of the last pass that was retired */
    plait_pass pass;
    plait_range wanted;
} plait_slot;

/* One end of the engine. Devices take int16 and float32; for any other type, the host converts
 * between what is stored and physical values in float32. */
typedef struct plait_port {
    const plait_description *stored;
    plait_description *staged;
    void *unconverted; /* NULL if the two are the same */
} plait_port;

static inline bool plait_port_converts(const plait_port *port) {
    return plait_description_dtype(port->staged) != plait_description_dtype(port->stored);
}

typedef struct plait_engine {
    plait_recording *recording;
    plait_chain *chain;
    plait_port input, output;
    plait_span resident; /* the recording's samples, if kernels can read them where they are */
    int64_t chunk;
    int64_t long_chunk;  /* longer only with a resident recording, for jobs that stay on a GPU */
    int64_t bytes;       /* that count against the limit on memory */
    int64_t least_bytes; /* that would, with the shortest chunk */
    plait_stream *upload, *compute, *download;
    plait_codec *codec;
    int slot_count;
    plait_slot slots[PLAIT_MAX_SLOTS];
    const plait_segment *segment; /* that the chain has begun; NULL if it must begin again */
    int64_t length;               /* the job's, when it began */
    bool studied_stand_in;        /* the latest job had an input of its own */
} plait_engine;

/* `engine` starts as all zero, and is released also after a failure. It borrows the rest. */
plait_status plait_engine_make(plait_engine *engine, plait_chain *chain, plait_recording *input,
                               const plait_description *output, const plait_plan_options *options);
void plait_engine_release(plait_engine *engine);

/* Makes an array of packed frames in the host's memory, if the kernels can use them at that port
 * with no copy. Otherwise it returns NULL. */
plait_array *plait_engine_wrap(const plait_engine *engine, const plait_port *port, void *frames,
                               int64_t count, plait_array_storage *storage);

/* Gives the slots room for input. With a resident recording, that waits for a job that needs it. */
plait_status plait_engine_make_inlets(plait_engine *engine);

/* Leaves no work queued. */
plait_status plait_engine_run(plait_engine *engine, plait_job *job);

#endif
