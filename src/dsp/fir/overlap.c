#include "dsp/fir/overlap.h"

#include "base/error.h"
#include "base/memory.h"
#include "dsp/fft/dft.h"
#include "dsp/fir/fir.plk.h"
#include "dsp/routine.h"

enum {
    SHORTEST = 2 * PLAIT_OVERLAP_TASK_ROWS,
    CACHED_LENGTH = 1 << 13, /* up to this length, a transform costs little more for each frame */
    /* rows of strips that are transformed together, unless one strip has more */
    BATCH_ROWS = 1 << 18,
    LARGEST_GRAIN = 1 << 18
};

/* Passes seldom end where blocks do, so the latest blocks' results are kept in a ring buffer. A
 * step's `new_blocks` are those that it computes and adds. */
typedef struct overlap_save {
    plait_fir_operator fir;
    int64_t length, hop; /* a block's transform length, and the results that it gives */
    int64_t strip_pieces;
    int64_t batch_strips, ring_blocks;
    plait_range kept; /* the blocks in the ring buffer once the committed steps have run */
    plait_dft *dft;
    plait_buffer *response, *strips, *spectra, *ring;
    plait_routine gather, scatter;
} overlap_save;

static plait_dft_size transform_size(const overlap_save *self) {
    return (plait_dft_size){.length = self->length, .real = true};
}

/* The most blocks that one pass can touch, wherever it starts. */
static int64_t most_blocks(const overlap_save *self, plait_demand demand) {
    return plait_min(plait_divide_up(demand.frames, self->hop) + 1,
                     self->fir.base.input.frames / self->hop + 1);
}

static int64_t count_batch_strips(const overlap_save *self, plait_demand demand) {
    int64_t pieces = most_blocks(self, demand) * (self->fir.base.input.columns.width / PLAIT_STRIP);
    return plait_max(
        plait_min(plait_divide_up(pieces, self->strip_pieces), BATCH_ROWS / self->length), 1);
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const overlap_save *self = (const overlap_save *)base;
    int64_t rows = plait_dft_rows(transform_size(self));
    int64_t floats = count_batch_strips(self, demand) * (self->length + rows) * PLAIT_STRIP + rows;
    demand.frames = most_blocks(self, demand) * self->hop;
    floats += demand.frames * base->input.columns.pitch;
    demand.bytes += floats * (int64_t)sizeof(float) + plait_dft_bytes(transform_size(self));
    demand.bytes +=
        4 * self->length * (int64_t)sizeof(double); /* the taps and their response, on the host */
    demand.rewind += 2 * self->hop;
    return plait_operator_demand(base, demand);
}

static plait_status make_routine(plait_routine *routine, plait_device *device, plait_task *task,
                                 const char *name) {
    plait_routine_source source = {
        .task = task, .text = fir_source, .file_name = "fir.plk", .kernel_name = name};
    return plait_routine_make(routine, device, &source);
}

/* Uploads the frequency response. It is computed from the rounded taps, so that a replay, which is
 * given those, has the same bytes. */
static plait_status upload_response(overlap_save *self, plait_stream *stream) {
    double *taps = plait_allocate((size_t)self->fir.length, sizeof *taps);
    if (!taps)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < self->fir.length; i++)
        taps[i] = self->fir.taps[i];
    plait_status status =
        plait_dft_response(stream, taps, self->fir.length, self->length, &self->response);
    plait_free(taps);
    return status;
}

static plait_status prepare(plait_operator *base, plait_stream *stream, plait_demand demand) {
    overlap_save *self = (overlap_save *)base;
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    self->batch_strips = count_batch_strips(self, demand);
    self->ring_blocks = most_blocks(self, demand);
    int64_t lanes = self->batch_strips * PLAIT_STRIP;
    PLAIT_TRY(make_routine(&self->gather, device, PLAIT_VECTOR_PICK(plait_overlap_gather, isa),
                           "gather"));
    PLAIT_TRY(make_routine(&self->scatter, device, PLAIT_VECTOR_PICK(plait_overlap_scatter, isa),
                           "scatter"));
    PLAIT_TRY(plait_dft_create(stream, transform_size(self), &self->dft));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, self->length * lanes,
                                  &self->strips));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                  plait_dft_rows(transform_size(self)) * lanes, &self->spectra));
    PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32,
                                  self->ring_blocks * self->hop * base->input.columns.pitch,
                                  &self->ring));
    return upload_response(self, stream);
}

static plait_status begin(plait_operator *base, plait_stream *stream) {
    (void)stream;
    ((overlap_save *)base)->kept = (plait_range){0, 0};
    return PLAIT_OK;
}

/* Plans to compute the wanted blocks that the ring buffer lacks. The input always covers the wanted
 * frames, even if none is computed, since their digital channels come with it. */
static plait_step plan(const plait_operator *base, plait_range wanted) {
    const overlap_save *self = (const overlap_save *)base;
    plait_range blocks = {wanted.start / self->hop, plait_divide_up(wanted.stop, self->hop)};
    if (blocks.start >= self->kept.start)
        blocks.start = plait_max(blocks.start, self->kept.stop);
    if (blocks.start >= blocks.stop)
        return (plait_step){.input = wanted, .output = wanted};
    plait_range frames = {blocks.start * self->hop, blocks.stop * self->hop};
    plait_range input = plait_operator_plan(base, frames).input;
    input.start = plait_min(input.start, wanted.start);
    return (plait_step){.input = input, .output = wanted, .new_blocks = blocks};
}

static void commit(plait_operator *base, const plait_step *step) {
    overlap_save *self = (overlap_save *)base;
    plait_range added = step->new_blocks;
    if (added.start == added.stop)
        return;
    int64_t start = added.start == self->kept.stop ? self->kept.start : added.start;
    self->kept = (plait_range){plait_max(start, added.stop - self->ring_blocks), added.stop};
}

/* Replaces the first `count` gathered strips with their circular convolutions with the taps. */
static plait_status convolve_strips(const overlap_save *self, plait_stream *stream, int64_t count) {
    plait_blocks strips = {.span = plait_buffer_span(self->strips),
                           .count = count,
                           .stride = self->length,
                           .width = PLAIT_STRIP,
                           .pitch = PLAIT_STRIP};
    plait_blocks spectra = {.span = plait_buffer_span(self->spectra),
                            .count = count,
                            .stride = plait_dft_rows(transform_size(self)),
                            .width = PLAIT_STRIP,
                            .pitch = PLAIT_STRIP};
    plait_dft_input input = {.blocks = strips, .rows = self->length};
    return plait_dft_convolve(self->dft, stream, strips, &input, spectra,
                              plait_buffer_span(self->response));
}

/* Runs overlap-save on one batch of pieces (see overlap.h): gathers them into strips, convolves
 * those by FFT, and scatters the valid results to the ring buffer. */
static plait_status run_batch(const overlap_save *self, plait_stream *stream,
                              const plait_overlap_batch *batch, plait_frames input) {
    int64_t strips = plait_divide_up(batch->pieces, self->strip_pieces);
    plait_routine_call call = {
        .spans = {[PLAIT_OVERLAP_STRIPS] = plait_buffer_span(self->strips),
                  [PLAIT_OVERLAP_SIGNAL] = plait_frames_span(input)},
        .params = batch,
        .params_size = sizeof *batch,
        .items = strips * self->length * PLAIT_STRIP,
        .tasks = self->length / PLAIT_OVERLAP_TASK_ROWS,
    };
    PLAIT_TRY(plait_routine_launch(&self->gather, stream, &call));
    PLAIT_TRY(convolve_strips(self, stream, strips));
    call.spans[PLAIT_OVERLAP_SIGNAL] = plait_buffer_span(self->ring);
    call.items = batch->pieces * self->hop * PLAIT_STRIP;
    call.tasks = plait_divide_up(self->hop, PLAIT_OVERLAP_TASK_ROWS);
    return plait_routine_launch(&self->scatter, stream, &call);
}

/* Computes the results of `blocks` into the ring buffer, in batches of as many pieces as fit the
 * strips' buffer. */
static plait_status add_blocks(const overlap_save *self, plait_stream *stream, plait_range blocks,
                               plait_frames input) {
    int64_t held = plait_frames_count(input);
    plait_overlap_batch batch = {
        .source = {(int32_t)held, input.columns.pitch, (int32_t)self->fir.edges},
        .length = (int32_t)self->length,
        .hop = (int32_t)self->hop,
        .taps = (int32_t)self->fir.length,
        .block_pieces = input.columns.width / PLAIT_STRIP,
        .strip_pieces = (int32_t)self->strip_pieces,
        .input_origin =
            (int32_t)(blocks.start * self->hop - self->fir.base.before - input.range.start),
        .input_stop = (int32_t)(held + self->fir.delay),
        .first_slot = (int32_t)(blocks.start % self->ring_blocks),
        .slots = (int32_t)self->ring_blocks,
    };
    int64_t pieces = (blocks.stop - blocks.start) * batch.block_pieces;
    for (; batch.first_piece < pieces; batch.first_piece += batch.pieces) {
        batch.pieces =
            (int32_t)plait_min(pieces - batch.first_piece, self->batch_strips * self->strip_pieces);
        PLAIT_TRY(run_batch(self, stream, &batch, input));
    }
    return PLAIT_OK;
}

static plait_status copy_from_ring(const overlap_save *self, plait_stream *stream,
                                   plait_frames output) {
    int64_t rows = self->ring_blocks * self->hop;
    for (int64_t start = output.range.start; start < output.range.stop;) {
        int64_t stop = plait_min(plait_round_up(start + 1, rows), output.range.stop);
        plait_span to = plait_frames_span(plait_frames_part(output, (plait_range){start, stop}));
        plait_span from = {self->ring, start % rows * output.columns.pitch, to.count};
        PLAIT_TRY(plait_stream_copy(stream, to, from));
        start = stop;
    }
    return PLAIT_OK;
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    const overlap_save *self = (const overlap_save *)base;
    if (step->new_blocks.start < step->new_blocks.stop)
        PLAIT_TRY(add_blocks(self, stream, step->new_blocks, *frames));
    *frames = plait_frames_part(*frames, step->output);
    return copy_from_ring(self, stream, *frames);
}

static void release(plait_operator *base) {
    overlap_save *self = (overlap_save *)base;
    plait_dft_release(self->dft);
    plait_buffer_release(self->response);
    plait_buffer_release(self->strips);
    plait_buffer_release(self->spectra);
    plait_buffer_release(self->ring);
    plait_free(self->fir.taps);
}

/* Chooses the transform's length, so that at least 3/4 of a short one is results, and 3/7 of a long
 * one. */
static void choose_blocks(overlap_save *self) {
    int64_t overlap = self->fir.length - 1;
    int64_t least = plait_max(plait_min(4 * overlap, CACHED_LENGTH), overlap * 7 / 4);
    self->length = SHORTEST;
    while (self->length < least)
        self->length *= 2;
    self->hop = self->length - overlap;
    self->strip_pieces = 1;
    while (2 * self->strip_pieces * self->fir.base.input.columns.analogue <= PLAIT_STRIP)
        self->strip_pieces *= 2;
    /* A pass should cover enough blocks to fill a strip, so that few lanes are idle. */
    int64_t *grain = &self->fir.base.grain;
    *grain = LARGEST_GRAIN;
    while (*grain > self->hop * self->strip_pieces)
        *grain /= 2;
}

plait_status plait_fir_overlap_create(const plait_fir *fir, const plait_signal *input,
                                      plait_operator **created) {
    static const plait_operator_type type = {.demand = find_demand,
                                             .prepare = prepare,
                                             .begin = begin,
                                             .plan = plan,
                                             .commit = commit,
                                             .run = run,
                                             .release = release};
    overlap_save *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_fir_operator_set_up(&self->fir, fir));
    self->fir.base.takes_narrow = true;
    choose_blocks(self);
    self->fir.base.cost = 200; /* at any length */
    /* Check that the spectrum, up to `length` times the signal, cannot overflow. The output's own
     * bound is unchanged. */
    plait_signal spectrum = self->fir.base.output;
    return plait_signal_grow(&spectrum, (double)self->length);
}
