/* Drawing within an <svg> element. Positions are in its pixels, from the top left corner. A `kind`
 * is a literal list of the style sheet's classes. */
#ifndef PLAIT_REPORT_DRAW_PLOT_H
#define PLAIT_REPORT_DRAW_PLOT_H

#include "report/draw/axis.h"
#include "report/draw/colour.h"
#include "report/draw/html.h"

typedef struct plait_plot {
    plait_text *page;
    double left, top, width, height;
    plait_axis x, y;
} plait_plot;

/* Where a value lies, or the nearest edge if that is outside. */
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

/* The parts of a left axis, for one that is not a scale. */
void plait_plot_left_tick(const plait_plot *plot, double y, const char *label);
void plait_plot_left_title(const plait_plot *plot, const char *title);

/* Values at x = first, first + step and so on. NaN leaves a gap. */
typedef struct plait_curve {
    const double *values;
    int64_t count;
    double first, step;
} plait_curve;

/* Of many values within half a pixel, these keep the least and the greatest. */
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
    PLAIT_MOST_PICTURE_ROWS = 512 /* of more, so many are taken at even steps */
};

/* Fills the plot. */
void plait_plot_picture(const plait_plot *plot, const plait_picture *picture);

/* Draws a scale's colours, numbers and title to the right of the plot. */
void plait_plot_colour_bar(const plait_plot *plot, plait_colour_map map, const plait_axis *scale);

#endif
