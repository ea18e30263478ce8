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
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    SHANK_PITCH = 250 /* micrometres */
};

typedef struct family {
    const char *prefix; /* of the part number */
    int turns;          /* channels that one ADC samples in turn; 0 if their order is not known */
    bool has_lf;        /* which takes one more turn of each AP frame */
    int reference;      /* the channel that is no recording site, or -1 */
} family;

static const family *find_family(const char *part) {
    static const family families[] = {
        {"PRB_1_4", 12, true, 191}, {"PRB_1_2", 12, true, 191}, {"NP10", 12, true, 191},
        {"NP11", 12, true, -1},     {"NP13", 12, true, -1},     {"PRB2", 16, false, 127},
        {"NP2000", 16, false, 127}, {"NP2010", 16, false, 127}, {"NP2", 16, false, -1},
        {"", 0, false, -1},
    };
    const family *found = families;
    while (!plait_starts_with(part, found->prefix))
        found++;
    return found;
}

/* The number in "AP12", "LFP12" or "CH12"; -1 for a channel that is no electrode. */
static int64_t number_of(const plait_channel *channel) {
    int64_t number = 0;
    bool valid = plait_parse_integer(channel->name + strcspn(channel->name, "0123456789"), &number);
    return valid && channel->kind == PLAIT_CHANNEL_SIGNAL ? number : -1;
}

/* Names count from 1 before version 1.0, and since then from 0 or from 1. */
static plait_status find_base(const plait_description *description, int count, const char *version,
                              int *base) {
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
    *base = !zero;
    if (!zero && !top && !plait_starts_with(version, "0."))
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

static plait_status place(const plait_openephys_probe *probe, bool lf, const char *version,
                          plait_observer observer, plait_description *description) {
    int base = 0;
    PLAIT_TRY(find_base(description, probe->count, version, &base));
    const family *of = find_family(probe->part);
    if (of->turns == 0)
        plait_observer_warn(
            observer,
            "the order in which a probe '%s' samples its channels is unknown: shifts are left at 0",
            probe->part);
    for (int i = 0; i < description->channels; i++) {
        plait_channel *channel = &description->columns[i].channel;
        if (channel->kind != PLAIT_CHANNEL_SIGNAL)
            continue;
        int index = (int)number_of(channel) - base;
        channel->shank = probe->sites[index].shank;
        channel->x = probe->sites[index].x;
        /* Version 0.5 added each shank's offset to y as well. */
        channel->y = probe->sites[index].y -
                     (plait_starts_with(version, "0.5") ? SHANK_PITCH * channel->shank : 0);
        double counts = fmin(find_full_scale(probe, lf) / fabs(channel->gain), -INT16_MIN);
        plait_channel_set_full_scale(channel, -counts, counts);
        channel->used = index != of->reference;
        if (of->turns > 0)
            channel->shift = (double)(index / 2 % of->turns) / (of->turns + (of->has_lf && !lf));
    }
    return PLAIT_OK;
}

/* The first experiment has settings.xml, and experiment N has settings_N.xml. */
static plait_status find_settings(const char *folder, plait_observer observer, plait_text *path) {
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
    PLAIT_TRY(plait_listing_find(folder, "../../settings.xml", path));
    if (later && plait_path_exists(path->data))
        plait_observer_warn(
            observer,
            "'%s' has no %s: positions come from settings.xml, which may be for other electrodes",
            folder, plait_path_name(name));
    return PLAIT_OK;
}

plait_status plait_openephys_place(const char *folder, const json_t *stream, const char *version,
                                   plait_observer observer, plait_description *description,
                                   plait_text *path) {
    const char *source = plait_metadata_string(stream, "source_processor_name");
    if ((!strstr(source, "Neuropix") && !strstr(source, "OneBox")) ||
        description->columns[0].channel.kind == PLAIT_CHANNEL_AUX)
        return PLAIT_OK;
    PLAIT_TRY(find_settings(folder, observer, path));
    plait_openephys_probe *probe = plait_allocate(1, sizeof *probe);
    if (!probe)
        return PLAIT_ERROR_MEMORY;
    plait_status status = plait_openephys_read_settings(
        path->data, json_integer_value(json_object_get(stream, "source_processor_id")),
        json_string_value(json_object_get(stream, "stream_name")), probe);
    if (status == PLAIT_OK)
        status =
            place(probe, !plait_openephys_is_principal(stream), version, observer, description);
    plait_free(probe);
    if (status == PLAIT_OK || plait_metadata_is_unreadable(status, path->data))
        return status;
    plait_observer_warn(observer, "positions and shifts are unknown (see --probe): %s",
                        plait_last_error());
    return PLAIT_OK;
}
