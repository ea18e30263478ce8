/* Positions and shifts of a Neuropixels stream.
 *
 * A channel's name ends with its number on the probe. That holds after a Channel Map has reordered
 * the channels and when only some were saved, so neither need be followed through the settings. */
#include "formats/openephys/openephys.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/listing.h"
#include "base/memory.h"
#include "base/number.h"
#include "base/path.h"
#include "formats/metadata.h"
#include "formats/spikeglx/probe.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    SHANK_PITCH = 250, /* micrometres */
    SHANK_ELECTRODES = 1280
};

/* The metadata from which a stream's positions are found. */
typedef struct placing {
    const json_t *stream;
    const char *version; /* the recorder's */
    bool borrowed; /* the settings are those of the first experiment, and this is a later one */
    plait_openephys_probe probe;
} placing;

/* The number in "AP12", "LFP12" or "CH12"; -1 for a channel that is no electrode. */
static int64_t number_of(const plait_channel *channel) {
    int64_t number = 0;
    bool valid = plait_parse_integer(channel->name + strcspn(channel->name, "0123456789"), &number);
    return valid && channel->kind == PLAIT_CHANNEL_SIGNAL ? number : -1;
}

/* Names count from 0 since version 0.7 of the plug-in, whatever the recorder's version, and before
 * that from 1. Returns -1 if the version is not known. */
static int expected_base(const placing *self) {
    const char *plugin = self->probe.plugin_version;
    if (plait_starts_with(plugin, "0."))
        return plugin[2] < '7' && !plait_is_digit(plugin[3]);
    if (plait_is_digit(*plugin) && strchr(plugin, '.'))
        return 0;
    return plait_starts_with(self->version, "0.") ? 1 : -1;
}

/* Finds whether channel names count from 0 or 1. The probe's first or last channel decides, if
 * either was saved; otherwise the plug-in's version does. */
static plait_status find_base(const placing *self, const plait_description *description,
                              int *base) {
    int count = self->probe.count;
    bool zero = false, top = false;
    for (int i = 0; i < description->channels; i++) {
        const plait_channel *channel = &description->columns[i].channel;
        int64_t number = number_of(channel);
        zero |= number == 0;
        top |= number == count;
        if (channel->kind == PLAIT_CHANNEL_SIGNAL &&
            (number < 0 || number > count || (zero && top)))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "the probe has no channel '%s'", channel->name);
    }
    *base = zero ? 0 : top ? 1 : expected_base(self);
    if (*base < 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "the names of the saved channels may count from 0 or from 1");
    return PLAIT_OK;
}

/* The converter's range over the amplifier's gain, in microvolts; 0 if that is not known. Open
 * Ephys rescales the counts, so the stored type does not tell. */
static double find_full_scale(const plait_openephys_probe *probe, bool lf) {
    static const char *const early[] = {"PRB2", "NP2000", "NP2010"};
    for (size_t i = 0; i < PLAIT_COUNT(early); i++)
        if (plait_starts_with(probe->part, early[i]))
            return 0.5e6 / 80;
    if (plait_starts_with(probe->part, "NP2"))
        return 0.62e6 / 100;
    double gain = lf ? probe->lf_gain : probe->ap_gain;
    return gain > 0 ? 0.6e6 / gain : 0;
}

/* The electrode that the .oebin gives for a channel, counted over all shanks; else -1. */
static int64_t find_electrode(const json_t *stream, int channel) {
    const json_t *list = json_object_get(
        json_array_get(json_object_get(stream, "channels"), (size_t)channel), "channel_metadata");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        const json_t *value = json_array_get(json_object_get(item, "value"), 0);
        if (strcmp(plait_metadata_string(item, "name"), "electrode_index") == 0 &&
            json_is_integer(value) && json_integer_value(value) >= 0)
            return json_integer_value(value);
    }
    return -1;
}

/* Whether the first experiment's settings can be used for this one. The user may have chosen other
 * electrodes since, which is checked against the .oebin if that lists them. */
static bool may_borrow(const placing *self, const plait_probe_part *part, int base,
                       plait_observer observer, const plait_description *description) {
    bool checked = part != NULL;
    for (int i = 0; checked && i < description->channels; i++) {
        int64_t number = number_of(&description->columns[i].channel);
        int64_t electrode = find_electrode(self->stream, i);
        checked = number < 0 || electrode >= 0;
        if (number < 0 || electrode < 0)
            continue;
        int64_t shank = self->probe.sites[number - base].shank;
        int64_t row = (electrode - SHANK_ELECTRODES * shank) / part->columns;
        if (fabs((double)row - self->probe.sites[number - base].y / part->row_pitch) > 0.5) {
            plait_observer_warn(observer, "positions are unknown: this experiment has no settings "
                                          "of its own, and settings.xml is for other electrodes");
            return false;
        }
    }
    if (!checked)
        plait_observer_warn(observer, "this experiment has no settings of its own: positions come "
                                      "from settings.xml, which may be for other electrodes");
    return true;
}

static double find_shift(const plait_probe_family *family, int index, bool lf) {
    int cycle =
        family->order ? family->order[index % family->order_count] : index / 2 % family->cycles;
    /* If the probe has an LF band, each AP frame has one more ADC cycle, which samples that. */
    return (double)cycle / (family->cycles + (family->gain_source != PLAIT_GAIN_FIXED && !lf));
}

/* Sets each electrode's position, full scale and ADC shift from its number on the probe, and marks
 * the reference site as unused. Borrowed settings give positions only if may_borrow allows it. */
static plait_status place(const placing *self, plait_observer observer,
                          plait_description *description) {
    const plait_openephys_probe *probe = &self->probe;
    const plait_probe_part *part = plait_probe_find_part(probe->part);
    bool lf = !plait_openephys_is_principal(self->stream);
    int base = 0;
    PLAIT_TRY(find_base(self, description, &base));
    bool positioned = !self->borrowed || may_borrow(self, part, base, observer, description);
    if (!part)
        plait_observer_warn(
            observer,
            "the order in which a probe '%s' samples its channels is unknown: shifts are left at 0",
            probe->part);
    for (int i = 0; i < description->channels; i++) {
        plait_channel *channel = &description->columns[i].channel;
        if (channel->kind != PLAIT_CHANNEL_SIGNAL)
            continue;
        int index = (int)number_of(channel) - base;
        if (positioned) {
            channel->shank = probe->sites[index].shank;
            channel->x = probe->sites[index].x;
            /* Version 0.5 added each shank's offset to y as well. */
            channel->y =
                probe->sites[index].y -
                (plait_starts_with(self->version, "0.5") ? SHANK_PITCH * channel->shank : 0);
        }
        double counts = fmin(find_full_scale(probe, lf) / fabs(channel->gain), -INT16_MIN);
        plait_channel_set_full_scale(channel, -counts, counts);
        channel->used = !part || !part->reference || index != part->reference;
        channel->shift = part ? find_shift(part->family, index, lf) : 0;
    }
    return PLAIT_OK;
}

/* The first experiment has settings.xml, and experiment N has settings_N.xml. */
static plait_status find_settings(const char *folder, plait_text *path, bool *borrowed) {
    PLAIT_TRY(plait_listing_find(folder, "..", path));
    char *experiment = plait_path_resolve(path->data), name[48];
    if (!experiment)
        return PLAIT_ERROR_MEMORY;
    const char *own = plait_path_name(experiment);
    int64_t number = 0;
    bool later = plait_parse_integer(own + strcspn(own, "0123456789"), &number) && number > 1;
    plait_free(experiment);
    snprintf(name, sizeof name, "../../settings_%" PRId64 ".xml", number);
    PLAIT_TRY(plait_listing_find(folder, name, path));
    plait_path_facts own_settings;
    PLAIT_TRY(plait_path_examine(path->data, &own_settings));
    if (later && own_settings.kind != PLAIT_PATH_NOTHING)
        return PLAIT_OK;
    *borrowed = later;
    return plait_listing_find(folder, "../../settings.xml", path);
}

plait_status plait_openephys_place(const char *folder, const json_t *stream, const char *version,
                                   plait_observer observer, plait_description *description,
                                   plait_text *path) {
    if (!plait_openephys_is_neuropixels(stream) ||
        description->columns[0].channel.kind == PLAIT_CHANNEL_AUX)
        return PLAIT_OK;
    bool borrowed = false;
    PLAIT_TRY(find_settings(folder, path, &borrowed));
    placing *self = plait_allocate(1, sizeof *self);
    if (!self)
        return PLAIT_ERROR_MEMORY;
    self->stream = stream;
    self->version = version;
    self->borrowed = borrowed;
    plait_status status = plait_openephys_read_settings(
        path->data, json_integer_value(json_object_get(stream, "source_processor_id")),
        json_string_value(json_object_get(stream, "stream_name")), &self->probe);
    if (status == PLAIT_OK)
        status = place(self, observer, description);
    plait_free(self);
    if (status == PLAIT_OK || plait_metadata_is_unreadable(status, path->data))
        return status;
    plait_observer_warn(observer, "positions and shifts are unknown (see option `probe`): %s",
                        plait_last_error());
    return PLAIT_OK;
}
