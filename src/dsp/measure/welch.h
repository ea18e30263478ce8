/* Welch's estimate of each column's power spectrum: the mean of its windows' squared spectra.
 *
 * summary.h states how a window's trend is found, dsp/fft/dft.h how it is removed, and
 * dsp/fft/dft.h how the squares are added. The scaling is done on the host, in double precision. */
#ifndef PLAIT_DSP_MEASURE_WELCH_H
#define PLAIT_DSP_MEASURE_WELCH_H

#include <plait/spectrum.h>

#include "dsp/fft/dft.h"
#include "dsp/measure/periodogram.h"
#include "dsp/measure/rechunker.h"
#include "dsp/measure/summary.h"

/* Add frames to its `rechunker`. No window spans two runs. */
typedef struct plait_welch {
    plait_rechunker rechunker;
    int64_t windows; /* so far */

    plait_welch_options options;
    double taper_sum, taper_squares;
    plait_buffer *taper, *sums;
    plait_periodogram periodogram; /* if the fused kernel applies, it replaces the members below */
    plait_dft *dft;
    plait_summariser find_trends;
    plait_buffer *trends, *scratch;
} plait_welch;

/* Checks the options and fills in their defaults. The functions below take only the result. */
plait_status plait_welch_complete(plait_welch_options *options);

static inline int64_t plait_welch_bins(const plait_welch_options *options) {
    return options->padded / 2 + 1;
}

/* The window's value at a frame. */
double plait_welch_weight(const plait_welch_options *options, int64_t index);

/* The most device memory that it holds. With `large_batches`, it takes enough windows at once to
 * keep a GPU busy; the result is the same. */
int64_t plait_welch_bytes(const plait_welch_options *options, plait_columns columns,
                          bool large_batches);

/* Blocks. The caller releases it, also after a failure. */
plait_status plait_welch_make(plait_welch *welch, plait_stream *stream,
                              const plait_welch_options *options, plait_columns columns,
                              bool large_batches);
void plait_welch_release(plait_welch *welch);

/* Forgets the windows so far. Frames that the re-chunker holds are kept. */
plait_status plait_welch_reset(plait_welch *welch, plait_stream *stream);

/* Fails, saying that the signal has no whole window. */
plait_status plait_welch_refuse(const plait_welch_options *options);

/* The one-sided spectrum so far, as bins x analogue columns. It fails if there was no window.
 * `rate` is in Hz. Waits for the device. */
plait_status plait_welch_read(const plait_welch *welch, plait_stream *stream, double rate,
                              double *power);

#endif
