/* When the samples of a container were taken: timestamps of frames, and ADC shifts of channels. */
#ifndef PLAIT_FORMATS_ARRAY_TIMING_H
#define PLAIT_FORMATS_ARRAY_TIMING_H

#include <plait/description.h>
#include <plait/recording.h>

/* Deriving a sample rate and the gaps from a timestamp for every frame, in seconds. */

enum {
    PLAIT_MOST_SEGMENTS = 65536
};

/* A run of frames without a gap. A step is a gap if its error exceeds half a sample, the rounding
 * of the times, and (where the rate is stated) their jitter. */
typedef struct plait_stretch {
    plait_range frames;
    double start, end; /* the times of its first and last frames */
} plait_stretch;

typedef struct plait_timestamps {
    plait_stretch *stretches;
    int64_t count;
    double hertz; /* the mean rate, rounded to the precision that the times support */
} plait_timestamps;

/* A description for a recording of times that are stored in that shape and type. */
plait_status plait_timestamps_describe(const int64_t shape[2], plait_dtype dtype,
                                       plait_description **description);

/* Scans all the times, of which there must be `frames`. `hertz` is the stated rate, or 0 to infer
 * it. Times that are too irregular are PLAIT_ERROR_DATA. The caller frees the stretches, even after
 * a failure. */
plait_status plait_timestamps_scan(plait_recording *times, int64_t frames, double hertz,
                                   plait_timestamps *found);

/* Starts a segment for each stretch; the first time is that of the description's frame `first`. */
plait_status plait_timestamps_apply(const plait_timestamps *found, plait_description *description,
                                    int64_t first);

/* Starts a segment whose first sample is the one nearest to `seconds`, or 0 if that is NaN. */
plait_status plait_timestamps_start_segment(plait_description *description, int64_t frame,
                                            double seconds);

/* Working out which sample rate a container's ADC shifts refer to. Containers store each shift in
 * samples, and programs that lower the rate leave the shifts unchanged. */

/* The number of ADC cycles in one sample period, for each kind of Neuropixels stream. */
typedef enum plait_adc_cycle {
    PLAIT_CYCLE_OTHER = 0,
    PLAIT_CYCLE_NP1_LF = 12, /* at 2500 Hz */
    PLAIT_CYCLE_NP1_AP = 13, /* at 30 kHz */
    PLAIT_CYCLE_NP2 = 16,    /* at 30 kHz */
} plait_adc_cycle;

bool plait_shifts_exist(const plait_description *description);

/* Finds the smallest n for which every shift is a multiple of 1/n, if that is a Neuropixels one. */
plait_adc_cycle plait_shifts_find_cycle(const plait_description *description);

void plait_shifts_multiply(plait_description *description, double factor);

/* Converts the shifts from samples at the probe's nominal rate to samples at the description's
 * rate, if that is lower. It does nothing for PLAIT_CYCLE_OTHER. */
void plait_shifts_lower(plait_description *description, plait_adc_cycle cycle);

#endif
