/* Where a probe's electrodes are. New files say so in micrometres, older ones in rows and columns,
 * and old LF files only by the bank that each channel was switched to. */
#include "formats/spikeglx/probe.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "recording/observer.h"

#include <limits.h>
#include <math.h>
#include <string.h>

/* The electrodes on a shank. Lengths are in micrometres. */
typedef struct grid {
    const char *parts; /* each between blanks */
    int columns;
    double column_pitch, row_pitch;
    double even_x, odd_x; /* of the first column, in even rows and in odd ones */
    double shank_pitch;
} grid;

static const grid grids[] = {
    {" NP1000 NP1001 NP1010 NP1011 NP1012 NP1013 NP1014 PRB_1_2_0480_2 PRB_1_4_0480_1 "
     "PRB_1_4_0480_1_C ",
     2, 32, 20, 27, 11, 0},
    {" NP1015 NP1016 NP1017 ", 2, 32, 20, 27, 27, 0},
    {" NP1020 NP1021 NP1030 NP1031 ", 2, 87, 20, 27, 11, 0},
    {" NP1022 NP1032 ", 2, 103, 20, 11, 11, 0},
    {" NP1100 ", 8, 6, 6, 14, 14, 0},
    {" NP1110 ", 8, 6, 6, 15.5, 15.5, 0},
    {" NP1120 ", 2, 4.5, 4.5, 6.75, 6.75, 0},
    {" NP1121 ", 1, 0, 3, 6.25, 6.25, 0},
    {" NP1122 ", 16, 3, 3, 12.5, 12.5, 0},
    {" NP1123 ", 12, 4.5, 4.5, 10.25, 10.25, 0},
    {" NP1300 ", 2, 48, 20, 11, 11, 0},
    {" NP2000 NP2003 NP2004 NP2010 NP2013 NP2014 NP2020 NP2021 PRB2_1_2_0640_0 PRB2_4_2_0640_0 ", 2,
     32, 15, 27, 27, 250},
};

/* Without a part number, a type tells the grid only if it had one grid at the time. */
static const char *find_part(const plait_probe *probe) {
    const char *part = plait_meta_get(probe->meta, "imDatPrb_pn");
    if (part && *part)
        return part;
    if (probe->type == PLAIT_PROBE_3A || probe->type == 0)
        return "NP1000";
    return probe->type == 21 || probe->type == 24 ? "NP2000" : "?";
}

static const grid *find_grid(const plait_probe *probe) {
    const char *part = find_part(probe);
    for (size_t i = 0; i < PLAIT_COUNT(grids); i++)
        for (const char *at = grids[i].parts; (at = strstr(at + 1, part));)
            if (at[-1] == ' ' && at[strlen(part)] == ' ')
                return &grids[i];
    return NULL;
}

static void place_on_grid(const grid *on, int column, int row, plait_channel *channel) {
    channel->x = channel->shank * on->shank_pitch + (row % 2 ? on->odd_x : on->even_x) +
                 column * on->column_pitch;
    channel->y = row * on->row_pitch;
}

/* Rows are SHANK:X:Y:USED in a geometry map, and SHANK:COLUMN:ROW:USED in a shank map. */
static plait_status read_map(const plait_probe *probe, const char *key, const plait_meta_table *map,
                             bool in_micrometres) {
    const grid *on = find_grid(probe);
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
        plait_channel *channel = &probe->channels[i];
        channel->shank = (int)shank;
        channel->used = used != 0;
        if (in_micrometres) {
            channel->x = x + shank * shank_pitch;
            channel->y = y;
        } else if (on) {
            place_on_grid(on, (int)x, (int)y, channel);
        }
    }
    return PLAIT_OK;
}

static bool is_reference(const plait_probe *probe, int index) {
    static const int prototype[] = {36, 75, 112, 151, 188, 227, 264, 303, 340, 379};
    for (size_t i = 0; probe->type == PLAIT_PROBE_3A && i < PLAIT_COUNT(prototype); i++)
        if (index == prototype[i])
            return true;
    return index == 191 && (probe->type == 0 || probe->type == 1020 || probe->type == 1030);
}

static void read_banks(const plait_probe *probe) {
    const grid *on = find_grid(probe);
    if (!probe->family || probe->family->gain_source != PLAIT_GAIN_IN_ROWS)
        return;
    for (int i = 0; i < probe->saved; i++) {
        int index = probe->stream->columns[i].index;
        probe->channels[i].used = !is_reference(probe, index);
        double electrode = plait_meta_field(probe->imro.rows[index], 1) * probe->acquired + index;
        if (on && plait_meta_is_index(electrode, INT_MAX))
            place_on_grid(on, (int)electrode % on->columns, (int)electrode / on->columns,
                          &probe->channels[i]);
    }
}

static plait_status read_positions(const plait_probe *probe) {
    const char *geometry = plait_meta_get(probe->meta, "snsGeomMap");
    bool in_micrometres = geometry && *geometry;
    const char *key = in_micrometres ? "snsGeomMap" : "snsShankMap";
    plait_meta_table map = {0};
    plait_status status = plait_meta_table_read(probe->meta, key, &map);
    if (status == PLAIT_OK && map.row_count == probe->saved)
        status = read_map(probe, key, &map, in_micrometres);
    else if (status == PLAIT_OK)
        read_banks(probe);
    if (status == PLAIT_OK && isnan(probe->channels[0].x))
        plait_observer_warn(probe->observer, "'%s' does not tell where its electrodes are: %s",
                            probe->name,
                            map.row_count == probe->saved ? "its probe's part number is not known"
                                                          : "it has no map of the saved channels");
    plait_meta_table_release(&map);
    return status;
}

plait_status plait_probe_place(const plait_probe *probe) {
    PLAIT_TRY(read_positions(probe));
    bool *off = plait_allocate((size_t)probe->acquired, sizeof *off);
    plait_status status =
        off ? plait_meta_indices(probe->meta, "imStdby", off, probe->acquired) : PLAIT_ERROR_MEMORY;
    for (int i = 0; status == PLAIT_OK && i < probe->saved; i++)
        if (off[probe->stream->columns[i].index])
            probe->channels[i].used = false;
    plait_free(off);
    return status;
}
