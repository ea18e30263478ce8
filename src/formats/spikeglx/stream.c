#include "formats/spikeglx/stream.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "base/number.h"

#define SPLIT_KEY "snsSaveChanSubset_orig"

static const plait_spikeglx_device devices[] = {
    {.name = "imec",
     .probe = true,
     .rate_key = "imSampRate",
     .range_key = "imAiRangeMax",
     .minimum_key = "imAiRangeMin",
     .max_int_key = "imMaxInt",
     .acquired_key = "acqApLfSy",
     .saved_key = "snsApLfSy",
     .groups = {{"AP", PLAIT_CHANNEL_SIGNAL, NULL},
                {"LF", PLAIT_CHANNEL_SIGNAL, NULL},
                {"SY", PLAIT_CHANNEL_DIGITAL, NULL}}},
    {.name = "nidq",
     .rate_key = "niSampRate",
     .range_key = "niAiRangeMax",
     .minimum_key = "niAiRangeMin",
     .max_int_key = "niMaxInt",
     .acquired_key = "acqMnMaXaDw",
     .saved_key = "snsMnMaXaDw",
     .groups = {{"MN", PLAIT_CHANNEL_SIGNAL, "niMNGain"},
                {"MA", PLAIT_CHANNEL_AUX, "niMAGain"},
                {"XA", PLAIT_CHANNEL_AUX, NULL},
                {"XD", PLAIT_CHANNEL_DIGITAL, NULL}}},
    {.name = "obx",
     .rate_key = "obSampRate",
     .range_key = "obAiRangeMax",
     .minimum_key = "obAiRangeMin",
     .max_int_key = "obMaxInt",
     .acquired_key = "acqXaDwSy",
     .saved_key = "snsXaDwSy",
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

/* Finds the acquired channel of each column. snsSaveChanSubset is consulted only for a group that
 * is partly saved, since programs that drop a whole group often leave it stale. */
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

/* Finds the device, and which acquired channel each column of the file holds, from the counts of
 * each group and snsSaveChanSubset. The saved counts stand in if the .meta has no acquired ones. */
static plait_status read_stream(const plait_meta *meta, plait_spikeglx_stream *stream) {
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

/* Keeps a map's rows for the `count` columns that are listed, if it has more rows than that. */
static plait_status filter_map(plait_meta *meta, const char *key, const int *columns, int count) {
    plait_meta_table map = {0};
    plait_text value = {0};
    plait_status status = plait_meta_table_read(meta, key, &map);
    if (status == PLAIT_OK && count > 0 && map.row_count > columns[count - 1]) {
        plait_text_format(&value, "(%s)", map.header);
        for (int i = 0; i < count; i++)
            plait_text_format(&value, "(%s)", map.rows[columns[i]]);
        status = value.failed ? PLAIT_ERROR_MEMORY : plait_meta_set(meta, key, "%s", value.data);
    }
    plait_text_release(&value);
    plait_meta_table_release(&map);
    return status;
}

/* Gives each channel of a split file its column in the whole file. */
static plait_status find_whole_columns(const plait_meta *meta, const plait_spikeglx_stream *stream,
                                       int *columns) {
    bool *listed = plait_allocate(PLAIT_MAX_CHANNELS, sizeof *listed);
    plait_status status = listed ? plait_meta_indices(meta, SPLIT_KEY, listed, PLAIT_MAX_CHANNELS)
                                 : PLAIT_ERROR_MEMORY;
    int found = 0;
    for (int column = 0, rank = 0; status == PLAIT_OK && column < PLAIT_MAX_CHANNELS; column++)
        if (listed[column] && found < stream->channels && stream->columns[found].acquired == rank++)
            columns[found++] = column;
    plait_free(listed);
    if (status == PLAIT_OK && found < stream->channels)
        return plait_meta_refuse(meta, SPLIT_KEY, "lists fewer channels than the file has");
    return status;
}

/* The channel map is still the whole file's: (AP,LF,SY), then NAME;ACQUIRED:DISPLAYED. */
static plait_status restore_subset(plait_meta *meta, const plait_spikeglx_stream *stream,
                                   const int *columns, const plait_meta_table *map) {
    double electrodes = plait_meta_field(map->header, 0), words = plait_meta_field(map->header, 2);
    if (!plait_meta_is_index(electrodes + words, PLAIT_MAX_CHANNELS + 1))
        return plait_meta_refuse(meta, "snsChanMap", "does not describe the file that was split");
    bool lf = stream->saved[PLAIT_SPIKEGLX_LF] > 0;
    PLAIT_TRY(plait_meta_set(meta, stream->device->acquired_key, "%.0f,%.0f,%.0f",
                             lf ? 0 : electrodes, lf ? electrodes : 0, words));
    plait_text subset = {0};
    for (int i = 0; i < stream->channels; i++)
        plait_text_format(&subset, "%s%.0f", i ? "," : "",
                          columns[i] < map->row_count ? plait_meta_field(map->rows[columns[i]], 1)
                                                      : columns[i]);
    plait_status status = subset.failed
                              ? PLAIT_ERROR_MEMORY
                              : plait_meta_set(meta, "snsSaveChanSubset", "%s", subset.data);
    plait_text_release(&subset);
    return status;
}

/* IBL's converter numbers a shank's channels from 0, keeps the tables of the whole file, and lists
 * the columns that it took from that file in a key of its own. */
static plait_status undo_split(plait_meta *meta, const plait_spikeglx_stream *stream) {
    int electrodes = stream->saved[PLAIT_SPIKEGLX_AP] + stream->saved[PLAIT_SPIKEGLX_LF];
    int *columns = plait_allocate((size_t)stream->channels, sizeof *columns);
    plait_meta_table map = {0};
    plait_status status = columns ? find_whole_columns(meta, stream, columns) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK)
        status = plait_meta_table_read(meta, "snsChanMap", &map);
    if (status == PLAIT_OK)
        status = restore_subset(meta, stream, columns, &map);
    if (status == PLAIT_OK)
        status = filter_map(meta, "snsChanMap", columns, stream->channels);
    if (status == PLAIT_OK)
        status = filter_map(meta, "snsShankMap", columns, electrodes);
    if (status == PLAIT_OK)
        status = filter_map(meta, "snsGeomMap", columns, electrodes);
    plait_meta_remove(meta, SPLIT_KEY);
    plait_meta_remove(meta, "NP2.4_shank");
    plait_meta_table_release(&map);
    plait_free(columns);
    return status;
}

plait_status plait_spikeglx_stream_read(plait_meta *meta, plait_spikeglx_stream *stream) {
    PLAIT_TRY(read_stream(meta, stream));
    if (!stream->device->probe || !plait_meta_get(meta, SPLIT_KEY))
        return PLAIT_OK;
    PLAIT_TRY(undo_split(meta, stream));
    plait_spikeglx_stream_release(stream);
    *stream = (plait_spikeglx_stream){0};
    return read_stream(meta, stream);
}

void plait_spikeglx_stream_release(plait_spikeglx_stream *stream) {
    plait_free(stream->columns);
}
