#include <plait/fft.h>

#include "base/error.h"
#include "base/float_mode.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/options.h"
#include "dsp/fft/arrange.plk.h"
#include "dsp/fft/arrange_vector.h"
#include "dsp/fft/dft.h"
#include "dsp/frames.h"
#include "dsp/routine.h"

#include <inttypes.h>

struct plait_fft {
    plait_dft_size size;
    plait_arrange_shape signal, spectrum; /* as the forward transform has them */
    float reciprocal;                     /* of the length */
    plait_dft *dft;
    plait_routine spread, pack;
    plait_blocks room[2];
};

static plait_status set_size(plait_fft *self, int64_t length, int64_t columns,
                             plait_fft_options options) {
    int64_t batch = options.batch ? options.batch : 1, all = 0;
    if (length < 1 || length > PLAIT_DFT_LONGEST || columns < 1 || batch < 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "cannot transform %" PRId64 " x %" PRId64 " x %" PRId64
                          " values: each must be positive, and the length at most %d",
                          batch, length, columns, PLAIT_DFT_LONGEST);
    self->size = (plait_dft_size){length, options.real, .blocks = 1};
    if (!plait_checked_multiply(batch, columns, &all) ||
        all > INT32_MAX / plait_dft_rows(self->size) - PLAIT_STRIP)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "a transform takes fewer than 2^31 values");
    self->size.width = (int)plait_round_up(all, PLAIT_STRIP);
    plait_arrange_shape shape = {(int32_t)batch, (int32_t)columns, .width = self->size.width,
                                 .scale = 1};
    self->signal = self->spectrum = shape;
    self->signal.points = self->signal.packed_points = (int32_t)length;
    self->signal.parts = self->signal.packed_parts = options.real ? 1 : 2;
    self->spectrum.points = self->spectrum.packed_points =
        (int32_t)(options.real ? length / 2 + 1 : length);
    self->spectrum.parts = self->spectrum.packed_parts = 2;
    self->reciprocal = 1 / (float)length;
    return PLAIT_OK;
}

static plait_status prepare(plait_fft *self, plait_stream *stream) {
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    plait_routine_source source = {PLAIT_VECTOR_PICK(plait_spread, isa), arrange_source,
                                   "arrange.plk", .kernel_name = "spread"};
    PLAIT_TRY(plait_routine_make(&self->spread, device, &source));
    source.task = PLAIT_VECTOR_PICK(plait_pack, isa);
    source.kernel_name = "pack";
    PLAIT_TRY(plait_routine_make(&self->pack, device, &source));
    int64_t rows = plait_dft_rows(self->size);
    int width = self->size.width;
    for (int i = 0; i < 2; i++) {
        self->room[i] = (plait_blocks){{.count = rows * width}, 1, rows, width, width};
        PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, rows * width,
                                      &self->room[i].span.buffer));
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
    plait_buffer_release(fft->room[0].span.buffer);
    plait_buffer_release(fft->room[1].span.buffer);
    plait_free(fft);
}

static plait_status check_span(const plait_device *device, plait_span span,
                               plait_arrange_shape shape, const char *name) {
    int64_t count = (int64_t)shape.batch * shape.points * shape.columns * shape.parts;
    return plait_span_require(span, name, device, PLAIT_FLOAT32, count);
}

static plait_status check(const plait_fft *self, const plait_stream *stream, plait_span signal,
                          plait_span spectrum) {
    if (!self || !stream)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "a transform was given NULL");
    const plait_device *device = plait_buffer_device(self->room[0].span.buffer);
    if (plait_stream_device(stream) != device)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the stream is not of the transform's device");
    PLAIT_TRY(check_span(device, signal, self->signal, "signal"));
    return check_span(device, spectrum, self->spectrum, "spectrum");
}

static plait_status arrange(const plait_routine *routine, plait_stream *stream, plait_span to,
                            plait_span from, plait_arrange_shape shape) {
    plait_routine_call call = {.spans = {to, from},
                               .shape = &shape,
                               .shape_size = sizeof shape,
                               .items = (int64_t)shape.points * shape.width,
                               .tasks = plait_divide_up(shape.points, PLAIT_ARRANGE_TASK_POINTS)};
    return plait_routine_launch(routine, stream, &call);
}

plait_status plait_fft_forward(plait_fft *fft, plait_stream *stream, plait_span spectrum,
                               plait_span signal) {
    PLAIT_TRY(check(fft, stream, signal, spectrum));
    plait_dft_input input = {fft->room[0], .rows = fft->size.length * fft->signal.parts};
    PLAIT_TRY(arrange(&fft->spread, stream, fft->room[0].span, signal, fft->signal));
    PLAIT_TRY(plait_dft_forward(fft->dft, stream, fft->room[1], &input));
    return arrange(&fft->pack, stream, spectrum, fft->room[1].span, fft->spectrum);
}

plait_status plait_fft_inverse(plait_fft *fft, plait_stream *stream, plait_span signal,
                               plait_span spectrum) {
    PLAIT_TRY(check(fft, stream, signal, spectrum));
    plait_arrange_shape from = fft->spectrum, to = fft->signal;
    to.scale = fft->reciprocal;
    if (fft->size.length % 2) { /* even a real signal is then transformed as a complex one */
        from.points = to.points;
        to.parts = 2;
    }
    PLAIT_TRY(arrange(&fft->spread, stream, fft->room[0].span, spectrum, from));
    PLAIT_TRY(plait_dft_inverse(fft->dft, stream, fft->room[1], fft->room[0]));
    return arrange(&fft->pack, stream, signal, fft->room[1].span, to);
}
