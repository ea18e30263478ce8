#include "pipeline/plan/gain.h"

#include "base/error.h"
#include "recording/description.h"

#include <math.h>
#include <string.h>

/* A fitted gain aims above the requirement, since the windows only estimate a deviation. */
#define FITTED_COUNTS 48.0
#define FITTED_HEADROOM 2.0

/* A channel is flat if its deviation is less than this fraction of its own mean, or of the largest
 * channel's deviation. Anything smaller is float32 rounding error. */
#define FLAT_SHARE 0x1p-17

/* A channel's level in counts, measured from the middle of the type's range. */
typedef struct counts {
    double deviation;
    double mean, least, most;
} counts;

static bool is_analogue(const plait_description *stored, int index) {
    return stored->columns[index].channel.kind != PLAIT_CHANNEL_DIGITAL;
}

static double half_range(plait_dtype dtype) {
    return ldexp(1, 8 * (int)plait_dtype_size(dtype) - 1);
}

static double mid_scale(plait_dtype dtype) {
    return plait_dtype_is_signed(dtype) ? 0 : half_range(dtype);
}

/* Converts a channel's measured levels from physical units to counts of the stored type, relative
 * to mid-scale. A negative gain swaps the extremes. */
static counts find_counts(const plait_description *stored, const plait_levels *levels, int index) {
    const plait_channel *channel = &stored->columns[index].channel;
    double centre = channel->offset + mid_scale(stored->dtype) * channel->gain;
    double low = (levels->channels[index].least - centre) / channel->gain;
    double high = (levels->channels[index].most - centre) / channel->gain;
    double mean = plait_level_mean(levels, index), deviation = plait_level_deviation(levels, index);
    double middle = (mean - centre) / channel->gain;
    /* A constant has no deviation to resolve, but must not round to zero. */
    double constant = fabs(middle) < 0.5 ? fabs(middle) : 0;
    return (counts){
        .deviation =
            deviation > FLAT_SHARE * fabs(mean) ? deviation / fabs(channel->gain) : constant,
        .mean = middle,
        .least = fmin(low, high),
        .most = fmax(low, high),
    };
}

/* The deviation in counts up to which a channel is flat beside the others. */
static double find_flat_limit(const plait_description *stored, const plait_levels *levels) {
    double largest = 0;
    for (int i = 0; i < stored->channels; i++)
        if (is_analogue(stored, i))
            largest = fmax(largest, find_counts(stored, levels, i).deviation);
    return FLAT_SHARE * largest;
}

/* The share of the type's range that the channel takes. Above 1, it clips. */
static double find_fill(counts level, double headroom, plait_dtype dtype) {
    double high = level.mean + headroom * (level.most - level.mean);
    double low = level.mean + headroom * (level.least - level.mean);
    return fmax(high / (half_range(dtype) - 0.5), -low / (half_range(dtype) + 0.5));
}

bool plait_gains_suffice(const plait_description *stored, const plait_levels *levels,
                         plait_resolution needed) {
    double flat = find_flat_limit(stored, levels);
    int fine = 0, coarse = 0;
    for (int i = 0; i < stored->channels; i++) {
        if (!is_analogue(stored, i))
            continue;
        counts level = find_counts(stored, levels, i);
        if (needed.headroom > 0 && find_fill(level, needed.headroom, stored->dtype) > 1)
            return false;
        fine += level.deviation > flat && level.deviation >= needed.counts;
        coarse += level.deviation > flat && level.deviation < needed.counts;
    }
    return coarse <= (needed.of_median ? fine : 0);
}

/* The power of two to multiply gains by, given the least deviation in counts and the greatest fill
 * at the current gains. If every channel is flat, gains only grow, to avoid clipping. Players
 * ignore the gain, so that of audio grows no more than its peaks need. */
static double choose_factor(const plait_description *stored, double deviation, double fill) {
    int resolving = 1, fitting = 0;
    if (isfinite(deviation))
        frexp(deviation / FITTED_COUNTS, &resolving);
    if (resolving > 1 && strcmp(stored->columns->channel.unit, "FS") == 0)
        resolving = 1;
    frexp(fill, &fitting);
    return ldexp(1, fill > 0 && fitting >= resolving ? fitting : resolving - 1);
}

/* Keeps the physical value at mid-scale, unless `shift` counts move it. */
static void rescale(plait_description *stored, int index, double factor, double shift) {
    plait_channel *channel = &stored->columns[index].channel;
    double middle = mid_scale(stored->dtype);
    channel->offset += (middle + shift - middle * factor) * channel->gain;
    channel->gain *= factor;
}

static void fit_in_common(plait_description *stored, const plait_levels *levels, double headroom) {
    double flat = find_flat_limit(stored, levels), deviation = INFINITY, fill = 0;
    for (int i = 0; i < stored->channels; i++) {
        if (!is_analogue(stored, i))
            continue;
        counts level = find_counts(stored, levels, i);
        deviation = level.deviation > flat ? fmin(deviation, level.deviation) : deviation;
        fill = fmax(fill, find_fill(level, headroom, stored->dtype));
    }
    double factor = choose_factor(stored, deviation, fill);
    for (int i = 0; i < stored->channels; i++)
        if (is_analogue(stored, i))
            rescale(stored, i, factor, 0);
}

static void fit_separately(plait_description *stored, const plait_levels *levels, double headroom) {
    for (int i = 0; i < stored->channels; i++) {
        if (!is_analogue(stored, i))
            continue;
        counts level = find_counts(stored, levels, i);
        double shift = fabs(level.mean) > level.deviation ? level.mean : 0;
        counts centred = {
            .mean = level.mean - shift, .least = level.least - shift, .most = level.most - shift};
        double factor = choose_factor(stored, level.deviation > 0 ? level.deviation : INFINITY,
                                      find_fill(centred, headroom, stored->dtype));
        rescale(stored, i, factor, shift);
    }
}

plait_status plait_gains_fit(plait_description *stored, const plait_levels *levels,
                             bool keep_common) {
    double headroom = levels->complete ? 1 : FITTED_HEADROOM;
    plait_description *common = NULL;
    PLAIT_TRY(plait_description_copy(stored, &common));
    fit_in_common(common, levels, headroom);
    bool serves_all =
        plait_gains_suffice(common, levels, (plait_resolution){.counts = PLAIT_FINE_COUNTS});
    plait_description_release(common);
    (keep_common || serves_all ? fit_in_common : fit_separately)(stored, levels, headroom);
    return PLAIT_OK;
}
