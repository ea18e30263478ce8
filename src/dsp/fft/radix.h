/* The mixed-radix FFT, for a number of complex points that has no prime factor above 7.
 *
 * It is the Cooley-Tukey algorithm, decimated in time. The first pass gathers its input in
 * digit-reversed order and the others work in place, so it needs no scratch. The radices are powers
 * of two up to 32, as few and as even as can be and the larger first, and then 3s, 5s and 7s.
 *
 * A point (x, y) times a root (c, s) is (fma(x, c, -(y s)), fma(x, s, y c)). A butterfly of a power
 * of two is radix 2, decimated in frequency, and multiplies by 1 and -i exactly. An odd one is
 * ascending chains of fma over the sums and differences of points j and radix - j. */
#ifndef PLAIT_DSP_FFT_RADIX_H
#define PLAIT_DSP_FFT_RADIX_H

#include "base/dispatch.h"
#include "dsp/fft/dft.h"
#include "dsp/routine.h"

enum {
    PLAIT_RADIX_LARGEST = 32,
    PLAIT_RADIX_PASSES = 16, /* 3^16 exceeds the longest transform */
    PLAIT_RADIX_TASK_VALUES = 1 << 14
};

/* `Twiddles` in butterfly.plk: the roots of unity within one butterfly. */
typedef struct plait_radix_roots {
    float cosines[PLAIT_RADIX_LARGEST / 2], sines[PLAIT_RADIX_LARGEST / 2];
} plait_radix_roots;

/* `Params` in radix.plk. Strides are in values. */
typedef struct plait_radix_params {
    int32_t blocks, width, points, radix;
    int32_t butterflies; /* in each block */
    int32_t done;        /* the length of the transforms that earlier passes made */
    int32_t stride, pitch, swapped;
    /* Point n of the input has its parts in rows n x step + real and n x step + imaginary. */
    int32_t input_stride, input_pitch, rows, step, real, imaginary, tapered;
    int32_t passes, radices[PLAIT_RADIX_PASSES];
    plait_radix_roots roots;
    int32_t task_butterflies;
} plait_radix_params;

PLAIT_VECTOR_DECLARE(plait_radix_first);
PLAIT_VECTOR_DECLARE(plait_radix_next);
PLAIT_VECTOR_DECLARE(plait_radix_multiply);

/* Zeroed, it is unused. */
typedef struct plait_radix {
    int64_t points;
    int passes;
    int launches; /* fewer than `passes` if one kernel does two */
    int32_t radices[PLAIT_RADIX_PASSES];
    plait_routine routines[PLAIT_RADIX_PASSES];
    plait_radix_roots inner_roots[PLAIT_RADIX_PASSES];
    plait_buffer *roots;
} plait_radix;

bool plait_radix_suits(int64_t points);

/* Chooses the passes, their radices and their inner roots, without a device. There is nothing to
 * release. */
plait_radix plait_radix_factorise(int64_t points);

/* The caller releases it, also after a failure. */
plait_status plait_radix_make(plait_radix *radix, plait_stream *stream, int64_t points);
void plait_radix_release(plait_radix *radix);

/* Queues the transform. With PLAIT_DFT_SWAPPED, real and imaginary parts are swapped in both the
 * input and the output, which gives the inverse transform. */
plait_status plait_radix_run(const plait_radix *radix, plait_stream *stream, plait_blocks output,
                             const plait_dft_input *input, plait_dft_reading reading);

/* A pass that only multiplies each point by its own complex factor, for Bluestein's algorithm. */
typedef struct plait_multiply_pass {
    int64_t points;
    plait_buffer *factors;
    plait_dft_reading reading;
    bool swap_output;
} plait_multiply_pass;

plait_status plait_multiply_make(plait_routine *routine, plait_device *device);
plait_status plait_multiply_run(const plait_routine *routine, plait_stream *stream,
                                plait_blocks output, const plait_dft_input *input,
                                plait_multiply_pass pass);

#endif
