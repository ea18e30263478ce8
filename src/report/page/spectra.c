/* The power spectra: summarised over all channels, and as a picture by channel or by time. */
#include "base/memory.h"
#include "report/page/figure.h"
#include "report/page/page.h"

#include <math.h>
#include <stdio.h>

#define DEEPEST 140.0 /* the curves' range below the peak, in decibels */
#define COLOURED 70.0 /* the colours' range, likewise */

enum {
    CURVE_HEIGHT = 320,
    COLUMNS = 400
};

typedef struct spectrum {
    const plait_side *side;
    plait_curve spread; /* in decibels, from the first bin above 0 Hz */
    double low, high;   /* the extremes of `spread`; NaN if there is no power */
    plait_axis hertz, decibels, colours;
} spectrum;

static double to_decibels(double power) {
    return 10 * log10(power);
}

/* Omits the bin at 0 Hz, and the Nyquist bin, where a one-sided density has only half the power. */
static void summarize(spectrum *self, const plait_report_data *data, double *values) {
    const plait_side *side = self->side;
    int64_t count = side->bins - 2;
    double step = side->rate / (double)side->length;
    self->spread = (plait_curve){.values = values, .count = count, .first = step, .step = step};
    self->low = self->high = NAN;
    for (int64_t i = 0; i < count; i++) {
        plait_spread found = plait_report_data_spread(data, side->power + i + 1, side->bins);
        double low = values[i] = to_decibels(found.low);
        double median = values[count + i] = to_decibels(found.median);
        double high = values[2 * count + i] = to_decibels(found.high);
        self->low = fmin(self->low, isfinite(low) ? low : isfinite(median) ? median : NAN);
        self->high = fmax(self->high, isfinite(high) ? high : NAN);
    }
}

static void choose_axes(spectrum *self, const spectrum *other, bool same_unit) {
    char unit[64];
    snprintf(unit, sizeof unit, "dB re 1 %.24s²/Hz", self->side->unit);
    double high = fmax(self->high, same_unit ? other->high : NAN);
    double low = fmin(self->low, same_unit ? other->low : NAN);
    self->hertz =
        plait_axis_make(fmin(self->spread.step, other->spread.step),
                        fmax(self->side->rate, other->side->rate) / 2, true, "Frequency", "Hz");
    self->decibels = plait_axis_pad(
        plait_axis_make(fmax(low, high - DEEPEST), high, false, "Power", unit), 0.05);
    self->colours = plait_axis_make(fmax(fmin(low, high - COLOURED / 3), high - COLOURED), high,
                                    false, "Power", unit);
}

/* Draws each side's spectrum as the median over channels, in a percentile band. The sides are
 * overlaid in one panel if they have the same unit. */
static void draw_curves(plait_text *page, const plait_report_data *data, const spectrum *spectra) {
    bool overlaid = plait_sides_share_unit(data);
    plait_figure figure = {.page = page,
                           .data = data,
                           .panels = overlaid ? 1 : data->side_count,
                           .height = CURVE_HEIGHT};
    plait_figure_begin(&figure, "spectrum", "Power by frequency");
    plait_plot plot = {0};
    for (int i = 0; i < data->side_count; i++) {
        if (i < figure.panels) {
            plot = plait_figure_panel(&figure, i);
            plot.x = spectra[i].hertz;
            plot.y = spectra[i].decibels;
            plait_plot_bottom_axis(&plot, true);
            plait_plot_left_axis(&plot, true);
            plait_plot_frame(&plot);
        }
        if (overlaid)
            plait_plot_text(&plot, plot.left + plot.width + 16, plot.top + 10 + 24 * i,
                            i ? "heading after" : "heading before", "— %s", plait_side_heading(i));
        plait_plot_spread(&plot, spectra[i].spread, plait_side_class(i));
    }
    plait_figure_caption(&figure);
    if (data->rows.count > 1)
        plait_html_text(page, "The median of the good channels, in a band from their 5th to their "
                              "95th percentile. ");
    plait_html_text(page, "Welch's method over the sampled windows, with Hann tapers of %s samples",
                    plait_display_count(data->sides->length).text);
    if (data->side_count == 2 && data->sides[1].length != data->sides->length)
        plait_html_text(page, " before and %s after",
                        plait_display_count(data->sides[1].length).text);
    plait_html_text(page, ".");
    plait_dtype dtype = plait_description_dtype(data->plan->output);
    if (data->side_count == 2 && !plait_dtype_is_float(dtype))
        plait_html_text(page,
                        " The output is rounded to %s, which puts a floor under its spectrum.",
                        plait_dtype_name(dtype));
    plait_figure_end(&figure);
}

/* The mean of the bins that a column covers, or the nearest bin. */
static double get_power(const void *context, int column, int row) {
    const spectrum *self = context;
    double step = self->spread.step, sum = 0;
    int64_t first = llround(plait_axis_value(&self->hertz, (double)column / COLUMNS) / step);
    int64_t last = llround(plait_axis_value(&self->hertz, (column + 1.0) / COLUMNS) / step);
    if (first < 1 || first >= self->side->bins)
        return NAN;
    last = last > first ? last - 1 : first;
    last = last < self->side->bins ? last : self->side->bins - 1;
    for (int64_t bin = first; bin <= last; bin++)
        sum += self->side->power[row * self->side->bins + bin];
    return to_decibels(sum / (double)(last - first + 1));
}

static void draw_channels(plait_text *page, const plait_report_data *data,
                          const spectrum *spectra) {
    plait_figure figure = {.page = page,
                           .data = data,
                           .panels = data->side_count,
                           .height = plait_rows_height(&data->rows)};
    plait_figure_begin(&figure, "spectra", "Power of each channel by frequency");
    for (int i = 0; i < data->side_count; i++) {
        plait_plot plot = plait_figure_panel(&figure, i);
        plot.x = spectra[i].hertz;
        plait_rows_picture(&plot, data,
                           &(plait_picture){.columns = COLUMNS,
                                            .rows = data->rows.count,
                                            .value = get_power,
                                            .context = &spectra[i],
                                            .map = PLAIT_COLOURS_RISING,
                                            .scale = spectra[i].colours});
    }
    plait_figure_caption(&figure);
    plait_html_text(page, "The spectrum of each channel.");
    if (data->side_count == 2 && data->sides[1].rate != data->sides->rate)
        plait_html_text(page, " A panel is grey at frequencies that it does not have.");
    plait_rows_explain(page, data);
    plait_figure_end(&figure);
}

/* A spectrogram's power in dB. Row 0 is the highest frequency. */
static double get_spectrogram_power(const void *context, int column, int row) {
    const plait_side *side = context;
    return to_decibels(side->spectrogram[(column + 1) * PLAIT_SPECTROGRAM_BINS - 1 - row]);
}

/* Draws a spectrogram panel for each side: the signal before the stages, and after them. Each
 * column is centred on its window, and each row on its frequency bin. */
static void draw_spectrograms(plait_text *page, const plait_report_data *data,
                              const spectrum *spectra) {
    plait_figure figure = {
        .page = page, .data = data, .panels = data->side_count, .height = CURVE_HEIGHT};
    plait_figure_begin(&figure, "spectrogram", "Power by time and frequency");
    for (int i = 0; i < data->side_count; i++) {
        const plait_side *side = &data->sides[i];
        double second = 0, bin = side->rate / (2 * (PLAIT_SPECTROGRAM_BINS - 1));
        plait_plot plot = plait_figure_panel(&figure, i);
        plot.x = plait_time_axis(data, (plait_range){0, plait_range_length(data->windows.excerpt)},
                                 &second);
        plot.x.low = (1 / bin - (double)side->hop / side->rate) / 2 * second;
        plot.x.high = plot.x.low + (double)(side->columns * side->hop) / side->rate * second;
        plot.y = plait_axis_make(-bin / 2, (side->rate + bin) / 2, false, "Frequency", "Hz");
        plait_picture picture = {.columns = (int)side->columns,
                                 .rows = PLAIT_SPECTROGRAM_BINS,
                                 .value = get_spectrogram_power,
                                 .context = side,
                                 .map = PLAIT_COLOURS_RISING,
                                 .scale = spectra[i].colours};
        /* The frequency axis may extend above this side's Nyquist frequency, to match the spectra.
         * The picture then fills only the lower part of the panel. */
        plait_plot part = plot;
        plot.y.high = fmax(plot.y.high, spectra[i].hertz.high);
        part.top = plait_plot_y(&plot, part.y.high);
        part.height -= part.top - plot.top;
        plait_plot_picture(&part, &picture);
        plait_plot_frame(&plot);
        plait_plot_bottom_axis(&plot, false);
        plait_plot_left_axis(&plot, false);
        plait_plot_colour_bar(&plot, picture.map, &picture.scale);
    }
    plait_figure_caption(&figure);
    plait_html_text(page, "The spectrogram of the signal shown above, from %d samples at a time.",
                    2 * (PLAIT_SPECTROGRAM_BINS - 1));
    plait_figure_end(&figure);
}

/* Draws the summary spectra, then a heat map by channel or, for a single channel, spectrograms.
 * `values` is scratch space for three values a bin on each side. */
static void draw_all(plait_text *page, const plait_report_data *data, double *values) {
    spectrum spectra[2] = {0};
    int last = data->side_count - 1;
    for (int i = 0; i <= last; i++) {
        spectra[i].side = &data->sides[i];
        summarize(&spectra[i], data, values + INT64_C(3) * i * data->sides->bins);
    }
    if (isnan(spectra->high) && isnan(spectra[last].high)) {
        plait_html_element(page, "p class='note'",
                           "There is no spectrum to draw: the channels are flat, or not finite.");
        return;
    }
    for (int i = 0; i <= last; i++)
        choose_axes(&spectra[i], &spectra[last - i], plait_sides_share_unit(data));
    draw_curves(page, data, spectra);
    if (data->rows.count > 1)
        draw_channels(page, data, spectra);
    else if (data->sides->spectrogram && data->sides[last].spectrogram)
        draw_spectrograms(page, data, spectra);
}

void plait_section_spectra(plait_text *page, const plait_report_data *data) {
    int64_t before = data->sides->bins, after = data->sides[data->side_count - 1].bins;
    plait_html_element(page, "h2", "Spectra");
    if (before == 0 || after == 0) {
        plait_html_element(page, "p class='note'", "There are too few samples for a spectrum.");
        return;
    }
    double *values = plait_allocate(3 * (size_t)(before + after), sizeof *values);
    page->failed |= !values;
    if (values)
        draw_all(page, data, values);
    plait_free(values);
}
