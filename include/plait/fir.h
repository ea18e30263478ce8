/* The taps of linear-phase FIR filters, as the stages `firwin` and `firband` design them.
 *
 * Frequencies and `rate` are in Hz. The taps are the same on every machine. To apply them, give
 * them to the stage `fir`. */
#ifndef PLAIT_FIR_H
#define PLAIT_FIR_H

#include <plait/status.h>

#define PLAIT_MAX_TAPS 1048577

/* The symmetric windows that SciPy has under these names. */
typedef enum plait_fir_window {
    PLAIT_FIR_HAMMING = 0,
    PLAIT_FIR_HANN = 1,
    PLAIT_FIR_BLACKMAN = 2,
    PLAIT_FIR_BLACKMANHARRIS = 3,
    PLAIT_FIR_BARTLETT = 4,
    PLAIT_FIR_BOXCAR = 5,
    PLAIT_FIR_KAISER = 6,
} plait_fir_window;

/* The filter passes what is above `low` and below `high`, of which one may be 0 for none. If `low`
 * is the greater, it stops what lies between them. */
typedef struct plait_firwin_options {
    size_t size;
    double low, high; /* where the gain is a half */
    plait_fir_window window;
    double beta; /* for the Kaiser window alone, which needs one: above 0, and at most 100 */
} plait_firwin_options;

#define PLAIT_FIRWIN_OPTIONS(...) PLAIT_SIZED(plait_firwin_options, __VA_ARGS__)

/* Stores `length` taps of a windowed sinc, as scipy.signal.firwin does. The length must be odd if
 * the filter passes the Nyquist frequency. */
PLAIT_API plait_status plait_firwin_design(double rate, const plait_firwin_options *options,
                                           double *taps, int64_t length);

/* `low` and `high` choose the band as above. */
typedef struct plait_firband_options {
    size_t size;
    double low, high;                       /* the edges of the pass band */
    double low_transition, high_transition; /* the widths beyond those edges; 0: automatic */
    plait_fir_window window;                /* Hamming, Hann or Blackman */
} plait_firband_options;

#define PLAIT_FIRBAND_OPTIONS(...) PLAIT_SIZED(plait_firband_options, __VA_ARGS__)

/* Designs as mne.filter.create_filter does, with a length that follows from the transitions. It
 * stores that length, and then the taps unless `taps` is NULL. Fails if they exceed `capacity`. */
PLAIT_API plait_status plait_firband_design(double rate, const plait_firband_options *options,
                                            double *taps, int64_t capacity, int64_t *length);

#endif
