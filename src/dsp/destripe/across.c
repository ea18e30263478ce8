#include "dsp/destripe/across.h"

#include "base/error.h"
#include "base/integer.h"
#include "base/memory.h"
#include "dsp/geometry.h"

#include <string.h>

/* One pass, entered in the steady state of its first value. */
static void filter_one_way(const plait_design *design, double *first, int count, ptrdiff_t step) {
    for (const plait_biquad *with = design->sections; with < design->sections + design->count;
         with++) {
        double steady = *first * (with->b0 + with->b1 + with->b2) / (1 + with->a1 + with->a2);
        double near = steady - with->b0 * *first, far = with->b2 * *first - with->a2 * steady;
        for (int i = 0; i < count; i++) {
            double x = first[i * step], y = with->b0 * x + near;
            near = with->b1 * x - with->a1 * y + far;
            far = with->b2 * x - with->a2 * y;
            first[i * step] = y;
        }
    }
}

/* `values` has room for the padding on either side. */
static void filter_both_ways(const plait_design *design, double *values, int count) {
    int padding = (int)plait_min(plait_design_padding(design), count - 1);
    double *last = values + count - 1;
    for (int i = 1; i <= padding; i++) {
        values[-i] = 2 * *values - values[i];
        last[i] = 2 * *last - last[-i];
    }
    filter_one_way(design, values - padding, count + 2 * padding, 1);
    filter_one_way(design, last + padding, count + 2 * padding, -1);
}

/* Each row of the matrix is the response to one channel. */
static void fill_shank(const plait_design *design, int mirrored, const int *columns, int count,
                       double *line, plait_columns of, float *weights) {
    int extended = count + 2 * mirrored;
    for (int from = 0; from < count; from++) {
        memset(line, 0, (size_t)extended * sizeof *line);
        line[mirrored + from] = 1;
        for (int i = 0; i < mirrored; i++) {
            line[mirrored - 1 - i] = line[mirrored + i];
            line[mirrored + count + i] = line[mirrored + count - 1 - i];
        }
        filter_both_ways(design, line, extended);
        for (int to = 0; to < count; to++)
            weights[(ptrdiff_t)columns[from] * of.pitch + columns[to]] =
                plait_signal_round(line[mirrored + to]);
    }
}

plait_status plait_filter_across(const plait_signal *signal, const plait_across *filter,
                                 const bool *skipped, float *weights) {
    const plait_design *design = &filter->design;
    plait_columns of = signal->columns;
    for (ptrdiff_t i = 0; i < of.width; i++)
        weights[i * of.pitch + i] = i < of.spatial || i >= of.spatial + filter->cleared ? 1 : 0;
    size_t padding = (size_t)plait_design_padding(design);
    double *line = plait_allocate(3 * (size_t)of.spatial + 2 * padding, sizeof *line);
    plait_groups shanks = {0};
    plait_status status = line ? plait_geometry_shanks(signal, &shanks) : PLAIT_ERROR_MEMORY;
    for (int shank = 0; status == PLAIT_OK && shank < shanks.count; shank++) {
        int *columns = shanks.columns + shanks.starts[shank], count = 0;
        for (int i = 0; i < plait_group_size(&shanks, shank); i++)
            if (!skipped[columns[i]])
                columns[count++] = columns[i];
        if (count > 1 || filter->filters_isolated)
            fill_shank(design, (int)plait_min(filter->mirrored, count), columns, count,
                       line + padding, of, weights);
    }
    plait_groups_release(&shanks);
    plait_free(line);
    return status;
}
