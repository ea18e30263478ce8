#include "report/page/figure.h"

#include "base/integer.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum {
    WIDTH = 1200,
    LEFT = 84,
    RIGHT = 112, /* the margin for a colour bar */
    BOTTOM = 52,
    HEADING = 30,
    SHARED_RATIO = 4 /* sides that differ by more than this factor get separate scales */
};

void plait_figure_begin(const plait_figure *figure, const char *name, const char *label) {
    plait_text_format(
        figure->page,
        "<figure class='%s'>\n<svg viewBox='0 0 %d %.0f' role='img' aria-label='%s'>\n<g>\n", name,
        WIDTH, HEADING + figure->height + BOTTOM, label);
}

plait_plot plait_figure_panel(const plait_figure *figure, int index) {
    double each = (double)WIDTH / figure->panels;
    plait_plot plot = {.page = figure->page,
                       .left = index * each + LEFT,
                       .top = HEADING,
                       .width = each - LEFT - RIGHT,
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

bool plait_sides_share_unit(const plait_report_data *data) {
    return data->side_count == 2 && strcmp(data->sides[0].unit, data->sides[1].unit) == 0;
}

bool plait_sides_share_scale(const plait_report_data *data, const double sizes[2]) {
    double least = fmin(sizes[0], sizes[1]);
    return plait_sides_share_unit(data) &&
           (!(least > 0) || fmax(sizes[0], sizes[1]) <= SHARED_RATIO * least);
}

plait_axis plait_time_axis(const plait_report_data *data, plait_range frames, double *second) {
    static const struct {
        const char *name;
        double seconds, up_to;
    } units[] = {{"ms", 1e-3, 1}, {"s", 1, 600}, {"min", 60, 18000}, {"h", 3600, INFINITY}};
    double start = (double)frames.start / data->sides->rate;
    double stop = (double)frames.stop / data->sides->rate;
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

enum {
    ROW_PIXELS = 16,  /* the height of a named row */
    TICK_PIXELS = 36, /* the space between marked heights */
    NAME_LETTERS = 9,
    SHORT_NAME = 5, /* a name of so many bytes leaves room for the axis title */
    LEAST_HEIGHT = 176,
    USUAL_HEIGHT = 384
};

double plait_rows_height(const plait_rows *rows) {
    return (double)plait_clamp((int64_t)rows->count * ROW_PIXELS, LEAST_HEIGHT,
                               rows->count <= PLAIT_NAMED_ROWS ? INT64_MAX : USUAL_HEIGHT);
}

double plait_rows_y(const plait_plot *plot, const plait_rows *rows, double row) {
    return plot->top + plot->height * (row + 0.5) / rows->count;
}

plait_short_name plait_shorten(const char *name) {
    size_t ends[NAME_LETTERS + 1] = {0};
    for (int i = 1; i <= NAME_LETTERS; i++)
        for (ends[i] = ends[i - 1] + (name[ends[i - 1]] != '\0'); (name[ends[i]] & 0xC0) == 0x80;)
            ends[i]++;
    bool cut = name[ends[NAME_LETTERS]];
    plait_short_name shortened;
    snprintf(shortened.text, sizeof shortened.text, "%.*s%s", (int)ends[NAME_LETTERS - cut], name,
             cut ? "…" : "");
    return shortened;
}

static void name_rows(const plait_plot *plot, const plait_rows *rows) {
    double crowding = rows->count * ROW_PIXELS / plot->height;
    int step = crowding <= 1 ? 1 : (int)plait_axis_round_up(crowding);
    size_t longest = 0;
    for (int row = 0; row < rows->count; row += step) {
        const char *name = rows->items[row].channel->name;
        longest = (size_t)plait_max((int64_t)longest, (int64_t)strlen(name));
        plait_plot_left_tick(plot, plait_rows_y(plot, rows, row), plait_shorten(name).text);
    }
    if (longest <= SHORT_NAME)
        plait_plot_left_title(plot, "Channel");
}

/* Rows are evenly spaced, and sites need not be: a height is marked where the rows pass it. */
static void mark_heights(const plait_plot *plot, const plait_rows *rows, int first, int last) {
    const plait_row *items = rows->items;
    plait_axis heights =
        plait_axis_make(items[last].channel->y, items[first].channel->y, false, "", "");
    double ticks[PLAIT_MOST_TICKS], room = plot->height * (last - first + 1) / rows->count;
    double previous = plot->top + plot->height + ROW_PIXELS;
    int count = plait_axis_ticks(&heights, (int)fmax(room / TICK_PIXELS, 4), ticks);
    for (int i = 0, row = last; i < count; i++) {
        while (row > first && items[row].channel->y < ticks[i])
            row--;
        double y = plait_rows_y(plot, rows, row);
        bool crowded = previous - y < ROW_PIXELS ||
                       (first > 0 && y - plait_rows_y(plot, rows, first) < ROW_PIXELS - 4);
        if (crowded)
            continue;
        plait_plot_left_tick(plot, y, plait_display_number(ticks[i], 6).text);
        previous = y;
    }
}

/* Annotates each run of rows on one shank: its heights, a line that divides it from the previous
 * shank, and its name if there are several shanks and room for their names. */
static void mark_shanks(const plait_plot *plot, const plait_rows *rows) {
    for (int first = 0, last = 0; last < rows->count; last++) {
        int shank = rows->items[last].channel->shank;
        if (last + 1 < rows->count && rows->items[last + 1].channel->shank == shank)
            continue;
        double top = plait_rows_y(plot, rows, first - 0.5);
        mark_heights(plot, rows, first, last);
        if (first > 0)
            plait_plot_rule(plot, plot->left, top, plot->width, 0, "divide");
        if (rows->shanks > 1 && rows->shanks * ROW_PIXELS * 2 < plot->height)
            plait_plot_text(plot, plot->left + 5, top + 11, "name", "Shank %d", shank);
        first = last + 1;
    }
    plait_plot_left_title(plot, "Height on the shank (µm)");
}

void plait_rows_axis(const plait_plot *plot, const plait_report_data *data) {
    const plait_rows *rows = &data->rows;
    if (rows->layout == PLAIT_IN_COLUMNS && rows->count > PLAIT_NAMED_ROWS)
        mark_shanks(plot, rows);
    else
        name_rows(plot, rows);
    for (int row = 0; row < rows->count; row++)
        if (data->health.verdicts[row].label)
            plait_text_format(plot->page, "<path class='mark %s' d='M%.1f %.1fl8 -4v8z'/>\n",
                              data->health.verdicts[row].label, plot->left + plot->width + 1,
                              plait_rows_y(plot, rows, row));
}

void plait_rows_picture(const plait_plot *plot, const plait_report_data *data,
                        const plait_picture *picture) {
    plait_plot_picture(plot, picture);
    plait_plot_bottom_axis(plot, false);
    plait_rows_axis(plot, data);
    plait_plot_colour_bar(plot, picture->map, &picture->scale);
}

void plait_rows_explain(plait_text *page, const plait_report_data *data) {
    const char *named[8];
    size_t count = 0;
    bool missing = false;
    for (int row = 0; row < data->rows.count; row++) {
        const char *label = data->health.verdicts[row].label;
        missing |= data->rows.items[row].after < 0 || data->sides->non_finite[row] > 0;
        size_t known = 0;
        while (label && known < count && strcmp(named[known], label) != 0)
            known++;
        if (!label || known < count || count == PLAIT_COUNT(named))
            continue;
        plait_text_format(page, "%s <span class='%s'>◀&nbsp;%s</span>",
                          count ? "," : " Marks:", label, label);
        named[count++] = label;
    }
    plait_html_text(page, "%s%s", count ? "." : "",
                    missing ? " Grey is a channel that was removed, or is not finite." : "");
    if (data->rows.count > PLAIT_MOST_PICTURE_ROWS)
        plait_html_text(page, " The picture has %d evenly spaced ones of the %d channels.",
                        PLAIT_MOST_PICTURE_ROWS, data->rows.count);
}
