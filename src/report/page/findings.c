/* The summary numbers at the top of an article, and the table of bad channels. */
#include "base/integer.h"
#include "report/draw/html.h"
#include "report/page/figure.h"
#include "report/page/page.h"

#include <string.h>

enum {
    MOST_LINES = 64
};

static const char *const labels[] = {"dead", "noisy", "outside", "listed", "non-finite"};

static int count_label(const plait_report_data *data, const char *label) {
    int count = 0;
    for (int row = 0; row < data->rows.count; row++) {
        const char *given = data->health.verdicts[row].label;
        count += given && strcmp(given, label) == 0;
    }
    return count;
}

static void begin_tile(plait_text *page, const char *name) {
    plait_text_format(page, "<div><dt>%s</dt><dd class='figure'>", name);
}

static void begin_note(plait_text *page) {
    plait_text_append(page, "</dd><dd class='note'>");
}

static void end_tile(plait_text *page) {
    plait_text_append(page, "</dd></div>\n");
}

static void summarize_size(plait_text *page, const plait_report_data *data) {
    int channels = plait_description_channels(data->input);
    double rate = data->sides->rate;
    begin_tile(page, "Recording");
    plait_html_text(
        page, "%s channel%s, %s", plait_display_count(channels).text,
        plait_display_plural(channels),
        plait_display_seconds((double)plait_description_frames(data->input) / rate).text);
    begin_note(page);
    plait_html_text(page, "at %s %s", plait_display_number(rate < 1e4 ? rate : rate / 1000, 5).text,
                    rate < 1e4 ? "Hz" : "kHz");
    end_tile(page);
}

/* The two sides are compared only in one band and one unit. */
static void summarize_noise(plait_text *page, const plait_report_data *data) {
    const char *unit = data->sides->unit;
    bool banded = data->band.low < data->band.high;
    double before =
        banded ? data->band_noise[0] : plait_report_data_spread(data, data->sides->noise, 1).median;
    begin_tile(page, "Noise");
    plait_html_text(page, "%s %s", plait_display_number(before, 3).text, unit);
    bool compared = banded && plait_sides_share_unit(data);
    if (compared)
        plait_html_text(page, " → %s %s", plait_display_number(data->band_noise[1], 3).text, unit);
    begin_note(page);
    if (banded)
        plait_html_text(page, "RMS from %s to %s Hz", plait_display_number(data->band.low, 6).text,
                        plait_display_number(data->band.high, 6).text);
    else
        plait_html_text(page, "standard deviation");
    plait_html_text(page, "%s%s", data->rows.count > 1 ? ", median channel" : "",
                    data->side_count == 2 && !compared ? ", before the stages" : "");
    end_tile(page);
}

static void summarize_saturation(plait_text *page, const plait_report_data *data) {
    int64_t count = plait_survey_count_saturated(data->survey);
    begin_tile(page, "Saturated input");
    plait_html_text(page, "%s sample%s", plait_display_count(count).text,
                    plait_display_plural(count));
    begin_note(page);
    plait_html_text(page, "in %s", plait_display_scope(data->path));
    end_tile(page);
}

static void summarize_health(plait_text *page, const plait_report_data *data) {
    int bad = 0, named = 0;
    for (size_t i = 0; i < PLAIT_COUNT(labels); i++)
        bad += count_label(data, labels[i]);
    begin_tile(page, "Bad channels");
    plait_html_text(page, "%d of %d", bad, data->rows.count);
    begin_note(page);
    for (size_t i = 0; i < PLAIT_COUNT(labels); i++)
        if (count_label(data, labels[i]) > 0)
            plait_text_format(page, "%s<span class='%s'>%d %s</span>", named++ ? ", " : "",
                              labels[i], count_label(data, labels[i]), labels[i]);
    plait_html_text(page, "%s", bad ? "" : "none found");
    end_tile(page);
}

static void summarize_clipping(plait_text *page, const plait_output_stats *stats) {
    double all = (double)stats->frames * plait_description_channels(stats->output);
    begin_tile(page, "Clipped output");
    plait_html_text(page, "%s sample%s", plait_display_count(stats->clipped).text,
                    plait_display_plural(stats->clipped));
    begin_note(page);
    plait_html_text(page, "%s%% of those written",
                    plait_display_number(100 * (double)stats->clipped / all, 2).text);
    end_tile(page);
}

void plait_section_summary(plait_text *page, const plait_report_data *data) {
    plait_text_append(page, "<dl class='summary'>\n");
    summarize_size(page, data);
    summarize_noise(page, data);
    summarize_health(page, data);
    if (data->survey->limited > 0)
        summarize_saturation(page, data);
    if (data->stats)
        summarize_clipping(page, data->stats);
    plait_text_append(page, "</dl>\n");
}

/* The last of the consecutive rows that have the same finding as `first`. They share a line of the
 * table. */
static int find_last_alike(const plait_report_data *data, int first) {
    const plait_verdict *verdicts = data->health.verdicts, *model = &verdicts[first];
    const plait_row *rows = data->rows.items;
    int last = first;
    while (last + 1 < data->rows.count && verdicts[last + 1].label &&
           verdicts[last + 1].action == model->action &&
           rows[last + 1].channel->shank == rows[first].channel->shank &&
           strcmp(verdicts[last + 1].label, model->label) == 0 &&
           strcmp(verdicts[last + 1].reason, model->reason) == 0)
        last++;
    return last - first > 1 ? last : first;
}

/* Appends one line of the table of bad channels, for rows `first` to `last` inclusive, which share
 * a verdict. */
static void add_line(plait_text *page, const plait_report_data *data, int first, int last) {
    const plait_verdict *verdict = &data->health.verdicts[first];
    const plait_channel *channel = data->rows.items[first].channel;
    plait_text_append(page, "<tr>");
    if (first == last)
        plait_html_element(page, "td", "%s", channel->name);
    else
        plait_html_element(page, "td", "%s to %s (%d)", channel->name,
                           data->rows.items[last].channel->name, last - first + 1);
    if (data->rows.layout != PLAIT_UNPLACED)
        plait_html_element(page, "td", "%s, %s µm", plait_display_number(channel->x, 4).text,
                           plait_display_number(channel->y, 4).text);
    plait_text_format(page, "<td class='%s'>%s</td>", verdict->label, verdict->label);
    plait_html_element(page, "td", "%s%s", verdict->reason,
                       verdict->missed ? " The pipeline's stage did not label it." : "");
    if (data->side_count == 2)
        plait_html_element(page, "td", "%s", verdict->action ? verdict->action : "kept");
    plait_text_append(page, "</tr>\n");
}

static const char *describe_method(const plait_health_check *health) {
    switch (health->method) {
    case PLAIT_CHECKED_AS_PROBE:
        return "The input was judged as the stage bad_channels does, by the International Brain "
               "Laboratory's method for dense probes, from windows of the whole recording.";
    case PLAIT_CHECKED_BY_SIZE:
        return "The input was searched for channels that are flat, far fainter or louder than the "
               "rest, or far stronger at high frequencies. Neighbours were not expected to be "
               "alike.";
    case PLAIT_CHECKED_BY_WINDOWS:
        break;
    }
    return "Only channels that are flat or not finite in the sampled windows were looked for.";
}

void plait_section_bad_channels(plait_text *page, const plait_report_data *data) {
    int lines = 0, more = 0;
    plait_html_element(page, "h2", "Bad channels");
    for (int row = 0; row < data->rows.count; row++) {
        if (!data->health.verdicts[row].label)
            continue;
        if (lines == 0)
            plait_text_format(
                page,
                "<table class='bad'>\n<tr><th>Channel</th>%s<th>Label</th><th>Why</th>%s</tr>\n",
                data->rows.layout != PLAIT_UNPLACED ? "<th>x, y</th>" : "",
                data->side_count == 2 ? "<th>In the output</th>" : "");
        int last = find_last_alike(data, row);
        if (lines++ < MOST_LINES)
            add_line(page, data, row, last);
        else
            more += last - row + 1;
        row = last;
    }
    plait_text_append(page, lines ? "</table>\n" : "<p>None was found.</p>\n");
    if (more > 0)
        plait_html_element(page, "p", "The figures mark %d more.", more);
    plait_html_element(
        page, "p class='note'", "%s%s",
        data->health.staged ? "The labels of the pipeline's bad_channels stage come first. " : "",
        describe_method(&data->health));
}
