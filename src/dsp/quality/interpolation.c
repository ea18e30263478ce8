#include "dsp/quality/interpolation.h"

#include <plait/quality.h>

#include "base/elementary.h"
#include "base/error.h"
#include "base/median.h"
#include "base/memory.h"

#include <math.h>

#define POWER 1.3
#define LEAST_WEIGHT 0.005

/* The mode of the distances between consecutive rows of electrodes; the smallest if there is a tie,
 * and 0 for one row. `values` is scratch. */
static double commonest_row_step(const plait_signal *signal, double *values) {
    int count = signal->columns.spatial, steps = 0;
    for (int column = 0; column < count; column++)
        values[column] = plait_signal_channel(signal, column)->y;
    plait_sort(values, count);
    for (int i = 0; i + 1 < count; i++)
        if (values[i + 1] > values[i])
            values[steps++] = values[i + 1] - values[i];
    plait_sort(values, steps);
    double commonest = 0;
    for (int i = 0, run = 0, longest = 0; i < steps; i++) {
        run = i > 0 && values[i] == values[i - 1] ? run + 1 : 1;
        if (run > longest) {
            longest = run;
            commonest = values[i];
        }
    }
    return commonest;
}

plait_status plait_interpolation_choose_sigma(const plait_signal *signal, double *sigma) {
    double spacing = 0;
    PLAIT_TRY(plait_geometry_spacing(signal, &spacing));
    double *values = plait_allocate((size_t)signal->columns.spatial, sizeof *values);
    if (!values)
        return PLAIT_ERROR_MEMORY;
    *sigma = fmax(commonest_row_step(signal, values), spacing / 2);
    plait_free(values);
    return PLAIT_OK;
}

plait_status plait_interpolation_set_terms(plait_sparse *product, double sigma, bool own_shank) {
    double reach = sigma * plait_pow(-plait_log(LEAST_WEIGHT), 1 / POWER);
    return plait_sparse_set_annuli(
        product,
        (plait_annulus){.inner = -1, .outer = reach, .own_shank = own_shank, .with_centre = true});
}

static bool is_usable(float label) {
    return label == PLAIT_LABEL_GOOD || label == PLAIT_LABEL_OUTSIDE;
}

static double closeness(const plait_sparse *product, double sigma, int centre, int column) {
    double distance = plait_geometry_distance(&product->base.output, centre, column);
    return distance > 0 ? plait_exp(-plait_pow(distance / sigma, POWER)) : 1;
}

/* Sets the weights for one bad channel. Returns whether it has a usable neighbour. */
static bool weigh_neighbours(plait_sparse *product, double sigma, const float *labels, int centre) {
    const int *columns = plait_group_columns(&product->terms, centre);
    int size = plait_group_size(&product->terms, centre);
    double total = 0;
    for (int i = 0; i < size; i++)
        total += is_usable(labels[columns[i]]) ? closeness(product, sigma, centre, columns[i]) : 0;
    for (int i = 0; i < size; i++) {
        double weight = is_usable(labels[columns[i]])
                            ? closeness(product, sigma, centre, columns[i]) / total
                            : 0;
        plait_sparse_weights(product, centre)[i] = weight >= LEAST_WEIGHT ? (float)weight : 0;
    }
    return total > 0;
}

int plait_interpolation_weigh(plait_sparse *product, double sigma, const float *labels) {
    int zeroed = 0;
    for (int centre = 0; centre < product->terms.count; centre++) {
        if (!is_usable(labels[centre])) {
            zeroed += !weigh_neighbours(product, sigma, labels, centre);
            continue;
        }
        for (int i = 0; i < plait_group_size(&product->terms, centre); i++)
            plait_sparse_weights(product, centre)[i] =
                plait_group_columns(&product->terms, centre)[i] == centre ? 1 : 0;
    }
    return zeroed;
}
