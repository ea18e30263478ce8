/* Fourier transforms along time, of every column of float32 frames on a device.
 *
 * Signals and spectra are packed as batch x rows x columns, and a complex value is its real and
 * then its imaginary part: these are NumPy's fft, ifft, rfft and irfft along axis -2. Every device
 * gives the same bytes, and no column's result depends on another. Values below 2^-56 count as
 * zero. Any length will do; one with no prime factor above 7 is several times faster. */
#ifndef PLAIT_FFT_H
#define PLAIT_FFT_H

#include <plait/stream.h>

typedef struct plait_fft_options {
    size_t size;
    int64_t batch; /* 0: one */
    bool real;     /* the signal is real, and its spectrum has only rows 0 to length / 2 */
} plait_fft_options;

#define PLAIT_FFT_OPTIONS(...) PLAIT_SIZED(plait_fft_options, __VA_ARGS__)

/* A transform of one size, with room for its work. It serves one stream at a time. */
typedef struct plait_fft plait_fft;

/* `length` is from 1 to 2^24. The room is twice the spectra's size, with batch x columns rounded up
 * to 16; a larger prime factor makes it up to five times that. `options` may be NULL. */
PLAIT_API plait_status plait_fft_create(plait_device *device, int64_t length, int64_t columns,
                                        const plait_fft_options *options, plait_fft **fft);
PLAIT_API void plait_fft_release(plait_fft *fft);

/* Both queue their work. The spans are PLAIT_ON_DEVICE, hold exactly those values, and may
 * overlap. The inverse divides by the length. */
PLAIT_API plait_status plait_fft_forward(plait_fft *fft, plait_stream *stream, plait_span spectrum,
                                         plait_span signal);
PLAIT_API plait_status plait_fft_inverse(plait_fft *fft, plait_stream *stream, plait_span signal,
                                         plait_span spectrum);

#endif
