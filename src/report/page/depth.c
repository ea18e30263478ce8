/* The rate of spikes and the power of the field potential along a probe. */
#include "report/page/figure.h"
#include "report/page/page.h"

#include <math.h>

enum {
    LFP_LOW = 10, /* Hz */
    LFP_HIGH = 300,
    GAP = 110 /* between the two plots */
};

/* Draws a dot for each row, on an axis that fits the good channels. */
static void draw_profile(plait_plot plot, const plait_report_data *data, const double *values,
                         const char *name, const char *unit, bool from_zero) {
    double least = from_zero ? 0 : NAN, most = from_zero ? 1 : NAN;
    for (int row = 0; row < data->rows.count; row++)
        if (isfinite(values[row]) && !data->health.verdicts[row].label) {
            least = fmin(least, values[row]);
            most = fmax(most, values[row]);
        }
    plot.x = plait_axis_pad(plait_axis_make(least, most, false, name, unit), 0.04);
    plait_rows_axis(&plot, data);
    plait_plot_bottom_axis(&plot, true);
    plait_plot_frame(&plot);
    for (int row = 0; row < data->rows.count; row++) {
        const char *label = data->health.verdicts[row].label;
        if (!isfinite(values[row]))
            continue;
        plait_text_format(plot.page, "<circle class='dot %s' cx='%.1f' cy='%.1f' r='%.1f'>",
                          label ? label : "before", plait_plot_x(&plot, values[row]),
                          plait_rows_y(&plot, &data->rows, row), data->rows.count > 128 ? 2 : 3.5);
        plait_html_element(plot.page, "title", "%s: %s %s", data->rows.items[row].channel->name,
                           plait_display_number(values[row], 4).text, unit);
        plait_text_append(plot.page, "</circle>");
    }
}

void plait_section_depth(plait_text *page, const plait_report_data *data) {
    const plait_side *input = data->sides;
    if (data->rows.layout != PLAIT_IN_COLUMNS || input->rate < 2 * LFP_HIGH || input->bins == 0)
        return;
    plait_figure figure = {
        .page = page, .data = data, .panels = 1, .height = plait_rows_height(&data->rows)};
    plait_html_element(page, "h2", "Activity by depth");
    plait_figure_begin(&figure, "depth", "Spike rate and LFP power along the probe");
    plait_plot plot = plait_figure_panel(&figure, 0);
    if (data->spike_rates) {
        plot.width = (plot.width - GAP) / 2;
        draw_profile(plot, data, data->spike_rates, "Spike rate", "Hz", true);
        plait_text_append(page, "</g>\n<g>\n");
        plot.left += plot.width + GAP;
    }
    for (int row = 0; row < data->rows.count; row++)
        data->scratch[row] =
            10 * log10(plait_side_band_power(input, row, (plait_band){LFP_LOW, LFP_HIGH}));
    draw_profile(plot, data, data->scratch, "LFP power", "dB", false);
    plait_figure_caption(&figure);
    plait_html_text(page, "From the input, in the sampled windows. ");
    if (data->spike_rates)
        plait_html_text(page, "Spikes are negative peaks beyond 5 times the noise, from 300 to "
                              "6,000 Hz, after a median reference if there are 16 channels or "
                              "more. ");
    plait_html_text(page,
                    "LFP power is from %d to %d Hz, relative to 1 %s². A recorder's high-pass "
                    "filter lowers it.",
                    LFP_LOW, LFP_HIGH, input->unit);
    plait_rows_explain(page, data);
    plait_figure_end(&figure);
}
