/* Probes as probeinterface and Kilosort save them. */
#include "formats/geometry/geometry.h"

#include "base/error.h"
#include "formats/array/list.h"
#include "formats/metadata.h"

#include <limits.h>
#include <math.h>
#include <string.h>

static bool is_index(double number) {
    return number >= -1 && number < INT_MAX && number == floor(number);
}

/* Shanks have names. They are numbered as they are met, from one probe on to the next. */
typedef struct numbering {
    json_t *seen; /* this probe's names, with their numbers */
    int first;
    int count;
} numbering;

static plait_status number_shank(numbering *shanks, const json_t *id, int *shank) {
    const char *name = json_is_string(id) ? json_string_value(id) : "";
    bool digit = plait_is_digit(name[0]) && name[1] == '\0';
    const json_t *known = json_object_get(shanks->seen, name);
    *shank = digit   ? shanks->first + name[0] - '0'
             : known ? (int)json_integer_value(known)
                     : shanks->count;
    shanks->count = *shank < shanks->count ? shanks->count : *shank + 1;
    if (!known && json_object_set_new(shanks->seen, name, json_integer(*shank)) != 0)
        return PLAIT_FAIL(PLAIT_ERROR_MEMORY, "out of memory for the names of shanks");
    return PLAIT_OK;
}

static plait_status read_probe(const json_t *probe, numbering *shanks,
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
    json_object_clear(shanks->seen);
    shanks->first = shanks->count;
    for (size_t i = 0; i < json_array_size(positions); i++) {
        const json_t *position = json_array_get(positions, i);
        if (json_array_size(position) != 2)
            return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED, "contact %zu does not have two dimensions",
                              i);
        if (!is_index(plait_list_number(wiring, i)))
            return PLAIT_FAIL(PLAIT_ERROR_DATA, "the channel of contact %zu is not an index", i);
        plait_site site = {(int64_t)plait_list_number(wiring, i),
                           scale * plait_list_number(position, 0),
                           scale * plait_list_number(position, 1), .used = true};
        PLAIT_TRY(number_shank(shanks, json_array_get(json_object_get(probe, "shank_ids"), i),
                               &site.shank));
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
        if (!is_index(plait_list_number(channels, i)) || !is_index(shank))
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
    numbering shanks = {.seen = json_object()};
    plait_status status = PLAIT_OK;
    for (size_t i = 0; status == PLAIT_OK && i < json_array_size(probes); i++)
        status = read_probe(json_array_get(probes, i), &shanks, description);
    json_decref(shanks.seen);
    return status;
}
