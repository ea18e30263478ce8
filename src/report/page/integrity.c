/* Whether the recording is sound: saturation, replaced periods, error flags and digital lines. */
#include "base/integer.h"
#include "recording/description.h"
#include "report/page/figure.h"
#include "report/page/page.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    STRIP_PIXELS = 26,
    MOST_LINES = 32
};

const char *plait_display_scope(bool whole) {
    return whole ? "the whole run" : "the sampled windows";
}

static plait_digits display_share(int64_t part, int64_t all) {
    return plait_display_number(100 * (double)part / (double)all, 3);
}

static bool has_flags(const plait_survey *survey) {
    for (int i = 0; i < survey->word_count; i++)
        if (survey->words[i].flag_mask)
            return true;
    return false;
}

static void explain_saturation(plait_text *page, const plait_report_data *data) {
    const plait_survey *survey = data->survey;
    int64_t count = plait_survey_count_saturated(survey);
    int channels = 0, worst = 0;
    for (int i = 0; i < data->input->channels; i++) {
        channels += survey->saturated[i] > 0;
        worst = survey->saturated[i] > survey->saturated[worst] ? i : worst;
    }
    const char *scope = plait_display_scope(data->path);
    if (survey->limited == 0)
        plait_html_element(page, "p", "Saturation was not looked for: no full scale is known.");
    else if (count == 0)
        plait_html_element(page, "p", "No sample of the input is at its full scale in %s.", scope);
    else
        plait_html_element(page, "p class='saturation'",
                           "In %s, the input is at its full scale for %s sample%s on %d channel%s. "
                           "Channel %s has the most: %s, or %s%% of its samples.",
                           scope, plait_display_count(count).text, plait_display_plural(count),
                           channels, plait_display_plural(channels),
                           data->input->columns[worst].channel.name,
                           plait_display_count((int64_t)survey->saturated[worst]).text,
                           display_share((int64_t)survey->saturated[worst], survey->frames).text);
}

static void explain_replaced(plait_text *page, const plait_report_data *data,
                             const plait_replaced *replaced) {
    int64_t examined = replaced->whole ? plait_range_length(data->range) : data->survey->frames;
    plait_html_element(
        page, "p class='replaced'", "In %s, the stage %s %s %s period%s: %s, or %s%%.",
        plait_display_scope(replaced->whole), replaced->stage, replaced->action,
        plait_display_count(replaced->count).text, plait_display_plural(replaced->count),
        plait_display_seconds((double)replaced->frames / data->sides->rate).text,
        display_share(replaced->frames, examined).text);
}

static void draw_bar(const plait_plot *strip, double from, double to, const char *kind) {
    double width = fmax((to - from) * strip->width, 2);
    plait_text_format(strip->page,
                      "<rect class='mark %s' x='%.1f' y='%.1f' width='%.1f' height='%d'/>\n", kind,
                      strip->left + fmin(from * strip->width, strip->width - width), strip->top + 3,
                      width, STRIP_PIXELS - 6);
}

/* Draws what was examined, and on it the spans that are set. Then it moves down by a strip. */
static void draw_strip(plait_plot *strip, const plait_report_data *data, const char *name,
                       bool whole, const bool *spans, const char *kind) {
    double all = (double)plait_range_length(data->range);
    const plait_range *examined = whole ? &data->range : data->windows.items;
    for (int i = 0; i < (whole ? 1 : data->windows.count); i++)
        draw_bar(strip, (double)(examined[i].start - data->range.start) / all,
                 (double)(examined[i].stop - data->range.start) / all, "whole");
    for (int first = 0, stop = 1; first < PLAIT_SURVEY_SPANS; first = stop++) {
        while (stop < PLAIT_SURVEY_SPANS && spans[stop] == spans[first])
            stop++;
        if (spans[first])
            draw_bar(strip, (double)first / PLAIT_SURVEY_SPANS, (double)stop / PLAIT_SURVEY_SPANS,
                     kind);
    }
    plait_plot_text(strip, strip->left - 10, strip->top + STRIP_PIXELS / 2.0, "end", "%s", name);
    strip->top += STRIP_PIXELS;
}

/* Draws strips on a shared time axis: one each for saturation and error flags, if they can be
 * known, and one for each stage that replaces samples. */
static void draw_timeline(plait_text *page, const plait_report_data *data) {
    const plait_survey *survey = data->survey;
    int strips = (survey->limited > 0) + has_flags(survey) + data->replaced_count;
    if (strips == 0)
        return;
    plait_figure figure = {
        .page = page, .data = data, .panels = 1, .height = strips * STRIP_PIXELS};
    plait_figure_begin(&figure, "timeline", "When the input saturated, and what was replaced");
    plait_plot plot = plait_figure_panel(&figure, 0), strip = plot;
    if (survey->limited > 0)
        draw_strip(&strip, data, "Saturated", data->path, survey->has_saturation, "saturated");
    if (has_flags(survey))
        draw_strip(&strip, data, "Error flags", data->path, survey->has_flags, "flagged");
    for (const plait_replaced *each = data->replaced; each < data->replaced + data->replaced_count;
         each++)
        draw_strip(&strip, data, each->stage, each->whole, each->spans, "replaced");
    plot.x = plait_time_axis(data, data->range, &(double){0});
    plait_plot_bottom_axis(&plot, false);
    plait_figure_caption(&figure);
    plait_html_text(page, "Grey is what was examined. A mark means at least one such sample.%s",
                    data->path ? "" : " The report of a run examines every sample.");
    plait_figure_end(&figure);
}

/* Adds up the .meta's keys such as imErrFlags0_IS_CT_SR_LK_PP_SY_MS, whose numbers after the first
 * are in the order of plait_error_flags. A count that no key gives stays -1. */
static bool read_stated_flags(const char *header, double counts[PLAIT_ERROR_FLAGS]) {
    for (int i = 0; i < PLAIT_ERROR_FLAGS; i++)
        counts[i] = -1;
    for (const char *at = header; at && (at = strstr(at, "\nimErrFlags"));) {
        at += 1 + strcspn(at + 1, "=\n");
        for (int i = -1;
             i < PLAIT_ERROR_FLAGS && (*at == '=' || *at == ' ') && plait_is_digit(at[1]); i++) {
            char *end = NULL;
            double count = (double)strtoll(at + 1, &end, 10);
            if (i >= 0)
                counts[i] = fmin(fmax(counts[i], 0) + count, 0x1p62);
            at = end;
        }
    }
    return counts[0] >= 0;
}

/* Tabulates SpikeGLX's error flags: the counts that the .meta file states, beside the samples in
 * which the survey found each flag set. There is no table if neither is available. */
static void add_flags(plait_text *page, const plait_report_data *data) {
    const plait_survey *survey = data->survey;
    double stated[PLAIT_ERROR_FLAGS];
    if (!read_stated_flags(data->input->header, stated) && !has_flags(survey))
        return;
    plait_text_format(page,
                      "<table class='flags'>\n<tr><th>SpikeGLX error flag</th><th>Count in the "
                      "first file's .meta</th><th>Samples of the SY word, in %s</th></tr>\n",
                      plait_display_scope(data->path));
    for (int i = 0; i < PLAIT_ERROR_FLAGS; i++) {
        int64_t found = 0;
        for (const plait_word *word = survey->words; word < survey->words + survey->word_count;
             word++)
            found += word->flag_mask ? word->high[plait_error_flags[i].bit] : 0;
        plait_text_append(page, found > 0 || stated[i] > 0 ? "<tr class='flagged'>" : "<tr>");
        plait_html_element(page, "td", "%s", plait_error_flags[i].name);
        plait_html_element(page, "td", "%s",
                           stated[i] < 0 ? "not given"
                                         : plait_display_count((int64_t)stated[i]).text);
        plait_html_element(page, "td", "%s",
                           has_flags(survey) ? plait_display_count(found).text : "not saved");
        plait_text_append(page, "</tr>\n");
    }
    plait_text_append(page, "</table>\n");
}

static void add_line(plait_text *page, const plait_report_data *data, const plait_word *word,
                     int bit) {
    plait_text_append(page, "<tr>");
    plait_html_element(page, "td", "%s.%d", data->input->columns[word->channel].channel.name, bit);
    plait_html_element(page, "td", "%s", plait_display_count(word->rises[bit]).text);
    plait_html_element(page, "td", "%s%%",
                       display_share(word->high[bit], data->survey->frames).text);
    plait_text_append(page, "</tr>\n");
}

/* Tabulates the sync and digital lines that were ever high, up to MOST_LINES of them. Bits that are
 * error flags are left to add_flags. */
static void add_lines(plait_text *page, const plait_report_data *data) {
    const plait_survey *survey = data->survey;
    const char *scope = plait_display_scope(data->path);
    int lines = 0;
    for (const plait_word *word = survey->words; word < survey->words + survey->word_count; word++)
        for (int bit = 0; bit < PLAIT_WORD_BITS; bit++) {
            if (word->high[bit] == 0 || word->flag_mask >> bit & 1)
                continue;
            if (lines == 0)
                plait_text_format(page,
                                  "<table class='lines'>\n<tr><th>Sync or digital line</th>"
                                  "<th>Rises in %s</th><th>Time high</th></tr>\n",
                                  scope);
            if (lines++ < MOST_LINES)
                add_line(page, data, word, bit);
        }
    if (lines > 0)
        plait_text_append(page, "</table>\n");
    else if (survey->word_count > 0)
        plait_html_element(page, "p", "Every sync or digital line stays low in %s.", scope);
    if (lines > MOST_LINES)
        plait_html_element(page, "p", "%d more lines are not listed.", lines - MOST_LINES);
}

void plait_section_integrity(plait_text *page, const plait_report_data *data) {
    plait_html_element(page, "h2", "Saturation, errors and sync");
    explain_saturation(page, data);
    for (int i = 0; i < data->replaced_count; i++)
        explain_replaced(page, data, &data->replaced[i]);
    draw_timeline(page, data);
    add_flags(page, data);
    add_lines(page, data);
}
