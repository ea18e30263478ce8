#include "dsp/sparse/sparse.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/sparse/sparse.plk.h"

#include <string.h>

enum {
    KERNEL_BLOCK = 4,
    ITEM_FRAMES = 8
};

plait_status plait_sparse_set_annuli(plait_sparse *self, plait_annulus annulus) {
    self->base.out_of_place = true;
    PLAIT_TRY(plait_geometry_annuli(&self->base.output, annulus, &self->terms));
    self->weights = plait_allocate((size_t)self->terms.starts[self->terms.count], sizeof(float));
    return self->weights ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

/* The block-sparse tables that sparse.h describes, while the host builds them. */
typedef struct block_tables {
    int height, band; /* a block's input columns and output columns */
    int bands;
    int *ranks; /* for each possible block of one band: its number from 1, or 0 if empty */
    int32_t *sources;
    float *blocks;
} block_tables;

typedef struct sum {
    int count;
    const int *columns;
    const float *weights;
} sum;

/* The terms of an output column. One that is not spatial copies itself, or has none if it is
 * cleared or spare. The result may point to `*column`. */
static sum sum_of(const plait_sparse *self, const int *column) {
    static const float one = 1;
    if (*column >= self->terms.count)
        return (sum){*column >= self->terms.count + self->cleared &&
                         *column < self->base.input.columns.analogue,
                     column, &one};
    return (sum){plait_group_size(&self->terms, *column),
                 plait_group_columns(&self->terms, *column), plait_sparse_weights(self, *column)};
}

/* The input's column that holds a term. */
static int source_of(const plait_sparse *self, sum terms, int index) {
    return self->base.input.places[self->base.output.channels[terms.columns[index]]];
}

/* Numbers a band's blocks from 1, and returns how many it has. */
static int rank_blocks(const plait_sparse *self, const block_tables *tables, int band) {
    int places = self->base.input.columns.width / tables->height, count = 0;
    memset(tables->ranks, 0, (size_t)places * sizeof *tables->ranks);
    for (int column = band * tables->band; column < (band + 1) * tables->band; column++) {
        sum terms = sum_of(self, &column);
        for (int i = 0; i < terms.count; i++)
            tables->ranks[source_of(self, terms, i) / tables->height] |= terms.weights[i] != 0;
    }
    for (int place = 0; place < places; place++)
        if (tables->ranks[place])
            tables->ranks[place] = ++count;
    return count;
}

/* Writes one band's part of the tables (see sparse.h): its number of blocks, each block's first
 * input column, and the weights. Terms in blocks that are all zero are left out. */
static void fill_band(const plait_sparse *self, const block_tables *tables, int band) {
    tables->sources[band] = rank_blocks(self, tables, band);
    for (int column = band * tables->band; column < (band + 1) * tables->band; column++) {
        sum terms = sum_of(self, &column);
        for (int i = 0; i < terms.count; i++) {
            int source = source_of(self, terms, i);
            int64_t rank = tables->ranks[source / tables->height];
            if (rank == 0)
                continue;
            int within = source % tables->height;
            int64_t row = (rank - 1) * tables->height + within;
            tables->sources[rank * tables->bands + band] = source - within;
            tables->blocks[row * self->base.input.columns.pitch + column] = terms.weights[i];
        }
    }
}

/* Builds the block-sparse tables in two passes, the first of which finds the most blocks in any
 * band, and uploads them. The caller frees the arrays in `tables`, also after a failure. */
static plait_status build_and_upload(plait_sparse *self, plait_stream *stream,
                                     block_tables *tables) {
    plait_columns columns = self->base.input.columns;
    tables->bands = columns.width / tables->band;
    tables->ranks = plait_allocate((size_t)columns.width, sizeof *tables->ranks);
    if (!tables->ranks)
        return PLAIT_ERROR_MEMORY;
    int64_t most = 1;
    for (int band = 0; band < tables->bands; band++)
        most = plait_max(most, rank_blocks(self, tables, band));

    int64_t sources = (most + 1) * tables->bands, weights = most * tables->height * columns.pitch;
    tables->sources = plait_allocate((size_t)sources, sizeof *tables->sources);
    tables->blocks = plait_allocate((size_t)weights, sizeof *tables->blocks);
    if (!tables->sources || !tables->blocks)
        return PLAIT_ERROR_MEMORY;
    for (int band = 0; band < tables->bands; band++)
        fill_band(self, tables, band);
    PLAIT_TRY(plait_upload(stream, PLAIT_INT32, tables->sources, sources, &self->sources));
    return plait_upload(stream, PLAIT_FLOAT32, tables->blocks, weights, &self->blocks);
}

static void unload(plait_sparse *self) {
    plait_buffer_release(self->sources);
    plait_buffer_release(self->blocks);
    self->sources = self->blocks = NULL;
}

plait_status plait_sparse_load(plait_sparse *self, plait_stream *stream) {
    plait_device *device = plait_stream_device(stream);
    plait_routine_source source = {
        .task = PLAIT_VECTOR_PICK(plait_multiply_sparse, plait_routine_isa(device)),
        .text = sparse_source,
        .file_name = "sparse.plk",
        .kernel_name = "multiply_sparse",
        .constants = &(plait_constant){"FRAMES", ITEM_FRAMES},
        .constant_count = 1,
    };
    unload(self);
    PLAIT_TRY(plait_routine_make(&self->routine, device, &source));
    block_tables tables = self->routine.kernel
                              ? (block_tables){.height = KERNEL_BLOCK, .band = KERNEL_BLOCK}
                              : (block_tables){.height = 1, .band = PLAIT_STRIP};
    plait_status status = build_and_upload(self, stream, &tables);
    plait_free(tables.ranks);
    plait_free(tables.sources);
    plait_free(tables.blocks);
    return status;
}

/* Allows for the worst case, in which no two terms of a band share a block. `sources` takes less
 * than a quarter as much as the blocks. */
plait_demand plait_sparse_demand(const plait_operator *base, plait_demand demand) {
    int64_t longest = plait_max(((const plait_sparse *)base)->terms.longest, 1);
    int64_t rows = plait_min(PLAIT_STRIP * longest, base->input.columns.width);
    demand.bytes += (rows + rows / 4) * base->input.columns.pitch * (int64_t)sizeof(float);
    return plait_operator_demand(base, demand);
}

plait_status plait_sparse_run(plait_operator *base, plait_stream *stream, const plait_step *step,
                              plait_frames *frames) {
    plait_sparse *self = (plait_sparse *)base;
    plait_frames input = plait_operator_swap_buffers(base, step, frames);
    int64_t count = plait_frames_count(input);
    plait_sparse_params params = {(int32_t)count, input.columns.width, input.columns.pitch};
    plait_routine_call call = {
        .spans = {plait_frames_span(input), plait_frames_span(*frames),
                  plait_buffer_span(self->sources), plait_buffer_span(self->blocks)},
        .params = &params,
        .params_size = sizeof params,
        .items = plait_divide_up(count, ITEM_FRAMES) * (params.width / KERNEL_BLOCK),
        .tasks = plait_divide_up(count, PLAIT_SPARSE_TASK_FRAMES),
    };
    return plait_routine_launch(&self->routine, stream, &call);
}

void plait_sparse_release(plait_operator *base) {
    plait_sparse *self = (plait_sparse *)base;
    unload(self);
    plait_groups_release(&self->terms);
    plait_free(self->weights);
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    (void)demand;
    return plait_sparse_load((plait_sparse *)base, stream);
}

const plait_operator_type plait_sparse_type = {.demand = plait_sparse_demand,
                                               .prepare = prepare,
                                               .run = plait_sparse_run,
                                               .release = plait_sparse_release};
