/* What a run saw of every sample that it wrote: RMS and clipping over time. */
#include "base/memory.h"
#include "report/page/channels.h"
#include "report/page/sections.h"

#include <math.h>

enum {
    RMS_HEIGHT = 180,
    CLIPPING_HEIGHT = 130,
    LISTED_CHANNELS = 8
};

typedef struct history {
    plait_text *page;
    const plait_study *study;
    const plait_tally *tally;
    const char *unit;
    plait_axis time;
    plait_curve curve; /* with a value for each span, at its middle */
    double *values;    /* room for three such, and then for a value for each row */
} history;

static double get_rms(const void *context, int span, int row) {
    const history *self = context;
    int channel = self->study->rows.items[row].after;
    return channel < 0 ? NAN : plait_tally_rms(self->tally, channel, (plait_range){span, span + 1});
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

/* Gives the range of the curves. */
static plait_axis summarize(const history *self) {
    int64_t spans = self->tally->spans;
    double *rows = self->values + 3 * spans, low = NAN, high = NAN;
    for (int span = 0; span < spans; span++) {
        for (int row = 0; row < self->study->rows.count; row++)
            rows[row] = get_rms(self, span, row);
        plait_spread found = plait_study_spread(self->study, rows, 1);
        low = fmin(low, self->values[span] = found.low);
        self->values[spans + span] = found.median;
        high = fmax(high, self->values[2 * spans + span] = found.high);
    }
    return plait_axis_make(fmin(low, high / 2), high, false, "RMS", self->unit);
}

static void draw_rms(const history *self) {
    const plait_study *study = self->study;
    plait_axis scale = summarize(self);
    plait_figure figure = {self->page, study, 1, RMS_HEIGHT};
    plait_plot plot = begin(self, &figure, "rms", "RMS over the whole length");
    plot.y = plait_axis_make(0, 1.08 * scale.high, false, "RMS", self->unit);
    draw_axes(&plot);
    plait_plot_spread(&plot, self->curve, "after");
    plait_figure_caption(&figure);
    plait_html_text(
        self->page, "The RMS of every sample that was written, in spans of %s%s.",
        plait_say_seconds((double)self->tally->span /
                          plait_fraction_to_double(plait_description_rate(self->tally->output)))
            .text,
        study->rows.count > 1 ? ": the median of the good channels, in a band from "
                                "their 5th to their 95th percentile"
                              : "");
    plait_figure_end(&figure);
    if (study->rows.count == 1)
        return;

    figure.height = plait_rows_height(&study->rows);
    plot = begin(self, &figure, "history", "RMS of each channel over the whole length");
    plait_rows_picture(&plot, study,
                       &(plait_picture){(int)self->tally->spans, study->rows.count, get_rms, self,
                                        PLAIT_COLOURS_RISING, scale});
    plait_figure_caption(&figure);
    plait_html_text(self->page, "The same for each channel.");
    plait_rows_explain(self->page, study);
    plait_figure_end(&figure);
}

/* Names the channels with most samples at the limits, in falling order. */
static void list_worst(const history *self) {
    const plait_tally *tally = self->tally;
    plait_range all = {0, tally->spans};
    double above = INFINITY;
    for (int listed = 0, previous = -1; listed < LISTED_CHANNELS; listed++) {
        int worst = -1;
        double most = 0;
        for (int i = 0; i < plait_description_channels(tally->output); i++) {
            double ends = plait_tally_ends(tally, i, all);
            if (ends > most && (ends < above || (ends == above && i > previous))) {
                most = ends;
                worst = i;
            }
        }
        if (worst < 0)
            break;
        plait_html_text(self->page, "%s %s (%s)", listed ? "," : " Channels with most:",
                        plait_description_channel(tally->output, worst)->name,
                        plait_say_count((int64_t)most).text);
        above = most;
        previous = worst;
    }
    plait_html_text(self->page, ".");
}

static void draw_clipping(const history *self) {
    const plait_tally *tally = self->tally;
    const char *dtype = plait_dtype_name(plait_description_dtype(tally->output));
    double total = 0, most = 0;
    for (int64_t span = 0; span < tally->spans; span++) {
        self->values[span] = 0;
        for (int i = 0; i < plait_description_channels(tally->output); i++)
            self->values[span] += plait_tally_ends(tally, i, (plait_range){span, span + 1});
        total += self->values[span];
        most = fmax(most, self->values[span]);
    }
    if (total == 0) {
        plait_html_element(self->page, "p", "No sample was clipped, and none is at a limit of %s.",
                           dtype);
        return;
    }
    plait_figure figure = {self->page, self->study, 1, CLIPPING_HEIGHT};
    plait_plot plot = begin(self, &figure, "clipping", "Clipped samples over the whole length");
    plot.y = plait_axis_make(0, fmax(1.08 * most, 3), false, "Clipped", "samples");
    draw_axes(&plot);
    for (int64_t span = 0; span < tally->spans; span++) {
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
                    dtype, plait_say_count((int64_t)total).text,
                    plait_say_count(tally->clipped).text);
    list_worst(self);
    plait_figure_end(&figure);
}

void plait_section_history(plait_text *page, const plait_study *study) {
    const plait_tally *tally = study->tally;
    if (!tally)
        return;
    history self = {page, study, tally, .unit = study->sides[study->side_count - 1].unit};
    double second = 0;
    self.time = plait_time_axis(study, study->range, &second);
    double step = (self.time.high - self.time.low) * (double)tally->span / (double)tally->frames;
    self.time.high = self.time.low + step * (double)tally->spans;
    self.values = plait_allocate((size_t)(3 * tally->spans + study->rows.count), sizeof(double));
    self.curve = (plait_curve){self.values, tally->spans, self.time.low + step / 2, step};
    page->failed |= !self.values;
    if (!self.values)
        return;
    plait_html_element(page, "h2", "RMS and clipping over the whole length");
    draw_rms(&self);
    draw_clipping(&self);
    plait_free(self.values);
}
