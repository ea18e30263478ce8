/* The transform of any number of complex points, by Bluestein's algorithm.
 *
 * With the chirp c[n] = exp(-pi i n^2 / points), the points times c are convolved with the
 * conjugate of c, and multiplied by c again. The convolution's length is the smallest power of two
 * that holds it. */
#ifndef PLAIT_DSP_FFT_CHIRP_H
#define PLAIT_DSP_FFT_CHIRP_H

#include "dsp/fft/radix.h"
#include "dsp/fft/roots.h"

/* Zeroed, it is unused. */
typedef struct plait_chirp {
    int64_t points;
    plait_radix radix;
    plait_routine multiply;
    plait_buffer *chirp, *response, *scratch[2];
} plait_chirp;

/* The points of the convolution. */
int64_t plait_chirp_length(int64_t points);

/* plait_chirp_fill stores the chirp. plait_chirp_to_response replaces it, zero-padded to the
 * convolution's length, with the spectrum of the convolution's kernel. */
void plait_chirp_fill(plait_complex *table, int64_t points);
void plait_chirp_to_response(plait_complex *table, int64_t points);

/* `columns` is the most columns in a batch, over all its blocks. The caller releases the chirp,
 * also after a failure. */
plait_status plait_chirp_make(plait_chirp *chirp, plait_stream *stream, int64_t points,
                              int64_t columns);
void plait_chirp_release(plait_chirp *chirp);

/* As plait_radix_run. */
plait_status plait_chirp_run(const plait_chirp *chirp, plait_stream *stream, plait_blocks output,
                             const plait_dft_input *input, plait_dft_reading reading);

#endif
