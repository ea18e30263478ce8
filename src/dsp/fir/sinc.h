/* Windowed sincs, of which every design here is made. */
#ifndef PLAIT_DSP_FIR_SINC_H
#define PLAIT_DSP_FIR_SINC_H

#include <plait/fir.h>

/* An ideal filter, cut short by a window. Frequencies are fractions of the Nyquist frequency. */
typedef struct plait_sinc {
    double low, high; /* of the pass band, from 0 to 1; or of the stop band, the other way round */
    plait_fir_window window;
    double beta;
    double reach; /* samples from the middle to either end of the window */
} plait_sinc;

/* Stores the response at `first`, first + 1, ... samples from the middle, scaled to a gain of 1 in
 * the first pass band. Fails if the window leaves nothing to scale. */
plait_status plait_sinc_sample(const plait_sinc *sinc, double first, double *taps, int64_t length);

/* Likewise, with the window spanning the taps, whatever `reach` is. */
plait_status plait_sinc_centre(plait_sinc sinc, double *taps, int64_t length);

#endif
