#include "dsp/iir/tables.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/frames.h"

#include <string.h>

typedef struct states {
    double at[PLAIT_MAX_STATES];
} states;

/* A linear map between states: of[i] is what state i alone leads to. */
typedef struct state_map {
    states of[PLAIT_MAX_STATES];
} state_map;

int plait_table_pitch(int outputs) {
    return (int)plait_round_up(outputs, PLAIT_TABLE_TILE);
}

int64_t plait_table_values(int inputs, int outputs) {
    return (int64_t)inputs * plait_table_pitch(outputs) + PLAIT_STRIP;
}

int64_t plait_tables_bytes(const plait_cascade *cascade) {
    int count = 2 * cascade->count;
    int64_t rows = 5 * (int64_t)cascade->block + (2 * (int64_t)cascade->reach + 3) * count;
    return 2 * (rows * plait_table_pitch(count) + (int64_t)PLAIT_TABLE_COUNT * PLAIT_STRIP) *
               (int64_t)sizeof(float) +
           ((int64_t)cascade->block + cascade->padding) * (int64_t)sizeof(states);
}

static plait_status make_table(plait_table *table, int inputs, int outputs) {
    size_t weights = (size_t)plait_table_values(inputs, outputs);
    *table = (plait_table){plait_allocate(weights, sizeof(float)), inputs, outputs};
    return table->weights ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static void set_weights(plait_table *table, int input, int first_output, const states *weights,
                        int count) {
    float *row = table->weights + (size_t)input * (size_t)plait_table_pitch(table->outputs);
    for (int i = 0; i < count; i++)
        row[first_output + i] = plait_signal_round(weights->at[i]);
}

static void add_scaled(states *sum, const states *term, double factor, int count) {
    for (int i = 0; i < count; i++)
        sum->at[i] += factor * term->at[i];
}

static void run_zero_input(const plait_cascade *cascade, states *from, int frames) {
    for (int i = 0; i < frames; i++)
        plait_cascade_step(cascade, from->at, 0);
}

/* response[i] is the states i frames after a unit impulse. */
static void trace_impulse(const plait_cascade *cascade, states *response, int frames) {
    states now = {{0}};
    for (int i = 0; i < frames; i++) {
        plait_cascade_step(cascade, now.at, i == 0);
        response[i] = now;
    }
}

/* Finds the state of the backward pass once it has run from frame `frames` - 1 down to frame
 * `stop`, as weights on the forward pass's input (`of_samples`) and starting state (`of_start`).
 * With `from_steady`, the backward pass begins in the steady state of the last forward output, and
 * otherwise from zero. */
static void weigh_backward(const plait_cascade *cascade, int frames, int stop, bool from_steady,
                           states *of_samples, state_map *of_start) {
    int count = 2 * cascade->count;
    states *of_outputs = of_samples;
    memset(of_outputs, 0, (size_t)stop * sizeof *of_outputs);
    trace_impulse(cascade, of_outputs + stop, frames - stop);
    if (from_steady) {
        states steady = {{0}};
        plait_cascade_steady_state(cascade, steady.at);
        run_zero_input(cascade, &steady, frames - stop);
        add_scaled(&of_outputs[frames - 1], &steady, 1, count);
    }
    for (int state = 0; state < count; state++) {
        states now = {{0}};
        now.at[state] = 1;
        of_start->of[state] = (states){{0}};
        for (int i = 0; i < frames; i++)
            add_scaled(&of_start->of[state], &of_outputs[i], plait_cascade_step(cascade, now.at, 0),
                       count);
    }
    /* Weights on a filter's output become weights on its input by filtering them in reverse. */
    for (int state = 0; state < count; state++) {
        states now = {{0}};
        for (int i = frames - 1; i >= 0; i--)
            of_samples[i].at[state] = plait_cascade_step(cascade, now.at, of_outputs[i].at[state]);
    }
}

static void set_map(plait_table *table, int first_output, const state_map *map) {
    for (int state = 0; state < table->inputs; state++)
        set_weights(table, state, first_output, &map->of[state], table->inputs);
}

/* The scan's table: the powers 0 to reach - 1 of the state transition matrix for one block of zero
 * input, in the order of the blocks that they apply to. */
static plait_status make_scan_table(const plait_cascade *cascade, bool forward,
                                    plait_table *table) {
    int count = 2 * cascade->count;
    PLAIT_TRY(make_table(table, cascade->reach * count, count));
    state_map transition = {0};
    for (int state = 0; state < count; state++) {
        transition.of[state].at[state] = 1;
        run_zero_input(cascade, &transition.of[state], cascade->block);
    }
    for (int state = 0; state < count; state++) {
        states now = {{0}};
        now.at[state] = 1;
        for (int crossed = 0; crossed < cascade->reach; crossed++) {
            int block = forward ? cascade->reach - 1 - crossed : crossed;
            set_weights(table, block * count + state, 0, &now, count);
            states next = {{0}};
            for (int i = 0; i < count; i++)
                add_scaled(&next, &transition.of[i], now.at[i], count);
            now = next;
        }
    }
    return PLAIT_OK;
}

/* Makes the tables that do not depend on the signal's length (see tables.h). A sample's weight on
 * its block's `end` is the states' impulse response over the rest of the block. `work` is scratch
 * for one block. */
static plait_status fill_block_tables(const plait_cascade *cascade, bool causal, states *work,
                                      plait_table *tables) {
    int count = 2 * cascade->count, block = cascade->block;
    plait_table *ends = &tables[PLAIT_TABLE_ENDS];
    PLAIT_TRY(make_table(ends, block, causal ? count : 2 * count));
    trace_impulse(cascade, work, block);
    for (int i = 0; i < block; i++)
        set_weights(ends, i, 0, &work[block - 1 - i], count);
    PLAIT_TRY(make_scan_table(cascade, true, &tables[PLAIT_TABLE_START]));
    if (causal)
        return PLAIT_OK;

    state_map of_start;
    weigh_backward(cascade, block, 0, false, work, &of_start);
    for (int i = 0; i < block; i++)
        set_weights(ends, i, count, &work[i], count);
    PLAIT_TRY(make_table(&tables[PLAIT_TABLE_BACK_END], count, count));
    set_map(&tables[PLAIT_TABLE_BACK_END], 0, &of_start);
    return make_scan_table(cascade, false, &tables[PLAIT_TABLE_BACK_START]);
}

plait_status plait_tables_for_blocks(const plait_cascade *cascade, bool causal,
                                     plait_table tables[PLAIT_TABLE_COUNT]) {
    states *work = plait_allocate((size_t)cascade->block, sizeof *work);
    plait_status status =
        work ? fill_block_tables(cascade, causal, work, tables) : PLAIT_ERROR_MEMORY;
    plait_free(work);
    return status;
}

/* The table for the initial state. The padding is the first samples mirrored and negated, and the
 * filter enters it in the steady state of its outermost sample. Starting from rest is the case with
 * no padding: once the DC offset is subtracted, rest is the steady state of minus that offset. */
static plait_status make_head(const plait_cascade *cascade, int padding, states *work,
                              plait_table *table) {
    int count = 2 * cascade->count;
    PLAIT_TRY(make_table(table, padding + 1, count));
    work[0] = (states){{0}};
    trace_impulse(cascade, work + 1, padding);
    states steady = {{0}};
    plait_cascade_steady_state(cascade, steady.at);
    run_zero_input(cascade, &steady, padding);
    add_scaled(&work[padding], &steady, 1, count);
    for (int i = 0; i <= padding; i++) {
        states negated = {{0}};
        add_scaled(&negated, &work[i], -1, count);
        set_weights(table, i, 0, &negated, count);
    }
    return PLAIT_OK;
}

/* The tables for the last block, of `length` frames: the backward state as it enters the block, and
 * as it leaves. Frame i of the padding is twice the last sample minus the i-th before that, which
 * may lie in the block before. */
static plait_status make_tail(const plait_cascade *cascade, int length, int padding, states *work,
                              plait_table *samples, plait_table *start) {
    int count = 2 * cascade->count, inputs = (int)plait_max(length, padding + 1);
    PLAIT_TRY(make_table(samples, inputs, 2 * count));
    PLAIT_TRY(make_table(start, count, 2 * count));
    for (int leaving = 0; leaving < 2; leaving++) {
        state_map of_start;
        memset(work, 0, (size_t)(inputs - length) * sizeof *work);
        weigh_backward(cascade, length + padding, leaving ? 0 : length, true,
                       work + inputs - length, &of_start);
        states *last = &work[inputs - 1];
        for (int i = 1; i <= padding; i++) {
            add_scaled(last, last + i, 2, count);
            add_scaled(last - i, last + i, -1, count);
        }
        for (int i = 0; i < inputs; i++)
            set_weights(samples, i, leaving * count, &work[i], count);
        set_map(start, leaving * count, &of_start);
    }
    return PLAIT_OK;
}

static plait_status fill_edge_tables(const plait_cascade *cascade, bool causal, int64_t frames,
                                     states *work, plait_table *tables) {
    int padding = causal ? 0 : (int)plait_min(cascade->padding, frames - 1);
    int length = (int)((frames - 1) % cascade->block) + 1;
    PLAIT_TRY(make_head(cascade, padding, work, &tables[PLAIT_TABLE_HEAD]));
    if (causal)
        return PLAIT_OK;
    return make_tail(cascade, length, padding, work, &tables[PLAIT_TABLE_TAIL],
                     &tables[PLAIT_TABLE_TAIL_START]);
}

plait_status plait_tables_for_edges(const plait_cascade *cascade, bool causal, int64_t frames,
                                    plait_table tables[PLAIT_TABLE_COUNT]) {
    states *work = plait_allocate((size_t)cascade->block + (size_t)cascade->padding, sizeof *work);
    plait_status status =
        work ? fill_edge_tables(cascade, causal, frames, work, tables) : PLAIT_ERROR_MEMORY;
    plait_free(work);
    return status;
}
