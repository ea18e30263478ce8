#include "dsp/iir/project_vector.h"

#include "base/integer.h"
#include "dsp/frames_vector.h"
#include "dsp/iir/tables.h"
#include "dsp/routine.h"

#include <assert.h>

/* As many outputs at once as leave a few registers free. */
enum {
    VECTORS = PLAIT_STRIP_VECTORS > 2 ? 2 : PLAIT_STRIP_VECTORS,
    COLUMNS = VECTORS * PLAIT_LANES,
    MOST_OUTPUTS = (PLAIT_REGISTERS - 8) / VECTORS / PLAIT_TABLE_TILE * PLAIT_TABLE_TILE,
    MANY_OUTPUTS = MOST_OUTPUTS > 12 ? 12 : MOST_OUTPUTS,
};

/* So many rows of a strip, and their weights, stay in the nearest cache for all the outputs. Only
 * samples come in greater depth, and they have a reach of one block, so the order of a sum holds.
 */
enum {
    BATCH = 64
};

static_assert((int)PLAIT_MAX_STATES <= BATCH, "the states of a block are one batch");

typedef struct tile {
    int64_t block, column, output;
    int64_t row; /* at which the batch starts */
} tile;

PLAIT_INLINE void accumulate(const plait_routine_job *job, tile at, int outputs,
                             vfloat sums[][VECTORS]) {
    const plait_project_shape *shape = job->shape;
    int64_t pitch = shape->pitch, table_pitch = plait_round_up(shape->outputs, PLAIT_TABLE_TILE);
    const float *anchor = (const float *)job->data[PLAIT_PROJECT_ANCHOR] + at.column;
    vfloat offsets[VECTORS];
    for (int64_t j = 0; j < VECTORS; j++)
        offsets[j] = shape->anchored ? vload(anchor + j * PLAIT_LANES) : vsplat(0);

    int64_t stop = plait_min(at.block + shape->reach, shape->high);
    for (int64_t from = plait_max(at.block, shape->low); from < stop; from++) {
        const float *row = (const float *)job->data[PLAIT_PROJECT_SOURCE] +
                           (plait_block_ring_row(shape->source, from) + at.row) * pitch + at.column;
        const float *weights = (const float *)job->data[PLAIT_PROJECT_WEIGHTS] +
                               ((from - at.block) * shape->depth + at.row) * table_pitch +
                               at.output;
        for (int64_t left = plait_min(shape->depth - at.row, BATCH); left > 0;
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
    const plait_project_shape *shape = job->shape;
    int64_t pitch = shape->pitch, wanted = shape->outputs - at.output;
    float *target = (float *)job->data[PLAIT_PROJECT_TARGET] +
                    (plait_block_ring_row(shape->target, at.block) + at.output) * pitch + at.column;
    vfloat sums[MANY_OUTPUTS][VECTORS];
    PLAIT_UNROLL
    for (int64_t i = 0; i < outputs; i++)
        for (int64_t j = 0; j < VECTORS; j++)
            sums[i][j] = (shape->accumulate || at.row > 0) && i < wanted
                             ? vload(target + i * pitch + j * PLAIT_LANES)
                             : vsplat(PLAIT_IIR_BIAS);
    accumulate(job, at, outputs, sums);
    PLAIT_UNROLL
    for (int64_t i = 0; i < outputs; i++)
        for (int64_t j = 0; j < VECTORS && i < wanted; j++)
            vstore(target + i * pitch + j * PLAIT_LANES, sums[i][j]);
}

static void project_batch(const plait_routine_job *job, tile at) {
    const plait_project_shape *shape = job->shape;
    int64_t outputs = plait_round_up(shape->outputs, PLAIT_TABLE_TILE);
    int64_t stop = plait_min(at.column + PLAIT_IIR_PANEL, shape->width);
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
    const plait_project_shape *shape = job->shape;
    int64_t panels = plait_divide_up(shape->width, PLAIT_IIR_PANEL);
    tile at = {.block = index / panels, .column = index % panels * PLAIT_IIR_PANEL};
    for (; at.row < shape->depth; at.row += BATCH)
        project_batch(job, at);
}
