/* From a .meta to a description. */
#include "formats/spikeglx/spikeglx.h"

#include "base/error.h"
#include "base/memory.h"
#include "base/number.h"
#include "formats/metadata.h"
#include "recording/description.h"

#include <stdio.h>
#include <string.h>

/* For the analogue inputs of an NI card or a OneBox. */
static plait_status scale_input(const plait_meta *meta, const plait_spikeglx_device *device,
                                const plait_spikeglx_group *group, plait_channel *channel) {
    double range = 0, max_int = 32768, amplification = 1;
    PLAIT_TRY(plait_meta_positive(meta, device->range_key, &range));
    if (plait_meta_get(meta, device->max_int_key))
        PLAIT_TRY(plait_meta_positive(meta, device->max_int_key, &max_int));
    if (group->gain_key)
        PLAIT_TRY(plait_meta_positive(meta, group->gain_key, &amplification));
    bool electrode = group->kind == PLAIT_CHANNEL_SIGNAL;
    channel->gain = range * (electrode ? 1e6 : 1) / max_int / amplification;
    channel->unit = electrode ? "uV" : "V";
    return PLAIT_OK;
}

static plait_status fill_channels(const plait_meta *meta, const plait_spikeglx_stream *stream,
                                  const plait_description *defaults, plait_channel *channels) {
    const plait_spikeglx_device *device = stream->device;
    for (int i = 0; i < stream->channels; i++) {
        const plait_spikeglx_group *group = &device->groups[stream->columns[i].group];
        channels[i] = *plait_description_channel(defaults, i);
        channels[i].kind = group->kind;
        if (!device->probe && group->kind != PLAIT_CHANNEL_DIGITAL)
            PLAIT_TRY(scale_input(meta, device, group, &channels[i]));
    }
    return PLAIT_OK;
}

/* Names the channels and stores them in the description. Names come from ~snsChanMap if it has a
 * row for each channel, and otherwise from the group's prefix and the index within the group. */
static plait_status name_and_store(const plait_meta *meta, const plait_spikeglx_stream *stream,
                                   const plait_channel *channels, plait_description *description) {
    plait_meta_table map = {0};
    plait_status status = plait_meta_table_read(meta, "snsChanMap", &map);
    for (int i = 0; status == PLAIT_OK && i < stream->channels; i++) {
        plait_spikeglx_column column = stream->columns[i];
        char name[64];
        if (map.row_count == stream->channels)
            snprintf(name, sizeof name, "%.*s", (int)strcspn(map.rows[i], ";"), map.rows[i]);
        else
            snprintf(name, sizeof name, "%s%d", stream->device->groups[column.group].prefix,
                     column.index);
        plait_channel channel = channels[i];
        channel.name = name;
        status = plait_description_set_channel(description, i, &channel);
    }
    plait_meta_table_release(&map);
    return status;
}

static plait_status describe_channels(const plait_spikeglx_source *source, const char *name,
                                      plait_observer observer, plait_description *description) {
    const plait_spikeglx_stream *stream = &source->stream;
    plait_channel *channels = plait_allocate((size_t)stream->channels, sizeof *channels);
    plait_status status =
        channels ? fill_channels(&source->meta, stream, description, channels) : PLAIT_ERROR_MEMORY;
    if (status == PLAIT_OK && stream->device->probe)
        status = plait_probe_describe(&source->probe, name, observer, channels);
    if (status == PLAIT_OK)
        status = name_and_store(&source->meta, stream, channels, description);
    plait_free(channels);
    return status;
}

/* Whether the file is a probe survey. ~svySBTT lists the changes of bank, but is written last, so
 * the survey's flag is used if a crash has left it out. */
static bool is_survey(const plait_meta *meta) {
    const char *changes = plait_meta_get(meta, "svySBTT");
    const char *flag = plait_meta_get(meta, "imIsSvyRun");
    return changes ? *changes != '\0' : flag && plait_equal_ignoring_case(flag, "true");
}

plait_status plait_spikeglx_parse(const char *text, plait_spikeglx_source *source) {
    plait_text_append(&source->header, text);
    PLAIT_TRY(plait_text_status(&source->header));
    PLAIT_TRY(plait_metadata_text(&source->header, &text));
    PLAIT_TRY(plait_meta_parse(text, &source->meta));
    PLAIT_TRY(plait_spikeglx_stream_read(&source->meta, &source->stream));
    if (!source->stream.device->probe)
        return PLAIT_OK;
    if (is_survey(&source->meta))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it is a probe survey (~svySBTT), in which the "
                                            "channels change electrodes from bank to bank");
    return plait_probe_read(&source->meta, &source->stream, &source->probe);
}

void plait_spikeglx_release(plait_spikeglx_source *source) {
    plait_probe_release(&source->probe);
    plait_spikeglx_stream_release(&source->stream);
    plait_meta_release(&source->meta);
    plait_text_release(&source->header);
}

plait_status plait_spikeglx_describe(const plait_spikeglx_source *source, int64_t frames,
                                     const char *name, plait_observer observer,
                                     plait_description **description) {
    const plait_meta *meta = &source->meta;
    const plait_spikeglx_stream *stream = &source->stream;
    const char *rate_text = plait_meta_get(meta, stream->device->rate_key);
    plait_fraction rate;
    if (!rate_text || plait_fraction_parse(rate_text, &rate) != PLAIT_OK || rate.numerator <= 0)
        return plait_meta_refuse(meta, stream->device->rate_key,
                                 "is not a sample rate such as 30000 or 30000.12");
    const char *first_text = plait_meta_get(meta, "firstSample");
    int64_t first = 0;
    if (first_text && *first_text && !plait_parse_integer(first_text, &first))
        return plait_meta_refuse(meta, "firstSample", "is not a whole number");

    PLAIT_TRY(plait_description_create(stream->channels, frames, rate, PLAIT_INT16, description));
    PLAIT_TRY(plait_description_start_segment(*description, 0, first));
    PLAIT_TRY(describe_channels(source, name, observer, *description));
    (*description)->may_be_shifted = plait_probe_is_shifted(meta);
    return plait_description_set_source(*description, PLAIT_SPIKEGLX, source->header.data);
}
