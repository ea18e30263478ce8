#include "report/draw/plot.h"

#include "base/integer.h"
#include "base/memory.h"
#include "report/draw/image.h"

#include <math.h>
#include <stdio.h>

#define SLACK 1e-9 /* so that a tick at the very end survives rounding */

plait_axis plait_axis_make(double low, double high, bool logarithmic, const char *name,
                           const char *unit) {
    plait_axis axis = {.low = low, .high = high, .logarithmic = logarithmic};
    if (!isfinite(low) || !isfinite(high) || (logarithmic && low <= 0))
        axis.low = axis.high = logarithmic;
    if (axis.high - axis.low <= SLACK * fabs(axis.high)) {
        double margin = axis.high == 0 ? 1 : fabs(axis.high) / 2;
        axis.low -= margin;
        axis.high += margin;
    }
    snprintf(axis.title, sizeof axis.title, "%s (%.48s)", name, unit);
    return axis;
}

plait_axis plait_axis_pad(plait_axis axis, double share) {
    plait_axis padded = axis;
    padded.low = plait_axis_value(&axis, -share);
    padded.high = plait_axis_value(&axis, 1 + share);
    return padded;
}

double plait_axis_fraction(const plait_axis *axis, double value) {
    return axis->logarithmic ? log(value / axis->low) / log(axis->high / axis->low)
                             : (value - axis->low) / (axis->high - axis->low);
}

double plait_axis_value(const plait_axis *axis, double share) {
    return axis->logarithmic ? axis->low * pow(axis->high / axis->low, share)
                             : axis->low + share * (axis->high - axis->low);
}

double plait_axis_round_up(double value) {
    double power = pow(10, floor(log10(value))), digit = value / power * (1 - SLACK);
    return power * (digit <= 1 ? 1 : digit <= 2 ? 2 : digit <= 5 ? 5 : 10);
}

static int step_evenly(const plait_axis *axis, int wanted, double *ticks) {
    double step = plait_axis_round_up((axis->high - axis->low) / wanted);
    double first = ceil(axis->low / step - SLACK), last = floor(axis->high / step + SLACK);
    int count = (int)fmin(last - first + 1, PLAIT_MOST_TICKS);
    if (count < 2 && wanted < PLAIT_MOST_TICKS)
        return step_evenly(axis, wanted + 1, ticks);
    for (int i = 0; i < count; i++)
        ticks[i] = (first + i) * step;
    return count;
}

static int step_by_decades(const plait_axis *axis, int wanted, double *ticks) {
    static const double digits[] = {1, 2, 5};
    double decades = log10(axis->high / axis->low);
    int stride = (int)ceil(decades / wanted), each = 3 * decades <= wanted + 2 ? 3 : 1, count = 0;
    for (int power = (int)floor(log10(axis->low)); power <= log10(axis->high) + SLACK; power++)
        for (int i = 0; i < each && power % stride == 0 && count < PLAIT_MOST_TICKS; i++) {
            ticks[count] = digits[i] * pow(10, power);
            count += fabs(plait_axis_fraction(axis, ticks[count]) - 0.5) <= 0.5 + SLACK;
        }
    return count;
}

int plait_axis_ticks(const plait_axis *axis, int wanted, double ticks[PLAIT_MOST_TICKS]) {
    return axis->logarithmic && axis->high > 6 * axis->low ? step_by_decades(axis, wanted, ticks)
                                                           : step_evenly(axis, wanted, ticks);
}

enum {
    TICK = 5,
    TICK_DIGITS = 9,
    PIXELS_ACROSS = 64, /* the space for each tick */
    PIXELS_DOWN = 36,
    BAR_GAP = 16,
    BAR_WIDTH = 12
};

static double keep_within(double share) {
    return fmin(fmax(share, 0), 1);
}

double plait_plot_x(const plait_plot *plot, double value) {
    return plot->left + plot->width * keep_within(plait_axis_fraction(&plot->x, value));
}

double plait_plot_y(const plait_plot *plot, double value) {
    return plot->top + plot->height * (1 - keep_within(plait_axis_fraction(&plot->y, value)));
}

void plait_plot_text(const plait_plot *plot, double x, double y, const char *kind,
                     const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    plait_text_format(plot->page, "<text class='%s' x='%.1f' y='%.1f'>", kind, x, y);
    plait_html_text_list(plot->page, format, arguments);
    plait_text_append(plot->page, "</text>\n");
    va_end(arguments);
}

void plait_plot_rule(const plait_plot *plot, double x, double y, double right, double down,
                     const char *kind) {
    plait_text_format(plot->page, "<path class='%s' d='M%.1f %.1fl%.1f %.1f'/>\n", kind, x, y,
                      right, down);
}

static void open_box(const plait_plot *plot, const char *start) {
    plait_text_format(plot->page, "<%s x='%.1f' y='%.1f' width='%.1f' height='%.1f'", start,
                      plot->left, plot->top, plot->width, plot->height);
}

void plait_plot_frame(const plait_plot *plot) {
    open_box(plot, "rect class='frame'");
    plait_text_append(plot->page, "/>\n");
}

static int find_ticks(const plait_axis *axis, double room, double *ticks) {
    return plait_axis_ticks(axis, (int)plait_clamp((int64_t)room, 3, 12), ticks);
}

void plait_plot_bottom_axis(const plait_plot *plot, bool grid) {
    double ticks[PLAIT_MOST_TICKS], bottom = plot->top + plot->height;
    for (int i = 0, count = find_ticks(&plot->x, plot->width / PIXELS_ACROSS, ticks); i < count;
         i++) {
        double x = plait_plot_x(plot, ticks[i]);
        if (grid)
            plait_plot_rule(plot, x, plot->top, 0, plot->height, "grid");
        plait_plot_rule(plot, x, bottom, 0, TICK, "tick");
        plait_plot_text(plot, x, bottom + 16, "x middle", "%s",
                        plait_display_number(ticks[i], TICK_DIGITS).text);
    }
    plait_plot_text(plot, plot->left + plot->width / 2, bottom + 37, "title middle", "%s",
                    plot->x.title);
}

static void write_upwards(const plait_plot *plot, double x, const char *title) {
    plait_text_format(plot->page, "<g transform='translate(%.1f %.1f) rotate(-90)'>", x,
                      plot->top + plot->height / 2);
    plait_plot_text(plot, 0, 0, "title middle", "%s", title);
    plait_text_append(plot->page, "</g>\n");
}

void plait_plot_left_tick(const plait_plot *plot, double y, const char *label) {
    plait_plot_rule(plot, plot->left, y, -TICK, 0, "tick");
    plait_plot_text(plot, plot->left - TICK - 3, y, "y end", "%s", label);
}

void plait_plot_left_title(const plait_plot *plot, const char *title) {
    write_upwards(plot, plot->left - 62, title);
}

void plait_plot_left_axis(const plait_plot *plot, bool grid) {
    double ticks[PLAIT_MOST_TICKS];
    for (int i = 0, count = find_ticks(&plot->y, plot->height / PIXELS_DOWN, ticks); i < count;
         i++) {
        double y = plait_plot_y(plot, ticks[i]);
        if (grid)
            plait_plot_rule(plot, plot->left, y, plot->width, 0, "grid");
        plait_plot_left_tick(plot, y, plait_display_number(ticks[i], TICK_DIGITS).text);
    }
    plait_plot_left_title(plot, plot->y.title);
}

static double find_x(const plait_plot *plot, plait_curve curve, int64_t index) {
    return plait_plot_x(plot, curve.first + (double)index * curve.step);
}

/* Appends a curve to an SVG path. `*pen` is the path command for the next point; a gap sets it to
 * `lifted`. */
static void trace(const plait_plot *plot, plait_curve curve, int direction, char *pen,
                  char lifted) {
    const double *values = curve.values;
    for (int64_t at = direction > 0 ? 0 : curve.count - 1; at >= 0 && at < curve.count;) {
        int64_t least = -1, most = -1;
        double x = find_x(plot, curve, at);
        for (; at >= 0 && at < curve.count && fabs(find_x(plot, curve, at) - x) < 0.5;
             at += direction) {
            if (!isnan(values[at]) && (least < 0 || values[at] < values[least]))
                least = at;
            if (!isnan(values[at]) && (most < 0 || values[at] > values[most]))
                most = at;
        }
        if (least < 0 && *pen != 'M')
            *pen = lifted;
        int64_t ends[] = {least, most};
        for (int i = 0; least >= 0 && i <= (least != most); i++, *pen = ' ') {
            int64_t end = ends[i ^ ((most - least) * direction < 0)];
            plait_text_format(plot->page, "%c%.1f %.1f", *pen, find_x(plot, curve, end),
                              plait_plot_y(plot, values[end]));
        }
    }
}

void plait_plot_curve(const plait_plot *plot, plait_curve curve, const char *kind) {
    plait_text_format(plot->page, "<path class='curve %s' d='", kind);
    trace(plot, curve, 1, &(char){'M'}, 'M');
    plait_text_append(plot->page, "'/>\n");
}

void plait_plot_band(const plait_plot *plot, plait_curve lower, plait_curve upper,
                     const char *kind) {
    char pen = 'M';
    plait_text_format(plot->page, "<path class='band %s' d='", kind);
    trace(plot, upper, 1, &pen, ' ');
    trace(plot, lower, -1, &pen, ' ');
    plait_text_append(plot->page, "'/>\n");
}

void plait_plot_picture(const plait_plot *plot, const plait_picture *picture) {
    int rows = (int)plait_min(picture->rows, PLAIT_MOST_PICTURE_ROWS);
    uint8_t *lines = plait_allocate((size_t)rows, (size_t)picture->columns + 1), *next = lines;
    plot->page->failed |= !lines;
    if (!lines)
        return;
    for (int i = 0; i < rows; i++) {
        int row = (2 * i + 1) * picture->rows / (2 * rows);
        next++;
        for (int column = 0; column < picture->columns; column++)
            *next++ = plait_colour_shade(plait_axis_fraction(
                &picture->scale, picture->value(picture->context, column, row)));
    }
    open_box(plot, "image preserveAspectRatio='none'");
    plait_text_append(plot->page, " href='");
    plait_png_append(plot->page, picture->map, lines, picture->columns, rows);
    plait_text_append(plot->page, "'/>\n");
    plait_plot_frame(plot);
    plait_free(lines);
}

static double get_ramp(const void *context, int column, int row) {
    (void)context, (void)column;
    return 1 - (row + 0.5) / PLAIT_SHADES;
}

void plait_plot_colour_bar(const plait_plot *plot, plait_colour_map map, const plait_axis *scale) {
    plait_plot bar = {.page = plot->page,
                      .left = plot->left + plot->width + BAR_GAP,
                      .top = plot->top,
                      .width = BAR_WIDTH,
                      .height = plot->height,
                      .y = *scale};
    plait_plot_picture(&bar, &(plait_picture){.columns = 1,
                                              .rows = PLAIT_SHADES,
                                              .value = get_ramp,
                                              .context = NULL,
                                              .map = map,
                                              .scale = {.high = 1}});
    double ticks[PLAIT_MOST_TICKS] = {0}, right = bar.left + bar.width;
    for (int i = 0, count = find_ticks(scale, bar.height / PIXELS_DOWN, ticks); i < count; i++) {
        double y = plait_plot_y(&bar, ticks[i]);
        plait_plot_rule(&bar, right, y, TICK, 0, "tick");
        plait_plot_text(&bar, right + TICK + 3, y, "z", "%s",
                        plait_display_number(ticks[i], TICK_DIGITS).text);
    }
    write_upwards(&bar, right + 62, scale->title);
}
