/* The state of the IIR operator, shared by filter.c, which sets it up, and step.c, which runs
 * it. */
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
    plait_columns columns; /* of the frames and the states, in the layout that the device uses */
    plait_schedule schedule;
    plait_routine project, filter_blocks;
    int tile;                    /* TILE in project.plk */
    plait_routine project_small; /* `project` with the smallest tile, for small launches on a GPU */
    plait_device_table tables[PLAIT_TABLE_COUNT];
    plait_buffer *ends, *starts, *dc_offset, *scratch;
    plait_buffer *saved_state, *saved_end;
    /* the schedule's `saved_frame` as of the steps that have run; planning runs ahead */
    int64_t saved_frame;
} plait_filter;

static inline int plait_filter_states(const plait_filter *self) {
    return 2 * self->cascade.count;
}

static inline int plait_filter_block_rows(const plait_filter *self) {
    return (self->causal ? 1 : 2) * plait_filter_states(self);
}

/* The scratch values needed to filter so many narrow blocks, each with `rows` rows of states. */
int64_t plait_filter_scratch_values(int64_t blocks, int rows);

/* The operator's `run`: the pre-pass and scan of the step's new blocks, and then its output. */
plait_status plait_filter_run(plait_operator *base, plait_stream *stream, const plait_step *step,
                              plait_frames *frames);

#endif
