#include "dsp/iir/narrow_vector.h"

#include "base/integer.h"
#include "base/vector.h"
#include "dsp/iir/tables.h"
#include "dsp/narrow/packing.h"
#include "dsp/routine.h"

enum {
    PIECES = PLAIT_PROJECT_PIECES,
    MOST_VECTORS = 3, /* of outputs, that stay in registers */
    MOST_OUTPUTS = MOST_VECTORS * PLAIT_LANES
};

typedef struct piece {
    int64_t block, slot; /* of the target, and of its first source in the ring */
    const float *source; /* its column of the ring */
    float *target;
    float anchor;
} piece;

typedef float piece_sums[PIECES][MOST_OUTPUTS];

static piece find_piece(const plait_routine_job *job, int32_t number) {
    const plait_project_shape *shape = job->shape;
    int64_t pitch = shape->pitch, block = number / shape->pitch, column = number % shape->pitch;
    return (piece){
        .block = block,
        .slot = (shape->source.slot + block) % shape->source.capacity,
        .source =
            (const float *)job->data[PLAIT_PROJECT_SOURCE] + shape->source.row * pitch + column,
        .target = (float *)job->data[PLAIT_PROJECT_TARGET] +
                  plait_block_ring_row(shape->target, block) * pitch + column,
        .anchor = shape->anchored ? ((const float *)job->data[PLAIT_PROJECT_ANCHOR])[column] : 0,
    };
}

/* The rows of a piece's source block. Where that is left out, zeros leave the sums as they are. */
PLAIT_INLINE const float *find_rows(const plait_project_shape *shape, const piece *of,
                                    int64_t distance) {
    static const float zeros[PLAIT_MAX_STATES * PLAIT_MOST_PACKED];
    if (of->block + distance < shape->low || of->block + distance >= shape->high)
        return zeros;
    int64_t slot = of->slot + distance;
    while (slot >= shape->source.capacity)
        slot -= shape->source.capacity;
    return of->source + slot * shape->source.rows * shape->pitch;
}

PLAIT_INLINE void accumulate(const plait_project_shape *shape, const piece *pieces,
                             const float *weights, int vectors, piece_sums kept) {
    const int64_t pitch = shape->pitch, values = shape->depth * pitch;
    const int64_t table_pitch = plait_round_up(shape->outputs, PLAIT_TABLE_TILE);
    vfloat sums[PIECES][MOST_VECTORS], anchors[PIECES];
    PLAIT_UNROLL
    for (int64_t i = 0; i < PIECES * (int64_t)vectors; i++) {
        anchors[i / vectors] = vsplat(pieces[i / vectors].anchor);
        sums[i / vectors][i % vectors] = vload(kept[i / vectors] + i % vectors * PLAIT_LANES);
    }
    int64_t distance = plait_max(shape->low - pieces[PIECES - 1].block, 0);
    int64_t stop = plait_min(shape->reach, shape->high - pieces[0].block);
    for (weights += distance * shape->depth * table_pitch; distance < stop; distance++) {
        const float *rows[PIECES];
        PLAIT_UNROLL
        for (int i = 0; i < PIECES; i++)
            rows[i] = find_rows(shape, &pieces[i], distance);
        for (int64_t at = 0; at < values; at += pitch, weights += table_pitch) {
            PLAIT_UNROLL
            for (int i = 0; i < PIECES; i++) {
                vfloat value = vsplat(rows[i][at]) - anchors[i];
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

static void project_outputs(const plait_routine_job *job, const piece *pieces, int64_t first) {
    const plait_project_shape *shape = job->shape;
    const float *weights = (const float *)job->data[PLAIT_PROJECT_WEIGHTS] + first;
    int64_t pitch = shape->pitch, count = plait_min(shape->outputs - first, MOST_OUTPUTS);
    piece_sums sums;
    for (int i = 0; i < PIECES; i++) {
        for (int64_t k = 0; k < MOST_OUTPUTS; k++)
            sums[i][k] = PLAIT_IIR_BIAS;
        for (int64_t k = 0; k < count && shape->accumulate; k++)
            sums[i][k] = pieces[i].target[(first + k) * pitch];
    }
    if (count <= PLAIT_LANES)
        accumulate(shape, pieces, weights, 1, sums);
    else if (count <= MOST_OUTPUTS - PLAIT_LANES)
        accumulate(shape, pieces, weights, 2, sums);
    else
        accumulate(shape, pieces, weights, MOST_VECTORS, sums);
    for (int i = 0; i < PIECES; i++)
        for (int64_t k = 0; k < count; k++)
            pieces[i].target[(first + k) * pitch] = sums[i][k];
}

/* The last task repeats its last piece, if it has too few. */
void PLAIT_VECTOR_NAME(plait_project_pieces)(void *context, int64_t index) {
    const plait_routine_job *job = context;
    const plait_project_shape *shape = job->shape;
    int64_t last = (int64_t)shape->blocks * shape->pitch - 1;
    piece pieces[PIECES];
    for (int i = 0; i < PIECES; i++)
        pieces[i] = find_piece(job, (int32_t)plait_min(index * PIECES + i, last));
    for (int64_t first = 0; first < shape->outputs; first += MOST_OUTPUTS)
        project_outputs(job, pieces, first);
}
