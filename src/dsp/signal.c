#include "dsp/signal.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"
#include "recording/fraction.h"

#include <math.h>
#include <string.h>

#define CENTRING_GAIN 0.25
#define LEAST_PEAK_RATIO 128

bool plait_channel_is_spatial(const plait_channel *channel) {
    return channel->kind == PLAIT_CHANNEL_SIGNAL && channel->used;
}

plait_columns plait_description_columns(const plait_description *description) {
    int spatial = 0, analogue = 0;
    for (int i = 0; i < plait_description_channels(description); i++) {
        const plait_channel *channel = plait_description_channel(description, i);
        spatial += plait_channel_is_spatial(channel);
        analogue += channel->kind != PLAIT_CHANNEL_DIGITAL;
    }
    return plait_columns_make(spatial, analogue);
}

int plait_description_count_unused(const plait_description *description) {
    int unused = 0;
    for (int i = 0; i < plait_description_channels(description); i++) {
        const plait_channel *channel = plait_description_channel(description, i);
        unused += channel->kind == PLAIT_CHANNEL_SIGNAL && !channel->used;
    }
    return unused;
}

void plait_description_place(const plait_description *description, int *places) {
    plait_columns columns = plait_description_columns(description);
    int spatial = 0, unused = columns.spatial, digital = columns.width;
    int other = unused + plait_description_count_unused(description);
    for (int i = 0; i < plait_description_channels(description); i++) {
        const plait_channel *channel = plait_description_channel(description, i);
        int *next = channel->kind == PLAIT_CHANNEL_DIGITAL  ? &digital
                    : plait_channel_is_spatial(channel)     ? &spatial
                    : channel->kind == PLAIT_CHANNEL_SIGNAL ? &unused
                                                            : &other;
        places[i] = (*next)++;
    }
}

plait_status plait_signal_describe(plait_signal *signal, const plait_description *description,
                                   int **tables) {
    int count = plait_description_channels(description);
    int *places = plait_reallocate(*tables, 2 * (size_t)count, sizeof *places);
    if (!places)
        return PLAIT_ERROR_MEMORY;
    int *channels = places + count;
    signal->description = description;
    signal->places = *tables = places;
    signal->channels = channels;
    signal->rate = plait_description_rate(description);
    signal->frames = plait_min(plait_description_frames(description), PLAIT_ENDLESS_FRAMES);
    signal->columns = plait_description_columns(description);
    plait_description_place(description, places);
    for (int i = 0; i < count; i++)
        if (places[i] < signal->columns.analogue)
            channels[places[i]] = i;
    return PLAIT_OK;
}

const plait_channel *plait_signal_channel(const plait_signal *signal, int column) {
    return plait_description_channel(signal->description, signal->channels[column]);
}

int plait_signal_origin(const plait_signal *signal, int channel) {
    return signal->origins ? signal->origins[channel] : channel;
}

plait_fraction plait_signal_ratio(const plait_signal *signal, const plait_signal *other) {
    plait_fraction ratio = {1, 1};
    plait_fraction_reduce((plait_wide)signal->rate.numerator * other->rate.denominator,
                          (plait_wide)signal->rate.denominator * other->rate.numerator, &ratio);
    return ratio;
}

int plait_signal_trace(const plait_signal *signal, int column, const plait_signal *earlier) {
    int channel = signal->channels[column];
    if (signal->origins == earlier->origins)
        return channel;
    int origin = plait_signal_origin(signal, channel);
    if (!earlier->origins)
        return origin;
    /* Mixed channels may share an origin, but their names differ. */
    const char *name = plait_signal_channel(signal, column)->name;
    channel = 0;
    while (earlier->origins[channel] != origin ||
           strcmp(plait_description_channel(earlier->description, channel)->name, name) != 0)
        channel++;
    return channel;
}

const plait_signal *plait_signal_unfiltered(const plait_signal *signal) {
    return signal->unfiltered ? signal->unfiltered : signal;
}

float plait_signal_least(const plait_signal *signal) {
    return ldexpf(PLAIT_SIGNAL_FLOOR, -signal->exponent);
}

plait_status plait_signal_check_peak(const plait_signal *signal, double least) {
    if (signal->peak > 0 && signal->peak * signal->growth < LEAST_PEAK_RATIO * least)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "the values reach only about %.0e, and those below %.0e would be taken "
                          "as zero: give the input a gain, for a smaller unit",
                          signal->peak, least);
    return PLAIT_OK;
}

plait_status plait_hertz_to_cycles(double hertz, double rate, double *cycles) {
    *cycles = hertz / rate;
    if (*cycles >= 0.5)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "%s Hz is not below the Nyquist frequency, %s Hz (half the sample rate)",
                          plait_format_double(hertz).text, plait_format_double(rate / 2).text);
    return PLAIT_OK;
}

void plait_signal_pass_offset(plait_signal *signal, double gain) {
    if (gain < CENTRING_GAIN)
        signal->centred = PLAIT_CENTRED_ANALOGUE;
}

void plait_signal_centre_spatial(plait_signal *signal) {
    if (signal->centred == PLAIT_CENTRED_NOWHERE)
        signal->centred = PLAIT_CENTRED_SPATIAL;
}

plait_status plait_signal_grow(plait_signal *signal, double factor) {
    signal->growth *= fmax(factor, 1);
    if (signal->growth > PLAIT_SIGNAL_CEILING)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "with a gain of up to %g, it could overflow float32",
                          signal->growth);
    return PLAIT_OK;
}
