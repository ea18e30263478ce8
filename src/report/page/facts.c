/* The recording's facts, its files and gaps, and where it was sampled. */
#include "base/integer.h"
#include "base/path.h"
#include "recording/description.h"
#include "recording/events.h"
#include "recording/origin.h"
#include "report/page/figure.h"
#include "report/page/page.h"

#include <math.h>
#include <string.h>

enum {
    STRIP_HEIGHT = 20,
    MOST_GAPS = 200, /* the most gaps that are drawn */
    MOST_NAMED = 8,
    MOST_LINES = 32 /* of a table */
};

static void begin_fact(plait_text *page, const char *name, bool long_one) {
    plait_text_format(page, "<dt>%s</dt><dd%s>", name, long_one ? " class='long'" : "");
}

static void end_fact(plait_text *page) {
    plait_text_append(page, "</dd>\n");
}

static void add_fact(plait_text *page, const char *name, const char *format, ...)
    PLAIT_PRINTF(3, 4);

static void add_fact(plait_text *page, const char *name, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    begin_fact(page, name, false);
    plait_html_text_list(page, format, arguments);
    end_fact(page);
    va_end(arguments);
}

static void add_channels(plait_text *page, const plait_description *input) {
    begin_fact(page, "Channels", false);
    int named = 0;
    for (plait_channel_kind kind = 0; plait_channel_kind_name(kind); kind++) {
        int count = 0;
        for (int i = 0; i < input->channels; i++)
            count += input->columns[i].channel.kind == kind;
        if (count > 0)
            plait_html_text(page, "%s%d %s", named++ ? ", " : "", count,
                            plait_channel_kind_name(kind));
    }
    end_fact(page);
}

static void add_storage(plait_text *page, const plait_report_data *data) {
    double least = NAN, most = NAN;
    for (int row = 0; row < data->rows.count; row++) {
        least = fmin(least, fabs(data->rows.items[row].channel->gain));
        most = fmax(most, fabs(data->rows.items[row].channel->gain));
    }
    begin_fact(page, "Stored as", false);
    plait_html_text(page, "%s", plait_dtype_name(data->input->dtype));
    if (!plait_dtype_is_float(data->input->dtype))
        plait_html_text(page, ", in steps of %s%s%s %s", plait_display_number(least, 4).text,
                        least < most ? " to " : "",
                        least < most ? plait_display_number(most, 4).text : "", data->sides->unit);
    end_fact(page);
}

static void add_geometry(plait_text *page, const plait_rows *rows) {
    double bottom = NAN, top = NAN;
    for (int row = 0; row < rows->count; row++) {
        bottom = fmin(bottom, rows->items[row].channel->y);
        top = fmax(top, rows->items[row].channel->y);
    }
    if (rows->layout == PLAIT_IN_COLUMNS)
        add_fact(page, "Geometry", "%d shank%s, with sites from %s to %s µm", rows->shanks,
                 plait_display_plural(rows->shanks), plait_display_number(bottom, 5).text,
                 plait_display_number(top, 5).text);
    else
        add_fact(page, "Geometry", "%s", rows->layout == PLAIT_SCATTERED ? "known" : "unknown");
}

/* Names up to MOST_NAMED input channels that the figures leave out, each with its kind or unit
 * where that differs from the drawn channels'. */
static void add_omitted(plait_text *page, const plait_report_data *data) {
    int omitted = data->input->channels - data->rows.count, named = 0;
    if (omitted == 0)
        return;
    begin_fact(page, "Not drawn", false);
    for (int i = 0; i < data->input->channels && named < MOST_NAMED; i++) {
        int row = 0;
        while (row < data->rows.count && data->rows.items[row].before != i)
            row++;
        if (row < data->rows.count)
            continue;
        const plait_channel *channel = &data->input->columns[i].channel;
        const plait_channel *drawn = data->rows.items->channel;
        plait_html_text(page, "%s%s", named++ ? ", " : "", channel->name);
        if (channel->kind != drawn->kind)
            plait_html_text(page, " (%s)", plait_channel_kind_name(channel->kind));
        else if (strcmp(channel->unit, drawn->unit) != 0)
            plait_html_text(page, " (in %s)", plait_display_unit(channel->unit));
    }
    if (omitted > named)
        plait_html_text(page, " and %d more", omitted - named);
    end_fact(page);
}

static void add_files(plait_text *page, const plait_recording *input) {
    const json_t *files = json_object_get(plait_recording_origin(input), "files");
    if (json_array_size(files) == 0)
        return;
    begin_fact(page, "File", true);
    plait_html_text(
        page, "%s",
        plait_path_last_name(json_string_value(json_object_get(json_array_get(files, 0), "path"))));
    if (json_array_size(files) > 1)
        plait_html_text(page, " and %zu more", json_array_size(files) - 1);
    end_fact(page);
}

static void end_table(plait_text *page, int64_t lines, const char *things) {
    plait_text_append(page, "</table>\n");
    if (lines > MOST_LINES)
        plait_html_element(page, "p", "The first %d of %s %s are listed.", MOST_LINES,
                           plait_display_count(lines).text, things);
}

static void list_files(plait_text *page, const plait_recording *input) {
    const json_t *files = json_object_get(plait_recording_origin(input), "files");
    if (json_array_size(files) < 2)
        return;
    plait_text_append(page, "<table class='files'>\n<tr><th>File</th><th>Joined at sample</th>"
                            "<th>Starts at, with gaps</th></tr>\n");
    for (size_t i = 0; i < json_array_size(files) && i < MOST_LINES; i++) {
        const json_t *file = json_array_get(files, i), *offset = json_object_get(file, "offset");
        plait_text_append(page, "<tr>");
        plait_html_element(page, "td", "%s",
                           plait_path_last_name(json_string_value(json_object_get(file, "path"))));
        plait_html_element(
            page, "td", "%s",
            plait_display_count(json_integer_value(json_object_get(offset, "start"))).text);
        plait_html_element(
            page, "td", "%s s",
            plait_display_number(json_number_value(json_object_get(offset, "seconds")), 8).text);
        plait_text_append(page, "</tr>\n");
    }
    end_table(page, (int64_t)json_array_size(files), "files");
}

/* Lists the gaps in the range: those between segments, and those that a file has filled. */
static void list_gaps(plait_text *page, const plait_report_data *data) {
    const plait_segment *segments = data->input->segments;
    int64_t last = plait_description_find_segment(data->input, data->range.stop - 1), lines = 0;
    for (int64_t i = plait_description_find_segment(data->input, data->range.start) + 1; i <= last;
         i++) {
        if (segments[i - 1].is_fill)
            continue;
        if (lines == 0)
            plait_text_append(page, "<table class='gaps'>\n<tr><th>Gap before sample</th>"
                                    "<th>Starts at, with gaps</th><th>Length</th></tr>\n");
        if (lines++ >= MOST_LINES)
            continue;
        plait_range frames = segments[i].frames;
        double rate = data->sides->rate;
        double start = plait_events_seconds(data->timing, frames.start - 1) + 1 / rate;
        double missing =
            segments[i].is_fill
                ? (double)plait_range_length(frames)
                : round((plait_events_seconds(data->timing, frames.start) - start) * rate);
        plait_text_append(page, "<tr>");
        plait_html_element(
            page, "td", "%s",
            plait_display_count(segments[i].is_fill ? frames.stop : frames.start).text);
        plait_html_element(page, "td", "%s s", plait_display_number(start, 8).text);
        plait_html_element(page, "td", "%s%s",
                           missing > 0 ? plait_display_seconds(missing / rate).text
                                       : "none, or not known",
                           segments[i].is_fill ? ", filled" : "");
        plait_text_append(page, "</tr>\n");
    }
    if (lines > 0)
        end_table(page, lines, "gaps");
}

static void draw_stretch(const plait_plot *plot, double frame, plait_range range,
                         const char *kind) {
    double left = plait_plot_x(plot, (double)range.start * frame);
    double width = fmax(plait_plot_x(plot, (double)range.stop * frame) - left, 3);
    plait_text_format(plot->page,
                      "<rect class='mark %s' x='%.1f' y='%.1f' width='%.1f' height='%.1f'>", kind,
                      fmin(left, plot->left + plot->width - width), plot->top, width, plot->height);
    plait_html_element(plot->page, "title", "Samples %s to %s",
                       plait_display_count(range.start).text, plait_display_count(range.stop).text);
    plait_text_append(plot->page, "</rect>\n");
}

static void explain_windows(plait_text *page, const plait_report_data *data, bool gaps) {
    const plait_windows *windows = &data->windows;
    int64_t sampled = 0, all = plait_range_length(data->range);
    double rate = data->sides->rate;
    for (int i = 0; i < windows->count; i++)
        sampled += plait_range_length(windows->items[i]);
    plait_html_text(page, "Spectra and noise come from %s%% of the %s, in %d window%s",
                    plait_display_number(100 * (double)sampled / (double)all, 3).text,
                    plait_display_seconds((double)all / rate).text, windows->count,
                    plait_display_plural(windows->count));
    plait_html_text(
        page, " of up to %s, from",
        plait_display_seconds((double)plait_range_length(windows->items[windows->shown]) / rate)
            .text);
    for (int i = 0; i < windows->count; i++)
        plait_html_text(page, "%s %s",
                        i == 0                   ? ""
                        : i + 1 < windows->count ? ","
                                                 : " and",
                        plait_display_number((double)windows->items[i].start / rate, 4).text);
    plait_html_text(
        page, " s. The signal below is from ▼.%s",
        gaps ? " Black lines part the segments, and time leaves out the gaps between them." : "");
}

/* Draws a time strip of the range, with the sampled windows, a marker at the excerpt, and the
 * boundaries of segments unless there are too many. */
static void draw_windows(plait_text *page, const plait_report_data *data) {
    const plait_description *input = data->input;
    plait_figure figure = {.page = page, .data = data, .panels = 1, .height = STRIP_HEIGHT};
    plait_figure_begin(&figure, "windows", "Where the recording was sampled");
    plait_plot plot = plait_figure_panel(&figure, 0);
    double second = 0;
    plot.x = plait_time_axis(data, data->range, &second);
    double frame = second / data->sides->rate;
    draw_stretch(&plot, frame, data->range, "whole");
    for (int i = 0; i < data->windows.count; i++)
        draw_stretch(&plot, frame, data->windows.items[i], "window");
    int64_t first = plait_description_find_segment(input, data->range.start);
    int64_t gaps = plait_description_find_segment(input, data->range.stop - 1) - first;
    for (int64_t i = 1; gaps <= MOST_GAPS && i <= gaps; i++)
        plait_plot_rule(
            &plot, plait_plot_x(&plot, (double)input->segments[first + i].frames.start * frame),
            plot.top - 4, 0, plot.height + 4, "gap");
    plait_range excerpt = data->windows.excerpt;
    plait_text_format(page, "<path class='mark' d='M%.1f %.1fl-6 -10h12z'/>\n",
                      plait_plot_x(&plot, (double)(excerpt.start + excerpt.stop) / 2 * frame),
                      plot.top - 2);
    plait_plot_text(&plot, plot.left - 10, plot.top + plot.height / 2, "end window", "Sampled");
    plait_plot_bottom_axis(&plot, false);
    plait_figure_caption(&figure);
    explain_windows(page, data, gaps > 0 && gaps <= MOST_GAPS);
    plait_figure_end(&figure);
}

void plait_section_facts(plait_text *page, const plait_report_data *data) {
    const plait_description *input = data->input;
    plait_html_element(page, "h2", "Recording");
    plait_text_append(page, "<dl class='facts'>\n");
    add_fact(page, "Format", "%s", input->format);
    add_channels(page, input);
    add_fact(page, "Rate", "%s Hz", plait_fraction_format(input->rate).text);
    add_fact(page, "Length", "%s sample%s in %s segment%s", plait_display_count(input->frames).text,
             plait_display_plural(input->frames), plait_display_count(input->segment_count).text,
             plait_display_plural(input->segment_count));
    add_storage(page, data);
    add_geometry(page, &data->rows);
    if (plait_range_length(data->range) < input->frames)
        add_fact(page, "Range", "samples %s to %s", plait_display_count(data->range.start).text,
                 plait_display_count(data->range.stop).text);
    add_omitted(page, data);
    add_files(page, data->plan->input);
    plait_text_append(page, "</dl>\n");
    draw_windows(page, data);
    list_files(page, data->plan->input);
    list_gaps(page, data);
}
