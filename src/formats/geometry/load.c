#include "base/error.h"
#include "base/file.h"
#include "base/integer.h"
#include "base/number.h"
#include "formats/array/element.h"
#include "formats/format.h"
#include "formats/geometry/geometry.h"
#include "formats/metadata.h"
#include "recording/description.h"
#include "recording/observer.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <string.h>

plait_status plait_geometry_place(plait_description *description, plait_site site) {
    if (site.channel < 0 || site.channel >= description->channels)
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "it places channel %" PRId64 ", but the recording's are 0 to %d",
                          site.channel, description->channels - 1);
    plait_channel *channel = &description->columns[site.channel].channel;
    const char *fault = channel->kind != PLAIT_CHANNEL_SIGNAL
                            ? "though that is no electrode; channels count from 0"
                        : !isnan(channel->x)                     ? "twice"
                        : !isfinite(site.x) || !isfinite(site.y) ? "at no finite position"
                                                                 : NULL;
    if (fault)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it places channel %" PRId64 " (%s) %s", site.channel,
                          channel->name, fault);
    channel->x = site.x;
    channel->y = site.y;
    channel->shank = site.shank;
    channel->used &= site.used;
    return PLAIT_OK;
}

/* Reads positions as JSON if the text starts with '{' or the name ends in .json, and otherwise as a
 * table. Known formats that are not supported are rejected by their extension. */
static plait_status parse(const char *path, const plait_text *contents,
                          plait_description *description) {
    if (plait_has_extension(path, (const char *const[]){".prb", ".mat", ".xlsx", ".npy", NULL}))
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "a probe must be probeinterface's or Kilosort's JSON, or a CSV");
    const char *text = NULL;
    PLAIT_TRY(plait_metadata_text(contents, &text));
    if (text[strspn(text, " \t\r\n")] != '{' && !plait_ends_with_ignoring_case(path, ".json"))
        return plait_geometry_from_table(contents, description);
    json_t *json = NULL;
    PLAIT_TRY(plait_metadata_parse_json(contents, &json));
    plait_status status = plait_geometry_from_json(json, description);
    json_decref(json);
    return status;
}

/* Marks as unused, with a warning, the signal channels that the probe file gave no position. It is
 * an error if no channel has one. */
static plait_status drop_unplaced(const char *path, plait_observer observer,
                                  plait_description *description) {
    int placed = 0, dropped = 0, first = 0;
    for (int i = description->channels - 1; i >= 0; i--) {
        plait_channel *channel = &description->columns[i].channel;
        placed += !isnan(channel->x);
        if (channel->kind == PLAIT_CHANNEL_SIGNAL && channel->used && isnan(channel->x)) {
            channel->used = false;
            dropped++;
            first = i;
        }
    }
    if (placed == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "'%s' places no channel", path);
    if (dropped > 0)
        plait_observer_warn(
            observer,
            "'%s' leaves %d of the channels without a position, and so unused; the first is %d",
            path, dropped, first);
    return PLAIT_OK;
}

plait_status plait_geometry_load(const char *path, plait_observer observer,
                                 plait_description *description) {
    for (int i = 0; i < description->channels; i++) {
        plait_channel *channel = &description->columns[i].channel;
        channel->x = channel->y = NAN;
        channel->shank = 0;
    }
    plait_text contents = {0};
    plait_status status = plait_file_load(path, PLAIT_METADATA_BYTES, &contents);
    if (status == PLAIT_OK)
        status = plait_metadata_wrap_error(parse(path, &contents, description), path);
    plait_text_release(&contents);
    return status == PLAIT_OK ? drop_unplaced(path, observer, description) : status;
}

/* Probes as probeinterface and Kilosort save them. */

static bool is_index(double number) {
    return number >= -1 && number < INT_MAX && number == floor(number);
}

/* A shank id as an integer, whether it is a JSON number or a string; -1 if it is none. */
static int shank_number(const json_t *id) {
    double number = json_is_number(id) ? json_number_value(id) : -1;
    if (json_is_string(id) && !plait_parse_double(json_string_value(id), &number))
        return -1;
    return is_index(number) && number <= PLAIT_MAX_CHANNELS ? (int)number : -1;
}

plait_status plait_geometry_number_shanks(json_t *shanks) {
    bool numbered = true;
    for (size_t i = 0; i < json_array_size(shanks); i++)
        numbered &= shank_number(json_array_get(shanks, i)) >= 0;
    json_t *seen = json_object();
    bool failed = !seen;
    for (size_t i = 0; !failed && i < json_array_size(shanks); i++) {
        const json_t *id = json_array_get(shanks, i);
        plait_digits digits = plait_format_double(json_number_value(id));
        const char *name = json_is_string(id) ? json_string_value(id) : digits.text;
        json_int_t number = numbered ? shank_number(id) : (json_int_t)json_object_size(seen);
        failed = !json_object_get(seen, name) &&
                 json_object_set_new(seen, name, json_integer(number)) != 0;
        failed = failed || json_array_set(shanks, i, json_object_get(seen, name)) != 0;
    }
    json_decref(seen);
    return failed ? PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for the names of shanks")
                  : PLAIT_OK;
}

/* Each probe's shanks are numbered on from `*shank_count`. */
static plait_status read_probe(const json_t *probe, const json_t *shanks, int *shank_count,
                               plait_description *description) {
    const char *unit = plait_metadata_string(probe, "si_units");
    double scale = strcmp(unit, "um") == 0   ? 1
                   : strcmp(unit, "mm") == 0 ? 1e3
                   : strcmp(unit, "m") == 0  ? 1e6
                                             : 0;
    if (scale == 0)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its si_units are '%s', not um, mm or m", unit);
    const json_t *positions = json_object_get(probe, "contact_positions");
    const json_t *wiring = json_object_get(probe, "device_channel_indices");
    if (json_array_size(wiring) != json_array_size(positions))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "it needs device_channel_indices, which say the channel of each contact");
    if (json_array_size(shanks) > 0 && json_array_size(shanks) != json_array_size(positions))
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its shank_ids are not one for each contact");
    if (*shank_count > PLAIT_MAX_CHANNELS)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "it has more than %d shanks", PLAIT_MAX_CHANNELS);
    int first_shank = *shank_count;
    for (size_t i = 0; i < json_array_size(positions); i++) {
        const json_t *position = json_array_get(positions, i);
        if (json_array_size(position) != 2)
            return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "contact %zu does not have two dimensions",
                              i);
        if (!is_index(plait_list_number(wiring, i)))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "the channel of contact %zu is not an index", i);
        plait_site site = {
            .channel = (int64_t)plait_list_number(wiring, i),
            .x = scale * plait_list_number(position, 0),
            .y = scale * plait_list_number(position, 1),
            .shank = first_shank + (int)json_integer_value(json_array_get(shanks, i)),
            .used = true,
        };
        *shank_count = (int)plait_max(*shank_count, site.shank + 1);
        if (site.channel >= 0)
            PLAIT_TRY(plait_geometry_place(description, site));
    }
    return PLAIT_OK;
}

/* Places channels from Kilosort's JSON probe, whose parallel lists give each site's channel
 * (chanMap), position (xc, yc) and optional shank (kcoords). */
static plait_status read_kilosort(const json_t *json, plait_description *description) {
    const json_t *channels = json_object_get(json, "chanMap"),
                 *shanks = json_object_get(json, "kcoords");
    const json_t *across = json_object_get(json, "xc"), *along = json_object_get(json, "yc");
    size_t count = json_array_size(channels);
    if (json_array_size(across) != count || json_array_size(along) != count)
        return PLAIT_FAIL(PLAIT_ERROR_DATA, "its chanMap, xc and yc are not lists of one length");
    for (size_t i = 0; i < count; i++) {
        double shank = shanks ? plait_list_number(shanks, i) : 0;
        if (!is_index(plait_list_number(channels, i)) || !is_index(shank) || shank < 0)
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "item %zu of chanMap or kcoords is not an index",
                              i);
        PLAIT_TRY(plait_geometry_place(
            description,
            (plait_site){(int64_t)plait_list_number(channels, i), plait_list_number(across, i),
                         plait_list_number(along, i), (int)shank, true}));
    }
    return PLAIT_OK;
}

plait_status plait_geometry_from_json(const json_t *json, plait_description *description) {
    if (json_object_get(json, "chanMap"))
        return read_kilosort(json, description);
    const json_t *probes = json_object_get(json, "probes");
    if (!json_is_array(probes))
        return PLAIT_FAIL(PLAIT_ERROR_DATA,
                          "it has neither probeinterface's \"probes\" nor Kilosort's \"chanMap\"");
    int shank_count = 0;
    plait_status status = PLAIT_OK;
    for (size_t i = 0; status == PLAIT_OK && i < json_array_size(probes); i++) {
        const json_t *probe = json_array_get(probes, i), *ids = json_object_get(probe, "shank_ids");
        json_t *shanks = json_is_array(ids) ? json_deep_copy(ids) : json_array();
        status = shanks && json_array_size(shanks) == json_array_size(ids)
                     ? plait_geometry_number_shanks(shanks)
                     : PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for the names of shanks");
        if (status == PLAIT_OK)
            status = read_probe(probe, shanks, &shank_count, description);
        json_decref(shanks);
    }
    return status;
}
