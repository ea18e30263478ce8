#include "dsp/geometry.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/median.h"
#include "base/memory.h"

#include <plait/mask.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_PAIRS = 1 << 26 /* (centre, member) pairs, if every annulus were as large as the largest */
};

const plait_stage_parameter plait_unused_parameter = {
    .name = "unused",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "clear",
    .choices = (const char *const[]){"clear", "keep", NULL},
    .help = "clear or keep the samples of reference sites and other unused signal channels"};

const plait_stage_parameter plait_isolated_parameter = {
    .name = "isolated",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "refuse",
    .choices = (const char *const[]){"refuse", "allow", NULL},
    .help = "refuse or allow a channel that has no other to be referenced to"};

const plait_stage_parameter plait_scope_parameter = {
    .name = "scope",
    .type = PLAIT_TAKES_CHOICE,
    .default_value = "auto",
    .choices = (const char *const[]){[PLAIT_SCOPE_ALL] = "all",
                                     [PLAIT_SCOPE_SHANK] = "shank",
                                     [PLAIT_SCOPE_AUTO] = "auto",
                                     NULL},
    .help = "draw on all channels, or on a channel's own shank; auto: all, but neighbours only "
            "from the same shank if shanks overlap"};

bool plait_keeps_unused(const plait_setting *unused) {
    return unused->number != 0;
}

int plait_count_cleared(const plait_signal *signal, const plait_setting *unused) {
    return plait_keeps_unused(unused) ? 0 : plait_description_count_unused(signal->description);
}

bool plait_allows_isolated(const plait_setting *isolated) {
    return isolated->number != 0;
}

plait_status plait_refuse_lone_column(const plait_signal *signal, int column) {
    const plait_channel *channel = plait_signal_channel(signal, column);
    if (signal->columns.spatial == 1)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "'%s' is the only signal channel in use, and as its own reference it "
                          "would become zero",
                          channel->name);
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      "'%s' is the only channel in use on shank %d, and as its own reference it "
                      "would become zero: drop it first",
                      channel->name, channel->shank);
}

typedef struct extent {
    double left, right, bottom, top;
} extent;

static extent find_extent(const plait_signal *signal, int shank) {
    extent found = {.left = INFINITY, .right = -INFINITY, .bottom = INFINITY, .top = -INFINITY};
    for (int column = 0; column < signal->columns.spatial; column++) {
        const plait_channel *site = plait_signal_channel(signal, column);
        if (site->shank == shank)
            found = (extent){.left = fmin(found.left, site->x),
                             .right = fmax(found.right, site->x),
                             .bottom = fmin(found.bottom, site->y),
                             .top = fmax(found.top, site->y)};
    }
    return found;
}

/* Whether a site lies within the extent of another shank. */
static bool shanks_overlap(const plait_signal *signal) {
    for (int first = 0; first < signal->columns.spatial; first++) {
        int shank = plait_signal_channel(signal, first)->shank;
        if (first > 0 && shank == plait_signal_channel(signal, first - 1)->shank)
            continue;
        extent of = find_extent(signal, shank);
        for (int column = 0; column < signal->columns.spatial; column++) {
            const plait_channel *site = plait_signal_channel(signal, column);
            if (site->shank != shank && site->x >= of.left && site->x <= of.right &&
                site->y >= of.bottom && site->y <= of.top)
                return true;
        }
    }
    return false;
}

bool plait_annuli_keep_to_shanks(const plait_signal *signal, const plait_setting *scope) {
    return scope->number == PLAIT_SCOPE_AUTO ? shanks_overlap(signal)
                                             : scope->number == PLAIT_SCOPE_SHANK;
}

void plait_groups_release(plait_groups *groups) {
    plait_free(groups->starts);
    plait_free(groups->columns);
    *groups = (plait_groups){0};
}

static plait_status allocate_groups(int columns, plait_groups *groups) {
    *groups = (plait_groups){.starts = plait_allocate((size_t)columns + 1, sizeof(int)),
                             .columns = plait_allocate((size_t)columns, sizeof(int))};
    return groups->starts && groups->columns ? PLAIT_OK : PLAIT_ERROR_MEMORY;
}

static void close_group(plait_groups *groups, int stop) {
    groups->longest = (int)plait_max(groups->longest, stop - groups->starts[groups->count]);
    groups->starts[++groups->count] = stop;
}

#define NO_SIGNAL "the recording has no signal channel in use: "

/* If there is no spatial column, the error explains why from the first analogue channel. */
plait_status plait_geometry_require_columns(const plait_signal *signal) {
    if (signal->columns.spatial > 0)
        return PLAIT_OK;
    if (plait_description_count_unused(signal->description) > 0)
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            NO_SIGNAL "each is a reference site, is marked as bad, or is left out of the probe");
    const plait_channel *first = signal->columns.analogue > 0
                                     ? plait_signal_channel(signal, 0)
                                     : plait_description_channel(signal->description, 0);
    if (first->kind == PLAIT_CHANNEL_AUX && *first->unit && strcmp(first->unit, "uV") != 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          NO_SIGNAL
                          "'%s' is aux, with the unit '%s'; for electrodes, give option `unit` "
                          "uV=CHANNELS if that unit is wrong, or option `kind` signal=CHANNELS",
                          first->name, first->unit);
    return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                      NO_SIGNAL "'%s' is %s; for electrodes, give option `kind` signal=CHANNELS",
                      first->name, plait_channel_kind_name(first->kind));
}

static const plait_channel *find_unplaced(const plait_signal *signal) {
    for (int column = 0; column < signal->columns.spatial; column++) {
        const plait_channel *channel = plait_signal_channel(signal, column);
        if (!isfinite(channel->x) || !isfinite(channel->y))
            return channel;
    }
    return NULL;
}

bool plait_geometry_is_known(const plait_signal *signal) {
    return !find_unplaced(signal);
}

plait_status plait_geometry_require(const plait_signal *signal) {
    const plait_channel *unplaced = find_unplaced(signal);
    if (unplaced)
        return PLAIT_FAIL(
            PLAIT_ERROR_ARGUMENT,
            "channel '%s' has no position: give a file of positions with option `probe`",
            unplaced->name);
    return plait_geometry_require_columns(signal);
}

double plait_geometry_distance(const plait_signal *signal, int a, int b) {
    const plait_channel *from = plait_signal_channel(signal, a);
    const plait_channel *to = plait_signal_channel(signal, b);
    double across = to->x - from->x, along = to->y - from->y;
    return fmin(sqrt(across * across + along * along), DBL_MAX);
}

plait_status plait_geometry_choose(const plait_signal *signal, const char *list, bool **chosen) {
    *chosen = plait_allocate((size_t)signal->columns.spatial, sizeof **chosen);
    if (!*chosen)
        return PLAIT_ERROR_MEMORY;
    plait_mask *mask = NULL;
    PLAIT_TRY(plait_mask_parse(list, signal->description, &mask));
    bool any = false;
    int signals = signal->columns.spatial + plait_description_count_unused(signal->description);
    for (int column = 0; column < signals; column++) {
        bool named = plait_mask_has(mask, signal->channels[column]);
        if (column < signal->columns.spatial)
            (*chosen)[column] = named;
        any = any || named;
    }
    plait_mask_release(mask);
    if (!any)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "'%s' names no signal channel in use", list);
    return PLAIT_OK;
}

typedef struct site {
    int shank, column;
    double x, y;
} site;

static int compare_sites(const void *first, const void *second) {
    const site *a = first, *b = second;
    if (a->shank != b->shank)
        return a->shank < b->shank ? -1 : 1;
    if (a->y != b->y)
        return a->y < b->y ? -1 : 1;
    if (a->x != b->x)
        return a->x < b->x ? -1 : 1;
    return a->column - b->column;
}

plait_status plait_geometry_shanks(const plait_signal *signal, plait_groups *shanks) {
    int count = signal->columns.spatial;
    PLAIT_TRY(allocate_groups(count, shanks));
    site *sites = plait_allocate((size_t)count, sizeof *sites);
    if (!sites)
        return PLAIT_ERROR_MEMORY;
    bool placed = plait_geometry_is_known(signal);
    for (int i = 0; i < count; i++) {
        const plait_channel *channel = plait_signal_channel(signal, i);
        sites[i] = (site){.shank = channel->shank,
                          .column = i,
                          .x = placed ? channel->x : 0,
                          .y = placed ? channel->y : 0};
    }
    qsort(sites, (size_t)count, sizeof *sites, compare_sites);
    for (int i = 0; i < count; i++) {
        shanks->columns[i] = sites[i].column;
        if (i + 1 == count || sites[i + 1].shank != sites[i].shank)
            close_group(shanks, i + 1);
    }
    plait_free(sites);
    return PLAIT_OK;
}

plait_status plait_annulus_read(const plait_setting *nearest, const plait_setting *radius,
                                plait_annulus *annulus) {
    if (nearest->present && radius->present)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "give nearest or radius, but not both");
    if (nearest->present || radius->present) {
        annulus->least = nearest->present ? nearest->number : 0;
        annulus->outer = radius->present ? radius->number : annulus->inner;
    }
    return PLAIT_OK;
}

/* Markers in place of a column's distance: it is in the annulus, or is not eligible. */
#define TAKEN NAN
#define INELIGIBLE INFINITY

static double classify_column(const plait_signal *signal, plait_annulus annulus, int centre,
                              int column) {
    if (column == centre || (annulus.among && !annulus.among[column]))
        return INELIGIBLE;
    if (annulus.own_shank &&
        plait_signal_channel(signal, column)->shank != plait_signal_channel(signal, centre)->shank)
        return INELIGIBLE;
    double distance = plait_geometry_distance(signal, centre, column);
    if (distance <= annulus.inner)
        return INELIGIBLE;
    return distance <= annulus.outer ? TAKEN : distance;
}

static bool take_nearest(double *distances, int count) {
    int nearest = -1;
    double least = INELIGIBLE;
    for (int column = 0; column < count; column++) {
        if (distances[column] < least) {
            least = distances[column];
            nearest = column;
        }
    }
    if (nearest >= 0)
        distances[nearest] = TAKEN;
    return nearest >= 0;
}

/* Appends the annulus around the next centre, column `annuli->count`: the eligible columns within
 * the radii, and then the nearest others until there are `least`. Members are listed in ascending
 * order. `distances` is scratch, in which NaN (TAKEN) marks a member. */
static plait_status add_annulus(const plait_signal *signal, plait_annulus annulus,
                                double *distances, plait_groups *annuli) {
    int count = signal->columns.spatial, size = 0, next = annuli->starts[annuli->count];
    for (int column = 0; column < count; column++) {
        distances[column] = classify_column(signal, annulus, annuli->count, column);
        size += isnan(distances[column]) ? 1 : 0;
    }
    while (size < annulus.least && take_nearest(distances, count))
        size++;
    if (annulus.with_centre) {
        distances[annuli->count] = TAKEN;
        size++;
    }
    if (size > MOST_PAIRS / count)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "a channel has %d neighbours, and the limit for %d channels is %d", size,
                          count, MOST_PAIRS / count);
    int *columns = plait_reallocate(annuli->columns, (size_t)next + (size_t)size, sizeof *columns);
    if (!columns)
        return PLAIT_ERROR_MEMORY;
    annuli->columns = columns;
    for (int column = 0; column < count; column++)
        if (isnan(distances[column]))
            columns[next++] = column;
    close_group(annuli, next);
    return PLAIT_OK;
}

plait_status plait_geometry_annuli(const plait_signal *signal, plait_annulus annulus,
                                   plait_groups *annuli) {
    int count = signal->columns.spatial;
    PLAIT_TRY(allocate_groups(count, annuli));
    PLAIT_TRY(plait_geometry_require(signal));
    double *distances = plait_allocate((size_t)count, sizeof *distances);
    plait_status status = distances ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    while (status == PLAIT_OK && annuli->count < count)
        status = add_annulus(signal, annulus, distances, annuli);
    plait_free(distances);
    return status;
}

plait_status plait_geometry_spacing(const plait_signal *signal, double *spacing) {
    plait_groups nearest = {0};
    double *distances = plait_allocate((size_t)signal->columns.spatial, sizeof *distances);
    plait_status status = distances
                              ? plait_geometry_annuli(signal, (plait_annulus){.least = 1}, &nearest)
                              : PLAIT_ERROR_MEMORY;
    int count = 0;
    for (int column = 0; status == PLAIT_OK && column < nearest.count; column++)
        if (plait_group_size(&nearest, column) > 0)
            distances[count++] =
                plait_geometry_distance(signal, column, *plait_group_columns(&nearest, column));
    *spacing = plait_median(distances, count);
    plait_groups_release(&nearest);
    plait_free(distances);
    return status;
}
