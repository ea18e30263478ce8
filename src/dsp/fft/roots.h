/* Tables for the Fourier transforms, made on the host in double precision. */
#ifndef PLAIT_DSP_FFT_ROOTS_H
#define PLAIT_DSP_FFT_ROOTS_H

#include <plait/stream.h>

#include "dsp/maths/complex.h"

/* exp(-2 pi i index / order) */
plait_complex plait_root_of_unity(int64_t index, int64_t order);

/* A radix-2 FFT in place, divided by `count`, which is a power of two. */
void plait_points_transform(plait_complex *points, int64_t count);

/* These upload the points, or the first `count` roots of unity of that order, as pairs of float32
 * with the signal's floor applied. Both wait for the upload. */
plait_status plait_points_upload(plait_stream *stream, const plait_complex *points, int64_t count,
                                 plait_buffer **table);
plait_status plait_roots_upload(plait_stream *stream, int64_t count, int64_t order,
                                plait_buffer **table);

#endif
