/* The matrices of the block state-space filter (filter.h): the weights that give a block's states
 * without running the recursion up to it.
 *
 * A filter is linear, so every state is a weighted sum of samples and of other states. So are the
 * extensions and starting states that SciPy uses at the ends of a signal, which therefore live here
 * and nowhere in the kernels. The segment's first sample, its DC offset, is subtracted from every
 * sample beforehand.
 *
 * The forward pass enters a block with `start`. From zero states it would leave with `end`. The
 * backward pass enters with `back_start`, and from zero states would leave with `back_end`. */
#ifndef PLAIT_DSP_IIR_TABLES_H
#define PLAIT_DSP_IIR_TABLES_H

#include "dsp/iir/cascade.h"

/* A matrix with a row for each input. A row's weights, one for each output, are padded with zeros
 * to a multiple of PLAIT_TABLE_TILE. */
typedef struct plait_table {
    float *weights;
    int inputs, outputs;
} plait_table;

enum {
    PLAIT_TABLE_TILE = 4
};

typedef enum plait_table_name {
    /* For any signal: */
    PLAIT_TABLE_ENDS,       /* a block's samples -> its `end`, then their share of `back_end` */
    PLAIT_TABLE_START,      /* `end` of each block within reach before -> `start` */
    PLAIT_TABLE_BACK_END,   /* `start` -> its share of the same block's `back_end` */
    PLAIT_TABLE_BACK_START, /* `back_end` of each block within reach after -> `back_start` */
    /* For a signal of a given length: */
    /* the first samples -> the first `start`; from rest, the DC offset is not subtracted */
    PLAIT_TABLE_HEAD,
    PLAIT_TABLE_TAIL, /* the last samples -> their share of the last `back_start` and `back_end` */
    PLAIT_TABLE_TAIL_START, /* the last `start` -> the rest of those two, since no block follows */
    PLAIT_TABLE_COUNT
} plait_table_name;

int plait_table_pitch(int outputs);

/* The floats in a table: its weights, and a strip of zeros after them that a vector load may
 * reach. */
int64_t plait_table_values(int inputs, int outputs);

/* These make the first and the second group of `tables`. A causal filter has only the tables of the
 * forward pass. The caller frees the weights, also after a failure. */
plait_status plait_tables_for_blocks(const plait_cascade *cascade, bool causal,
                                     plait_table tables[PLAIT_TABLE_COUNT]);
plait_status plait_tables_for_edges(const plait_cascade *cascade, bool causal, int64_t frames,
                                    plait_table tables[PLAIT_TABLE_COUNT]);

/* An upper bound on the bytes of all the tables, on the device and while the host makes them. */
int64_t plait_tables_bytes(const plait_cascade *cascade);

#endif
