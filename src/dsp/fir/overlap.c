#include "dsp/fir/overlap.h"

#include "base/error.h"
#include "base/memory.h"
#include "dsp/fft/dft.h"
#include "dsp/fir/fir.plk.h"
#include "dsp/fir/overlap_vector.h"
#include "dsp/routine.h"

enum {
    SHORTEST = 2 * PLAIT_OVERLAP_TASK_ROWS,
    CACHED_LENGTH = 1 << 13, /* up to which a longer transform costs little more for each frame */
    BATCH_ROWS = 1 << 18,    /* of strips that are transformed together, unless one has more */
    LARGEST_GRAIN = 1 << 18
};

/* Passes seldom end where blocks do, so the latest blocks' results are kept in a ring. A step's
 * `study` is the blocks that it adds. */
typedef struct overlapper {
    plait_fir_operator fir;
    int64_t length, hop; /* of a block */
    int64_t packing;
    int64_t batch_strips, ring_blocks;
    plait_range kept; /* blocks, once the committed steps have run */
    plait_dft *dft;
    plait_buffer *response, *strips, *spectra, *ring;
    plait_routine gather, scatter;
} overlapper;

static plait_dft_size transform_size(const overlapper *self) {
    return (plait_dft_size){.length = self->length, .real = true};
}

/* The whole blocks that a pass of any position may touch. */
static int64_t most_blocks(const overlapper *self, plait_demand demand) {
    return plait_min(plait_divide_up(demand.frames, self->hop) + 1,
                     self->fir.base.input.frames / self->hop + 1);
}

static int64_t count_batch_strips(const overlapper *self, plait_demand demand) {
    int64_t pieces = most_blocks(self, demand) * (self->fir.base.input.columns.width / PLAIT_STRIP);
    return plait_max(plait_min(plait_divide_up(pieces, self->packing), BATCH_ROWS / self->length),
                     1);
}

static plait_demand find_demand(const plait_operator *base, plait_demand demand) {
    const overlapper *self = (const overlapper *)base;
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

/* From the rounded taps, so that a stage which is given those gives the same bytes. */
static plait_status upload_response(overlapper *self, plait_stream *stream) {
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
    overlapper *self = (overlapper *)base;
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
    ((overlapper *)base)->kept = (plait_range){0, 0};
    return PLAIT_OK;
}

/* The input always covers the wanted frames, since their digital channels come with it. */
static plait_step plan(const plait_operator *base, plait_range wanted) {
    const overlapper *self = (const overlapper *)base;
    plait_range blocks = {wanted.start / self->hop, plait_divide_up(wanted.stop, self->hop)};
    if (blocks.start >= self->kept.start)
        blocks.start = plait_max(blocks.start, self->kept.stop);
    if (blocks.start >= blocks.stop)
        return (plait_step){.input = wanted, .output = wanted};
    plait_range frames = {blocks.start * self->hop, blocks.stop * self->hop};
    plait_range input = plait_operator_plan(base, frames).input;
    input.start = plait_min(input.start, wanted.start);
    return (plait_step){.input = input, .output = wanted, .study = blocks};
}

static void commit(plait_operator *base, const plait_step *step) {
    overlapper *self = (overlapper *)base;
    plait_range added = step->study;
    if (added.start == added.stop)
        return;
    int64_t start = added.start == self->kept.stop ? self->kept.start : added.start;
    self->kept = (plait_range){plait_max(start, added.stop - self->ring_blocks), added.stop};
}

static plait_status convolve_strips(const overlapper *self, plait_stream *stream, int64_t count) {
    plait_blocks strips = {plait_buffer_span(self->strips), count, self->length, PLAIT_STRIP,
                           PLAIT_STRIP};
    plait_blocks spectra = {plait_buffer_span(self->spectra), count,
                            plait_dft_rows(transform_size(self)), PLAIT_STRIP, PLAIT_STRIP};
    plait_dft_input input = {.blocks = strips, .rows = self->length};
    return plait_dft_convolve(self->dft, stream, strips, &input, spectra,
                              plait_buffer_span(self->response));
}

static plait_status run_batch(const overlapper *self, plait_stream *stream,
                              const plait_overlap_batch *batch, plait_frames input) {
    int64_t strips = plait_divide_up(batch->pieces, self->packing);
    plait_routine_call call = {
        .spans = {[PLAIT_OVERLAP_STRIPS] = plait_buffer_span(self->strips),
                  [PLAIT_OVERLAP_SIGNAL] = plait_frames_span(input)},
        .shape = batch,
        .shape_size = sizeof *batch,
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

static plait_status add_blocks(const overlapper *self, plait_stream *stream, plait_range blocks,
                               plait_frames input) {
    int64_t held = plait_frames_count(input);
    plait_overlap_batch batch = {
        .source = {(int32_t)held, input.columns.pitch, (int32_t)self->fir.edges},
        .length = (int32_t)self->length,
        .hop = (int32_t)self->hop,
        .taps = (int32_t)self->fir.length,
        .block_pieces = input.columns.width / PLAIT_STRIP,
        .packing = (int32_t)self->packing,
        .input_origin =
            (int32_t)(blocks.start * self->hop - self->fir.base.before - input.range.start),
        .input_stop = (int32_t)(held + self->fir.delay),
        .first_slot = (int32_t)(blocks.start % self->ring_blocks),
        .slots = (int32_t)self->ring_blocks,
    };
    int64_t pieces = (blocks.stop - blocks.start) * batch.block_pieces;
    for (; batch.first_piece < pieces; batch.first_piece += batch.pieces) {
        batch.pieces =
            (int32_t)plait_min(pieces - batch.first_piece, self->batch_strips * self->packing);
        PLAIT_TRY(run_batch(self, stream, &batch, input));
    }
    return PLAIT_OK;
}

static plait_status copy_from_ring(const overlapper *self, plait_stream *stream,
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
    const overlapper *self = (const overlapper *)base;
    if (step->study.start < step->study.stop)
        PLAIT_TRY(add_blocks(self, stream, step->study, *frames));
    *frames = plait_frames_part(*frames, step->output);
    return copy_from_ring(self, stream, *frames);
}

static void release(plait_operator *base) {
    overlapper *self = (overlapper *)base;
    plait_dft_release(self->dft);
    plait_buffer_release(self->response);
    plait_buffer_release(self->strips);
    plait_buffer_release(self->spectra);
    plait_buffer_release(self->ring);
    plait_free(self->fir.taps);
}

/* At least 3/4 of a short transform is results, and 3/7 of a long one. */
static void choose_blocks(overlapper *self) {
    int64_t overlap = self->fir.length - 1;
    int64_t least = plait_max(plait_min(4 * overlap, CACHED_LENGTH), overlap * 7 / 4);
    self->length = SHORTEST;
    while (self->length < least)
        self->length *= 2;
    self->hop = self->length - overlap;
    self->packing = 1;
    while (2 * self->packing * self->fir.base.input.columns.analogue <= PLAIT_STRIP)
        self->packing *= 2;
    /* With a pass for each strip's worth of blocks, few lanes are idle. */
    int64_t *grain = &self->fir.base.grain;
    *grain = LARGEST_GRAIN;
    while (*grain > self->hop * self->packing)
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
    overlapper *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_fir_operator_set_up(&self->fir, fir));
    self->fir.base.packs = true;
    choose_blocks(self);
    self->fir.base.effort = 200; /* at any length */
    /* A spectrum is larger than its signal, though only until it is transformed back. */
    plait_signal spectrum = self->fir.base.output;
    return plait_signal_grow(&spectrum, (double)self->length);
}
