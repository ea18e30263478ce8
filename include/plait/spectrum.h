/* The power spectrum of each channel of a plan's output, by Welch's method.
 *
 * It is scipy.signal.welch, one-sided and averaged by the mean, with the same defaults. What
 * plait/measure.h says of plans and channels holds here too. */
#ifndef PLAIT_SPECTRUM_H
#define PLAIT_SPECTRUM_H

#include <plait/plan.h>

/* All are periodic. */
typedef enum plait_taper {
    PLAIT_TAPER_HANN = 0,
    PLAIT_TAPER_HAMMING = 1,
    PLAIT_TAPER_BLACKMAN = 2,
    PLAIT_TAPER_BOXCAR = 3,
} plait_taper;

/* What is fitted to each window's samples and taken from them. */
typedef enum plait_detrend {
    PLAIT_DETREND_CONSTANT = 0,
    PLAIT_DETREND_LINEAR = 1,
    PLAIT_DETREND_NONE = 2,
} plait_detrend;

typedef enum plait_scaling {
    PLAIT_SCALING_DENSITY = 0,  /* the channel's unit squared, per Hz */
    PLAIT_SCALING_SPECTRUM = 1, /* its unit squared: a sine's mean square */
} plait_scaling;

typedef struct plait_welch_options {
    size_t size;
    int64_t length; /* frames in a window (nperseg); 0: 256 */
    int64_t step;   /* from one window to the next (nperseg - noverlap); 0: half, rounded up */
    int64_t padded; /* with zeros, to at most 2^24 (nfft); 0: `length` */
    const double *weights; /* NULL, or `length` values that take the place of `window` */
    plait_taper window;
    plait_detrend detrend;
    plait_scaling scaling;
} plait_welch_options;

#define PLAIT_WELCH_OPTIONS(...) PLAIT_SIZED(plait_welch_options, __VA_ARGS__)

/* `power` gets padded / 2 + 1 rows, with a value for each channel; row k is at k x rate / padded
 * Hz. Windows start at the range's start, and afresh at each segment's. A range without a whole
 * window is PLAIT_ERROR_ARGUMENT. `options` may be NULL. */
PLAIT_API plait_status plait_plan_welch(plait_plan *plan, plait_range range,
                                        const plait_welch_options *options, double *power);

/* One spectrum of a spectrogram. The library may append fields. */
typedef struct plait_timed_spectrum {
    plait_range frames;  /* from the start of its first window to the end of its last */
    double seconds;      /* their middle, after the output's first frame, with gaps counted */
    const double *power; /* as plait_plan_welch gives it */
} plait_timed_spectrum;

/* Is called in order of time, on the calling thread. The spectrum is valid until it returns. If it
 * fails, the work stops and returns that status. */
typedef plait_status plait_spectrogram_sink(void *context, const plait_timed_spectrum *spectrum);

/* Takes the same windows as plait_plan_welch, and gives a spectrum for each `average` of them. The
 * last of a segment may have fewer. With an `average` of 1, it is scipy.signal.spectrogram. */
PLAIT_API plait_status plait_plan_spectrogram(plait_plan *plan, plait_range range,
                                              const plait_welch_options *options, int64_t average,
                                              plait_spectrogram_sink *sink, void *context);

/* Writes the spectra to a .csv or .npy file, as docs/command/analysis.md describes, or for "-" as
 * CSV to standard output. No file is left after a failure. Of `writing`, only `force` counts. Both
 * options and `count` may be NULL. */
PLAIT_API plait_status plait_plan_write_spectrogram(plait_plan *plan, plait_range range,
                                                    const plait_welch_options *options,
                                                    int64_t average, const char *path,
                                                    const plait_write_options *writing,
                                                    int64_t *count);

#endif
