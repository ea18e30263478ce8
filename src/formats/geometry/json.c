/* Probes as probeinterface and Kilosort save them. */
#include "formats/geometry/geometry.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/number.h"
#include "formats/array/list.h"
#include "formats/metadata.h"

#include <limits.h>
#include <math.h>
#include <string.h>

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
