/* A kernel for a filter that only lowers the rate, with the same bytes as direct.h's.
 *
 * Tiles of such a filter's output overlap widely in their input, and most of a tile's taps are
 * zeros. Here each row is read once, and added to every output that it bears on. */
#ifndef PLAIT_DSP_FIR_DOWNSAMPLE_H
#define PLAIT_DSP_FIR_DOWNSAMPLE_H

#include "dsp/fir/filter.h"
#include "dsp/routine.h"

/* All zero is one that was never made. */
typedef struct plait_downsampler {
    const plait_fir_operator *fir; /* borrowed */
    plait_buffer *taps;
    plait_routine routine;
} plait_downsampler;

bool plait_downsampler_suits(const plait_fir_operator *fir, const plait_device *device);

/* Blocks. The caller releases it after a failure too. */
plait_status plait_downsampler_make(plait_downsampler *downsampler, plait_stream *stream,
                                    const plait_fir_operator *fir);
void plait_downsampler_release(plait_downsampler *downsampler);

plait_status plait_downsampler_run(const plait_downsampler *downsampler, plait_stream *stream,
                                   plait_frames output, plait_frames input);

#endif
