/* The inside of filter.h's operator, and the work of one of its steps. */
#ifndef PLAIT_DSP_IIR_STEP_H
#define PLAIT_DSP_IIR_STEP_H

#include "dsp/iir/schedule.h"
#include "dsp/iir/tables.h"
#include "dsp/routine.h"

typedef struct plait_device_table {
    plait_span weights;
    int inputs, outputs;
} plait_device_table;

typedef struct plait_filter {
    plait_operator base;
    plait_cascade cascade;
    bool causal, from_rest;
    plait_columns columns; /* of the frames and the states, as the device arranges them */
    plait_schedule schedule;
    plait_routine project, sweep;
    int tile;             /* TILE in project.plk */
    plait_routine spread; /* `project` with the least tile; on a GPU only */
    plait_device_table tables[PLAIT_TABLE_COUNT];
    plait_buffer *ends, *starts, *anchor, *scratch;
    plait_buffer *bookmark, *marked_end;
    int64_t mark; /* as the schedule's, but of the steps that have run */
} plait_filter;

static inline int plait_filter_states(const plait_filter *self) {
    return 2 * self->cascade.count;
}

static inline int plait_filter_block_rows(const plait_filter *self) {
    return (self->causal ? 1 : 2) * plait_filter_states(self);
}

/* The operator's `run`: it studies the step's blocks, and then delivers its output. */
plait_status plait_filter_run(plait_operator *base, plait_stream *stream, const plait_step *step,
                              plait_frames *frames);

#endif
