/* A fused GPU kernel for Welch's windows of the usual lengths, with the same bytes as the general
 * path.
 *
 * The general path reads each window twice and writes its whole spectrum. Here a window stays in
 * registers and shared memory from detrending to squaring. Only the squares are stored, since they
 * must be summed in order. */
#ifndef PLAIT_DSP_MEASURE_PERIODOGRAM_H
#define PLAIT_DSP_MEASURE_PERIODOGRAM_H

#include <plait/spectrum.h>

#include "dsp/fft/radix.h"
#include "dsp/measure/summary.h"

/* Zeroed, it is unused. */
typedef struct plait_periodogram {
    int32_t radix, second; /* the radices of the FFT's first and second passes */
    plait_radix_roots twiddles;
    plait_routine find_squares, add_squares;
    plait_buffer *roots, *fold_roots, *squares;
} plait_periodogram;

/* Whether the fused kernel applies. The options have been through plait_welch_complete. */
bool plait_periodogram_suits(const plait_welch_options *options, const plait_device *device);

/* `columns` is the most windows in a call, times the signal's width. Waits for the device. The
 * caller releases it, also after a failure. */
plait_status plait_periodogram_make(plait_periodogram *periodogram, plait_stream *stream,
                                    const plait_welch_options *options, int64_t columns);
void plait_periodogram_release(plait_periodogram *periodogram);

/* Adds each window's power spectrum to `sums`, in the layout of plait_dft_add_power. With `fresh`,
 * the sums start from zero. `windows` has their count (`blocks`), length, step and trend scales. */
plait_status plait_periodogram_add(const plait_periodogram *periodogram, plait_stream *stream,
                                   plait_buffer *sums, plait_frames frames, plait_buffer *taper,
                                   plait_summary_params windows, bool fresh);

#endif
