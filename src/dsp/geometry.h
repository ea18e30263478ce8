/* Where a signal's spatial columns lie, and which are near each other. Distances are in
 * micrometres, and every tie goes to the lower column. */
#ifndef PLAIT_DSP_GEOMETRY_H
#define PLAIT_DSP_GEOMETRY_H

#include "dsp/stage.h"

/* Lists of spatial columns, in compressed sparse row form. Zeroed, it has no lists. */
typedef struct plait_groups {
    int count;
    int longest;
    int *starts; /* group i is columns[starts[i]] up to columns[starts[i + 1]] */
    int *columns;
} plait_groups;

static inline int plait_group_size(const plait_groups *groups, int index) {
    return groups->starts[index + 1] - groups->starts[index];
}

static inline const int *plait_group_columns(const plait_groups *groups, int index) {
    return groups->columns + groups->starts[index];
}

void plait_groups_release(plait_groups *groups);

/* Parameters that the stages across channels share. */
extern const plait_stage_parameter plait_unused_parameter, plait_isolated_parameter,
    plait_scope_parameter;

enum {
    PLAIT_SCOPE_ALL,
    PLAIT_SCOPE_SHANK,
    PLAIT_SCOPE_AUTO
};

/* Whether the setting of `unused` leaves unused signal channels unchanged. */
bool plait_keeps_unused(const plait_setting *unused);

/* How many columns after the spatial ones a stage sets to zero, given that setting. */
int plait_count_cleared(const plait_signal *signal, const plait_setting *unused);

/* Whether the setting of `isolated` lets a channel have no other to be referenced to. */
bool plait_allows_isolated(const plait_setting *isolated);

/* Fails, naming a column that a reference would turn to zeros because it is alone in its group. */
plait_status plait_refuse_lone_column(const plait_signal *signal, int column);

/* Whether an annulus is limited to its centre's shank, given the setting of `scope`. By default it
 * is if two shanks overlap: positions then count within each shank, and give no distance between
 * them. */
bool plait_annuli_keep_to_shanks(const plait_signal *signal, const plait_setting *scope);

/* Fails unless there is a spatial column. */
plait_status plait_geometry_require_columns(const plait_signal *signal);

/* Whether every spatial column has a position. */
bool plait_geometry_is_known(const plait_signal *signal);

/* Fails, saying how to supply them, unless there are spatial columns and each has a position. */
plait_status plait_geometry_require(const plait_signal *signal);

double plait_geometry_distance(const plait_signal *signal, int a, int b);

/* A flag for each spatial column: whether a list such as "0-63,AP100" names its channel. Other
 * channels are ignored, but the list must name a signal channel. The caller frees `*chosen`, also
 * after a failure. */
plait_status plait_geometry_choose(const plait_signal *signal, const char *list, bool **chosen);

/* A group for each shank, from the lowest number up. Each is in depth order: by y from the tip, and
 * then by x. Without positions it is in the order of the columns. The caller releases the groups,
 * also after a failure. */
plait_status plait_geometry_shanks(const plait_signal *signal, plait_groups *shanks);

/* The median distance from a spatial column to the nearest other, or 0. Fails as
 * plait_geometry_require does. */
plait_status plait_geometry_spacing(const plait_signal *signal, double *spacing);

/* An annulus: the other columns at inner < distance <= outer from a centre. A negative `inner`
 * makes it a disc, which includes columns at the centre's own position. */
typedef struct plait_annulus {
    double inner, outer;
    double least;      /* if it has fewer columns, the nearest others are added */
    bool own_shank;    /* only columns on the centre's shank count */
    const bool *among; /* only the columns with this flag count; NULL: all */
    bool with_centre;  /* the centre is added, and does not count towards `least` */
} plait_annulus;

/* Sets `least` and `outer` from a stage's number of nearest channels or its radius, if it was given
 * either. Fails if it was given both. */
plait_status plait_annulus_read(const plait_setting *nearest, const plait_setting *radius,
                                plait_annulus *annulus);

/* A group for each spatial column: the annulus around it, in ascending order. Fails as
 * plait_geometry_require does. The caller releases the groups, also after a failure. */
plait_status plait_geometry_annuli(const plait_signal *signal, plait_annulus annulus,
                                   plait_groups *annuli);

#endif
