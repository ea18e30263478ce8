/* The transform of a number of complex points that has no prime factor above 7.
 *
 * It is Cooley and Tukey's, decimated in time. The first pass gathers its input in digit-reversed
 * order and the others work in place, so it needs no room of its own. The radices are powers of two
 * up to 32, as few and as even as can be and the larger first, and then 3s, 5s and 7s.
 *
 * A point (x, y) times a root (c, s) is (fma(x, c, -(y s)), fma(x, s, y c)). A butterfly of a power
 * of two is radix 2, decimated in frequency, and multiplies by 1 and -i exactly. An odd one is
 * ascending chains of fma over the sums and differences of points j and radix - j. */
#ifndef PLAIT_DSP_FFT_RADIX_H
#define PLAIT_DSP_FFT_RADIX_H

#include "dsp/fft/blocks.h"
#include "dsp/fft/radix_vector.h"
#include "dsp/routine.h"

/* All zero is one that was never made. */
typedef struct plait_radix {
    int64_t points;
    int passes;
    int launches; /* fewer, if a kernel makes two passes */
    int32_t radices[PLAIT_RADIX_PASSES];
    plait_routine routines[PLAIT_RADIX_PASSES];
    plait_radix_roots inner_roots[PLAIT_RADIX_PASSES];
    plait_buffer *roots;
} plait_radix;

bool plait_radix_suits(int64_t points);

/* Only the passes, with their radices and inner roots. It holds nothing to release. */
plait_radix plait_radix_factorise(int64_t points);

/* The caller releases it after a failure too. */
plait_status plait_radix_make(plait_radix *radix, plait_stream *stream, int64_t points);
void plait_radix_release(plait_radix *radix);

/* Swapped input gives swapped output, which makes the transform its inverse. */
plait_status plait_radix_run(const plait_radix *radix, plait_stream *stream, plait_blocks output,
                             const plait_dft_input *input, plait_dft_reading reading);

/* A pass that only multiplies each of `points` points by its own pair of `factors`. */
typedef struct plait_weighing {
    int64_t points;
    plait_buffer *factors;
    plait_dft_reading reading;
    bool swap_output;
} plait_weighing;

plait_status plait_weigh_make(plait_routine *routine, plait_device *device);
plait_status plait_weigh(const plait_routine *routine, plait_stream *stream, plait_blocks output,
                         const plait_dft_input *input, plait_weighing weighing);

#endif
