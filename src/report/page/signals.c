/* The excerpt: a picture of every channel, and the traces of a few. One channel alone has a
 * spectrogram in place of the picture. */
#include "base/integer.h"
#include "base/memory.h"
#include "report/page/figure.h"
#include "report/page/page.h"

#include <math.h>

#define DEVIATIONS 4.5 /* the colour scale spans this many median deviations each way */

enum {
    MOST_COLUMNS = 900,
    MOST_TRACES = 8,
    TRACE_PIXELS = 44,
    LEAST_HEIGHT = 300
};

typedef struct excerpt {
    plait_text *page;
    const plait_report_data *data;
    plait_axis time; /* relative to the excerpt's start */
    double second;
    int traces[MOST_TRACES], trace_count;
} excerpt;

/* The median of the channels' standard deviations, or the largest if the median is zero. */
static double find_size(const excerpt *self, const plait_side *side) {
    int count = self->data->rows.count;
    double *sizes = plait_allocate((size_t)count, sizeof *sizes), largest = 0;
    self->page->failed |= !sizes;
    for (int row = 0; sizes && row < count; row++) {
        double squares = 0, finite = 0;
        for (const double *value = side->excerpt + row * side->frames;
             value < side->excerpt + (row + 1) * side->frames; value++) {
            squares += isnan(*value) ? 0 : *value * *value;
            finite += !isnan(*value);
        }
        sizes[row] = finite > 0 ? sqrt(squares / finite) : NAN;
        largest = fmax(largest, sizes[row]);
    }
    double median = sizes ? plait_report_data_spread(self->data, sizes, 1).median : 0;
    plait_free(sizes);
    return median > 0 ? median : largest;
}

/* If one scale suits both sides, makes their sizes equal and returns true. */
static bool unify_sizes(const plait_report_data *data, double sizes[2]) {
    bool shared = plait_sides_share_scale(data, sizes);
    if (shared)
        sizes[0] = sizes[1] = fmax(sizes[0], sizes[1]);
    for (int i = 0; i < 2; i++)
        sizes[i] = sizes[i] > 0 ? sizes[i] : 1;
    return shared;
}

static void compare_scales(const excerpt *self, bool shared) {
    if (self->data->side_count == 2)
        plait_html_text(self->page,
                        shared ? " Both panels have the same scale." : " The two scales differ.");
}

static void locate(const excerpt *self) {
    const plait_report_data *data = self->data;
    plait_range frames = data->windows.excerpt;
    plait_html_text(
        self->page, "%s from %s into the recording (samples %s to %s), less each channel's mean.",
        plait_display_seconds((double)plait_range_length(frames) / data->sides->rate).text,
        plait_display_seconds((double)frames.start / data->sides->rate).text,
        plait_display_count(frames.start).text, plait_display_count(frames.stop).text);
}

static int count_columns(const plait_side *side) {
    return (int)plait_clamp(side->frames, 1, MOST_COLUMNS);
}

static double get_mean(const void *context, int column, int row) {
    const plait_side *side = context;
    int64_t start = column * side->frames / count_columns(side);
    int64_t stop = (column + 1) * side->frames / count_columns(side);
    double sum = 0;
    for (int64_t i = start; i < stop; i++)
        sum += side->excerpt[row * side->frames + i];
    return stop > start ? sum / (double)(stop - start) : NAN;
}

/* Draws the excerpt as a heat map of channels by time for each side, on a colour scale that is
 * symmetric about zero. */
static void draw_pictures(const excerpt *self) {
    const plait_report_data *data = self->data;
    double sizes[2] = {0};
    for (int i = 0; i < data->side_count; i++)
        sizes[i] = find_size(self, &data->sides[i]);
    bool shared = unify_sizes(data, sizes);
    plait_figure figure = {.page = self->page,
                           .data = data,
                           .panels = data->side_count,
                           .height = plait_rows_height(&data->rows)};
    plait_figure_begin(&figure, "signal", "Each channel over time");
    for (int i = 0; i < data->side_count; i++) {
        const plait_side *side = &data->sides[i];
        plait_plot plot = plait_figure_panel(&figure, i);
        plot.x = self->time;
        double reach = DEVIATIONS * sizes[i];
        plait_rows_picture(
            &plot, data,
            &(plait_picture){.columns = count_columns(side),
                             .rows = data->rows.count,
                             .value = get_mean,
                             .context = side,
                             .map = PLAIT_COLOURS_DIVERGING,
                             .scale = plait_axis_make(-reach, reach, false, "Signal", side->unit)});
    }
    plait_figure_caption(&figure);
    locate(self);
    compare_scales(self, shared);
    plait_rows_explain(self->page, data);
    plait_figure_end(&figure);
}

/* Chooses evenly spaced channels. One that is bad or dropped is replaced by the next good one. */
static void choose_traces(excerpt *self) {
    const plait_report_data *data = self->data;
    int rows = data->rows.count;
    self->trace_count = (int)plait_min(rows, MOST_TRACES);
    for (int i = 0; i < self->trace_count; i++) {
        int first = (2 * i + 1) * rows / (2 * self->trace_count), row = first;
        int stop = (i + 1) * rows / self->trace_count;
        while (row < stop && (data->health.verdicts[row].label || data->rows.items[row].after < 0))
            row++;
        self->traces[i] = row < stop ? row : first;
    }
}

/* Half the distance between traces: the geometric mean of their peaks. */
static double find_reach(const excerpt *self, const plait_side *side) {
    double sum = 0, count = 0;
    for (int i = 0; i < self->trace_count; i++) {
        double peak = 0;
        for (int64_t frame = 0; frame < side->frames; frame++)
            peak = fmax(peak, fabs(side->excerpt[self->traces[i] * side->frames + frame]));
        sum += peak > 0 ? log(peak) : 0;
        count += peak > 0;
    }
    return count > 0 ? exp(sum / count) : 0;
}

static void draw_ruler(const plait_plot *plot, double reach, double pixels, const char *unit) {
    double size = plait_axis_round_up(0.8 * reach), length = size / reach * pixels;
    double x = plot->left + plot->width + 14, bottom = plot->top + plot->height;
    plait_plot_rule(plot, x, bottom, 0, -length, "ruler");
    plait_plot_text(plot, x + 7, bottom - length / 2, "size", "%s %s",
                    plait_display_number(size, 3).text, plait_shorten(unit).text);
}

/* Draws one side's traces, stacked, each in a lane from -reach to reach. A trace is placed in its
 * lane by shifting the y axis, so its values need no copy. */
static void draw_side(const excerpt *self, plait_plot plot, int index, double reach) {
    const plait_side *side = &self->data->sides[index];
    double each = plot.height / self->trace_count;
    bool alone = self->trace_count == 1;
    plot.x = self->time;
    plot.y = plait_axis_pad(plait_axis_make(-reach, reach, false, "Signal", side->unit), 0.04);
    plait_plot_bottom_axis(&plot, true);
    if (alone)
        plait_plot_left_axis(&plot, true);
    else
        draw_ruler(&plot, reach, each / 2, side->unit);
    for (int i = 0; i < self->trace_count; i++) {
        int row = self->traces[i];
        if (!alone) {
            plot.y.high = (2 * i + 1) * reach;
            plot.y.low = plot.y.high - 2 * reach * self->trace_count;
            plait_plot_left_tick(&plot, plait_plot_y(&plot, 0),
                                 plait_shorten(self->data->rows.items[row].channel->name).text);
        }
        plait_plot_curve(&plot,
                         (plait_curve){.values = side->excerpt + row * side->frames,
                                       .count = side->frames,
                                       .first = 0,
                                       .step = self->second / side->rate},
                         index ? "trace after" : "trace before");
    }
    plait_plot_frame(&plot);
}

static void draw_traces(const excerpt *self) {
    const plait_report_data *data = self->data;
    double reaches[2] = {0};
    for (int i = 0; i < data->side_count; i++)
        reaches[i] = find_reach(self, &data->sides[i]);
    bool shared = unify_sizes(data, reaches);
    plait_figure figure = {.page = self->page,
                           .data = data,
                           .panels = data->side_count,
                           .height = fmax(self->trace_count * TRACE_PIXELS, LEAST_HEIGHT)};
    plait_figure_begin(&figure, "traces", "Traces of some channels");
    for (int i = 0; i < data->side_count; i++)
        draw_side(self, plait_figure_panel(&figure, i), i, reaches[i]);
    plait_figure_caption(&figure);
    if (data->rows.count == 1)
        locate(self);
    else
        plait_html_text(self->page, "The same stretch of %s.",
                        self->trace_count < data->rows.count ? "evenly spaced channels"
                                                             : "each channel");
    compare_scales(self, shared);
    plait_figure_end(&figure);
}

void plait_section_signals(plait_text *page, const plait_report_data *data) {
    excerpt self = {.page = page, .data = data};
    plait_range from_zero = {0, plait_range_length(data->windows.excerpt)};
    self.time = plait_time_axis(data, from_zero, &self.second);
    choose_traces(&self);
    plait_html_element(page, "h2", "Signal");
    if (data->rows.count > 1)
        draw_pictures(&self);
    draw_traces(&self);
}
