#include "dsp/fir/overlap.h"

#include "dsp/frames_vector.h"
#include "dsp/routine.h"

typedef struct piece {
    float *strip; /* its first lane, in row 0 */
    float *signal;
    int64_t block, lanes;
} piece;

static piece find_piece(const plait_routine_job *job, int64_t index) {
    const plait_overlap_batch *batch = job->params;
    int64_t number = batch->first_piece + index, lanes = PLAIT_STRIP / batch->strip_pieces;
    int64_t strip = index / batch->strip_pieces * batch->length * PLAIT_STRIP;
    return (piece){
        .strip =
            (float *)job->data[PLAIT_OVERLAP_STRIPS] + strip + index % batch->strip_pieces * lanes,
        .signal =
            (float *)job->data[PLAIT_OVERLAP_SIGNAL] + number % batch->block_pieces * PLAIT_STRIP,
        .block = number / batch->block_pieces,
        .lanes = plait_min(lanes, batch->source.pitch),
    };
}

PLAIT_INLINE void copy_lanes(float *to, const float *from, int64_t lanes) {
    if (lanes == PLAIT_STRIP) {
        memcpy(to, from, PLAIT_STRIP * sizeof *to);
        return;
    }
    PLAIT_UNROLL
    for (int64_t lane = 0; lane < PLAIT_STRIP / 2 && lane < lanes; lane++)
        to[lane] = from[lane];
}

/* Copies one task's rows of a piece into its strip, with the edge padding for rows outside the
 * input. Rows from `input_stop` on are not needed, and keep the zeros that the caller wrote. */
static void gather_piece(const plait_overlap_batch *batch, piece of, int64_t first_row) {
    int64_t origin = batch->input_origin + of.block * batch->hop;
    int64_t stop = plait_min(first_row + PLAIT_OVERLAP_TASK_ROWS, batch->input_stop - origin);
    if (origin + first_row >= 0 && origin + stop <= batch->source.frames) {
        for (int64_t row = first_row, pitch = batch->source.pitch; row < stop; row++)
            copy_lanes(of.strip + row * PLAIT_STRIP, of.signal + (origin + row) * pitch, of.lanes);
        return;
    }
    for (int64_t row = first_row; row < stop; row++) {
        float values[PLAIT_STRIP];
        for (int64_t lane = 0; lane < PLAIT_STRIP; lane += PLAIT_LANES)
            vstore(values + lane, plait_padded_load(batch->source, of.signal + lane, origin + row));
        copy_lanes(of.strip + row * PLAIT_STRIP, values, of.lanes);
    }
}

/* A task of either routine takes the same rows of every piece. */
void PLAIT_VECTOR_NAME(plait_overlap_gather)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_overlap_batch *batch = job->params;
    int64_t row = index * PLAIT_OVERLAP_TASK_ROWS;
    for (int64_t i = 0; i < batch->pieces; i++) {
        piece each = find_piece(job, i);
        if (i % batch->strip_pieces == 0)
            memset(each.strip + row * PLAIT_STRIP, 0,
                   sizeof(float) * PLAIT_OVERLAP_TASK_ROWS * PLAIT_STRIP);
        gather_piece(batch, each, row);
    }
}

/* Copies one task's rows of each piece's results to its block's slot in the ring buffer. The first
 * taps - 1 rows of a circular convolution have wrapped around, and are skipped. */
void PLAIT_VECTOR_NAME(plait_overlap_scatter)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_overlap_batch *batch = job->params;
    int64_t first_row = index * PLAIT_OVERLAP_TASK_ROWS;
    for (int64_t i = 0; i < batch->pieces; i++) {
        piece each = find_piece(job, i);
        int64_t origin = (batch->first_slot + each.block) % batch->slots * batch->hop;
        int64_t stop = plait_min(first_row + PLAIT_OVERLAP_TASK_ROWS, batch->hop);
        for (int64_t row = first_row; row < stop; row++) {
            float *to = each.signal + (origin + row) * batch->source.pitch;
            if (batch->source.pitch > each.lanes)
                memset(to, 0, PLAIT_STRIP * sizeof *to);
            copy_lanes(to, each.strip + (batch->taps - 1 + row) * PLAIT_STRIP, each.lanes);
        }
    }
}
