#include "dsp/fft/dft.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/fft/chirp.h"
#include "dsp/fft/fold.h"
#include "dsp/fft/fold.plk.h"
#include "dsp/fft/roots.h"

struct plait_dft {
    plait_dft_size size;
    plait_radix radix; /* either this or `chirp` is used, by the length's factors */
    plait_chirp chirp;
    plait_routine fold, add_power;
    plait_buffer *roots; /* twiddle factors for folding */
};

/* Whether the transform is a real one that is done as a complex one of half the length (fold.h). */
static bool is_folded(plait_dft_size size) {
    return size.real && size.length % 2 == 0;
}

static int64_t point_count(plait_dft_size size) {
    return is_folded(size) ? size.length / 2 : size.length;
}

int64_t plait_dft_rows(plait_dft_size size) {
    return is_folded(size) ? size.length + 2 : 2 * size.length;
}

int64_t plait_dft_bytes(plait_dft_size size) {
    int64_t points = point_count(size), pairs = 2 * points;
    if (!plait_radix_suits(points))
        pairs += 2 * plait_chirp_length(points) * (size.blocks * size.width + 1);
    return 2 * pairs * (int64_t)sizeof(float);
}

static plait_status make_real(plait_dft *self, plait_stream *stream) {
    plait_device *device = plait_stream_device(stream);
    plait_isa isa = plait_routine_isa(device);
    plait_routine_source source = {.task = PLAIT_VECTOR_PICK(plait_fold, isa),
                                   .text = fold_source,
                                   .file_name = "fold.plk",
                                   .kernel_name = "fold"};
    PLAIT_TRY(plait_routine_make(&self->fold, device, &source));
    source.task = PLAIT_VECTOR_PICK(plait_fold_add_power, isa);
    source.kernel_name = "add_power";
    PLAIT_TRY(plait_routine_make(&self->add_power, device, &source));
    return plait_roots_upload(stream, point_count(self->size) / 2 + 1, self->size.length,
                              &self->roots);
}

plait_status plait_dft_create(plait_stream *stream, plait_dft_size size, plait_dft **dft) {
    plait_dft *self = *dft = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->size = size;
    int64_t points = point_count(size);
    if (plait_radix_suits(points))
        PLAIT_TRY(plait_radix_make(&self->radix, stream, points));
    else
        PLAIT_TRY(plait_chirp_make(&self->chirp, stream, points, size.blocks * size.width));
    return size.real ? make_real(self, stream) : PLAIT_OK;
}

void plait_dft_release(plait_dft *dft) {
    if (!dft)
        return;
    plait_radix_release(&dft->radix);
    plait_chirp_release(&dft->chirp);
    plait_buffer_release(dft->roots);
    plait_free(dft);
}

static plait_status transform(const plait_dft *self, plait_stream *stream, plait_blocks output,
                              const plait_dft_input *input, plait_dft_reading reading) {
    if (output.span.count > INT32_MAX || input->blocks.span.count > INT32_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "a transform takes fewer than 2^31 values");
    return self->radix.points ? plait_radix_run(&self->radix, stream, output, input, reading)
                              : plait_chirp_run(&self->chirp, stream, output, input, reading);
}

static plait_status to_points(const plait_dft *self, plait_stream *stream, plait_blocks points,
                              const plait_dft_input *input) {
    bool singles = self->size.real && !is_folded(self->size);
    return transform(self, stream, points, input, singles ? PLAIT_DFT_SINGLES : PLAIT_DFT_PAIRS);
}

static plait_status from_points(const plait_dft *self, plait_stream *stream, plait_blocks signal,
                                plait_blocks points) {
    plait_dft_input input = {.blocks = points, .rows = 2 * point_count(self->size)};
    return transform(self, stream, signal, &input, PLAIT_DFT_SWAPPED);
}

static plait_fold_params make_params(const plait_dft *self, plait_blocks of, bool unfold,
                                     bool fold) {
    return (plait_fold_params){.blocks = (int32_t)of.count,
                               .width = of.width,
                               .points = (int32_t)point_count(self->size),
                               .stride = (int32_t)(of.stride * of.pitch),
                               .pitch = of.pitch,
                               .unfold = unfold,
                               .fold = fold};
}

/* Launches a routine of fold.h on `rows` spectra. An item takes one bin and its mirror. */
static plait_status launch(const plait_routine *routine, plait_stream *stream,
                           const plait_span spans[3], plait_fold_params params, int64_t rows) {
    int64_t bins = rows * (params.points / 2 + 1);
    plait_routine_call call = {.spans = {spans[0], spans[1], spans[2]},
                               .params = &params,
                               .params_size = sizeof params,
                               .items = bins * params.width,
                               .tasks = plait_divide_up(bins, PLAIT_FOLD_TASK_BINS)};
    return plait_routine_launch(routine, stream, &call);
}

/* Unfolds the spectra or folds them, in place. Does nothing unless the transform is a folded
 * one. */
static plait_status refold(const plait_dft *self, plait_stream *stream, plait_blocks spectra,
                           bool unfold) {
    if (!is_folded(self->size))
        return PLAIT_OK;
    plait_span roots = plait_buffer_span(self->roots), spans[] = {spectra.span, roots, roots};
    return launch(&self->fold, stream, spans, make_params(self, spectra, unfold, !unfold),
                  spectra.count);
}

plait_status plait_dft_forward(const plait_dft *dft, plait_stream *stream, plait_blocks spectra,
                               const plait_dft_input *input) {
    PLAIT_TRY(to_points(dft, stream, spectra, input));
    return refold(dft, stream, spectra, true);
}

plait_status plait_dft_inverse(const plait_dft *dft, plait_stream *stream, plait_blocks signal,
                               plait_blocks spectra) {
    PLAIT_TRY(refold(dft, stream, spectra, false));
    return from_points(dft, stream, signal, spectra);
}

plait_status plait_dft_convolve(const plait_dft *dft, plait_stream *stream, plait_blocks output,
                                const plait_dft_input *input, plait_blocks scratch,
                                plait_span response) {
    plait_span spans[] = {scratch.span, plait_buffer_span(dft->roots), response};
    PLAIT_TRY(to_points(dft, stream, scratch, input));
    PLAIT_TRY(
        launch(&dft->fold, stream, spans, make_params(dft, scratch, true, true), scratch.count));
    return from_points(dft, stream, output, scratch);
}

plait_status plait_dft_response(plait_stream *stream, const double *taps, int64_t count,
                                int64_t length, plait_buffer **response) {
    plait_complex *points = plait_allocate((size_t)length, sizeof *points);
    if (!points)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++)
        points[i].real = taps[i];
    plait_points_transform(points, length);
    plait_status status = plait_points_upload(stream, points, length / 2 + 1, response);
    plait_free(points);
    return status;
}

plait_status plait_dft_add_power(const plait_dft *dft, plait_stream *stream, plait_span sums,
                                 const plait_dft_input *input, plait_blocks scratch) {
    plait_span spans[] = {sums, plait_buffer_span(dft->roots), scratch.span};
    PLAIT_TRY(to_points(dft, stream, scratch, input));
    return launch(&dft->add_power, stream, spans,
                  make_params(dft, scratch, is_folded(dft->size), false), 1);
}
