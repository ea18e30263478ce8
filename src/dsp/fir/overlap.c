#include "dsp/fir/overlap.h"

#include "base/error.h"
#include "base/memory.h"
#include "dsp/fft/dft.h"
#include "dsp/fir/fir.plk.h"
#include "dsp/fir/overlap_vector.h"
#include "dsp/routine.h"

enum {
    LONG_HOP = 1 << 15,    /* beyond which the memory for a block counts for more than the time */
    BATCH_ROWS = 1 << 18,  /* of strips that are transformed together, unless one has more */
    PACKED_GRAIN = 1 << 18 /* the most frames to ask for so as to fill a strip */
};

typedef struct overlapper {
    plait_fir_operator fir;
    int64_t length, hop; /* of a block */
    int64_t packing;
    int64_t batch_strips;
    plait_dft *dft;
    plait_buffer *response, *strips, *spectra;
    plait_routine gather, scatter;
} overlapper;

static plait_dft_size transform_size(const overlapper *self) {
    return (plait_dft_size){.length = self->length, .real = true};
}

/* The whole blocks that a pass of any position may touch. */
static int64_t most_blocks(const overlapper *self, plait_demand demand) {
    return plait_min(plait_divide_up(demand.frames, self->hop) + 1,
                     plait_divide_up(self->fir.base.input.frames, self->hop));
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
    demand.bytes += floats * (int64_t)sizeof(float) + plait_dft_bytes(transform_size(self));
    demand.frames = most_blocks(self, demand) * self->hop;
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
    return upload_response(self, stream);
}

static plait_range whole_blocks(const overlapper *self, plait_range frames) {
    return (plait_range){plait_round_down(frames.start, self->hop),
                         plait_round_up(frames.stop, self->hop)};
}

static plait_step plan(const plait_operator *base, plait_range wanted) {
    plait_step step = plait_operator_plan(base, whole_blocks((const overlapper *)base, wanted));
    step.output = wanted;
    return step;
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
                              const plait_overlap_batch *batch, plait_frames input,
                              plait_frames output) {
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
    call.spans[PLAIT_OVERLAP_SIGNAL] = plait_frames_span(output);
    call.items = batch->pieces * self->hop * PLAIT_STRIP;
    call.tasks = self->hop / PLAIT_OVERLAP_TASK_ROWS;
    return plait_routine_launch(&self->scatter, stream, &call);
}

static plait_status run(plait_operator *base, plait_stream *stream, const plait_step *step,
                        plait_frames *frames) {
    const overlapper *self = (const overlapper *)base;
    plait_frames input = plait_operator_turn(base, step, frames);
    plait_range blocks = whole_blocks(self, step->output);
    int64_t held = plait_frames_count(input);
    plait_overlap_batch batch = {
        .source = {(int32_t)held, input.columns.pitch, (int32_t)self->fir.edges},
        .length = (int32_t)self->length,
        .hop = (int32_t)self->hop,
        .taps = (int32_t)self->fir.length,
        .block_pieces = input.columns.width / PLAIT_STRIP,
        .packing = (int32_t)self->packing,
        .input_origin = (int32_t)(blocks.start - base->before - step->input.start),
        .input_stop = (int32_t)(held + self->fir.delay),
        .output_origin = (int32_t)(blocks.start - step->output.start),
        .frames = (int32_t)plait_frames_count(*frames),
    };
    int64_t pieces = (blocks.stop - blocks.start) / self->hop * batch.block_pieces;
    for (; batch.first_piece < pieces; batch.first_piece += batch.pieces) {
        batch.pieces =
            (int32_t)plait_min(pieces - batch.first_piece, self->batch_strips * self->packing);
        PLAIT_TRY(run_batch(self, stream, &batch, input, *frames));
    }
    return PLAIT_OK;
}

static void release(plait_operator *base) {
    overlapper *self = (overlapper *)base;
    plait_routine_release(&self->gather);
    plait_routine_release(&self->scatter);
    plait_dft_release(self->dft);
    plait_buffer_release(self->response);
    plait_buffer_release(self->strips);
    plait_buffer_release(self->spectra);
    plait_free(self->fir.taps);
}

static void choose_blocks(overlapper *self) {
    int64_t overlap = self->fir.length - 1;
    self->hop = PLAIT_OVERLAP_TASK_ROWS;
    while (self->hop < overlap)
        self->hop *= 2;
    self->length = 2 * self->hop;
    if (self->hop > LONG_HOP && overlap <= self->hop / 4 * 3) {
        self->length = self->hop;
        self->hop /= 4;
    }
    self->packing = 1;
    while (2 * self->packing * self->fir.base.input.columns.analogue <= PLAIT_STRIP)
        self->packing *= 2;
    self->fir.base.grain = plait_max(self->hop, plait_min(self->hop * self->packing, PACKED_GRAIN));
}

plait_status plait_fir_overlap_create(const plait_fir *fir, const plait_signal *input,
                                      plait_operator **created) {
    static const plait_operator_type type = {
        .demand = find_demand, .prepare = prepare, .plan = plan, .run = run, .release = release};
    overlapper *self = plait_operator_allocate(sizeof *self, &type, input, created);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    PLAIT_TRY(plait_fir_operator_set_up(&self->fir, fir));
    choose_blocks(self);
    /* A spectrum is larger than its signal, though only until it is transformed back. */
    plait_signal spectrum = self->fir.base.output;
    return plait_signal_grow(&spectrum, (double)self->length);
}
