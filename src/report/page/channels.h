/* Plots that have the rows down their side. */
#ifndef PLAIT_REPORT_PAGE_CHANNELS_H
#define PLAIT_REPORT_PAGE_CHANNELS_H

#include "report/page/figure.h"

enum {
    PLAIT_NAMED_ROWS = 32 /* up to so many each have room for a name */
};

/* The height that suits a plot with the rows down its side, and where a row's middle is there. */
double plait_rows_height(const plait_rows *rows);
double plait_rows_y(const plait_plot *plot, const plait_rows *rows, double row);

/* Names the rows or gives their heights on the probe, and marks the bad ones. */
void plait_rows_axis(const plait_plot *plot, const plait_study *study);

/* Draws a picture with a row for each of the rows, its axes and its colour bar. */
void plait_rows_picture(const plait_plot *plot, const plait_study *study,
                        const plait_picture *picture);

/* Sentences for the caption of such a picture. */
void plait_rows_explain(plait_text *page, const plait_study *study);

/* A channel's name, cut to what fits beside an axis. */
typedef struct plait_short_name {
    char text[48];
} plait_short_name;

plait_short_name plait_shorten(const char *name);

#endif
