/* Axes and plots within an <svg> element. Positions are in pixels from its top left corner. A
 * `kind` is a string literal that lists classes of the style sheet. */
#ifndef PLAIT_REPORT_DRAW_PLOT_H
#define PLAIT_REPORT_DRAW_PLOT_H

#include "report/draw/html.h"
#include "report/draw/image.h"

#include <stdbool.h>

typedef struct plait_axis {
    double low, high; /* they differ, and on a logarithmic axis are above zero */
    bool logarithmic;
    char title[96]; /* such as "Time (ms)" */
} plait_axis;

/* If a limit is NaN, or the two are equal, the axis gets a default span. */
plait_axis plait_axis_make(double low, double high, bool logarithmic, const char *name,
                           const char *unit);

/* Widens the axis by a fraction of its span at each end. */
plait_axis plait_axis_pad(plait_axis axis, double share);

/* Convert between a value and its position on the axis, from 0 at the low end to 1 at the high
 * end. */
double plait_axis_fraction(const plait_axis *axis, double value);
double plait_axis_value(const plait_axis *axis, double share);

/* The least of 1, 2 or 5 times a power of ten that is not below a positive value. */
double plait_axis_round_up(double value);

enum {
    PLAIT_MOST_TICKS = 24
};

/* Gives up to about `wanted` round values within the axis, in order, and returns how many. */
int plait_axis_ticks(const plait_axis *axis, int wanted, double ticks[PLAIT_MOST_TICKS]);

typedef struct plait_plot {
    plait_text *page;
    double left, top, width, height;
    plait_axis x, y;
} plait_plot;

/* The pixel position of a value, clamped to the plot. */
double plait_plot_x(const plait_plot *plot, double value);
double plait_plot_y(const plait_plot *plot, double value);

void plait_plot_text(const plait_plot *plot, double x, double y, const char *kind,
                     const char *format, ...) PLAIT_PRINTF(5, 6);
void plait_plot_rule(const plait_plot *plot, double x, double y, double right, double down,
                     const char *kind);
void plait_plot_frame(const plait_plot *plot);

/* Ticks, numbers and the title; with `grid`, also faint lines across the plot. */
void plait_plot_bottom_axis(const plait_plot *plot, bool grid);
void plait_plot_left_axis(const plait_plot *plot, bool grid);

/* The pieces of a left axis, for one that shows names and not numbers. */
void plait_plot_left_tick(const plait_plot *plot, double y, const char *label);
void plait_plot_left_title(const plait_plot *plot, const char *title);

/* Values at x = first, first + step and so on. NaN leaves a gap. */
typedef struct plait_curve {
    const double *values;
    int64_t count;
    double first, step;
} plait_curve;

/* Where many values fall within half a pixel, only the least and the greatest are drawn. */
void plait_plot_curve(const plait_plot *plot, plait_curve curve, const char *kind);
void plait_plot_band(const plait_plot *plot, plait_curve lower, plait_curve upper,
                     const char *kind);

typedef struct plait_picture {
    int columns, rows; /* the first row is at the top */
    double (*value)(const void *context, int column, int row);
    const void *context;
    plait_colour_map map;
    plait_axis scale;
} plait_picture;

enum {
    PLAIT_MOST_PICTURE_ROWS = 512 /* a taller picture is subsampled evenly to this height */
};

/* Draws the picture over the whole plot. */
void plait_plot_picture(const plait_plot *plot, const plait_picture *picture);

/* Draws a scale's colours, numbers and title to the right of the plot. */
void plait_plot_colour_bar(const plait_plot *plot, plait_colour_map map, const plait_axis *scale);

#endif
