/* Converting the metadata of a SpikeInterface folder to a description. */
#include "base/memory.h"
#include "formats/array/element.h"
#include "formats/array/timing.h"
#include "formats/geometry/geometry.h"
#include "formats/spikeinterface/facts.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <math.h>
#include <string.h>

/* Whether results would be wrong without this property, and not merely less described. */
static bool is_essential(const plait_si_facts *facts, plait_si_property property) {
    if (property == PLAIT_SI_GAIN || property == PLAIT_SI_OFFSET)
        return !facts->properties[property];
    return property == PLAIT_SI_SHIFT || (property == PLAIT_SI_GROUP && !facts->probes);
}

plait_status plait_si_load_properties(const char *folder, plait_si_list_loader *load,
                                      plait_observer observer, plait_si_facts *facts) {
    for (int i = 0; i < PLAIT_SI_PROPERTIES; i++) {
        json_t *list = NULL;
        plait_status status = load(folder, plait_si_property_names[i], &list);
        json_decref(status == PLAIT_OK ? facts->properties[i] : list);
        if (status == PLAIT_OK)
            facts->properties[i] = list;
        else if (status == PLAIT_ERROR_UNSUPPORTED && is_essential(facts, (plait_si_property)i))
            return PLAIT_FAIL(status, "%s; save that property as an array of numbers or strings",
                              plait_last_error());
        else if (status == PLAIT_ERROR_UNSUPPORTED)
            plait_observer_warn(observer, "%s; that property is left out", plait_last_error());
        else if (status != PLAIT_ERROR_NOT_FOUND)
            return status;
    }
    return PLAIT_OK;
}

static plait_status check_version(const plait_si_facts *facts) {
    double version = json_number_value(json_object_get(facts->annotations, PLAIT_SI_VERSION));
    if (version > PLAIT_SI_LATEST_VERSION)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "its " PLAIT_SI_VERSION
                          " is %g, and this Plait reads version %d and older",
                          version, PLAIT_SI_LATEST_VERSION);
    return PLAIT_OK;
}

static plait_status find_rate(const plait_si_facts *facts, plait_fraction *rate) {
    if (!json_is_number(facts->rate))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its sampling_frequency is not a number");
    double hertz = json_number_value(facts->rate);
    const char *exact = json_string_value(json_object_get(facts->annotations, PLAIT_SI_EXACT_RATE));
    /* The exact rate is stale if SpikeInterface has resampled since, so check that it still
     * agrees. */
    if (exact && plait_fraction_parse(exact, rate) == PLAIT_OK &&
        plait_fraction_to_double(*rate) == hertz)
        return PLAIT_OK;
    return plait_metadata_rate(hertz, rate);
}

static plait_status check_lengths(const plait_si_facts *facts, size_t channels) {
    if (facts->channel_ids && json_array_size(facts->channel_ids) != channels)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has %zu channels, but %zu channel_ids", channels,
                          json_array_size(facts->channel_ids));
    for (int i = 0; i < PLAIT_SI_PROPERTIES; i++) {
        size_t count = json_array_size(facts->properties[i]);
        bool fits = i == PLAIT_SI_LOCATION ? count == 2 * channels || count == 3 * channels
                                           : count == channels;
        if (facts->properties[i] && !fits)
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has %zu channels, but %zu values in %s",
                              channels, count, plait_si_property_names[i]);
    }
    return PLAIT_OK;
}

/* Chooses between a channel's two scales: in microvolts, or in a physical unit. SpikeInterface's
 * steps update only the first. So the second is used only if it is the only one, or if Plait wrote
 * it and the two still agree. */
static void choose_scale(json_t *const *properties, size_t index, plait_channel *channel) {
    channel->gain = plait_list_number_or(properties[PLAIT_SI_GAIN], index, 1);
    channel->offset = plait_list_number_or(properties[PLAIT_SI_OFFSET], index, 0);
    channel->unit = properties[PLAIT_SI_GAIN] ? "uV" : "";
    const char *unit = plait_list_string(properties[PLAIT_SI_PHYSICAL_UNIT], index);
    double gain = plait_list_number(properties[PLAIT_SI_PHYSICAL_GAIN], index);
    double offset = plait_list_number_or(properties[PLAIT_SI_PHYSICAL_OFFSET], index, 0);
    double factor = plait_si_microvolts(unit);
    bool agree = gain * factor == channel->gain && offset * factor == channel->offset;
    if (properties[PLAIT_SI_GAIN] ? agree && properties[PLAIT_SI_KIND] : !isnan(gain)) {
        channel->gain = gain;
        channel->offset = offset;
        channel->unit = unit;
    }
}

/* Describes a channel from the folder's properties. Its name falls back to its id, and its kind is
 * guessed from its label or name unless a property states it. */
static plait_status describe_channel(const plait_si_facts *facts, size_t index,
                                     plait_description *description) {
    json_t *const *properties = facts->properties;
    plait_channel channel = *plait_description_channel(description, (int)index);
    const json_t *names =
        properties[PLAIT_SI_NAME] ? properties[PLAIT_SI_NAME] : facts->channel_ids;
    plait_short_name name = plait_list_label(names, index);
    if (names)
        channel.name = name.text;
    const char *label = plait_list_string(properties[PLAIT_SI_LABEL], index);
    channel.kind = plait_channel_kind_from_name(*label ? label : channel.name);
    choose_scale(properties, index, &channel);
    channel.used = !json_is_false(json_array_get(properties[PLAIT_SI_USED], index));
    double shift = plait_list_number(properties[PLAIT_SI_SHIFT], index);
    channel.shift = isnan(shift) ? 0 : shift;
    for (plait_channel_kind kind = PLAIT_CHANNEL_SIGNAL; plait_channel_kind_name(kind); kind++)
        if (strcmp(plait_list_string(properties[PLAIT_SI_KIND], index),
                   plait_channel_kind_name(kind)) == 0)
            channel.kind = kind;
    return plait_description_set_channel(description, (int)index, &channel);
}

/* Whether `group` merely tells the probes apart, although a probe has several shanks. */
static bool are_groups_by_probe(const json_t *groups, const json_t *probes,
                                const plait_description *placed) {
    bool several_shanks = false;
    for (size_t i = 0; i < json_array_size(probes); i++) {
        const json_t *wiring = json_object_get(json_array_get(probes, i), "device_channel_indices");
        const plait_column *first = NULL;
        for (size_t j = 0; j < json_array_size(wiring); j++) {
            double index = plait_list_number(wiring, j);
            if (!(index >= 0 && index < placed->channels))
                continue;
            const plait_column *each = &placed->columns[(size_t)index];
            first = first ? first : each;
            if (!json_equal(json_array_get(groups, (size_t)first->origin),
                            json_array_get(groups, (size_t)each->origin)))
                return false;
            several_shanks |= each->channel.shank != first->channel.shank;
        }
    }
    return several_shanks;
}

/* Uses SpikeInterface's groups as shanks, since both are processed separately. `probes` may be
 * NULL. */
static plait_status take_groups(json_t *groups, const json_t *probes,
                                plait_description *description) {
    if (probes && (!groups || are_groups_by_probe(groups, probes, description)))
        return PLAIT_OK;
    if (groups)
        PLAIT_TRY(plait_geometry_number_shanks(groups));
    for (int i = 0; i < description->channels; i++)
        description->columns[i].channel.shank =
            (int)json_integer_value(json_array_get(groups, (size_t)i));
    return PLAIT_OK;
}

/* Positions in three dimensions are kept only if the third is the same for all. */
static void take_locations(const json_t *locations, plait_description *description) {
    size_t channels = (size_t)description->channels, axes = json_array_size(locations) / channels;
    for (size_t i = 1; axes == 3 && i < channels; i++)
        if (fabs(plait_list_number(locations, 3 * i + 2) - plait_list_number(locations, 2)) > 0)
            locations = NULL;
    for (size_t i = 0; i < channels; i++) {
        plait_channel *channel = &description->columns[i].channel;
        double x = plait_list_number(locations, i * axes);
        double y = plait_list_number(locations, i * axes + 1);
        channel->x = isnan(y) ? NAN : x;
        channel->y = isnan(x) ? NAN : y;
    }
}

/* Takes positions from the folder's probe or, if that is absent or invalid (a warning), from the
 * location property. The group property is applied in either case. */
static plait_status place_channels(const plait_si_facts *facts, const char *folder,
                                   plait_observer observer, plait_description *description) {
    plait_status placed = facts->probes ? plait_geometry_from_json(facts->probes, description)
                                        : PLAIT_ERROR_NOT_FOUND;
    if (placed == PLAIT_ERROR_MEMORY)
        return placed;
    if (placed != PLAIT_OK && facts->probes)
        plait_observer_warn(observer, "the probe of '%s' is left out: %s", folder,
                            plait_last_error());
    if (placed != PLAIT_OK)
        take_locations(facts->properties[PLAIT_SI_LOCATION], description);
    return take_groups(facts->properties[PLAIT_SI_GROUP],
                       placed == PLAIT_OK ? json_object_get(facts->probes, "probes") : NULL,
                       description);
}

plait_status plait_si_describe(const plait_si_facts *facts, plait_block shape, const char *folder,
                               plait_observer observer, plait_description **description) {
    plait_fraction rate;
    PLAIT_TRY(check_version(facts));
    PLAIT_TRY(find_rate(facts, &rate));
    if (shape.frames == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has no samples");
    PLAIT_TRY(
        plait_description_create(shape.channels, shape.frames, rate, shape.dtype, description));
    (*description)->may_be_shifted =
        json_is_true(json_object_get(facts->annotations, PLAIT_SI_MAY_BE_SHIFTED));
    (*description)->is_filtered =
        json_is_true(json_object_get(facts->annotations, PLAIT_SI_IS_FILTERED));
    PLAIT_TRY(check_lengths(facts, (size_t)shape.channels));
    PLAIT_TRY(place_channels(facts, folder, observer, *description));
    for (size_t i = 0; i < (size_t)shape.channels; i++)
        PLAIT_TRY(describe_channel(facts, i, *description));
    return plait_si_correct_shifts(facts, folder, observer, *description);
}

plait_status plait_si_start_segment(const plait_si_facts *facts, size_t index, plait_range frames,
                                    plait_recording *times, plait_description *description) {
    if (frames.start == frames.stop)
        return PLAIT_OK;
    PLAIT_TRY(plait_timestamps_start_segment(description, frames.start,
                                             plait_list_number(facts->t_starts, index)));
    if (!times)
        return PLAIT_OK;
    plait_timestamps found;
    plait_status status = plait_timestamps_scan(
        times, frames.stop - frames.start, plait_fraction_to_double(description->rate), &found);
    if (status == PLAIT_OK)
        status = plait_timestamps_apply(&found, description, frames.start);
    plait_free(found.stretches);
    return status;
}

const char *const plait_si_property_names[PLAIT_SI_PROPERTIES] = {
    [PLAIT_SI_GAIN] = "properties/gain_to_uV",
    [PLAIT_SI_OFFSET] = "properties/offset_to_uV",
    [PLAIT_SI_PHYSICAL_GAIN] = "properties/gain_to_physical_unit",
    [PLAIT_SI_PHYSICAL_OFFSET] = "properties/offset_to_physical_unit",
    [PLAIT_SI_PHYSICAL_UNIT] = "properties/physical_unit",
    [PLAIT_SI_SHIFT] = "properties/inter_sample_shift",
    [PLAIT_SI_LOCATION] = "properties/location",
    [PLAIT_SI_GROUP] = "properties/group",
    [PLAIT_SI_NAME] = "properties/plait_name",
    [PLAIT_SI_LABEL] = "properties/channel_name",
    [PLAIT_SI_KIND] = "properties/plait_kind",
    [PLAIT_SI_USED] = "properties/plait_used",
};

void plait_si_facts_release(plait_si_facts *facts) {
    json_decref(facts->rate);
    json_decref(facts->channel_ids);
    json_decref(facts->t_starts);
    json_decref(facts->annotations);
    json_decref(facts->probes);
    for (int i = 0; i < PLAIT_SI_PROPERTIES; i++)
        json_decref(facts->properties[i]);
}

double plait_si_microvolts(const char *unit) {
    plait_channel one = {.gain = 1, .unit = unit};
    plait_metadata_to_microvolts(&one);
    return one.gain;
}
