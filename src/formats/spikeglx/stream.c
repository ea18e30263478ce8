#include "formats/spikeglx/stream.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"

static const plait_spikeglx_device devices[] = {
    {"imec", true, "imSampRate", "imAiRangeMax", "imMaxInt", "acqApLfSy", "snsApLfSy",
     .groups = {{"AP", PLAIT_CHANNEL_SIGNAL, NULL},
                {"LF", PLAIT_CHANNEL_SIGNAL, NULL},
                {"SY", PLAIT_CHANNEL_DIGITAL, NULL}}},
    {"nidq", false, "niSampRate", "niAiRangeMax", "niMaxInt", "acqMnMaXaDw", "snsMnMaXaDw",
     .groups = {{"MN", PLAIT_CHANNEL_SIGNAL, "niMNGain"},
                {"MA", PLAIT_CHANNEL_AUX, "niMAGain"},
                {"XA", PLAIT_CHANNEL_AUX, NULL},
                {"XD", PLAIT_CHANNEL_DIGITAL, NULL}}},
    {"obx", false, "obSampRate", "obAiRangeMax", "obMaxInt", "acqXaDwSy", "snsXaDwSy",
     .groups = {{"XA", PLAIT_CHANNEL_AUX, NULL},
                {"XD", PLAIT_CHANNEL_DIGITAL, NULL},
                {"SY", PLAIT_CHANNEL_DIGITAL, NULL}}},
};

static plait_status find_device(const plait_meta *meta, const plait_spikeglx_device **device) {
    const char *type = plait_meta_get(meta, "typeThis");
    for (size_t i = 0; i < PLAIT_COUNT(devices); i++) {
        *device = &devices[i];
        if (type ? plait_equal_ignoring_case(type, devices[i].name)
                 : plait_meta_get(meta, devices[i].rate_key) != NULL)
            return PLAIT_OK;
    }
    if (type)
        return plait_meta_refuse(meta, "typeThis", "is not imec, nidq or obx");
    return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no imSampRate, niSampRate or obSampRate");
}

static plait_status read_counts(const plait_meta *meta, const plait_spikeglx_device *device,
                                const char *key, int *counts, int *total) {
    const char *fields = plait_meta_get(meta, key);
    *total = 0;
    for (int group = 0; group < PLAIT_SPIKEGLX_GROUPS && device->groups[group].prefix; group++) {
        double count = plait_meta_field(fields, group);
        if (!plait_meta_is_index(count, PLAIT_MAX_CHANNELS + 1))
            return plait_meta_refuse(meta, key, "is not a count of channels for each kind");
        counts[group] = (int)count;
        *total += counts[group];
    }
    return PLAIT_OK;
}

static plait_status read_saved(const plait_meta *meta, plait_spikeglx_stream *stream) {
    const char *text = plait_meta_get(meta, "nSavedChans");
    int64_t channels = 0;
    if (!text || !plait_parse_integer(text, &channels) || channels < 1 ||
        channels > PLAIT_MAX_CHANNELS)
        return plait_meta_refuse(meta, "nSavedChans", "is not a count from 1 to 65536");
    const char *key = stream->device->saved_key;
    PLAIT_TRY(read_counts(meta, stream->device, key, stream->saved, &stream->channels));
    if (stream->channels != channels)
        return plait_meta_refuse(meta, key, "does not add up to nSavedChans");
    return PLAIT_OK;
}

/* The subset says which channels were saved. It is needed only for a group of which some were
 * saved and some were not, and programs that drop a whole group often leave it stale. */
static plait_status place_columns(const plait_meta *meta, const bool *listed,
                                  plait_spikeglx_stream *stream) {
    plait_spikeglx_column *column = stream->columns;
    for (int group = 0, first = 0; group < PLAIT_SPIKEGLX_GROUPS; group++) {
        int acquired = stream->acquired[group], saved = stream->saved[group], found = 0;
        for (int i = 0; i < acquired && saved > 0; i++)
            if ((saved == acquired || listed[first + i]) && found++ < saved)
                *column++ = (plait_spikeglx_column){group, i, first + i};
        if (found != saved)
            return plait_meta_refuse(meta, "snsSaveChanSubset",
                                     "does not agree with the counts of channels");
        first += acquired;
    }
    return PLAIT_OK;
}

plait_status plait_spikeglx_stream_read(const plait_meta *meta, plait_spikeglx_stream *stream) {
    PLAIT_TRY(find_device(meta, &stream->device));
    PLAIT_TRY(read_saved(meta, stream));
    const plait_spikeglx_device *device = stream->device;
    const char *key =
        plait_meta_get(meta, device->acquired_key) ? device->acquired_key : device->saved_key;
    int acquired = 0;
    PLAIT_TRY(read_counts(meta, device, key, stream->acquired, &acquired));

    stream->columns = plait_allocate((size_t)stream->channels, sizeof *stream->columns);
    bool *listed = plait_allocate((size_t)acquired, sizeof *listed);
    plait_status status = stream->columns && listed ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    const char *subset = plait_meta_get(meta, "snsSaveChanSubset");
    if (status == PLAIT_OK && subset && !plait_equal_ignoring_case(subset, "all"))
        status = plait_meta_indices(meta, "snsSaveChanSubset", listed, acquired);
    if (status == PLAIT_OK)
        status = place_columns(meta, listed, stream);
    plait_free(listed);
    return status;
}

void plait_spikeglx_stream_release(plait_spikeglx_stream *stream) {
    plait_free(stream->columns);
}
