/* Power by frequency: of all channels together, and of each or over time. */
#include "base/memory.h"
#include "report/page/channels.h"
#include "report/page/sections.h"

#include <math.h>
#include <stdio.h>

#define DEEPEST 140.0 /* decibels below the peak that the curves go, */
#define COLOURED 70.0 /* and the colours */

enum {
    CURVE_HEIGHT = 320,
    COLUMNS = 400
};

typedef struct spectrum {
    const plait_side *side;
    plait_curve spread; /* in decibels, from the first bin above 0 Hz */
    double low, high;   /* of that; NaN if it has no power */
    plait_axis hertz, decibels, colours;
} spectrum;

static double to_decibels(double power) {
    return 10 * log10(power);
}

/* The last bin is left out too, since a one-sided density has only half as much there. */
static void summarize(spectrum *self, const plait_study *study, double *values) {
    const plait_side *side = self->side;
    int64_t count = side->bins - 2;
    double step = side->rate / (double)side->length;
    self->spread = (plait_curve){values, count, step, step};
    self->low = self->high = NAN;
    for (int64_t i = 0; i < count; i++) {
        plait_spread found = plait_study_spread(study, side->power + i + 1, side->bins);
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

static void draw_curves(plait_text *page, const plait_study *study, const spectrum *spectra) {
    bool overlaid = plait_sides_share_unit(study);
    plait_figure figure = {page, study, overlaid ? 1 : study->side_count, CURVE_HEIGHT};
    plait_figure_begin(&figure, "spectrum", "Power by frequency");
    plait_plot plot = {0};
    for (int i = 0; i < study->side_count; i++) {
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
    if (study->rows.count > 1)
        plait_html_text(page, "The median of the good channels, in a band from their 5th to their "
                              "95th percentile. ");
    plait_html_text(page, "Welch's method over the sampled windows, with Hann tapers of %s samples",
                    plait_say_count(study->sides->length).text);
    if (study->side_count == 2 && study->sides[1].length != study->sides->length)
        plait_html_text(page, " before and %s after", plait_say_count(study->sides[1].length).text);
    plait_html_text(page, ".");
    plait_dtype dtype = plait_description_dtype(study->plan->output);
    if (study->side_count == 2 && !plait_dtype_is_float(dtype))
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

static void draw_channels(plait_text *page, const plait_study *study, const spectrum *spectra) {
    plait_figure figure = {page, study, study->side_count, plait_rows_height(&study->rows)};
    plait_figure_begin(&figure, "spectra", "Power of each channel by frequency");
    for (int i = 0; i < study->side_count; i++) {
        plait_plot plot = plait_figure_panel(&figure, i);
        plot.x = spectra[i].hertz;
        plait_rows_picture(&plot, study,
                           &(plait_picture){COLUMNS, study->rows.count, get_power, &spectra[i],
                                            PLAIT_COLOURS_RISING, spectra[i].colours});
    }
    plait_figure_caption(&figure);
    plait_html_text(page, "The spectrum of each channel.");
    if (study->side_count == 2 && study->sides[1].rate != study->sides->rate)
        plait_html_text(page, " A panel is grey at frequencies that it does not have.");
    plait_rows_explain(page, study);
    plait_figure_end(&figure);
}

static double get_moment(const void *context, int column, int row) {
    const plait_side *side = context;
    return to_decibels(side->spectrogram[(column + 1) * PLAIT_SPECTROGRAM_BINS - 1 - row]);
}

static void draw_spectrograms(plait_text *page, const plait_study *study, const spectrum *spectra) {
    plait_figure figure = {page, study, study->side_count, CURVE_HEIGHT};
    plait_figure_begin(&figure, "spectrogram", "Power by time and frequency");
    for (int i = 0; i < study->side_count; i++) {
        const plait_side *side = &study->sides[i];
        double second = 0, bin = side->rate / (2 * (PLAIT_SPECTROGRAM_BINS - 1));
        plait_plot plot = plait_figure_panel(&figure, i);
        plot.x = plait_time_axis(
            study, (plait_range){0, plait_range_length(study->windows.excerpt)}, &second);
        plot.x.low = (1 / bin - (double)side->hop / side->rate) / 2 * second;
        plot.x.high = plot.x.low + (double)(side->columns * side->hop) / side->rate * second;
        plot.y = plait_axis_make(-bin / 2, (side->rate + bin) / 2, false, "Frequency", "Hz");
        plait_picture picture = {(int)side->columns,   PLAIT_SPECTROGRAM_BINS, get_moment, side,
                                 PLAIT_COLOURS_RISING, spectra[i].colours};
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
    plait_html_text(
        page, "The spectrum along the stretch that is traced above, from %d samples at a time.",
        2 * (PLAIT_SPECTROGRAM_BINS - 1));
    plait_figure_end(&figure);
}

static void draw_all(plait_text *page, const plait_study *study, double *values) {
    spectrum spectra[2] = {0};
    int last = study->side_count - 1;
    for (int i = 0; i <= last; i++) {
        spectra[i].side = &study->sides[i];
        summarize(&spectra[i], study, values + INT64_C(3) * i * study->sides->bins);
    }
    if (isnan(spectra->high) && isnan(spectra[last].high)) {
        plait_html_element(page, "p class='note'",
                           "There is no spectrum to draw: the channels are flat, or not finite.");
        return;
    }
    for (int i = 0; i <= last; i++)
        choose_axes(&spectra[i], &spectra[last - i], plait_sides_share_unit(study));
    draw_curves(page, study, spectra);
    if (study->rows.count > 1)
        draw_channels(page, study, spectra);
    else if (study->sides->spectrogram && study->sides[last].spectrogram)
        draw_spectrograms(page, study, spectra);
}

void plait_section_spectra(plait_text *page, const plait_study *study) {
    int64_t before = study->sides->bins, after = study->sides[study->side_count - 1].bins;
    plait_html_element(page, "h2", "Spectra");
    if (before == 0 || after == 0) {
        plait_html_element(page, "p class='note'", "There are too few samples for a spectrum.");
        return;
    }
    double *values = plait_allocate(3 * (size_t)(before + after), sizeof *values);
    page->failed |= !values;
    if (values)
        draw_all(page, study, values);
    plait_free(values);
}
