/* The excerpt: a picture of every channel, and the traces of a few. One channel alone has a
 * spectrogram in place of the picture. */
#include "base/integer.h"
#include "base/memory.h"
#include "report/page/channels.h"
#include "report/page/sections.h"

#include <math.h>

#define DEVIATIONS 4.5 /* of the median channel, from zero to each end of the colours */

enum {
    MOST_COLUMNS = 900,
    MOST_TRACES = 8,
    TRACE_PIXELS = 44,
    LEAST_HEIGHT = 300
};

typedef struct excerpt {
    plait_text *page;
    const plait_study *study;
    plait_axis time; /* from its start */
    double second;
    int traces[MOST_TRACES], trace_count;
} excerpt;

/* The median channel's deviation, or where that is flat the largest. */
static double find_size(const excerpt *self, const plait_side *side) {
    int count = self->study->rows.count;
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
    double median = sizes ? plait_study_spread(self->study, sizes, 1).median : 0;
    plait_free(sizes);
    return median > 0 ? median : largest;
}

/* Makes the two the same, if one scale suits both, and says whether it does. */
static bool settle_sizes(const plait_study *study, double sizes[2]) {
    bool shared = plait_sides_share_scale(study, sizes);
    if (shared)
        sizes[0] = sizes[1] = fmax(sizes[0], sizes[1]);
    for (int i = 0; i < 2; i++)
        sizes[i] = sizes[i] > 0 ? sizes[i] : 1;
    return shared;
}

static void compare_scales(const excerpt *self, bool shared) {
    if (self->study->side_count == 2)
        plait_html_text(self->page,
                        shared ? " Both panels have the same scale." : " The two scales differ.");
}

static void locate(const excerpt *self) {
    const plait_study *study = self->study;
    plait_range frames = study->windows.excerpt;
    plait_html_text(self->page,
                    "%s from %s into the recording (samples %s to %s), less each channel's mean.",
                    plait_say_seconds((double)plait_range_length(frames) / study->sides->rate).text,
                    plait_say_seconds((double)frames.start / study->sides->rate).text,
                    plait_say_count(frames.start).text, plait_say_count(frames.stop).text);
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

static void draw_pictures(const excerpt *self) {
    const plait_study *study = self->study;
    double sizes[2] = {0};
    for (int i = 0; i < study->side_count; i++)
        sizes[i] = find_size(self, &study->sides[i]);
    bool shared = settle_sizes(study, sizes);
    plait_figure figure = {self->page, study, study->side_count, plait_rows_height(&study->rows)};
    plait_figure_begin(&figure, "signal", "Each channel over time");
    for (int i = 0; i < study->side_count; i++) {
        const plait_side *side = &study->sides[i];
        plait_plot plot = plait_figure_panel(&figure, i);
        plot.x = self->time;
        double reach = DEVIATIONS * sizes[i];
        plait_rows_picture(
            &plot, study,
            &(plait_picture){count_columns(side), study->rows.count, get_mean, side,
                             PLAIT_COLOURS_DIVERGING,
                             plait_axis_make(-reach, reach, false, "Signal", side->unit)});
    }
    plait_figure_caption(&figure);
    locate(self);
    compare_scales(self, shared);
    plait_rows_explain(self->page, study);
    plait_figure_end(&figure);
}

/* Evenly spaced channels, or where one is bad or gone, the next that is not. */
static void choose_traces(excerpt *self) {
    const plait_study *study = self->study;
    int rows = study->rows.count;
    self->trace_count = (int)plait_min(rows, MOST_TRACES);
    for (int i = 0; i < self->trace_count; i++) {
        int first = (2 * i + 1) * rows / (2 * self->trace_count), row = first;
        int stop = (i + 1) * rows / self->trace_count;
        while (row < stop &&
               (study->health.verdicts[row].label || study->rows.items[row].after < 0))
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
                    plait_say_number(size, 3).text, plait_shorten(unit).text);
}

static void draw_side(const excerpt *self, plait_plot plot, int index, double reach) {
    const plait_side *side = &self->study->sides[index];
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
                                 plait_shorten(self->study->rows.items[row].channel->name).text);
        }
        plait_plot_curve(&plot,
                         (plait_curve){side->excerpt + row * side->frames, side->frames, 0,
                                       self->second / side->rate},
                         index ? "trace after" : "trace before");
    }
    plait_plot_frame(&plot);
}

static void draw_traces(const excerpt *self) {
    const plait_study *study = self->study;
    double reaches[2] = {0};
    for (int i = 0; i < study->side_count; i++)
        reaches[i] = find_reach(self, &study->sides[i]);
    bool shared = settle_sizes(study, reaches);
    plait_figure figure = {self->page, study, study->side_count,
                           fmax(self->trace_count * TRACE_PIXELS, LEAST_HEIGHT)};
    plait_figure_begin(&figure, "traces", "Traces of some channels");
    for (int i = 0; i < study->side_count; i++)
        draw_side(self, plait_figure_panel(&figure, i), i, reaches[i]);
    plait_figure_caption(&figure);
    if (study->rows.count == 1)
        locate(self);
    else
        plait_html_text(self->page, "The same stretch of %s.",
                        self->trace_count < study->rows.count ? "evenly spaced channels"
                                                              : "each channel");
    compare_scales(self, shared);
    plait_figure_end(&figure);
}

void plait_section_signals(plait_text *page, const plait_study *study) {
    excerpt self = {page, .study = study};
    plait_range from_zero = {0, plait_range_length(study->windows.excerpt)};
    self.time = plait_time_axis(study, from_zero, &self.second);
    choose_traces(&self);
    plait_html_element(page, "h2", "Signal");
    if (study->rows.count > 1)
        draw_pictures(&self);
    draw_traces(&self);
}
