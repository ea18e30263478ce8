/* The section on the written output: its RMS and clipping over time. A span is one time bin. */
#include "base/memory.h"
#include "report/page/figure.h"
#include "report/page/page.h"

#include <math.h>

enum {
    RMS_HEIGHT = 180,
    CLIPPING_HEIGHT = 130,
    LISTED_CHANNELS = 8
};

typedef struct history {
    plait_text *page;
    const plait_report_data *data;
    const plait_output_stats *stats;
    const char *unit;
    plait_axis time;
    plait_curve curve; /* with a value for each span, at its middle */
    double *values;    /* three curves, and then a value for each row */
} history;

static double get_rms(const void *context, int span, int row) {
    const history *self = context;
    int channel = self->data->rows.items[row].after;
    return channel < 0
               ? NAN
               : plait_output_stats_rms(self->stats, channel, (plait_range){span, span + 1});
}

static plait_plot begin(const history *self, const plait_figure *figure, const char *name,
                        const char *label) {
    plait_figure_begin(figure, name, label);
    plait_plot plot = plait_figure_panel(figure, 0);
    plot.x = self->time;
    return plot;
}

static void draw_axes(const plait_plot *plot) {
    plait_plot_bottom_axis(plot, true);
    plait_plot_left_axis(plot, true);
    plait_plot_frame(plot);
}

/* Computes the curves, and returns an axis that holds them. */
static plait_axis summarize(const history *self) {
    int64_t spans = self->stats->spans;
    double *rows = self->values + 3 * spans, low = NAN, high = NAN;
    for (int span = 0; span < spans; span++) {
        for (int row = 0; row < self->data->rows.count; row++)
            rows[row] = get_rms(self, span, row);
        plait_spread found = plait_report_data_spread(self->data, rows, 1);
        low = fmin(low, self->values[span] = found.low);
        self->values[spans + span] = found.median;
        high = fmax(high, self->values[2 * spans + span] = found.high);
    }
    return plait_axis_make(fmin(low, high / 2), high, false, "RMS", self->unit);
}

/* Draws the written output's RMS over time: a curve that summarises the channels and, if there are
 * several, a heat map with a row for each. */
static void draw_rms(const history *self) {
    const plait_report_data *data = self->data;
    plait_axis scale = summarize(self);
    plait_figure figure = {.page = self->page, .data = data, .panels = 1, .height = RMS_HEIGHT};
    plait_plot plot = begin(self, &figure, "rms", "RMS over the whole length");
    plot.y = plait_axis_make(0, 1.08 * scale.high, false, "RMS", self->unit);
    draw_axes(&plot);
    plait_plot_spread(&plot, self->curve, "after");
    plait_figure_caption(&figure);
    plait_html_text(
        self->page, "The RMS of every sample that was written, in spans of %s%s.",
        plait_display_seconds((double)self->stats->span /
                              plait_fraction_to_double(plait_description_rate(self->stats->output)))
            .text,
        data->rows.count > 1 ? ": the median of the good channels, in a band from "
                               "their 5th to their 95th percentile"
                             : "");
    plait_figure_end(&figure);
    if (data->rows.count == 1)
        return;

    figure.height = plait_rows_height(&data->rows);
    plot = begin(self, &figure, "history", "RMS of each channel over the whole length");
    plait_rows_picture(&plot, data,
                       &(plait_picture){.columns = (int)self->stats->spans,
                                        .rows = data->rows.count,
                                        .value = get_rms,
                                        .context = self,
                                        .map = PLAIT_COLOURS_RISING,
                                        .scale = scale});
    plait_figure_caption(&figure);
    plait_html_text(self->page, "The same for each channel.");
    plait_rows_explain(self->page, data);
    plait_figure_end(&figure);
}

/* Names the channels with most samples at the limits, in falling order. */
static void list_worst(const history *self) {
    const plait_output_stats *stats = self->stats;
    plait_range all = {0, stats->spans};
    double above = INFINITY;
    for (int listed = 0, previous = -1; listed < LISTED_CHANNELS; listed++) {
        int worst = -1;
        double most = 0;
        for (int i = 0; i < plait_description_channels(stats->output); i++) {
            double at_limits = plait_output_stats_at_limits(stats, i, all);
            if (at_limits > most && (at_limits < above || (at_limits == above && i > previous))) {
                most = at_limits;
                worst = i;
            }
        }
        if (worst < 0)
            break;
        plait_html_text(self->page, "%s %s (%s)", listed ? "," : " Channels with most:",
                        plait_description_channel(stats->output, worst)->name,
                        plait_display_count((int64_t)most).text);
        above = most;
        previous = worst;
    }
    plait_html_text(self->page, ".");
}

/* A bar chart of the samples at the type's limits in each span. A bar is at least 2 pixels high, so
 * that a single sample shows. */
static void draw_clipping(const history *self) {
    const plait_output_stats *stats = self->stats;
    const char *dtype = plait_dtype_name(plait_description_dtype(stats->output));
    double total = 0, most = 0;
    for (int64_t span = 0; span < stats->spans; span++) {
        self->values[span] = 0;
        for (int i = 0; i < plait_description_channels(stats->output); i++)
            self->values[span] +=
                plait_output_stats_at_limits(stats, i, (plait_range){span, span + 1});
        total += self->values[span];
        most = fmax(most, self->values[span]);
    }
    if (total == 0) {
        plait_html_element(self->page, "p", "No sample was clipped, and none is at a limit of %s.",
                           dtype);
        return;
    }
    plait_figure figure = {
        .page = self->page, .data = self->data, .panels = 1, .height = CLIPPING_HEIGHT};
    plait_plot plot = begin(self, &figure, "clipping", "Clipped samples over the whole length");
    plot.y = plait_axis_make(0, fmax(1.08 * most, 3), false, "Clipped", "samples");
    draw_axes(&plot);
    for (int64_t span = 0; span < stats->spans; span++) {
        double middle = self->curve.first + (double)span * self->curve.step;
        double left = plait_plot_x(&plot, middle - self->curve.step / 2);
        double bottom = plot.top + plot.height;
        if (self->values[span] > 0)
            plait_text_format(self->page,
                              "<path class='mark clipped' d='M%.1f %.1fV%.1fH%.1fV%.1fz'/>\n", left,
                              bottom, fmin(plait_plot_y(&plot, self->values[span]), bottom - 2),
                              plait_plot_x(&plot, middle + self->curve.step / 2), bottom);
    }
    plait_figure_caption(&figure);
    plait_html_text(self->page,
                    "Samples at a limit of %s in each span, over all channels: %s in all, of which "
                    "this run clamped %s.",
                    dtype, plait_display_count((int64_t)total).text,
                    plait_display_count(stats->clipped).text);
    list_worst(self);
    plait_figure_end(&figure);
}

void plait_section_history(plait_text *page, const plait_report_data *data) {
    const plait_output_stats *stats = data->stats;
    if (!stats)
        return;
    history self = {
        .page = page, .data = data, .stats = stats, .unit = data->sides[data->side_count - 1].unit};
    double second = 0;
    self.time = plait_time_axis(data, data->range, &second);
    double step = (self.time.high - self.time.low) * (double)stats->span / (double)stats->frames;
    self.time.high = self.time.low + step * (double)stats->spans;
    self.values = plait_allocate((size_t)(3 * stats->spans + data->rows.count), sizeof(double));
    self.curve = (plait_curve){.values = self.values,
                               .count = stats->spans,
                               .first = self.time.low + step / 2,
                               .step = step};
    page->failed |= !self.values;
    if (!self.values)
        return;
    plait_html_element(page, "h2", "RMS and clipping over the whole length");
    draw_rms(&self);
    draw_clipping(&self);
    plait_free(self.values);
}
