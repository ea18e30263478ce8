/* Welch's windows on a GPU, for the usual lengths, with the same bytes as welch.h's general way.
 *
 * That reads each window twice and writes its whole spectrum. Here a window stays on the chip from
 * its trend to its squares. Only those are stored, since their sums must take them in order. */
#ifndef PLAIT_DSP_MEASURE_PERIODOGRAM_H
#define PLAIT_DSP_MEASURE_PERIODOGRAM_H

#include <plait/spectrum.h>

#include "dsp/fft/radix_vector.h"
#include "dsp/measure/summary.h"

/* All zero is one that was never made. */
typedef struct plait_periodogram {
    int32_t radix, second; /* of the transform's two passes */
    plait_radix_roots turns;
    plait_routine find_squares, add_squares;
    plait_buffer *roots, *fold_roots, *squares;
} plait_periodogram;

/* Here and below, the options are complete. */
bool plait_periodogram_suits(const plait_welch_options *options, const plait_device *device);

/* With room for the squares of so many windows of columns. Blocks. The caller releases it after a
 * failure too. */
plait_status plait_periodogram_make(plait_periodogram *periodogram, plait_stream *stream,
                                    const plait_welch_options *options, int64_t columns);
void plait_periodogram_release(plait_periodogram *periodogram);

/* Adds to `sums` as plait_dft_add_power does, or to zeros if they are `fresh`. The windows are
 * given as for finding their trends. */
plait_status plait_periodogram_add(const plait_periodogram *periodogram, plait_stream *stream,
                                   plait_buffer *sums, plait_frames frames, plait_buffer *taper,
                                   plait_summary_shape windows, bool fresh);

#endif
