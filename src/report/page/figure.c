#include "report/page/figure.h"

#include <math.h>
#include <string.h>

enum {
    WIDTH = 1200,
    LEFT = 84,
    RIGHT = 112, /* for a colour bar */
    BOTTOM = 52,
    HEADING = 30,
    SHARED_RATIO = 4 /* beyond which the smaller side would be blank on the other's scale */
};

void plait_figure_begin(const plait_figure *figure, const char *name, const char *label) {
    plait_text_format(
        figure->page,
        "<figure class='%s'>\n<svg viewBox='0 0 %d %.0f' role='img' aria-label='%s'>\n<g>\n", name,
        WIDTH, HEADING + figure->height + BOTTOM, label);
}

plait_plot plait_figure_panel(const plait_figure *figure, int index) {
    double each = (double)WIDTH / figure->panels;
    plait_plot plot = {figure->page, index * each + LEFT, HEADING, each - LEFT - RIGHT,
                       .height = figure->height};
    if (index > 0)
        plait_text_append(figure->page, "</g>\n<g>\n");
    if (figure->panels > 1)
        plait_plot_text(&plot, plot.left, HEADING / 2.0 - 2,
                        index ? "heading after" : "heading before", "%s",
                        plait_side_heading(index));
    return plot;
}

void plait_figure_caption(const plait_figure *figure) {
    plait_text_append(figure->page, "</g>\n</svg>\n<figcaption>");
}

void plait_figure_end(const plait_figure *figure) {
    plait_text_append(figure->page, "</figcaption>\n</figure>\n");
}

const char *plait_side_class(int side) {
    return side ? "after" : "before";
}

const char *plait_side_heading(int side) {
    return side ? "After" : "Before";
}

bool plait_sides_share_unit(const plait_study *study) {
    return study->side_count == 2 && strcmp(study->sides[0].unit, study->sides[1].unit) == 0;
}

bool plait_sides_share_scale(const plait_study *study, const double sizes[2]) {
    double least = fmin(sizes[0], sizes[1]);
    return plait_sides_share_unit(study) &&
           (!(least > 0) || fmax(sizes[0], sizes[1]) <= SHARED_RATIO * least);
}

plait_axis plait_time_axis(const plait_study *study, plait_range frames, double *second) {
    static const struct {
        const char *name;
        double seconds, up_to;
    } units[] = {{"ms", 1e-3, 1}, {"s", 1, 600}, {"min", 60, 18000}, {"h", 3600, INFINITY}};
    double start = (double)frames.start / study->sides->rate;
    double stop = (double)frames.stop / study->sides->rate;
    size_t unit = start >= 1;
    while (stop - start >= units[unit].up_to)
        unit++;
    *second = 1 / units[unit].seconds;
    return plait_axis_make(start * *second, stop * *second, false, "Time", units[unit].name);
}

void plait_plot_spread(const plait_plot *plot, plait_curve low, const char *kind) {
    plait_curve median = low, high = low;
    median.values += low.count;
    high.values += 2 * low.count;
    plait_plot_band(plot, low, high, kind);
    plait_plot_curve(plot, median, kind);
}
