/* The projection on the CPU, first for the wide layout. routines.h states the arithmetic. */
#include "dsp/iir/routines.h"

#include "base/integer.h"
#include "base/vector.h"
#include "dsp/frames_vector.h"
#include "dsp/iir/tables.h"
#include "dsp/narrow/narrow.h"
#include "dsp/routine.h"

#include <assert.h>

/* A tile has as many outputs as fit in registers, with a few to spare. */
enum {
    VECTORS = PLAIT_STRIP_VECTORS > 2 ? 2 : PLAIT_STRIP_VECTORS,
    COLUMNS = VECTORS * PLAIT_LANES,
    MOST_OUTPUTS = (PLAIT_REGISTERS - 8) / VECTORS / PLAIT_TABLE_TILE * PLAIT_TABLE_TILE,
    MANY_OUTPUTS = MOST_OUTPUTS > 12 ? 12 : MOST_OUTPUTS,
};

/* Rows are taken in batches that stay in the L1 cache, with their weights, for all the outputs.
 * Only samples have more rows to a block than this, and they have a reach of one block, so batching
 * never reorders a sum. */
enum {
    BATCH = 64
};

static_assert((int)PLAIT_MAX_STATES <= BATCH, "the states of a block are one batch");

typedef struct tile {
    int64_t block, column, output;
    int64_t row; /* the batch's first row */
} tile;

PLAIT_INLINE void accumulate(const plait_routine_job *job, tile at, int outputs,
                             vfloat sums[][VECTORS]) {
    const plait_project_params *params = job->params;
    int64_t pitch = params->pitch, table_pitch = plait_round_up(params->outputs, PLAIT_TABLE_TILE);
    const float *dc_offset = (const float *)job->data[PLAIT_PROJECT_DC_OFFSET] + at.column;
    vfloat offsets[VECTORS];
    for (int64_t j = 0; j < VECTORS; j++)
        offsets[j] = params->subtracts_dc ? vload(dc_offset + j * PLAIT_LANES) : vsplat(0);

    int64_t stop = plait_min(at.block + params->reach, params->high);
    for (int64_t from = plait_max(at.block, params->low); from < stop; from++) {
        const float *row = (const float *)job->data[PLAIT_PROJECT_SOURCE] +
                           (plait_block_ring_row(params->source, from) + at.row) * pitch +
                           at.column;
        const float *weights = (const float *)job->data[PLAIT_PROJECT_WEIGHTS] +
                               ((from - at.block) * params->depth + at.row) * table_pitch +
                               at.output;
        for (int64_t left = plait_min(params->depth - at.row, BATCH); left > 0;
             left--, row += pitch, weights += table_pitch) {
            __builtin_prefetch(row + PLAIT_STRIP);
            PLAIT_UNROLL
            for (int64_t j = 0; j < VECTORS; j++) {
                vfloat value = vload(row + j * PLAIT_LANES) - offsets[j];
                PLAIT_UNROLL
                for (int i = 0; i < outputs; i++)
                    sums[i][j] = vfma(vsplat(weights[i]), value, sums[i][j]);
            }
        }
    }
}

PLAIT_INLINE void project_tile(const plait_routine_job *job, tile at, int outputs) {
    const plait_project_params *params = job->params;
    int64_t pitch = params->pitch, wanted = params->outputs - at.output;
    float *target = (float *)job->data[PLAIT_PROJECT_TARGET] +
                    (plait_block_ring_row(params->target, at.block) + at.output) * pitch +
                    at.column;
    vfloat sums[MANY_OUTPUTS][VECTORS];
    PLAIT_UNROLL
    for (int64_t i = 0; i < outputs; i++)
        for (int64_t j = 0; j < VECTORS; j++)
            sums[i][j] = (params->accumulate || at.row > 0) && i < wanted
                             ? vload(target + i * pitch + j * PLAIT_LANES)
                             : vsplat(PLAIT_IIR_BIAS);
    accumulate(job, at, outputs, sums);
    PLAIT_UNROLL
    for (int64_t i = 0; i < outputs; i++)
        for (int64_t j = 0; j < VECTORS && i < wanted; j++)
            vstore(target + i * pitch + j * PLAIT_LANES, sums[i][j]);
}

static void project_batch(const plait_routine_job *job, tile at) {
    const plait_project_params *params = job->params;
    int64_t outputs = plait_round_up(params->outputs, PLAIT_TABLE_TILE);
    int64_t stop = plait_min(at.column + PLAIT_IIR_PANEL, params->width);
    for (; at.column < stop; at.column += COLUMNS) {
        for (at.output = 0; at.output + MANY_OUTPUTS <= outputs; at.output += MANY_OUTPUTS)
            project_tile(job, at, MANY_OUTPUTS);
        if (MANY_OUTPUTS > 8 && outputs - at.output == 8)
            project_tile(job, at, 8);
        else if (at.output < outputs)
            project_tile(job, at, PLAIT_TABLE_TILE);
    }
}

void PLAIT_VECTOR_NAME(plait_project_panel)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_project_params *params = job->params;
    int64_t panels = plait_divide_up(params->width, PLAIT_IIR_PANEL);
    tile at = {.block = index / panels, .column = index % panels * PLAIT_IIR_PANEL};
    for (; at.row < params->depth; at.row += BATCH)
        project_batch(job, at);
}

/* The projection for the narrow layout. */

enum {
    PIECES = PLAIT_PROJECT_PIECES,
    PIECE_VECTORS = 3, /* vectors of outputs that stay in registers */
    PIECE_OUTPUTS = PIECE_VECTORS * PLAIT_LANES
};

typedef struct piece {
    int64_t block, slot; /* the target block, and the ring slot of its first source block */
    const float *source; /* its column of the ring */
    float *target;
    float dc_offset;
} piece;

typedef float piece_sums[PIECES][PIECE_OUTPUTS];

static piece find_piece(const plait_routine_job *job, int32_t number) {
    const plait_project_params *params = job->params;
    int64_t pitch = params->pitch, block = number / params->pitch, column = number % params->pitch;
    return (piece){
        .block = block,
        .slot = (params->source.slot + block) % params->source.capacity,
        .source =
            (const float *)job->data[PLAIT_PROJECT_SOURCE] + params->source.row * pitch + column,
        .target = (float *)job->data[PLAIT_PROJECT_TARGET] +
                  plait_block_ring_row(params->target, block) * pitch + column,
        .dc_offset =
            params->subtracts_dc ? ((const float *)job->data[PLAIT_PROJECT_DC_OFFSET])[column] : 0,
    };
}

/* The rows of the source block `distance` after a piece's own, or zeros if that block is outside
 * `low` to `high`. */
PLAIT_INLINE const float *find_rows(const plait_project_params *params, const piece *of,
                                    int64_t distance) {
    static const float zeros[PLAIT_MAX_STATES * PLAIT_MOST_NARROW_COLUMNS];
    if (of->block + distance < params->low || of->block + distance >= params->high)
        return zeros;
    int64_t slot = of->slot + distance;
    while (slot >= params->source.capacity)
        slot -= params->source.capacity;
    return of->source + slot * params->source.rows * params->pitch;
}

PLAIT_INLINE void accumulate_pieces(const plait_project_params *params, const piece *pieces,
                                    const float *weights, int vectors, piece_sums kept) {
    const int64_t pitch = params->pitch, values = params->depth * pitch;
    const int64_t table_pitch = plait_round_up(params->outputs, PLAIT_TABLE_TILE);
    vfloat sums[PIECES][PIECE_VECTORS], dc_offsets[PIECES];
    PLAIT_UNROLL
    for (int64_t i = 0; i < PIECES * (int64_t)vectors; i++) {
        dc_offsets[i / vectors] = vsplat(pieces[i / vectors].dc_offset);
        sums[i / vectors][i % vectors] = vload(kept[i / vectors] + i % vectors * PLAIT_LANES);
    }
    int64_t distance = plait_max(params->low - pieces[PIECES - 1].block, 0);
    int64_t stop = plait_min(params->reach, params->high - pieces[0].block);
    for (weights += distance * params->depth * table_pitch; distance < stop; distance++) {
        const float *rows[PIECES];
        PLAIT_UNROLL
        for (int i = 0; i < PIECES; i++)
            rows[i] = find_rows(params, &pieces[i], distance);
        for (int64_t at = 0; at < values; at += pitch, weights += table_pitch) {
            PLAIT_UNROLL
            for (int i = 0; i < PIECES; i++) {
                vfloat value = vsplat(rows[i][at]) - dc_offsets[i];
                PLAIT_UNROLL
                for (int64_t j = 0; j < vectors; j++)
                    sums[i][j] = vfma(vload(weights + j * PLAIT_LANES), value, sums[i][j]);
            }
        }
    }
    PLAIT_UNROLL
    for (int64_t i = 0; i < PIECES * (int64_t)vectors; i++)
        vstore(kept[i / vectors] + i % vectors * PLAIT_LANES, sums[i / vectors][i % vectors]);
}

/* Projects up to PIECE_OUTPUTS outputs of each piece, from `first` on. A piece's outputs are
 * strided in the target, so they are summed in a contiguous copy. Each branch passes a constant
 * vector count, so that the sums stay in registers. */
static void project_outputs(const plait_routine_job *job, const piece *pieces, int64_t first) {
    const plait_project_params *params = job->params;
    const float *weights = (const float *)job->data[PLAIT_PROJECT_WEIGHTS] + first;
    int64_t pitch = params->pitch, count = plait_min(params->outputs - first, PIECE_OUTPUTS);
    piece_sums sums;
    for (int i = 0; i < PIECES; i++) {
        for (int64_t k = 0; k < PIECE_OUTPUTS; k++)
            sums[i][k] = PLAIT_IIR_BIAS;
        for (int64_t k = 0; k < count && params->accumulate; k++)
            sums[i][k] = pieces[i].target[(first + k) * pitch];
    }
    if (count <= PLAIT_LANES)
        accumulate_pieces(params, pieces, weights, 1, sums);
    else if (count <= PIECE_OUTPUTS - PLAIT_LANES)
        accumulate_pieces(params, pieces, weights, 2, sums);
    else
        accumulate_pieces(params, pieces, weights, PIECE_VECTORS, sums);
    for (int i = 0; i < PIECES; i++)
        for (int64_t k = 0; k < count; k++)
            pieces[i].target[(first + k) * pitch] = sums[i][k];
}

/* The last task repeats its last piece, if it has too few. */
void PLAIT_VECTOR_NAME(plait_project_pieces)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_project_params *params = job->params;
    int64_t last = (int64_t)params->blocks * params->pitch - 1;
    piece pieces[PIECES];
    for (int i = 0; i < PIECES; i++)
        pieces[i] = find_piece(job, (int32_t)plait_min(index * PIECES + i, last));
    for (int64_t first = 0; first < params->outputs; first += PIECE_OUTPUTS)
        project_outputs(job, pieces, first);
}
