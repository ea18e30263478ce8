#include "dsp/series/pieces.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/observer.h"

#include <stdatomic.h>

#define ROUND_COST 0x1p25 /* for each thread, between reports */

typedef struct job {
    const plait_series_call *call;
    const plait_pieces *pieces;
    plait_task *task;
    size_t scratch_bytes;
    int64_t first; /* batch of this round */
    atomic_bool starved;
} job;

static void run_batch(void *context, int64_t index) {
    job *self = context;
    const plait_series_call *call = self->call;
    const plait_pieces *pieces = self->pieces;
    index += self->first;
    plait_batch batch = {
        plait_lanes_find(call, &call->output, index, pieces->blocks, pieces->output_step),
        plait_lanes_find(call, &call->input, index, pieces->blocks, pieces->input_step),
        pieces->shape, plait_allocate_aligned(self->scratch_bytes)};
    if (batch.scratch)
        self->task(&batch, index);
    else
        atomic_store(&self->starved, true);
    plait_free(batch.scratch);
}

plait_status plait_pieces_run(const plait_series_call *call, const plait_pieces *pieces,
                              plait_task *task) {
    job self = {call, pieces, task,
                .scratch_bytes = (size_t)(pieces->scratch * call->lanes) * sizeof(double)};
    int64_t batches = plait_divide_up(call->channels * pieces->blocks, call->lanes);
    int64_t round = (1 + (int64_t)(ROUND_COST / (1 + pieces->cost))) * call->threads;
    int64_t length = plait_series_length(&call->input);
    while (self.first < batches) {
        int64_t count = plait_min(round, batches - self.first);
        PLAIT_TRY(plait_stream_for_each(call->stream, count, run_batch, &self));
        if (atomic_load(&self.starved))
            return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "cannot allocate %zu bytes for each thread",
                              self.scratch_bytes);
        self.first += count;
        int64_t done = (int64_t)((double)self.first / (double)batches * (double)length);
        PLAIT_TRY(plait_observer_report(call->observer,
                                        (plait_progress){pieces->activity, done, length}));
    }
    return PLAIT_OK;
}
