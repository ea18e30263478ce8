/* Each channel's noise: as a dot on a scale, and as a colour at its place on the probe. */
#include "report/page/figure.h"
#include "report/page/page.h"

#include <math.h>
#include <string.h>

#define WIDEST_RATIO 1e4 /* the largest ratio between the ends of the noise axis */

enum {
    MAP_HEIGHT = 520,
    SITE_PIXELS = 24, /* the largest width and height of a site */
    NAME_PIXELS = 13,
    NAME_WIDTH = 50,
    GAP = 22 /* between a map and the dots */
};

typedef struct scales {
    plait_axis dots, colours;
} scales;

/* Chooses one side's noise scales. The dots' logarithmic axis spans all rows, within WIDEST_RATIO;
 * the colours span the spread of the rows, and at least 20% either side of the median. Each scale
 * covers both sides where they are comparable. */
static scales choose_scales(const plait_report_data *data, int index) {
    double least = NAN, most = NAN, low = NAN, high = NAN, medians[2] = {0};
    for (int i = 0; i < data->side_count; i++)
        medians[i] = plait_report_data_spread(data, data->sides[i].noise, 1).median;
    for (int i = 0; i < data->side_count; i++) {
        const double *noise = data->sides[i].noise;
        for (int row = 0; (i == index || plait_sides_share_unit(data)) && row < data->rows.count;
             row++) {
            least = fmin(least, noise[row] > 0 ? noise[row] : NAN);
            most = fmax(most, noise[row]);
        }
        if (i == index || plait_sides_share_scale(data, medians)) {
            plait_spread spread = plait_report_data_spread(data, noise, 1);
            low = fmin(low, fmin(spread.low, 0.8 * spread.median));
            high = fmax(high, fmax(spread.high, 1.2 * spread.median));
        }
    }
    const char *unit = data->sides[index].unit;
    least = fmax(least, most / WIDEST_RATIO);
    return (scales){
        plait_axis_pad(plait_axis_make(least / 1.2, most * 1.2, true, "Noise", unit), 0.03),
        plait_axis_make(low, high > 0 ? high : 1, false, "Noise", unit)};
}

/* Bad channels are drawn last, so that they lie on top. Those with a label that covers runs of
 * channels are not named. */
static void draw_dots(const plait_plot *plot, const plait_report_data *data, int index,
                      bool by_height) {
    const plait_side *side = &data->sides[index];
    double usual = plait_report_data_spread(data, side->noise, 1).median;
    double named = -INFINITY, radius = data->rows.count > 128 ? 2 : 3.5;
    for (int i = 0; i < 2 * data->rows.count; i++) {
        int row = i % data->rows.count;
        const plait_channel *channel = data->rows.items[row].channel;
        const char *label = data->health.verdicts[row].label;
        if ((label != NULL) != (i > row) || isnan(side->noise[row]))
            continue;
        double x = plait_plot_x(plot, side->noise[row]);
        double y =
            by_height ? plait_plot_y(plot, channel->y) : plait_rows_y(plot, &data->rows, row);
        plait_text_format(plot->page, "<circle class='dot %s' cx='%.1f' cy='%.1f' r='%.1f'>",
                          label ? label : plait_side_class(index), x, y, label ? 4 : radius);
        plait_html_element(plot->page, "title", "%s: %s %s", channel->name,
                           plait_display_number(side->noise[row], 4).text, side->unit);
        plait_text_append(plot->page, "</circle>");
        if (!label || strcmp(label, "outside") == 0 || fabs(y - named) < NAME_PIXELS)
            continue;
        bool leftwards = side->noise[row] < usual ? x - plot->left > NAME_WIDTH
                                                  : plot->left + plot->width - x < NAME_WIDTH;
        plait_text_format(plot->page, "<g class='%s'>", label);
        plait_plot_text(plot, x + (leftwards ? -7 : 7), y, leftwards ? "name end" : "name", "%s%s",
                        plait_shorten(channel->name).text,
                        side->noise[row] < plot->x.low ? " (off the scale)" : "");
        plait_text_append(plot->page, "</g>");
        named = y;
    }
}

/* Fits the probe map's axes to the sites' bounding box, and narrows the plot to its share of the
 * panel, which is smaller for a single slender shank. */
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

/* Sizes the sites to tile the probe: each is as wide as its column, and as tall as the distance to
 * the next site in it. */
static void size_sites(const plait_plot *map, const plait_rows *rows, double *width,
                       double *height) {
    double across = INFINITY, along = INFINITY;
    for (int row = 0; rows->layout == PLAIT_IN_COLUMNS && row < rows->count; row++)
        for (int other = 0; other < row; other++) {
            const plait_channel *a = rows->items[other].channel, *b = rows->items[row].channel;
            if (a->x != b->x)
                across = fmin(across, fabs(a->x - b->x));
            else if (a->y != b->y)
                along = fmin(along, fabs(a->y - b->y));
        }
    double most = rows->layout == PLAIT_IN_COLUMNS ? SITE_PIXELS : 0.6 * SITE_PIXELS;
    *width = fmin(fmax(across * map->width / (map->x.high - map->x.low), 3), most);
    *height = fmin(fmax(along * map->height / (map->y.high - map->y.low), 1.5), most);
}

/* Draws each site as a rectangle coloured by its noise. The loop passes over the rows twice, good
 * sites first, so that the outlines of labelled sites lie on top. */
static void draw_sites(const plait_plot *map, const plait_report_data *data, int index,
                       const plait_axis *colours) {
    double width = 0, height = 0;
    size_sites(map, &data->rows, &width, &height);
    for (int i = 0; i < 2 * data->rows.count; i++) {
        int row = i % data->rows.count;
        const plait_channel *channel = data->rows.items[row].channel;
        const char *label = data->health.verdicts[row].label;
        if ((label != NULL) != (i > row))
            continue;
        int shade = plait_colour_shade(plait_axis_fraction(colours, data->sides[index].noise[row]));
        double rim = label ? 1 : 0; /* keeps the outline from hiding the colour */
        plait_text_format(
            map->page,
            "<rect class='site %s' x='%.1f' y='%.1f' width='%.1f' height='%.1f' fill='#%06x'/>\n",
            label ? label : "good", plait_plot_x(map, channel->x) - width / 2 - rim,
            plait_plot_y(map, channel->y) - height / 2 - rim, width + 2 * rim, height + 2 * rim,
            (unsigned)plait_colour_get(PLAIT_COLOURS_RISING, shade));
    }
}

/* Draws one side's panel: each channel's noise as a dot and, if the channels have positions, a map
 * of the probe to the left that shares the dots' vertical axis. */
static void draw_side(plait_plot plot, const plait_report_data *data, int index) {
    scales chosen = choose_scales(data, index);
    bool placed = data->rows.layout != PLAIT_UNPLACED;
    if (placed) {
        plait_plot map = plot;
        frame_sites(&map, &data->rows);
        plait_plot_bottom_axis(&map, false);
        plait_plot_left_axis(&map, false);
        plait_plot_frame(&map);
        draw_sites(&map, data, index, &chosen.colours);
        plait_plot_colour_bar(&plot, PLAIT_COLOURS_RISING, &chosen.colours);
        plot.y = map.y;
        plot.left += map.width + GAP;
        plot.width -= map.width + GAP;
    } else {
        plait_rows_axis(&plot, data);
    }
    plot.x = chosen.dots;
    plait_plot_bottom_axis(&plot, true);
    plait_plot_frame(&plot);
    draw_dots(&plot, data, index, placed);
}

void plait_section_noise(plait_text *page, const plait_report_data *data) {
    const plait_rows *rows = &data->rows;
    if (rows->count == 1)
        return;
    bool tall = rows->layout == PLAIT_IN_COLUMNS && rows->count > PLAIT_NAMED_ROWS;
    plait_figure figure = {.page = page,
                           .data = data,
                           .panels = data->side_count,
                           .height = tall                             ? MAP_HEIGHT
                                     : rows->layout == PLAIT_UNPLACED ? plait_rows_height(rows)
                                                                      : MAP_HEIGHT / 2.0};
    plait_html_element(page, "h2", "Noise");
    plait_figure_begin(&figure, "noise", "The noise of each channel");
    for (int i = 0; i < data->side_count; i++)
        draw_side(plait_figure_panel(&figure, i), data, i);
    plait_figure_caption(&figure);
    plait_html_text(page,
                    "Each channel's standard deviation, as the median over the sampled windows%s",
                    rows->layout == PLAIT_UNPLACED
                        ? ". The recording has no positions; --probe gives it some."
                        : ": as a colour at its site, and as a dot at that height. The map's two "
                          "axes have their own scales.");
    if (plait_sides_share_unit(data))
        plait_html_text(page, " The dots of both panels have the same scale.");
    plait_rows_explain(page, data);
    plait_figure_end(&figure);
}
