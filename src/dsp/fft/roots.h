/* Tables for the Fourier transforms, made on the host in double precision. */
#ifndef PLAIT_DSP_FFT_ROOTS_H
#define PLAIT_DSP_FFT_ROOTS_H

#include <plait/stream.h>

typedef struct plait_point {
    double real, imaginary;
} plait_point;

/* exp(-2 pi i index / order) */
plait_point plait_root_of_unity(int64_t index, int64_t order);

/* Replaces a power of two of points with their spectrum, over their count. */
void plait_points_transform(plait_point *points, int64_t count);

/* Pairs of float32, with the signal's floor applied. Both block. */
plait_status plait_points_upload(plait_stream *stream, const plait_point *points, int64_t count,
                                 plait_buffer **table);
plait_status plait_roots_upload(plait_stream *stream, int64_t count, int64_t order,
                                plait_buffer **table);

#endif
