#include "dsp/sparse/sparse.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/sparse/sparse.plk.h"
#include "dsp/sparse/sparse_vector.h"

#include <string.h>

enum {
    KERNEL_BLOCK = 4,
    ITEM_FRAMES = 8
};

plait_status plait_sparse_set_rings(plait_sparse *self, plait_ring ring) {
    self->base.out_of_place = true;
    PLAIT_TRY(plait_geometry_rings(&self->base.output, ring, &self->terms));
    self->weights = plait_allocate((size_t)self->terms.starts[self->terms.count], sizeof(float));
    return self->weights ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

/* The tables of sparse_vector.h, on the host. */
typedef struct packing {
    int height, band; /* of a block */
    int bands;
    int *ranks; /* for each place of a block in one band: 0 if it is empty, or else its number */
    int32_t *sources;
    float *blocks;
} packing;

typedef struct sum {
    int count;
    const int *columns;
    const float *weights;
} sum;

/* The sum borrows `*column`. */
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
static int rank_blocks(const plait_sparse *self, const packing *packed, int band) {
    int places = self->base.input.columns.width / packed->height, count = 0;
    memset(packed->ranks, 0, (size_t)places * sizeof *packed->ranks);
    for (int column = band * packed->band; column < (band + 1) * packed->band; column++) {
        sum terms = sum_of(self, &column);
        for (int i = 0; i < terms.count; i++)
            packed->ranks[source_of(self, terms, i) / packed->height] |= terms.weights[i] != 0;
    }
    for (int place = 0; place < places; place++)
        if (packed->ranks[place])
            packed->ranks[place] = ++count;
    return count;
}

static void pack_band(const plait_sparse *self, const packing *packed, int band) {
    packed->sources[band] = rank_blocks(self, packed, band);
    for (int column = band * packed->band; column < (band + 1) * packed->band; column++) {
        sum terms = sum_of(self, &column);
        for (int i = 0; i < terms.count; i++) {
            int source = source_of(self, terms, i);
            int64_t rank = packed->ranks[source / packed->height];
            if (rank == 0)
                continue;
            int within = source % packed->height;
            int64_t row = (rank - 1) * packed->height + within;
            packed->sources[rank * packed->bands + band] = source - within;
            packed->blocks[row * self->base.input.columns.pitch + column] = terms.weights[i];
        }
    }
}

static plait_status pack_and_upload(plait_sparse *self, plait_stream *stream, packing *packed) {
    plait_columns columns = self->base.input.columns;
    packed->bands = columns.width / packed->band;
    packed->ranks = plait_allocate((size_t)columns.width, sizeof *packed->ranks);
    if (!packed->ranks)
        return PLAIT_ERROR_MEMORY;
    int64_t most = 1;
    for (int band = 0; band < packed->bands; band++)
        most = plait_max(most, rank_blocks(self, packed, band));

    int64_t sources = (most + 1) * packed->bands, weights = most * packed->height * columns.pitch;
    packed->sources = plait_allocate((size_t)sources, sizeof *packed->sources);
    packed->blocks = plait_allocate((size_t)weights, sizeof *packed->blocks);
    if (!packed->sources || !packed->blocks)
        return PLAIT_ERROR_MEMORY;
    for (int band = 0; band < packed->bands; band++)
        pack_band(self, packed, band);
    PLAIT_TRY(plait_upload(stream, PLAIT_INT32, packed->sources, sources, &self->sources));
    return plait_upload(stream, PLAIT_FLOAT32, packed->blocks, weights, &self->blocks);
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
    packing packed = self->routine.kernel ? (packing){.height = KERNEL_BLOCK, .band = KERNEL_BLOCK}
                                          : (packing){.height = 1, .band = PLAIT_STRIP};
    plait_status status = pack_and_upload(self, stream, &packed);
    plait_free(packed.ranks);
    plait_free(packed.sources);
    plait_free(packed.blocks);
    return status;
}

/* At worst, no two terms of a band share a block. The sources take less than a quarter as much. */
plait_demand plait_sparse_demand(const plait_operator *base, plait_demand demand) {
    int64_t longest = plait_max(((const plait_sparse *)base)->terms.longest, 1);
    int64_t rows = plait_min(PLAIT_STRIP * longest, base->input.columns.width);
    demand.bytes += (rows + rows / 4) * base->input.columns.pitch * (int64_t)sizeof(float);
    return plait_operator_demand(base, demand);
}

plait_status plait_sparse_run(plait_operator *base, plait_stream *stream, const plait_step *step,
                              plait_frames *frames) {
    plait_sparse *self = (plait_sparse *)base;
    plait_frames input = plait_operator_turn(base, step, frames);
    int64_t count = plait_frames_count(input);
    plait_sparse_shape shape = {(int32_t)count, input.columns.width, input.columns.pitch};
    plait_routine_call call = {
        .spans = {plait_frames_span(input), plait_frames_span(*frames),
                  plait_buffer_span(self->sources), plait_buffer_span(self->blocks)},
        .shape = &shape,
        .shape_size = sizeof shape,
        .items = plait_divide_up(count, ITEM_FRAMES) * (shape.width / KERNEL_BLOCK),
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
