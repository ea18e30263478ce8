#include "dsp/fft/chirp.h"

#include "base/error.h"
#include "base/memory.h"

int64_t plait_chirp_length(int64_t points) {
    int64_t length = 1;
    while (length < 2 * points - 1)
        length *= 2;
    return length;
}

void plait_chirp_fill(plait_complex *table, int64_t points) {
    for (int64_t n = 0; n < points; n++)
        table[n] = plait_root_of_unity(n * n, 2 * points);
}

void plait_chirp_to_response(plait_complex *table, int64_t points) {
    int64_t length = plait_chirp_length(points);
    for (int64_t n = 1; n < points; n++) {
        table[n].imaginary = -table[n].imaginary;
        table[length - n] = table[n];
    }
    plait_points_transform(table, length);
}

/* `table` is zeroed scratch, as long as the convolution. */
static plait_status upload_tables(plait_chirp *self, plait_stream *stream, plait_complex *table) {
    plait_chirp_fill(table, self->points);
    PLAIT_TRY(plait_points_upload(stream, table, self->points, &self->chirp));
    plait_chirp_to_response(table, self->points);
    return plait_points_upload(stream, table, self->radix.points, &self->response);
}

plait_status plait_chirp_make(plait_chirp *chirp, plait_stream *stream, int64_t points,
                              int64_t columns) {
    plait_device *device = plait_stream_device(stream);
    int64_t length = plait_chirp_length(points);
    *chirp = (plait_chirp){.points = points};
    if (2 * length * columns > INT32_MAX)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "the transform is too large for a length with a prime factor above 7: "
                          "choose another length, or fewer channels");
    PLAIT_TRY(plait_radix_make(&chirp->radix, stream, length));
    PLAIT_TRY(plait_multiply_make(&chirp->multiply, device));
    for (int i = 0; i < 2; i++)
        PLAIT_TRY(plait_buffer_create(device, PLAIT_ON_DEVICE, PLAIT_FLOAT32, 2 * length * columns,
                                      &chirp->scratch[i]));
    plait_complex *table = plait_allocate((size_t)length, sizeof *table);
    plait_status status = table ? upload_tables(chirp, stream, table) : PLAIT_ERROR_MEMORY;
    plait_free(table);
    return status;
}

void plait_chirp_release(plait_chirp *chirp) {
    plait_radix_release(&chirp->radix);
    plait_buffer_release(chirp->chirp);
    plait_buffer_release(chirp->response);
    plait_buffer_release(chirp->scratch[0]);
    plait_buffer_release(chirp->scratch[1]);
    *chirp = (plait_chirp){0};
}

plait_status plait_chirp_run(const plait_chirp *chirp, plait_stream *stream, plait_blocks output,
                             const plait_dft_input *input, plait_dft_reading reading) {
    int64_t points = chirp->points, length = chirp->radix.points;
    plait_dft_input scratch[2];
    for (int i = 0; i < 2; i++)
        scratch[i] =
            (plait_dft_input){.blocks = {plait_buffer_span(chirp->scratch[i]), output.count,
                                         2 * length, output.width, output.width},
                              .rows = 2 * length};
    plait_dft_input padded = {.blocks = scratch[0].blocks, .rows = 2 * points};
    plait_multiply_pass before = {
        .points = points, .factors = chirp->chirp, .reading = reading, .swap_output = false};
    plait_multiply_pass filter = {.points = length,
                                  .factors = chirp->response,
                                  .reading = PLAIT_DFT_PAIRS,
                                  .swap_output = false};
    plait_multiply_pass after = {.points = points,
                                 .factors = chirp->chirp,
                                 .reading = PLAIT_DFT_PAIRS,
                                 .swap_output = reading == PLAIT_DFT_SWAPPED};

    PLAIT_TRY(plait_multiply_run(&chirp->multiply, stream, scratch[0].blocks, input, before));
    PLAIT_TRY(plait_radix_run(&chirp->radix, stream, scratch[1].blocks, &padded, PLAIT_DFT_PAIRS));
    PLAIT_TRY(plait_multiply_run(&chirp->multiply, stream, scratch[0].blocks, &scratch[1], filter));
    PLAIT_TRY(
        plait_radix_run(&chirp->radix, stream, scratch[1].blocks, &scratch[0], PLAIT_DFT_SWAPPED));
    return plait_multiply_run(&chirp->multiply, stream, output, &scratch[1], after);
}
