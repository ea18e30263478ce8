/* The transform of any number of complex points, by Bluestein's method.
 *
 * With the chirp c[n] = exp(-pi i n^2 / points), the points times c are convolved with the
 * conjugate of c, and multiplied by c again. The convolution has the shortest power of two that
 * will do. */
#ifndef PLAIT_DSP_FFT_CHIRP_H
#define PLAIT_DSP_FFT_CHIRP_H

#include "dsp/fft/radix.h"
#include "dsp/fft/roots.h"

/* All zero is one that was never made. */
typedef struct plait_chirp {
    int64_t points;
    plait_radix radix;
    plait_routine weigh;
    plait_buffer *chirp, *response, *room[2];
} plait_chirp;

/* The points of the convolution. */
int64_t plait_chirp_length(int64_t points);

/* The first stores the chirp. The second replaces it, padded with zeros to that length, with the
 * spectrum of the convolution's kernel. */
void plait_chirp_fill(plait_point *table, int64_t points);
void plait_chirp_respond(plait_point *table, int64_t points);

/* `columns` is the most in a batch, all blocks counted. The caller releases it after a failure
 * too. */
plait_status plait_chirp_make(plait_chirp *chirp, plait_stream *stream, int64_t points,
                              int64_t columns);
void plait_chirp_release(plait_chirp *chirp);

/* As plait_radix_run. */
plait_status plait_chirp_run(const plait_chirp *chirp, plait_stream *stream, plait_blocks output,
                             const plait_dft_input *input, plait_dft_reading reading);

#endif
