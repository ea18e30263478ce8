#include "dsp/reference/reference.h"

#include "base/error.h"
#include "base/memory.h"
#include "dsp/reference/common.h"
#include "dsp/reference/local.h"

enum {
    SCOPE,
    CHANNELS,
    RADIUS,
    INNER,
    NEAREST,
    UNUSED,
    ISOLATED
};

enum {
    LAPLACIAN_NEAREST,
    LAPLACIAN_RADIUS,
    LAPLACIAN_UNUSED,
    LAPLACIAN_ISOLATED
};

enum {
    DEFAULT_LEAST = 5,
    DEFAULT_NEAREST = 4
};

static const plait_stage_parameter channels = {.name = "channels",
                                               .type = PLAIT_TAKES_CHANNELS,
                                               .help =
                                                   "the reference comes only from these channels"};
static const plait_stage_parameter annulus_radius = {
    .name = "radius",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "each channel's reference comes from a ring around it of this radius, in um"};
static const plait_stage_parameter inner = {
    .name = "inner",
    .type = PLAIT_TAKES_REAL,
    .help = "the radius of the ring's hole, in um; 0 unless given"};
static const plait_stage_parameter annulus_nearest = {
    .name = "nearest",
    .type = PLAIT_TAKES_COUNT,
    .help = "or from this many nearest channels; with a radius, from no fewer, by default 5"};
static const plait_stage_parameter nearest = {
    .name = "nearest",
    .type = PLAIT_TAKES_COUNT,
    .help = "how many neighbours a channel has; 4 unless given"};
static const plait_stage_parameter radius = {
    .name = "radius",
    .type = PLAIT_TAKES_POSITIVE,
    .help = "or: its neighbours are those within this many um"};

/* Creates a local mean or median reference, which each channel takes from an annulus around it.
 * Without a radius the annulus starts empty, and so holds just the nearest channels beyond
 * `inner`. */
static plait_status create_local(plait_reference reference, const plait_setting *settings,
                                 const plait_signal *input, plait_operator **created) {
    double hole = settings[INNER].present ? settings[INNER].number : 0;
    plait_annulus annulus = {
        .inner = hole,
        .outer = settings[RADIUS].present ? settings[RADIUS].number : hole,
        .least = settings[NEAREST].present ? settings[NEAREST].number : DEFAULT_LEAST,
        .own_shank = plait_annuli_keep_to_shanks(input, &settings[SCOPE]),
        .among = reference.among,
    };
    if (hole < 0 || (settings[RADIUS].present && hole >= annulus.outer))
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "inner is %g, and must be at least 0 and below any radius", hole);
    return reference.median ? plait_local_median_create(reference, annulus, input, created)
                            : plait_local_mean_create(reference, annulus, false, input, created);
}

/* Creates `car` (mean) or `cmr` (median): a local reference if `radius` or `nearest` is given, and
 * otherwise one that is common to all the channels or to each shank. */
static plait_status create_reference(bool median, const plait_setting *settings,
                                     const plait_signal *input, plait_operator **created) {
    PLAIT_TRY(plait_geometry_require_columns(input));
    bool local = settings[RADIUS].present || settings[NEAREST].present;
    if (!local && settings[INNER].present)
        return PLAIT_FAIL(PLAIT_ERROR_ARGUMENT,
                          "a ring needs its radius: write it as inner=30,radius=55");
    bool *among = NULL;
    plait_status status = settings[CHANNELS].present
                              ? plait_geometry_choose(input, settings[CHANNELS].text, &among)
                              : PLAIT_OK;
    plait_reference reference = {
        .median = median,
        .by_shank = settings[SCOPE].number == PLAIT_SCOPE_SHANK,
        .among = among,
        .allows_isolated = plait_allows_isolated(&settings[ISOLATED]),
        .cleared = plait_count_cleared(input, &settings[UNUSED]),
    };
    if (status == PLAIT_OK)
        status = local ? create_local(reference, settings, input, created)
                       : plait_common_reference_create(reference, input, created);
    plait_free(among);
    if (status == PLAIT_OK)
        plait_signal_centre_spatial(&(*created)->output);
    return status;
}

static plait_status create_car(const plait_setting *settings, const plait_signal *input,
                               plait_operator **created) {
    return create_reference(false, settings, input, created);
}

static plait_status create_cmr(const plait_setting *settings, const plait_signal *input,
                               plait_operator **created) {
    return create_reference(true, settings, input, created);
}

static plait_status create_laplacian(const plait_setting *settings, const plait_signal *input,
                                     plait_operator **created) {
    plait_annulus annulus = {.least = DEFAULT_NEAREST, .own_shank = true};
    plait_reference reference = {
        .allows_isolated = plait_allows_isolated(&settings[LAPLACIAN_ISOLATED]),
        .cleared = plait_count_cleared(input, &settings[LAPLACIAN_UNUSED]),
    };
    PLAIT_TRY(
        plait_annulus_read(&settings[LAPLACIAN_NEAREST], &settings[LAPLACIAN_RADIUS], &annulus));
    PLAIT_TRY(plait_local_mean_create(reference, annulus, true, input, created));
    plait_signal_centre_spatial(&(*created)->output);
    return PLAIT_OK;
}

const plait_stage_row plait_car_stage = {
    .stage = {.name = "car",
              .help = "Subtract each frame's mean over the channels",
              .example = "car:scope=shank",
              .arithmetic = 1},
    .create = create_car,
    .parameters = {&plait_scope_parameter, &channels, &annulus_radius, &inner, &annulus_nearest,
                   &plait_unused_parameter, &plait_isolated_parameter},
    .implied = {[UNUSED] = "keep", [ISOLATED] = "allow"},
};

const plait_stage_row plait_cmr_stage = {
    .stage = {.name = "cmr",
              .help = "Subtract each frame's median over the channels",
              .example = "cmr",
              .arithmetic = 1},
    .create = create_cmr,
    .parameters = {&plait_scope_parameter, &channels, &annulus_radius, &inner, &annulus_nearest,
                   &plait_unused_parameter, &plait_isolated_parameter},
    .implied = {[UNUSED] = "keep", [ISOLATED] = "allow"},
};

const plait_stage_row plait_laplacian_stage = {
    .stage = {.name = "laplacian",
              .help = "Subtract the neighbours' mean, weighted by inverse distance (Hjorth)",
              .example = "laplacian:nearest=4",
              .arithmetic = 1},
    .create = create_laplacian,
    .parameters = {&nearest, &radius, &plait_unused_parameter, &plait_isolated_parameter},
    .implied = {[LAPLACIAN_UNUSED] = "keep", [LAPLACIAN_ISOLATED] = "allow"},
};
