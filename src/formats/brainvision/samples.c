/* Opening the samples, and giving trigger channels their codes. */
#include "formats/brainvision/brainvision.h"

#include "base/error.h"
#include "base/memory.h"
#include "recording/observer.h"
#include "recording/recording.h"

#include <math.h>

/* A view in which some digital channels have their stored numbers times their resolutions. */
typedef struct coded {
    plait_recording *stored;
    double factors[]; /* for each channel; 0 leaves it as it is */
} coded;

static double get_value(plait_dtype dtype, const void *values, int64_t index) {
    return dtype == PLAIT_INT16    ? ((const int16_t *)values)[index]
           : dtype == PLAIT_UINT16 ? ((const uint16_t *)values)[index]
           : dtype == PLAIT_INT32  ? (double)((const int32_t *)values)[index]
                                   : ((const float *)values)[index];
}

static bool is_code(plait_dtype dtype, double value) {
    double most = plait_dtype_size(dtype) == 2 ? INT16_MAX : 1 << 24;
    return fabs(value - round(value)) <= 1e-6 * fabs(value) && fabs(value) <= most &&
           (value >= 0 || dtype != PLAIT_UINT16);
}

/* Reads frames, and replaces the stored numbers of each channel that has a factor by trigger codes:
 * the number times the factor, rounded, in the same sample type. */
static plait_status read_coded(void *context, plait_range range, void *frames) {
    const coded *self = context;
    const plait_description *description = plait_recording_describe(self->stored);
    PLAIT_TRY(plait_recording_read(self->stored, range, frames));
    int64_t count = (range.stop - range.start) * description->channels;
    for (int channel = 0; channel < description->channels; channel++) {
        double factor = self->factors[channel];
        for (int64_t i = channel; factor != 0 && i < count; i += description->channels) {
            long code = lround(get_value(description->dtype, frames, i) * factor);
            if (description->dtype == PLAIT_FLOAT32)
                ((float *)frames)[i] = (float)code;
            else if (description->dtype == PLAIT_INT32)
                ((int32_t *)frames)[i] = (int32_t)code;
            else
                ((int16_t *)frames)[i] = (int16_t)code;
        }
    }
    return PLAIT_OK;
}

/* Clears the factor of any channel that it does not turn into whole numbers. */
static plait_status check_codes(void *context, plait_block piece, int64_t before) {
    coded *self = context;
    (void)before;
    for (int channel = 0; channel < piece.channels; channel++) {
        double *factor = &self->factors[channel];
        for (int64_t i = 0; *factor != 0 && i < piece.frames; i++)
            if (!is_code(piece.dtype,
                         get_value(piece.dtype, piece.data, i * piece.channels + channel) *
                             *factor))
                *factor = 0;
    }
    return PLAIT_OK;
}

static void close_coded(void *context) {
    coded *self = context;
    plait_recording_release(self->stored);
    plait_free(self);
}

static bool has_scaled_codes(const plait_brainvision_samples *samples, int index) {
    const plait_channel *channel = plait_description_channel(samples->description, index);
    return channel->kind == PLAIT_CHANNEL_DIGITAL && channel->gain != 1 &&
           !samples->options->stored_codes;
}

/* A digital channel has no gain, so the reader applies its resolution where that gives codes. */
static plait_status find_factors(const plait_brainvision_samples *samples, coded *self, bool *any) {
    const plait_description *description = samples->description;
    for (int i = 0; i < description->channels; i++) {
        self->factors[i] = has_scaled_codes(samples, i) ? description->columns[i].channel.gain : 0;
        *any |= has_scaled_codes(samples, i);
    }
    if (!*any)
        return PLAIT_OK;
    PLAIT_TRY(plait_flat_open(samples->file, description, &self->stored));
    PLAIT_TRY(plait_recording_read_pieces(self->stored, (plait_range){0, description->frames},
                                          check_codes, self));
    for (int i = 0; i < description->channels; i++)
        if (has_scaled_codes(samples, i) && self->factors[i] == 0)
            plait_observer_warn(samples->options->observer,
                                "'%s' gives the digital channel '%s' a resolution that makes no "
                                "codes of it, so it has its stored numbers: as aux, it has its "
                                "physical values",
                                samples->header, description->columns[i].channel.name);
    return PLAIT_OK;
}

static plait_status normalise_scales(plait_description *description) {
    for (int i = 0; i < description->channels; i++) {
        plait_channel channel = *plait_description_channel(description, i);
        if (channel.kind == PLAIT_CHANNEL_DIGITAL) {
            channel.gain = 1;
            channel.unit = "";
            channel.full_scale[0] = channel.full_scale[1] = 0;
        }
        plait_metadata_to_microvolts(&channel);
        PLAIT_TRY(plait_description_set_channel(description, i, &channel));
    }
    return PLAIT_OK;
}

plait_status plait_brainvision_open_samples(const plait_brainvision_samples *samples,
                                            plait_recording **recording) {
    coded *self =
        plait_allocate(1, sizeof *self + (size_t)samples->description->channels * sizeof(double));
    if (!self)
        return PLAIT_ERROR_MEMORY;
    bool converts = false;
    plait_status status = find_factors(samples, self, &converts);
    if (status == PLAIT_OK)
        status = plait_metadata_wrap_error(normalise_scales(samples->description), samples->header);
    if (status == PLAIT_OK && converts)
        return plait_recording_create(samples->description,
                                      PLAIT_READER(.read = read_coded, .close = close_coded,
                                                   .context = self, .concurrent = true),
                                      recording);
    close_coded(self);
    return status == PLAIT_OK ? plait_flat_open(samples->file, samples->description, recording)
                              : status;
}
