/* The public FFT of plait/fft.h. It copies the caller's arrays into blocks, transforms them with
 * dft.h, and copies them back. */
#include <plait/fft.h>

#include "base/error.h"
#include "base/float_mode.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "dsp/fft/arrange.h"
#include "dsp/fft/arrange.plk.h"
#include "dsp/fft/dft.h"
#include "dsp/frames.h"
#include "dsp/routine.h"

#include <inttypes.h>

struct plait_fft {
    plait_dft_size size;
    /* the layouts of the forward transform's input and output */
    plait_arrange_params signal, spectrum;
    float reciprocal; /* 1 / length */
    plait_dft *dft;
    plait_routine to_block, to_dense;
    plait_blocks scratch[2];
};

/* Checks the dimensions, and sets the layouts of the signal and the spectrum. The columns of the
 * whole batch lie side by side in one block, whose values must have int32 indices. */
static plait_status set_size(plait_fft *self, int64_t length, int64_t columns,
                             plait_fft_options options) {
    int64_t batch = options.batch ? options.batch : 1, all = 0;
    if (length < 1 || length > PLAIT_DFT_LONGEST || columns < 1 || batch < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot transform %" PRId64 " x %" PRId64 " x %" PRId64
                          " values: each must be positive, and the length at most %d",
                          batch, length, columns, PLAIT_DFT_LONGEST);
    self->size = (plait_dft_size){.length = length, .real = options.real, .blocks = 1};
    if (!plait_checked_multiply(batch, columns, &all) ||
        all > INT32_MAX / plait_dft_rows(self->size) - PLAIT_STRIP)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "a transform takes fewer than 2^31 values");
    self->size.width = (int)plait_round_up(all, PLAIT_STRIP);
    plait_arrange_params params = {.batch = (int32_t)batch,
                                   .columns = (int32_t)columns,
                                   .width = self->size.width,
                                   .scale = 1};
    self->signal = self->spectrum = params;
    self->signal.points = self->signal.dense_points = (int32_t)length;
    self->signal.parts = self->signal.dense_parts = options.real ? 1 : 2;
    self->spectrum.points = self->spectrum.dense_points =
        (int32_t)(options.real ? length / 2 + 1 : length);
    self->spectrum.parts = self->spectrum.dense_parts = 2;
    self->reciprocal = 1 / (float)length;
    return PLAIT_OK;
}

static plait_status prepare(plait_fft *self, plait_stream *stream) {
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    plait_routine_source source = {.task = PLAIT_VECTOR_PICK(plait_copy_to_block, isa),
                                   .text = arrange_source,
                                   .file_name = "arrange.plk",
                                   .kernel_name = "to_block"};
    PLAIT_TRY(plait_routine_make(&self->to_block, device, &source));
    source.task = PLAIT_VECTOR_PICK(plait_copy_to_dense, isa);
    source.kernel_name = "to_dense";
    PLAIT_TRY(plait_routine_make(&self->to_dense, device, &source));
    int64_t rows = plait_dft_rows(self->size);
    int width = self->size.width;
    for (int i = 0; i < 2; i++) {
        self->scratch[i] = (plait_blocks){.span = {.count = rows * width},
                                          .count = 1,
                                          .stride = rows,
                                          .width = width,
                                          .pitch = width};
        PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, rows * width,
                                      &self->scratch[i].span.buffer));
    }
    return plait_dft_create(stream, self->size, &self->dft);
}

plait_status plait_fft_create(plait_device *device, int64_t length, int64_t columns,
                              const plait_fft_options *options, plait_fft **fft) {
    if (fft)
        *fft = NULL;
    if (!device || !fft)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "plait_fft_create was given NULL");
    plait_fft_options chosen = {0};
    PLAIT_TRY(plait_options_read(&chosen, sizeof chosen, options));
    plait_float_mode callers_mode = plait_float_mode_set(plait_float_mode_strict());
    plait_stream *stream = NULL;
    plait_fft *made = plait_allocate(1, sizeof *made);
    plait_status status = made ? set_size(made, length, columns, chosen) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = plait_stream_create(device, &stream);
    if (status == PLAIT_OK)
        status = prepare(made, stream);
    plait_stream_release(stream);
    plait_float_mode_set(callers_mode);
    if (status == PLAIT_OK)
        *fft = made;
    else
        plait_fft_release(made);
    return status;
}

void plait_fft_release(plait_fft *fft) {
    if (!fft)
        return;
    plait_dft_release(fft->dft);
    plait_buffer_release(fft->scratch[0].span.buffer);
    plait_buffer_release(fft->scratch[1].span.buffer);
    plait_free(fft);
}

static plait_status check_span(const plait_device *device, plait_span span,
                               plait_arrange_params params, const char *name) {
    int64_t count = (int64_t)params.batch * params.points * params.columns * params.parts;
    return plait_span_require(span, name, device, PLAIT_FLOAT32, count);
}

static plait_status check(const plait_fft *self, const plait_stream *stream, plait_span signal,
                          plait_span spectrum) {
    if (!self || !stream)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a transform was given NULL");
    const plait_device *device = plait_buffer_device(self->scratch[0].span.buffer);
    if (plait_stream_device(stream) != device)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the stream is not of the transform's device");
    PLAIT_TRY(check_span(device, signal, self->signal, "signal"));
    return check_span(device, spectrum, self->spectrum, "spectrum");
}

static plait_status arrange(const plait_routine *routine, plait_stream *stream, plait_span to,
                            plait_span from, plait_arrange_params params) {
    plait_routine_call call = {.spans = {to, from},
                               .params = &params,
                               .params_size = sizeof params,
                               .items = (int64_t)params.points * params.width,
                               .tasks = plait_divide_up(params.points, PLAIT_ARRANGE_TASK_POINTS)};
    return plait_routine_launch(routine, stream, &call);
}

plait_status plait_fft_forward(plait_fft *fft, plait_stream *stream, plait_span spectrum,
                               plait_span signal) {
    PLAIT_TRY(check(fft, stream, signal, spectrum));
    plait_dft_input input = {.blocks = fft->scratch[0],
                             .rows = fft->size.length * fft->signal.parts};
    PLAIT_TRY(arrange(&fft->to_block, stream, fft->scratch[0].span, signal, fft->signal));
    PLAIT_TRY(plait_dft_forward(fft->dft, stream, fft->scratch[1], &input));
    return arrange(&fft->to_dense, stream, spectrum, fft->scratch[1].span, fft->spectrum);
}

plait_status plait_fft_inverse(plait_fft *fft, plait_stream *stream, plait_span signal,
                               plait_span spectrum) {
    PLAIT_TRY(check(fft, stream, signal, spectrum));
    plait_arrange_params from = fft->spectrum, to = fft->signal;
    to.scale = fft->reciprocal;
    if (fft->size.length % 2) { /* even a real signal is then transformed as a complex one */
        from.points = to.points;
        to.parts = 2;
    }
    PLAIT_TRY(arrange(&fft->to_block, stream, fft->scratch[0].span, spectrum, from));
    PLAIT_TRY(plait_dft_inverse(fft->dft, stream, fft->scratch[1], fft->scratch[0]));
    return arrange(&fft->to_dense, stream, signal, fft->scratch[1].span, to);
}
