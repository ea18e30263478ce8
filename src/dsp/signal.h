/* A signal's metadata at one point of a chain: its channels, rate and layout. */
#ifndef PLAIT_DSP_SIGNAL_H
#define PLAIT_DSP_SIGNAL_H

#include <plait/description.h>

#include "dsp/frames.h"

/* The length assumed for a stream whose end has not been seen. */
#define PLAIT_ENDLESS_FRAMES (INT64_C(1) << 46)

typedef struct plait_signal {
    const plait_description *description; /* its channels and segments; ignore its dtype */
    const int *channels;                  /* for each analogue column, the index of its channel */
    const int *places;                    /* for each channel, its column */
    const int *origins; /* for each channel, its index in the recording; NULL if that is its own */
    plait_fraction rate;
    int64_t frames; /* in all its segments */
    plait_columns columns;

    enum {
        PLAIT_CENTRED_NOWHERE,
        PLAIT_CENTRED_SPATIAL,
        PLAIT_CENTRED_ANALOGUE
    } centred;      /* which columns have had their DC offset removed */
    bool resampled; /* a stage has changed its rate */
    bool whitened;  /* the spatial columns have unit variance and no unit */
    /* NULL, or a plait_label for each spatial column of `labelled`, which is this signal or an
     * earlier one. They may not be known until a step is run. */
    const float *labels;
    const struct plait_signal *labelled;
    /* NULL, or an earlier signal from which this one differs only by filtering, mixing and
     * selecting channels. Bad channels are detected there, since filters and references hide
     * faults. */
    const struct plait_signal *unfiltered;
    double growth; /* a bound on the gain of the user's coefficients so far */
    /* Values are stored multiplied by 2 to this even power, which keeps small ones above the
     * floor. */
    int exponent;
    double peak; /* about its greatest magnitude, if that is known to be small; else 0 */
} plait_signal;

/* Makes `signal` borrow the description, and sets the fields that follow from it. The caller frees
 * `*tables`, which starts as NULL, and which the signal borrows too. */
plait_status plait_signal_describe(plait_signal *signal, const plait_description *description,
                                   int **tables);

/* Whether a channel is among the spatial columns. */
bool plait_channel_is_spatial(const plait_channel *channel);

/* The columns that a recording's channels become. */
plait_columns plait_description_columns(const plait_description *description);

/* How many signal channels are not in use. Their columns follow the spatial ones. */
int plait_description_count_unused(const plait_description *description);

/* Gives each channel's column. Digital channels are numbered from the columns' `width` up. */
void plait_description_place(const plait_description *description, int *places);

const plait_channel *plait_signal_channel(const plait_signal *signal, int column);

/* The index in the recording of one of the signal's channels. */
int plait_signal_origin(const plait_signal *signal, int channel);

/* The channel of an earlier signal in the chain that an analogue column comes from. */
int plait_signal_trace(const plait_signal *signal, int column, const plait_signal *earlier);

/* Its `unfiltered`, or else the signal itself. */
const plait_signal *plait_signal_unfiltered(const plait_signal *signal);

/* The smallest magnitude that the signal can hold, in its channels' units. */
float plait_signal_least(const plait_signal *signal);

/* Fails if the signal's peak is so close to `least` that much of it would be lost. */
plait_status plait_signal_check_peak(const plait_signal *signal, double least);

/* The ratio of one signal's rate to another's, in the same chain. */
plait_fraction plait_signal_ratio(const plait_signal *signal, const plait_signal *other);

/* A frequency in cycles per sample. Fails unless it is below the Nyquist frequency. */
plait_status plait_hertz_to_cycles(double hertz, double rate, double *cycles);

/* Records that a filter has this gain at 0 Hz. Some high-pass designs only attenuate an offset, so
 * a small gain counts as removing it. So does a negative gain, which also gives values below
 * zero. */
void plait_signal_pass_offset(plait_signal *signal, double gain);

/* Records that a reference has removed the spatial columns' offset. */
void plait_signal_centre_spatial(plait_signal *signal);

/* Notes that values may grow by a factor, and fails if float32 could then overflow. */
plait_status plait_signal_grow(plait_signal *signal, double factor);

#endif
