#include "dsp/geometry.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"

#include <plait/mask.h>

#include <float.h>
#include <math.h>
#include <stdlib.h>

enum {
    MOST_PAIRS = 1 << 26 /* of a centre and a member, if every ring were as large as the largest */
};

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

plait_status plait_geometry_require_columns(const plait_signal *signal) {
    if (signal->columns.spatial == 0)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "the recording has no signal channel in use");
    return PLAIT_OK;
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
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "channel '%s' has no position: give the positions with --probe FILE",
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
    for (int column = 0; column < signal->columns.spatial; column++) {
        (*chosen)[column] = plait_mask_has(mask, signal->channels[column]);
        any = any || (*chosen)[column];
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
        sites[i] = (site){channel->shank, i, placed ? channel->x : 0, placed ? channel->y : 0};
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

plait_status plait_ring_read(const plait_setting *nearest, const plait_setting *radius,
                             plait_ring *ring) {
    if (nearest->present && radius->present)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT, "give nearest or radius, but not both");
    if (nearest->present || radius->present) {
        ring->least = nearest->present ? nearest->number : 0;
        ring->outer = radius->present ? radius->number : ring->inner;
    }
    return PLAIT_OK;
}

/* What a column has in place of its distance, once it is in a ring or if it cannot be. */
#define TAKEN NAN
#define BARRED INFINITY

static double candidacy(const plait_signal *signal, plait_ring ring, int centre, int column) {
    if (column == centre || (ring.among && !ring.among[column]))
        return BARRED;
    if (ring.own_shank &&
        plait_signal_channel(signal, column)->shank != plait_signal_channel(signal, centre)->shank)
        return BARRED;
    double distance = plait_geometry_distance(signal, centre, column);
    if (distance <= ring.inner)
        return BARRED;
    return distance <= ring.outer ? TAKEN : distance;
}

static bool take_nearest(double *distances, int count) {
    int nearest = -1;
    double least = BARRED;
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

static plait_status add_ring(const plait_signal *signal, plait_ring ring, double *distances,
                             plait_groups *rings) {
    int count = signal->columns.spatial, size = 0, next = rings->starts[rings->count];
    for (int column = 0; column < count; column++) {
        distances[column] = candidacy(signal, ring, rings->count, column);
        size += isnan(distances[column]) ? 1 : 0;
    }
    while (size < ring.least && take_nearest(distances, count))
        size++;
    if (ring.with_centre) {
        distances[rings->count] = TAKEN;
        size++;
    }
    if (size > MOST_PAIRS / count)
        return PLAIT_FAIL(PLAIT_ERROR_UNSUPPORTED,
                          "a channel has %d neighbours, and the limit for %d channels is %d", size,
                          count, MOST_PAIRS / count);
    int *columns = plait_reallocate(rings->columns, (size_t)next + (size_t)size, sizeof *columns);
    if (!columns)
        return PLAIT_ERROR_MEMORY;
    rings->columns = columns;
    for (int column = 0; column < count; column++)
        if (isnan(distances[column]))
            columns[next++] = column;
    close_group(rings, next);
    return PLAIT_OK;
}

plait_status plait_geometry_rings(const plait_signal *signal, plait_ring ring,
                                  plait_groups *rings) {
    int count = signal->columns.spatial;
    PLAIT_TRY(allocate_groups(count, rings));
    PLAIT_TRY(plait_geometry_require(signal));
    double *distances = plait_allocate((size_t)count, sizeof *distances);
    plait_status status = distances ? PLAIT_OK : PLAIT_ERROR_MEMORY;
    while (status == PLAIT_OK && rings->count < count)
        status = add_ring(signal, ring, distances, rings);
    plait_free(distances);
    return status;
}
