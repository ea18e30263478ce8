/* Each channel's noise: as a dot on a scale, and as a colour at its place on the probe. */
#include "report/page/figure.h"
#include "report/page/sections.h"

#include <math.h>
#include <string.h>

#define WIDEST_RATIO 1e4 /* between the ends of the dots' scale */

enum {
    MAP_HEIGHT = 520,
    SITE_PIXELS = 24, /* the most that a site takes each way */
    NAME_PIXELS = 13,
    GAP = 22 /* between a map and the dots */
};

typedef struct scales {
    plait_axis dots, colours;
} scales;

static scales choose_scales(const plait_study *study, int index) {
    double least = NAN, most = NAN, low = NAN, high = NAN, medians[2] = {0};
    for (int i = 0; i < study->side_count; i++)
        medians[i] = plait_study_spread(study, study->sides[i].noise, 1).median;
    for (int i = 0; i < study->side_count; i++) {
        const double *noise = study->sides[i].noise;
        for (int row = 0; (i == index || plait_sides_share_unit(study)) && row < study->rows.count;
             row++) {
            least = fmin(least, noise[row] > 0 ? noise[row] : NAN);
            most = fmax(most, noise[row]);
        }
        if (i == index || plait_sides_share_scale(study, medians)) {
            plait_spread spread = plait_study_spread(study, noise, 1);
            low = fmin(low, fmin(spread.low, 0.8 * spread.median));
            high = fmax(high, fmax(spread.high, 1.2 * spread.median));
        }
    }
    const char *unit = study->sides[index].unit;
    least = fmax(least, most / WIDEST_RATIO);
    return (scales){
        plait_axis_pad(plait_axis_make(least / 1.2, most * 1.2, true, "Noise", unit), 0.03),
        plait_axis_make(low, high > 0 ? high : 1, false, "Noise", unit)};
}

/* Bad channels go last, to lie on top. Those of a kind that comes in runs are not named. */
static void draw_dots(const plait_plot *plot, const plait_study *study, int index, bool by_height) {
    const plait_side *side = &study->sides[index];
    double named = -INFINITY, radius = study->rows.count > 128 ? 2 : 3.5;
    for (int i = 0; i < 2 * study->rows.count; i++) {
        int row = i % study->rows.count;
        const plait_channel *channel = study->rows.items[row].channel;
        const char *label = study->health.verdicts[row].label;
        if ((label != NULL) != (i > row) || isnan(side->noise[row]))
            continue;
        double x = plait_plot_x(plot, side->noise[row]);
        double y =
            by_height ? plait_plot_y(plot, channel->y) : plait_rows_y(plot, &study->rows, row);
        plait_text_format(plot->page, "<circle class='dot %s' cx='%.1f' cy='%.1f' r='%.1f'>",
                          label ? label : plait_side_class(index), x, y, label ? 4 : radius);
        plait_html_element(plot->page, "title", "%s: %s %s", channel->name,
                           plait_say_number(side->noise[row], 4).text, side->unit);
        plait_text_append(plot->page, "</circle>");
        if (!label || strcmp(label, "outside") == 0 || fabs(y - named) < NAME_PIXELS)
            continue;
        bool leftwards = x > plot->left + plot->width * 0.6;
        plait_text_format(plot->page, "<g class='%s'>", label);
        plait_plot_text(plot, x + (leftwards ? -7 : 7), y, leftwards ? "name end" : "name", "%s",
                        plait_shorten(channel->name).text);
        plait_text_append(plot->page, "</g>");
        named = y;
    }
}

static void frame_sites(plait_plot *map, const plait_rows *rows) {
    double left = NAN, right = NAN, bottom = NAN, top = NAN;
    for (int row = 0; row < rows->count; row++) {
        const plait_channel *channel = rows->items[row].channel;
        left = fmin(left, channel->x);
        right = fmax(right, channel->x);
        bottom = fmin(bottom, channel->y);
        top = fmax(top, channel->y);
    }
    bool slender =
        rows->layout == PLAIT_IN_COLUMNS && rows->shanks == 1 && top - bottom > 4 * (right - left);
    map->width *= slender ? 0.3 : 0.58;
    map->x = plait_axis_pad(plait_axis_make(left, right, false, "x", "µm"), slender ? 0.6 : 0.1);
    map->y = plait_axis_pad(plait_axis_make(bottom, top, false, "y", "µm"),
                            SITE_PIXELS / map->height * (rows->count > 64 ? 0.5 : 1));
}

/* The largest that does not cover a neighbour. The rows of a probe are in order of height. */
static void size_sites(const plait_plot *map, const plait_rows *rows, double *width,
                       double *height) {
    *width = *height = rows->layout == PLAIT_IN_COLUMNS ? SITE_PIXELS : SITE_PIXELS / 2;
    for (int row = 1; rows->layout == PLAIT_IN_COLUMNS && row < rows->count; row++) {
        const plait_channel *a = rows->items[row - 1].channel, *b = rows->items[row].channel;
        if (a->y != b->y)
            *height = fmin(*height, fabs(plait_plot_y(map, a->y) - plait_plot_y(map, b->y)));
        else if (a->x != b->x)
            *width = fmin(*width, fabs(plait_plot_x(map, a->x) - plait_plot_x(map, b->x)));
    }
    *width = fmax(*width, 3);
    *height = fmax(*height, 1.5);
}

static void draw_sites(const plait_plot *map, const plait_study *study, int index,
                       const plait_axis *colours) {
    double width = 0, height = 0;
    size_sites(map, &study->rows, &width, &height);
    for (int row = 0; row < study->rows.count; row++) {
        const plait_channel *channel = study->rows.items[row].channel;
        const char *label = study->health.verdicts[row].label;
        double x = plait_plot_x(map, channel->x), y = plait_plot_y(map, channel->y);
        int shade = plait_colour_shade(plait_axis_share(colours, study->sides[index].noise[row]));
        plait_text_format(map->page,
                          "<rect x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='#%06x'/>\n",
                          x - width / 2, y - height / 2, width, height,
                          (unsigned)plait_colour_get(PLAIT_COLOURS_RISING, shade));
        bool right = x > map->left + map->width / 2;
        if (label && study->rows.shanks > 1)
            right = row == 0 || study->rows.items[row - 1].channel->y != channel->y;
        if (label)
            plait_text_format(map->page, "<path class='mark %s' d='M%.1f %.1fl%d -4v8z'/>\n", label,
                              x + (right ? 1 : -1) * (width / 2 + 1), y, right ? 8 : -8);
    }
}

static void draw_side(plait_plot plot, const plait_study *study, int index) {
    scales chosen = choose_scales(study, index);
    bool placed = study->rows.layout != PLAIT_UNPLACED;
    if (placed) {
        plait_plot map = plot;
        frame_sites(&map, &study->rows);
        plait_plot_bottom_axis(&map, false);
        plait_plot_left_axis(&map, false);
        plait_plot_frame(&map);
        draw_sites(&map, study, index, &chosen.colours);
        plait_plot_colour_bar(&plot, PLAIT_COLOURS_RISING, &chosen.colours);
        plot.y = map.y;
        plot.left += map.width + GAP;
        plot.width -= map.width + GAP;
    } else {
        plait_rows_axis(&plot, study);
    }
    plot.x = chosen.dots;
    plait_plot_bottom_axis(&plot, true);
    plait_plot_frame(&plot);
    draw_dots(&plot, study, index, placed);
}

void plait_section_noise(plait_text *page, const plait_study *study) {
    const plait_rows *rows = &study->rows;
    if (rows->count == 1)
        return;
    bool tall = rows->layout == PLAIT_IN_COLUMNS && rows->count > 32;
    plait_figure figure = {page, study, study->side_count,
                           tall                             ? MAP_HEIGHT
                           : rows->layout == PLAIT_UNPLACED ? plait_rows_height(rows)
                                                            : MAP_HEIGHT / 2};
    plait_html_element(page, "h2", "Noise");
    plait_figure_begin(&figure, "noise", "The noise of each channel");
    for (int i = 0; i < study->side_count; i++)
        draw_side(plait_figure_panel(&figure, i), study, i);
    plait_figure_caption(&figure);
    plait_html_text(page,
                    "Each channel's standard deviation, as the median over the sampled windows%s",
                    rows->layout == PLAIT_UNPLACED
                        ? ". The recording has no positions; --probe gives it some."
                        : ": as a colour at its site, and as a dot at that height. The map's two "
                          "axes have their own scales.");
    plait_rows_explain(page, study);
    plait_figure_end(&figure);
}
