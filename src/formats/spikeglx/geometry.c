/* The positions of a probe's electrodes. New files give micrometres, older ones rows and columns,
 * and old LF files only the electrode that each channel was switched to. */
#include "formats/spikeglx/probe.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/observer.h"

#include <limits.h>
#include <math.h>

static void place_on_grid(const plait_probe_part *part, int column, int row,
                          plait_channel *channel) {
    channel->x = channel->shank * part->shank_pitch + (row % 2 ? part->odd_x : part->even_x) +
                 column * part->column_pitch;
    channel->y = row * part->row_pitch;
}

/* Rows are SHANK:X:Y:USED in a geometry map, and SHANK:COLUMN:ROW:USED in a shank map. */
static plait_status read_map(const plait_probe *probe, const char *key, const plait_meta_table *map,
                             bool in_micrometres, plait_channel *channels) {
    double shank_pitch = plait_meta_field(map->header, 2);
    for (int i = 0; i < probe->saved; i++) {
        double shank = plait_meta_field(map->rows[i], 0), x = plait_meta_field(map->rows[i], 1);
        double y = plait_meta_field(map->rows[i], 2), used = plait_meta_field(map->rows[i], 3);
        bool placed = in_micrometres
                          ? isfinite(x + shank * shank_pitch) && isfinite(y)
                          : plait_meta_is_index(x, INT_MAX) && plait_meta_is_index(y, INT_MAX);
        if (!placed || !plait_meta_is_index(shank, INT_MAX) || !plait_meta_is_index(used, 2))
            return PLAIT_FAIL(PLAIT_ERROR_DATA,
                              "(%.40s) in its ~%s is not the place of an electrode", map->rows[i],
                              key);
        plait_channel *channel = &channels[i];
        channel->shank = (int)shank;
        channel->used = used != 0;
        if (in_micrometres) {
            channel->x = x + shank * shank_pitch;
            channel->y = y;
        } else if (probe->part) {
            place_on_grid(probe->part, (int)x, (int)y, channel);
        }
    }
    return PLAIT_OK;
}

static bool is_reference(const plait_probe *probe, double channel) {
    static const int prototype[] = {36, 75, 112, 151, 188, 227, 264, 303, 340, 379};
    if (probe->type != PLAIT_PROBE_3A) {
        const plait_probe_part *part =
            probe->part ? probe->part : plait_probe_find_type(probe->type);
        return part && part->reference > 0 && channel == part->reference;
    }
    for (size_t i = 0; i < PLAIT_COUNT(prototype); i++)
        if (channel == prototype[i])
            return true;
    return false;
}

/* A row of ~imroTbl starts with the channel. On a 1.0 probe the bank is next. On later ones the
 * electrode is last: the fourth field, or the fifth if the second is the shank. */
static void read_switches(const plait_probe *probe, const char *row, plait_channel *channel) {
    double number = plait_meta_field(row, 0), shank = 0;
    double electrode = plait_meta_field(row, 1) * probe->acquired + number;
    if (probe->family->gain_source == PLAIT_GAIN_FIXED) {
        bool has_shank = !isnan(plait_meta_field(row, 4));
        shank = has_shank ? plait_meta_field(row, 1) : 0;
        electrode = plait_meta_field(row, has_shank ? 4 : 3);
    }
    channel->used = !is_reference(probe, number);
    const plait_probe_part *part = probe->part;
    if (part && plait_meta_is_index(electrode, INT_MAX) && plait_meta_is_index(shank, INT_MAX)) {
        channel->shank = (int)shank;
        place_on_grid(part, (int)electrode % part->columns, (int)electrode / part->columns,
                      channel);
    }
}

/* Reads positions from ~snsGeomMap or else ~snsShankMap, and sets `*mapped` if that has a row for
 * each saved electrode. Failing that, it uses the switches in the rows of ~imroTbl, where the
 * probe's family allows it. */
static plait_status read_positions(const plait_probe *probe, plait_channel *channels,
                                   bool *mapped) {
    const char *geometry = plait_meta_get(probe->meta, "snsGeomMap");
    bool in_micrometres = geometry && *geometry;
    const char *key = in_micrometres ? "snsGeomMap" : "snsShankMap";
    plait_meta_table map = {0};
    plait_status status = plait_meta_table_read(probe->meta, key, &map);
    *mapped = map.row_count == probe->saved;
    if (status == PLAIT_OK && *mapped)
        status = read_map(probe, key, &map, in_micrometres, channels);
    plait_meta_table_release(&map);
    if (*mapped || !probe->family || probe->family->gain_source == PLAIT_GAIN_IN_HEADER)
        return status;
    for (int i = 0; i < probe->saved; i++)
        if (probe->stream->columns[i].index < probe->imro.row_count)
            read_switches(probe, probe->imro.rows[probe->stream->columns[i].index], &channels[i]);
    return status;
}

plait_status plait_probe_place(const plait_probe *probe, const char *name, plait_observer observer,
                               plait_channel *channels) {
    bool mapped = false;
    PLAIT_TRY(read_positions(probe, channels, &mapped));
    if (isnan(channels[0].x))
        plait_observer_warn(observer, "'%s' does not tell where its electrodes are: %s", name,
                            mapped ? "its probe's part number is not known"
                                   : "it has no map of the saved channels");
    bool *off = plait_allocate((size_t)probe->acquired, sizeof *off);
    plait_status status =
        off ? plait_meta_indices(probe->meta, "imStdby", off, probe->acquired) : PLAIT_ERROR_MEMORY;
    for (int i = 0; status == PLAIT_OK && i < probe->saved; i++)
        if (off[probe->stream->columns[i].index])
            channels[i].used = false;
    plait_free(off);
    return status;
}
