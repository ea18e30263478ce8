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

static void run_silent(const plait_cascade *cascade, states *from, int frames) {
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

/* The backward pass over `frames` forward outputs stops at `stop`. Finds the weights that lead to
 * its states from the forward pass's input and `start`. If `settled`, it begins in the steady state
 * of the last output, and otherwise from zero. */
static void weigh_backward(const plait_cascade *cascade, int frames, int stop, bool settled,
                           states *of_samples, state_map *of_start) {
    int count = 2 * cascade->count;
    states *of_outputs = of_samples;
    memset(of_outputs, 0, (size_t)stop * sizeof *of_outputs);
    trace_impulse(cascade, of_outputs + stop, frames - stop);
    if (settled) {
        states steady = {{0}};
        plait_cascade_settle(cascade, steady.at);
        run_silent(cascade, &steady, frames - stop);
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

/* Each block that a state crosses in silence applies the same map to it. */
static plait_status make_crossings(const plait_cascade *cascade, bool forward, plait_table *table) {
    int count = 2 * cascade->count;
    PLAIT_TRY(make_table(table, cascade->reach * count, count));
    state_map crossing = {0};
    for (int state = 0; state < count; state++) {
        crossing.of[state].at[state] = 1;
        run_silent(cascade, &crossing.of[state], cascade->block);
    }
    for (int state = 0; state < count; state++) {
        states now = {{0}};
        now.at[state] = 1;
        for (int crossed = 0; crossed < cascade->reach; crossed++) {
            int block = forward ? cascade->reach - 1 - crossed : crossed;
            set_weights(table, block * count + state, 0, &now, count);
            states next = {{0}};
            for (int i = 0; i < count; i++)
                add_scaled(&next, &crossing.of[i], now.at[i], count);
            now = next;
        }
    }
    return PLAIT_OK;
}

static plait_status fill_block_tables(const plait_cascade *cascade, bool causal, states *work,
                                      plait_table *tables) {
    int count = 2 * cascade->count, block = cascade->block;
    plait_table *ends = &tables[PLAIT_TABLE_ENDS];
    PLAIT_TRY(make_table(ends, block, causal ? count : 2 * count));
    trace_impulse(cascade, work, block);
    for (int i = 0; i < block; i++)
        set_weights(ends, i, 0, &work[block - 1 - i], count);
    PLAIT_TRY(make_crossings(cascade, true, &tables[PLAIT_TABLE_START]));
    if (causal)
        return PLAIT_OK;

    state_map turn;
    weigh_backward(cascade, block, 0, false, work, &turn);
    for (int i = 0; i < block; i++)
        set_weights(ends, i, count, &work[i], count);
    PLAIT_TRY(make_table(&tables[PLAIT_TABLE_TURN], count, count));
    set_map(&tables[PLAIT_TABLE_TURN], 0, &turn);
    return make_crossings(cascade, false, &tables[PLAIT_TABLE_BACK_START]);
}

plait_status plait_tables_for_blocks(const plait_cascade *cascade, bool causal,
                                     plait_table tables[PLAIT_TABLE_COUNT]) {
    states *work = plait_allocate((size_t)cascade->block, sizeof *work);
    plait_status status =
        work ? fill_block_tables(cascade, causal, work, tables) : PLAIT_ERROR_MEMORY;
    plait_free(work);
    return status;
}

/* The extension is the first samples mirrored and negated, entered in the steady state of its
 * outermost. Rest, less the anchor, is the steady state of -anchor: the same thing with no padding.
 */
static plait_status make_head(const plait_cascade *cascade, int padding, states *work,
                              plait_table *table) {
    int count = 2 * cascade->count;
    PLAIT_TRY(make_table(table, padding + 1, count));
    work[0] = (states){{0}};
    trace_impulse(cascade, work + 1, padding);
    states steady = {{0}};
    plait_cascade_settle(cascade, steady.at);
    run_silent(cascade, &steady, padding);
    add_scaled(&work[padding], &steady, 1, count);
    for (int i = 0; i <= padding; i++) {
        states negated = {{0}};
        add_scaled(&negated, &work[i], -1, count);
        set_weights(table, i, 0, &negated, count);
    }
    return PLAIT_OK;
}

/* The last block has `length` frames. The backward pass enters it at its end and leaves at its
 * start. Frame i of the extension is twice the last sample less the i-th before that, which may lie
 * in the block before. */
static plait_status make_tail(const plait_cascade *cascade, int length, int padding, states *work,
                              plait_table *samples, plait_table *start) {
    int count = 2 * cascade->count, inputs = (int)plait_max(length, padding + 1);
    PLAIT_TRY(make_table(samples, inputs, 2 * count));
    PLAIT_TRY(make_table(start, count, 2 * count));
    for (int leaving = 0; leaving < 2; leaving++) {
        state_map turn;
        memset(work, 0, (size_t)(inputs - length) * sizeof *work);
        weigh_backward(cascade, length + padding, leaving ? 0 : length, true,
                       work + inputs - length, &turn);
        states *last = &work[inputs - 1];
        for (int i = 1; i <= padding; i++) {
            add_scaled(last, last + i, 2, count);
            add_scaled(last - i, last + i, -1, count);
        }
        for (int i = 0; i < inputs; i++)
            set_weights(samples, i, leaving * count, &work[i], count);
        set_map(start, leaving * count, &turn);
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
                     &tables[PLAIT_TABLE_TAIL_TURN]);
}

plait_status plait_tables_for_edges(const plait_cascade *cascade, bool causal, int64_t frames,
                                    plait_table tables[PLAIT_TABLE_COUNT]) {
    states *work = plait_allocate((size_t)cascade->block + (size_t)cascade->padding, sizeof *work);
    plait_status status =
        work ? fill_edge_tables(cascade, causal, frames, work, tables) : PLAIT_ERROR_MEMORY;
    plait_free(work);
    return status;
}
