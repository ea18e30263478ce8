#include "dsp/fft/roots.h"

#include "base/elementary.h"
#include "base/memory.h"
#include "dsp/frames.h"
#include "dsp/routine.h"

plait_complex plait_root_of_unity(int64_t index, int64_t order) {
    double half_turns = 2 * (double)(index % order) / (double)order;
    return (plait_complex){plait_cos_pi(half_turns), -plait_sin_pi(half_turns)};
}

static void reverse_bits(plait_complex *points, int64_t count) {
    for (int64_t i = 0; i < count; i++) {
        int64_t mirror = 0;
        for (int64_t bit = 1; bit < count; bit *= 2)
            mirror = 2 * mirror + ((i & bit) != 0);
        if (i < mirror) {
            plait_complex kept = points[i];
            points[i] = points[mirror];
            points[mirror] = kept;
        }
    }
}

void plait_points_transform(plait_complex *points, int64_t count) {
    reverse_bits(points, count);
    for (int64_t half = 1; half < count; half *= 2)
        for (int64_t k = 0; k < half; k++) {
            plait_complex root = plait_root_of_unity(k, 2 * half);
            for (int64_t i = k; i < count; i += 2 * half) {
                plait_complex even = points[i], odd = points[i + half];
                double real = odd.real * root.real - odd.imaginary * root.imaginary;
                double imaginary = odd.real * root.imaginary + odd.imaginary * root.real;
                points[i] =
                    (plait_complex){(even.real + real) / 2, (even.imaginary + imaginary) / 2};
                points[i + half] =
                    (plait_complex){(even.real - real) / 2, (even.imaginary - imaginary) / 2};
            }
        }
}

plait_status plait_points_upload(plait_stream *stream, const plait_complex *points, int64_t count,
                                 plait_buffer **table) {
    float *pairs = plait_allocate(2 * (size_t)count, sizeof *pairs);
    if (!pairs)
        return PLAIT_ERROR_MEMORY;
    for (int64_t i = 0; i < count; i++) {
        pairs[2 * i] = plait_signal_round(points[i].real);
        pairs[2 * i + 1] = plait_signal_round(points[i].imaginary);
    }
    plait_status status = plait_upload(stream, PLAIT_FLOAT32, pairs, 2 * count, table);
    plait_free(pairs);
    return status;
}

plait_status plait_roots_upload(plait_stream *stream, int64_t count, int64_t order,
                                plait_buffer **table) {
    plait_complex *roots = plait_allocate((size_t)count, sizeof *roots);
    if (!roots)
        return PLAIT_ERROR_MEMORY;
    /* With a power of two the angles are exact, so a quarter turn gives the same bits. */
    int64_t quarter = order >= 4 && (order & (order - 1)) == 0 ? order / 4 : count;
    for (int64_t i = 0; i < count; i++)
        roots[i] = i < quarter
                       ? plait_root_of_unity(i, order)
                       : (plait_complex){roots[i - quarter].imaginary, -roots[i - quarter].real};
    plait_status status = plait_points_upload(stream, roots, count, table);
    plait_free(roots);
    return status;
}
