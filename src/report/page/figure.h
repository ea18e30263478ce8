/* What the figures share: their layout, the time axis, the channel axis, and the rules for
 * comparing the input with the output. */
#ifndef PLAIT_REPORT_PAGE_FIGURE_H
#define PLAIT_REPORT_PAGE_FIGURE_H

#include "report/data/data.h"
#include "report/draw/plot.h"

/* A row of panels of equal size. */
typedef struct plait_figure {
    plait_text *page;
    const plait_report_data *data;
    int panels;
    double height; /* of each panel's plot, in pixels */
} plait_figure;

/* `name` is the figure's CSS class, and `label` its text for screen readers. */
void plait_figure_begin(const plait_figure *figure, const char *name, const char *label);

/* Starts a panel. If the figure has one panel per side, it is headed by the side's name. */
plait_plot plait_figure_panel(const plait_figure *figure, int index);

/* After the panels come the caption's sentences, through plait_html_text, and then the end. */
void plait_figure_caption(const plait_figure *figure);
void plait_figure_end(const plait_figure *figure);

/* "before" or "after", as a class; and as a heading. */
const char *plait_side_class(int side);
const char *plait_side_heading(int side);

/* Whether there are two sides, and they have the same unit. */
bool plait_sides_share_unit(const plait_report_data *data);

/* Whether one scale suits both sides, given the typical magnitude of each. */
bool plait_sides_share_scale(const plait_report_data *data, const double sizes[2]);

/* A time axis for a range of the input, in milliseconds, seconds, minutes or hours. `*second` gets
 * the length of a second in that unit. */
plait_axis plait_time_axis(const plait_report_data *data, plait_range frames, double *second);

/* Draws the median as a line in a band, from three rows of `low.count` values: see plait_spread. */
void plait_plot_spread(const plait_plot *plot, plait_curve low, const char *kind);

enum {
    PLAIT_NAMED_ROWS = 32 /* up to this many rows are labelled by name */
};

/* The height of a plot that has channels on its vertical axis, and the y of a row's middle in
 * it. */
double plait_rows_height(const plait_rows *rows);
double plait_rows_y(const plait_plot *plot, const plait_rows *rows, double row);

/* Draws the channel axis: the rows' names or their heights on the probe, with the bad ones
 * marked. */
void plait_rows_axis(const plait_plot *plot, const plait_report_data *data);

/* Draws a picture with a row for each of the rows, its axes and its colour bar. */
void plait_rows_picture(const plait_plot *plot, const plait_report_data *data,
                        const plait_picture *picture);

/* Sentences for the caption of such a picture. */
void plait_rows_explain(plait_text *page, const plait_report_data *data);

/* A channel's name, cut to what fits beside an axis. */
typedef struct plait_short_name {
    char text[48];
} plait_short_name;

plait_short_name plait_shorten(const char *name);

#endif
