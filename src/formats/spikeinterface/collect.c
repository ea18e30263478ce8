/* Converting a description to the metadata of a SpikeInterface folder. */
#include "base/memory.h"
#include "formats/array/element.h"
#include "formats/array/timing.h"
#include "formats/spikeinterface/facts.h"
#include "recording/description.h"
#include "recording/json.h"
#include "recording/observer.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct summary {
    int placed; /* channels that have a position */
    bool scaled, shifted, other_units;
    const char *foreign_unit; /* of a signal that is not a voltage */
} summary;

/* Notes whether any channel has a position, scale, shift or unit other than microvolts.
 * `foreign_unit` is the unit of the last signal channel that is not a voltage. */
static summary summarize(const plait_description *description) {
    summary found = {0};
    for (int i = 0; i < description->channels; i++) {
        const plait_channel *channel = &description->columns[i].channel;
        bool microvolts = strcmp(channel->unit, "uV") == 0;
        found.placed += !isnan(channel->x) && !isnan(channel->y);
        found.scaled |= channel->gain != 1 || channel->offset != 0 || *channel->unit;
        found.shifted |= channel->shift != 0;
        found.other_units |= !microvolts;
        if (channel->kind == PLAIT_CHANNEL_SIGNAL && *channel->unit &&
            !plait_metadata_to_microvolts(&(plait_channel){.unit = channel->unit}))
            found.foreign_unit = channel->unit;
    }
    return found;
}

static int compare_places(const void *a, const void *b) {
    const plait_channel *one = a, *other = b;
    int across = (one->x > other->x) - (one->x < other->x);
    return across ? across : (one->y > other->y) - (one->y < other->y);
}

/* SpikeInterface does not open a folder in which two channels have one position. */
static plait_status find_shared_place(const plait_description *description, bool *shared) {
    plait_channel *sorted = plait_allocate((size_t)description->channels, sizeof *sorted);
    if (!sorted)
        return PLAIT_ERROR_MEMORY;
    size_t count = 0;
    for (int i = 0; i < description->channels; i++) {
        sorted[count] = description->columns[i].channel;
        count += !isnan(sorted[count].x) && !isnan(sorted[count].y);
    }
    qsort(sorted, count, sizeof *sorted, compare_places);
    for (size_t i = 1; i < count; i++)
        *shared |= compare_places(&sorted[i - 1], &sorted[i]) == 0;
    plait_free(sorted);
    return PLAIT_OK;
}

plait_status plait_si_check_output(const plait_output *output,
                                   const plait_description *description) {
    plait_observer observer = output->options.observer;
    PLAIT_TRY(plait_element_check_output(description->dtype, output->path));
    if (description->segment_count > PLAIT_MOST_SEGMENTS)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "cannot write '%s': it holds up to %d segments",
                          output->path, PLAIT_MOST_SEGMENTS);
    summary found = summarize(description);
    bool shared = false;
    PLAIT_TRY(find_shared_place(description, &shared));
    if (found.foreign_unit)
        plait_observer_warn(observer, "SpikeInterface will take the values for uV, not %s",
                            found.foreign_unit);
    if (shared)
        plait_observer_warn(
            observer, "the folder cannot hold a probe on which two channels have one position: "
                      "only its record keeps the positions");
    else if (found.placed > 0 && found.placed < description->channels)
        plait_observer_warn(observer,
                            "only %d of the %d electrodes have a position, so SpikeInterface "
                            "finds those in the property 'location', and no probe",
                            found.placed, description->channels);
    return PLAIT_OK;
}

static json_t *real_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

/* One channel's value of a property. GAIN and OFFSET are in microvolts, and the PHYSICAL ones in
 * the channel's own unit. For LOCATION it gives only x. */
static json_t *property_of(const plait_channel *channel, plait_si_property property) {
    double factor = plait_si_microvolts(channel->unit);
    switch (property) {
    case PLAIT_SI_GAIN:
        return real_or_null(channel->gain * factor);
    case PLAIT_SI_OFFSET:
        return real_or_null(channel->offset * factor);
    case PLAIT_SI_PHYSICAL_GAIN:
        return json_real(channel->gain);
    case PLAIT_SI_PHYSICAL_OFFSET:
        return json_real(channel->offset);
    case PLAIT_SI_PHYSICAL_UNIT:
        return json_string(channel->unit);
    case PLAIT_SI_SHIFT:
        return json_real(channel->shift);
    case PLAIT_SI_LOCATION:
        return real_or_null(channel->x);
    case PLAIT_SI_GROUP:
        return json_integer(channel->shank);
    case PLAIT_SI_NAME:
        return json_string(channel->name);
    case PLAIT_SI_KIND:
        return json_string(plait_channel_kind_name(channel->kind));
    default:
        return json_boolean(channel->used);
    }
}

static plait_status collect_property(const plait_description *description,
                                     plait_si_property property, json_t **list) {
    *list = json_array();
    for (int i = 0; i < description->channels; i++) {
        const plait_channel *channel = &description->columns[i].channel;
        PLAIT_TRY(plait_list_append(*list, property_of(channel, property)));
        if (property == PLAIT_SI_LOCATION)
            PLAIT_TRY(plait_list_append(*list, real_or_null(channel->y)));
    }
    return PLAIT_OK;
}

/* probeinterface requires a shape for each contact. This is its own default. */
static plait_status add_contact(const plait_channel *channel, int index, json_t *probe) {
    char shank[16];
    snprintf(shank, sizeof shank, "%d", channel->shank);
    json_t *contact =
        json_pack("{s:[f,f], s:[[f,f],[f,f]], s:s, s:{s:f}, s:i, s:s}", "contact_positions",
                  channel->x, channel->y, "contact_plane_axes", 1.0, 0.0, 0.0, 1.0,
                  "contact_shapes", "circle", "contact_shape_params", "radius", 10.0,
                  "device_channel_indices", index, "shank_ids", shank);
    plait_status status = contact ? PLAIT_OK : PLAIT_JSON_OUT_OF_MEMORY;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(contact, key, value) {
        if (index == 0)
            json_object_set_new(probe, key, json_array());
        if (status == PLAIT_OK)
            status = plait_list_append(json_object_get(probe, key), json_incref(value));
    }
    json_decref(contact);
    return status;
}

static plait_status collect_probe(const plait_description *description, json_t **probes) {
    *probes = json_pack("{s:s, s:s, s:[{s:i, s:s}]}", "specification", "probeinterface", "version",
                        "0.2.0", "probes", "ndim", 2, "si_units", "um");
    json_t *probe = json_array_get(json_object_get(*probes, "probes"), 0);
    for (int i = 0; i < description->channels; i++)
        PLAIT_TRY(add_contact(&description->columns[i].channel, i, probe));
    return PLAIT_OK;
}

static plait_status collect_times(const plait_description *description, plait_si_facts *facts) {
    double hertz = plait_fraction_to_double(description->rate);
    facts->rate = json_real(hertz);
    facts->annotations = json_pack(
        "{s:i, s:s, s:b, s:b}", PLAIT_SI_VERSION, PLAIT_SI_LATEST_VERSION, PLAIT_SI_EXACT_RATE,
        plait_fraction_format(description->rate).text, PLAIT_SI_MAY_BE_SHIFTED,
        description->may_be_shifted, PLAIT_SI_IS_FILTERED, description->is_filtered);
    facts->t_starts = json_array();
    for (int64_t i = 0; i < description->segment_count; i++)
        PLAIT_TRY(plait_list_append(facts->t_starts,
                                    json_real(plait_description_segment_time(description, i))));
    return PLAIT_OK;
}

/* SpikeInterface finds a channel by its id, so where names repeat, the ids are the indices. */
static plait_status collect_names(const plait_description *description, plait_si_facts *facts) {
    PLAIT_TRY(collect_property(description, PLAIT_SI_NAME, &facts->channel_ids));
    json_t *distinct = json_object();
    for (int i = 0; i < description->channels; i++)
        distinct = plait_json_set(distinct, description->columns[i].channel.name, json_null());
    if (!distinct)
        return PLAIT_JSON_OUT_OF_MEMORY;
    bool repeats = json_object_size(distinct) < (size_t)description->channels;
    json_decref(distinct);
    if (!repeats)
        return PLAIT_OK;
    facts->properties[PLAIT_SI_NAME] = facts->channel_ids;
    facts->channel_ids = json_array();
    for (int i = 0; i < description->channels; i++)
        PLAIT_TRY(plait_list_append(facts->channel_ids, json_sprintf("%d", i)));
    return PLAIT_OK;
}

plait_status plait_si_collect(const plait_description *description, plait_si_facts *facts) {
    summary found = summarize(description);
    bool shared = false;
    PLAIT_TRY(find_shared_place(description, &shared));
    bool physical = found.scaled && found.other_units;
    const bool wanted[PLAIT_SI_PROPERTIES] = {
        [PLAIT_SI_GAIN] = found.scaled,
        [PLAIT_SI_OFFSET] = found.scaled,
        [PLAIT_SI_PHYSICAL_GAIN] = physical,
        [PLAIT_SI_PHYSICAL_OFFSET] = physical,
        [PLAIT_SI_PHYSICAL_UNIT] = physical,
        [PLAIT_SI_SHIFT] = found.shifted,
        [PLAIT_SI_LOCATION] = found.placed > 0 && !shared,
        [PLAIT_SI_GROUP] = true,
        [PLAIT_SI_KIND] = true,
        [PLAIT_SI_USED] = true,
    };
    for (plait_si_property i = 0; i < PLAIT_SI_PROPERTIES; i++)
        if (wanted[i])
            PLAIT_TRY(collect_property(description, i, &facts->properties[i]));
    PLAIT_TRY(collect_names(description, facts));
    if (found.placed == description->channels && !shared)
        PLAIT_TRY(collect_probe(description, &facts->probes));
    return collect_times(description, facts);
}
