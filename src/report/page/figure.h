/* What the figures share: their layout, their time, and the way that they compare the sides. */
#ifndef PLAIT_REPORT_PAGE_FIGURE_H
#define PLAIT_REPORT_PAGE_FIGURE_H

#include "report/draw/plot.h"
#include "report/study/study.h"

/* A row of equal panels. The caller sets the first four. */
typedef struct plait_figure {
    plait_text *page;
    const plait_study *study;
    int panels;
    double height; /* of their plots */
} plait_figure;

/* `name` is its class, and `label` says what it is to someone who cannot see it. */
void plait_figure_begin(const plait_figure *figure, const char *name, const char *label);

/* Starts a panel. If there is one for each of two sides, it is headed by that side's name. */
plait_plot plait_figure_panel(const plait_figure *figure, int index);

/* After the panels come the caption's sentences, through plait_html_text, and then the end. */
void plait_figure_caption(const plait_figure *figure);
void plait_figure_end(const plait_figure *figure);

/* "before" or "after", as a class; and as a heading. */
const char *plait_side_class(int side);
const char *plait_side_heading(int side);

/* Whether there are two sides in one unit. */
bool plait_sides_share_unit(const plait_study *study);

/* Whether one scale suits both sides, given a size of each that is typical. */
bool plait_sides_share_scale(const plait_study *study, const double sizes[2]);

/* From sample to sample of the input, in milliseconds, seconds, minutes or hours. `*second` gets
 * the length of a second in that unit. */
plait_axis plait_time_axis(const plait_study *study, plait_range frames, double *second);

/* Draws the median as a line in a band, from three rows of `low.count` values: see plait_spread. */
void plait_plot_spread(const plait_plot *plot, plait_curve low, const char *kind);

#endif
